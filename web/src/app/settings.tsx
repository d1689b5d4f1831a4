import { LogOut } from "lucide-preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { Avatar } from "../ui/avatar";
import { Choice } from "../ui/controls";
import { Confirm, Dialog } from "../ui/dialog";
import { report, useClient, useLive } from "./client";
import { LanguageChoice } from "./parts";
import { theme } from "./preferences";
import { HOME_LINK, navigate } from "./route";
import { session } from "./session";

function BlockedPeople() {
  const client = useClient();
  const users = useLive(client.blocks);
  return (
    <section>
      <h3 class="section-title">{t().settings.blocked}</h3>
      {users.length === 0 && <p class="hint">{t().settings.noneBlocked}</p>}
      <ul class="people">
        {users.map((user) => (
          <li key={user} class="row">
            <Avatar name={user} size="small" />
            <bdi class="grow one-line">{user}</bdi>
            <button type="button" class="link-button" onClick={() => report(client.block(user, false))}>
              {t().details.unblock}
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Settings({ onClose }: { onClose: () => void }) {
  const client = useClient();
  const [leaving, setLeaving] = useState(false);
  const text = t().settings;
  const signOut = async () => {
    try {
      await client.close({ wipe: true });
    } finally {
      session.value = null;
      navigate(HOME_LINK);
    }
  };
  return (
    <Dialog title={text.title} onClose={onClose}>
      <div class="row">
        <span class="section-title grow">{text.theme}</span>
        <Choice
          label={text.theme}
          options={text.themes}
          value={theme.value}
          onChange={(chosen) => (theme.value = chosen)}
        />
      </div>
      <div class="row">
        <span class="section-title grow">{text.language}</span>
        <LanguageChoice />
      </div>
      <BlockedPeople />
      <button type="button" class="button caution" onClick={() => setLeaving(true)}>
        <LogOut />
        {text.signOut}
      </button>
      {leaving && (
        <Confirm
          question={text.signOutQuestion}
          detail={text.signOutDetail}
          action={text.signOut}
          onConfirm={() => report(signOut())}
          onClose={() => setLeaving(false)}
        />
      )}
    </Dialog>
  );
}
