import type { Chat } from "bida";
import { useRef, useState } from "preact/hooks";
import { useKit, useLive } from "../kit";
import { indexOfSeq } from "./commands";

const PAGE_MESSAGES = 100;

type Direction = "older" | "newer";

/** The part of a chat that is loaded, which begins around `firstSeq` or else at the end. */
export function usePages(chat: Chat, firstSeq: number | undefined) {
  const status = useLive(useKit().client.status);
  const [window] = useState(() => chat.window({ around: firstSeq }));
  const messages = useLive(window.messages);
  const paging = useLive(window.paging);
  const underWay = useRef({ loads: 0, moves: 0 }).current;
  // A load that brought nothing is not tried again until the connection's status has changed.
  const [failedAt, setFailedAt] = useState<Partial<Record<Direction, typeof status>>>({});
  const stalled = { older: failedAt.older === status, newer: failedAt.newer === status };

  const track = (kind: keyof typeof underWay, loading: Promise<void>) => {
    underWay[kind]++;
    return loading.finally(() => underWay[kind]--);
  };
  const load = async (direction: Direction) => {
    const hasMore = direction === "older" ? paging.hasOlder : paging.hasNewer;
    if (!hasMore || paging.loading || stalled[direction] || underWay.loads + underWay.moves > 0) return;
    const edge = () => window.messages.get().at(direction === "older" ? 0 : -1)?.key;
    const before = edge();
    // The caption at that end of the list tells of a failure.
    await track(
      "loads",
      direction === "older" ? window.loadOlder(PAGE_MESSAGES) : window.loadNewer(PAGE_MESSAGES),
    ).catch(() => {});
    const hasFailed = edge() === before;
    setFailedAt((earlier) => ({ ...earlier, [direction]: hasFailed ? status : undefined }));
  };

  return {
    messages,
    ...paging,
    stalled,
    load,
    isMoving: () => underWay.moves > 0,
    moveTo: (seq?: number) => track("moves", window.moveTo(seq)),
    /** Whether a message is loaded by now, which may be later than this render. */
    has: (seq: number) => indexOfSeq(window.messages.get(), seq) >= 0,
  };
}

export type Pages = ReturnType<typeof usePages>;
