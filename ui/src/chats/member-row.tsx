import type { Chat } from "bida";
import { Crown, Shield, ShieldOff, UserMinus } from "lucide-preact";
import { useContext, useState } from "preact/hooks";
import { Avatar } from "../controls/avatar";
import { IconButton } from "../controls/controls";
import { Confirm } from "../controls/dialog";
import { Pending } from "../controls/pending";
import { useOnScreen } from "../controls/use-on-screen";
import { useText } from "../i18n";
import { useKit } from "../kit";
import { Identity } from "../people/identity";
import { nameWithId } from "../people/person";
import { usePerson } from "../people/use-people";
import { FIRST_MEMBERS, type MemberList } from "./members";
import { directChat } from "./names";
import { NavigationContext } from "./navigation";
import { mayRemove, roleOf, type Governance } from "./roles";
import { usePresence } from "./use-presence";

interface Props {
  chat: Chat;
  group: Governance;
  user: string;
  index: number;
  pending?: "add" | "remove";
  change: MemberList["change"];
}

export function MemberRow({ chat, group, user, index, pending, change }: Props) {
  const { client, report } = useKit();
  const text = useText().details;
  const navigation = useContext(NavigationContext);
  const online = usePresence(index < FIRST_MEMBERS ? user : undefined);
  const [row, isOnScreen] = useOnScreen(index);
  const person = usePerson(user, isOnScreen);
  const [question, setQuestion] = useState<"promote" | "remove">();
  const who = nameWithId(person);
  const role = roleOf(user, group);
  const isModerator = role === "moderator";
  const canRemove = pending !== "remove" && mayRemove(client.user, user, group);
  const canPromote = canRemove && client.user === group.owner;
  const identity = <Identity person={person}>{role !== "member" && <span class="tag">{text[role]}</span>}</Identity>;
  return (
    <li ref={row} class="row" data-user={user} tabIndex={-1}>
      <Avatar {...person} size="small" online={online} />
      {navigation ? (
        <button type="button" class="row grow" onClick={() => navigation.open(directChat(user))}>
          {identity}
        </button>
      ) : (
        identity
      )}
      {pending && <Pending label={pending === "add" ? text.adding : text.removing} />}
      {canRemove && (
        <span class="member-actions">
          {canPromote && (
            <>
              <IconButton
                icon={isModerator ? ShieldOff : Shield}
                label={isModerator ? text.unmakeModerator(who) : text.makeModerator(who)}
                onClick={() => report(chat.setRole(user, isModerator ? "member" : "moderator"))}
              />
              <IconButton icon={Crown} label={text.makeOwner(who)} onClick={() => setQuestion("promote")} />
            </>
          )}
          <IconButton icon={UserMinus} label={text.remove(who)} onClick={() => setQuestion("remove")} />
        </span>
      )}
      {question === "promote" && canPromote && (
        <Confirm
          question={text.makeOwner(who)}
          detail={text.makeOwnerDetail}
          action={text.confirm}
          onConfirm={() => report(chat.update({ owner: user }))}
          onClose={() => setQuestion(undefined)}
        />
      )}
      {question === "remove" && canRemove && (
        <Confirm
          question={text.removeQuestion(who)}
          detail={text.removeDetail}
          action={text.confirmRemove}
          onConfirm={() => report(change("remove", [user]))}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </li>
  );
}
