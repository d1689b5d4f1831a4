import { Avatar } from "bida-ui/controls/avatar.tsx";
import { Choice, IconButton } from "bida-ui/controls/controls.tsx";
import { Dialog } from "bida-ui/controls/dialog.tsx";
import { LogOut, Settings as SettingsIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import { LanguageChoice } from "../app/parts";
import { theme } from "../app/preferences";
import { t as appText } from "../i18n";
import { t } from "./i18n";
import { formats } from "./i18n/formats";
import { endSession, type Session } from "./session";

function Settings({ session, onClose }: { session: Session; onClose: () => void }) {
  const text = appText().settings;
  return (
    <Dialog title={text.title} onClose={onClose}>
      <div class="setting row">
        <span class="section-title grow">{text.theme}</span>
        <Choice label={text.theme} options={text.themes} value={theme.value} onChange={(one) => (theme.value = one)} />
      </div>
      <div class="setting row">
        <span class="section-title grow">{text.language}</span>
        <LanguageChoice />
      </div>
      <p class="hint">{t().signIn.expires(formats().moment(session.expiresAtMs))}</p>
    </Dialog>
  );
}

/** Who is signed in, with their settings and the way out. */
export function Account({ session }: { session: Session }) {
  const text = appText().settings;
  const [showSettings, setShowSettings] = useState(false);
  return (
    <div class="staff row">
      <Avatar name={session.user} size="small" />
      <strong class="grow one-line">
        <bdi>{session.user}</bdi>
      </strong>
      <IconButton icon={SettingsIcon} label={text.title} onClick={() => setShowSettings(true)} />
      <IconButton icon={LogOut} label={text.signOut} onClick={() => endSession()} />
      {showSettings && <Settings session={session} onClose={() => setShowSettings(false)} />}
    </div>
  );
}
