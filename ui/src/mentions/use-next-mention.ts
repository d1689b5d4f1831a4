import type { ChatSummary, Message } from "bida";
import { useState } from "preact/hooks";
import { useKit } from "../kit";

/**
 * The unread mention to go to next, and how many are left. The server moves `firstMention` on once the last one is read.
 * Until it has, as while offline, the next is looked for among the loaded messages.
 */
export function useNextMention(summary: ChatSummary | undefined, messages: readonly Message[]) {
  const { user } = useKit().client;
  const [visitedSeq, setVisitedSeq] = useState(0);
  const { mentions = 0, firstMention, lastSeq = 0 } = summary ?? {};
  // After a reset the numbers may be other messages'.
  if (visitedSeq > lastSeq) setVisitedSeq(0);
  if (firstMention === undefined || firstMention > visitedSeq) {
    return { seq: firstMention, count: mentions, onVisited: setVisitedSeq };
  }
  const later = messages.filter(({ seq = 0, mine, mentions }) => seq > visitedSeq && !mine && mentions?.includes(user));
  return { seq: later[0]?.seq, count: later.length, onVisited: setVisitedSeq };
}
