import { useText } from "../i18n";

const HIGHEST_SHOWN = 999;

/** A count of unread messages, or nothing at zero. */
export function Badge({ count, muted }: { count: number; muted?: boolean }) {
  const text = useText();
  if (count === 0) return null;
  return (
    <span class={muted ? "badge muted" : "badge"} role="img" aria-label={text.chats.unread(count)}>
      {count > HIGHEST_SHOWN ? `${HIGHEST_SHOWN}+` : count}
    </span>
  );
}
