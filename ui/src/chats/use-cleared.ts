import type { ChatSummary } from "bida";
import { useEffect, useMemo } from "preact/hooks";
import { useKit, useLive } from "../kit";
import { forgetIfBack } from "./use-membership";

/** The chats that this device knows to be cleared off `listed`. The server has no list of them, so they come from the notes. */
export function useCleared(listed: readonly ChatSummary[]): ChatSummary[] {
  const { notes } = useKit();
  const version = useLive(useMemo(() => notes.live(() => JSON.stringify(notes.list("unlisted"))), [notes]));
  const noted = useMemo(() => new Map(notes.list("unlisted")), [notes, version]);
  const back = noted.size > 0 ? listed.filter(({ chat }) => noted.has(chat)) : [];
  useEffect(() => back.forEach((summary) => forgetIfBack(notes, summary)), [listed, noted]);
  return [...noted]
    .filter(([chat]) => !back.some((summary) => summary.chat === chat))
    .map(([chat, unlisted]) => ({ ...unlisted, chat, firstSeq: 1, lastSeq: 0, readSeq: 0, unread: 0, muted: false }));
}
