import type { MessageState } from "bida";
import { Check, CheckCheck, CircleAlert, Clock, ClockAlert, type LucideIcon } from "lucide-preact";
import { useText } from "../i18n";

const ICONS: Record<MessageState, LucideIcon> = {
  pending: Clock,
  unconfirmed: ClockAlert,
  sent: Check,
  delivered: CheckCheck,
  read: CheckCheck,
  failed: CircleAlert,
};

/** How far one's own message has come. Unless `worded`, the word is there for screen readers and on hover. */
export function StatusMark({ state, worded }: { state: MessageState; worded?: boolean }) {
  const Icon = ICONS[state];
  const word = useText().message.status[state];
  return (
    <span class={`status ${state}`} title={word}>
      <Icon />
      <span class={worded ? undefined : "visually-hidden"}>{word}</span>
    </span>
  );
}
