import { useText } from "../i18n";

const HIGHEST_SHOWN = 999;

/** A count of unread messages, or of what `label` says. At zero it is nothing. */
export function Badge({ count, muted, label }: { count: number; muted?: boolean; label?: string }) {
  const text = useText();
  if (count === 0) return null;
  return (
    <span class={muted ? "badge muted" : "badge"} role="img" aria-label={label ?? text.chats.unread(count)}>
      {count > HIGHEST_SHOWN ? `${HIGHEST_SHOWN}+` : count}
    </span>
  );
}
