import type { ChatSummary } from "bida";
import { peerOf, titleOf } from "./names";
import { useReader } from "./use-title";

/** While there is a search, names are loaded for this many of the most recent direct chats. Older ones are found by id. */
const NAMED_CHATS = 1000;

/** The chats whose title, or other user's id, contains `query`. */
export function useSearch(chats: readonly ChatSummary[], query: string): readonly ChatSummary[] {
  const wanted = query.trim().toLowerCase();
  const reader = useReader(wanted ? chats.flatMap(({ chat }) => peerOf(chat) ?? []).slice(0, NAMED_CHATS) : []);
  if (!wanted) return chats;
  return chats.filter(({ chat, name }) =>
    [titleOf(chat, name, reader), peerOf(chat)].some((text) => text?.toLowerCase().includes(wanted)),
  );
}
