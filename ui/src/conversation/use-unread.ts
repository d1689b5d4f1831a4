import type { ChatSummary, Message, Status } from "bida";
import { useRef, useState } from "preact/hooks";
import type { Pages } from "./use-pages";

/**
 * Where the unread messages begin, and whether the reader has been there.
 *
 * A chat has one read mark, so marking a message marks all before it. Nothing may therefore be marked while the first
 * unread message has not been loaded, unless the reader chooses to skip to the end, or has opened the chat at `chosenSeq`.
 */
export function useUnread(
  summary: ChatSummary | undefined,
  { messages, hasOlder, hasNewer, loading }: Pages,
  chosenSeq = 0,
) {
  const { unread = 0, readSeq = 0 } = summary ?? {};
  /** The reader has moved past this by their own choice, so the list need not wait for them to read it. */
  const [passedSeq, setPassedSeq] = useState(chosenSeq);
  const hasReached = useRef(false);

  const isUnread = ({ seq = 0, mine, recalled }: Message) => unread > 0 && seq > readSeq && !mine && !recalled;
  const firstSeq = messages[0]?.seq;
  const startsTooLate = hasOlder && (firstSeq === undefined || firstSeq > readSeq + 1);
  const lacksSome = unread > 0 && startsTooLate && (hasNewer || messages.filter(isUnread).length < unread);
  // An empty list is the first load, or a reset, after which the numbers may be other messages'.
  if (firstSeq === undefined || unread === 0) hasReached.current = false;
  else if (!lacksSome) hasReached.current = true;
  if (passedSeq > (summary?.lastSeq ?? 0) && firstSeq === undefined) setPassedSeq(0);

  return {
    count: unread,
    readSeq,
    firstLoaded: messages.find(isUnread)?.seq,
    /** The first unread message is before those that are loaded. */
    isMissed: lacksSome && !hasReached.current && passedSeq <= readSeq && !(loading && firstSeq === undefined),
    /** The row that the list must not scroll past by itself, or -1. */
    stopIndex: messages.findIndex((message) => isUnread(message) && (message.seq ?? 0) > passedSeq),
    pass: setPassedSeq,
  };
}

export type Unread = ReturnType<typeof useUnread>;

/**
 * Where the "New messages" line stands. It marks the start of a run of unread messages, and stays while they are read.
 * Messages that arrive before the reader's eyes get none.
 */
export function useDivider({ count, firstLoaded }: Unread, status: Status, isLoading: boolean) {
  const state = useRef<{ seq?: number; isInRun: boolean; wasWatching: boolean }>({
    isInRun: false,
    wasWatching: false,
  });
  const [, rerender] = useState({});
  const isCurrent = status.state === "online" && !status.syncing;

  return {
    /** Call once for each render. `isWatching`: the page is visible, and the list follows its end. */
    place(isWatching: boolean): number | undefined {
      const now = state.current;
      if (count === 0) {
        now.isInRun = false;
        now.wasWatching = isWatching && isCurrent && !isLoading;
      } else if (firstLoaded !== undefined) {
        const isNews = !now.isInRun && !(now.wasWatching && isWatching);
        if (isNews || firstLoaded < (now.seq ?? 0)) now.seq = firstLoaded;
        now.isInRun = true;
      }
      return now.seq;
    },
    /** More has come than fits on the screen, so the reader needs the line after all. */
    show(): void {
      if (state.current.seq === firstLoaded) return;
      state.current.seq = firstLoaded;
      rerender({});
    },
  };
}
