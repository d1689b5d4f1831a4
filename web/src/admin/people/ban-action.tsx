import { nameWithId } from "bida-ui/people/person.ts";
import { Ban, UserCheck } from "lucide-preact";
import { write } from "../api/requests";
import { t } from "../i18n";
import { Action } from "../parts/action";
import { named } from "./profiles";

interface Props {
  label: string;
  user: string;
  isBanned: boolean;
  onChange: (isBanned: boolean) => void;
}

/** Bans a user after a question, or lifts their ban. */
export function BanAction({ label, user, isBanned, onChange }: Props) {
  const text = t().ban;
  const who = nameWithId(named(user));
  const act = async () => {
    await write("user.ban", { user, on: !isBanned });
    onChange(!isBanned);
    return isBanned ? text.lifted(who) : text.done(who);
  };
  if (isBanned) return <Action icon={UserCheck} label={text.lift} act={act} />;
  const confirm = { question: text.question(who), detail: text.detail, action: text.confirm };
  return <Action icon={Ban} label={label} class="button caution" confirm={confirm} act={act} />;
}
