import { Badge } from "./controls/badge";
import { isChatId } from "./chats/names";
import { useKit, useLive, type ContentProps } from "./kit";

/** The unread messages of one chat, or else of all that are not muted. */
export function UnreadBadge({ chat }: ContentProps) {
  const { client } = useKit();
  const total = useLive(client.unread);
  const summary = useLive(chat !== undefined && isChatId(chat, client.limits) ? client.chat(chat).summary : undefined);
  return <Badge count={chat === undefined ? total : (summary?.unread ?? 0)} muted={summary?.muted} />;
}
