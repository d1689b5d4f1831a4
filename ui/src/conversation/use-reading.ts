import type { Chat } from "bida";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKit, useLive } from "../kit";
import { useNextMention } from "../mentions/use-next-mention";
import type { Notes } from "../state/notes";
import { indexOfSeq } from "./commands";
import { useJumps, type Destination } from "./use-jumps";
import { usePages } from "./use-pages";
import { useRowWindow } from "./use-row-window";
import { useIsPageVisible, useSightings } from "./use-sightings";
import { useDivider, useUnread } from "./use-unread";

/** With more unread messages than this, the newest page may not reach back to the first of them. */
const FEW_UNREAD = 25;

/** A message that the user has chosen outside the chat. Each choice is a new object. */
export interface Target {
  seq: number;
}

/** Without a target, a chat opens where the user left it, unless messages have come since. Then it opens at the first unread one. */
function openingOf(chat: Chat, notes: Notes, target?: Target): { around?: number; destination?: Destination } {
  if (target) return { around: target.seq };
  const { unread = 0, readSeq = 0, lastSeq } = chat.summary.get() ?? {};
  const place = notes.get("place", chat.id);
  if (place && place.lastSeq === lastSeq) return { around: place.seq, destination: place };
  return { around: unread > FEW_UNREAD ? readSeq + 1 : undefined };
}

/** Runs `save` when the user leaves the chat, the tab or the page. */
function useOnLeaving(save: () => void): void {
  const latest = useRef(save);
  latest.current = save;
  useLayoutEffect(() => {
    const run = () => latest.current();
    addEventListener("pagehide", run);
    document.addEventListener("visibilitychange", run);
    return () => {
      removeEventListener("pagehide", run);
      document.removeEventListener("visibilitychange", run);
      run();
    };
  }, []);
}

/** One reader's way through a chat: where it opens, what is loaded and in view, what counts as read, and jumps. */
export function useReading(chat: Chat, target?: Target) {
  const { client, notes, report } = useKit();
  const status = useLive(client.status);
  const summary = useLive(chat.summary);
  const isPageVisible = useIsPageVisible();
  const [opening] = useState(() => openingOf(chat, notes, target));
  const pages = usePages(chat, opening.around);
  const { messages, hasNewer, loading } = pages;
  const unread = useUnread(summary, pages, target?.seq);
  const divider = useDivider(unread, status, loading);

  const [destination, setDestination] = useState(opening.destination);
  const destinationIndex = destination ? indexOfSeq(messages, destination.seq) : -1;

  const view = useRowWindow(messages, {
    isAtEnd: !hasNewer,
    stopIndex: unread.stopIndex,
    goal: destinationIndex < 0 ? undefined : { index: destinationIndex, offsetPx: destination?.offsetPx },
    onGoalReached: () => setDestination(undefined),
    onStop: divider.show,
    onBottom() {
      if (!unread.isMissed) unread.pass(summary?.lastSeq ?? 0);
      return !unread.isMissed;
    },
    onNearEdge: (direction) => void (!unread.isMissed && !destination && pages.load(direction)),
  });

  // A saved place that the first page lacks is given up, so that it does not pull the reader there later.
  useEffect(() => {
    if (destination === opening.destination && destinationIndex < 0 && !loading) setDestination(undefined);
  }, [loading]);

  // The chat was opened offline, or before its unread count was known.
  const [failedSeekAt, setFailedSeekAt] = useState<typeof status>();
  const canSeek = unread.isMissed && status.state === "online" && failedSeekAt !== status;
  useEffect(() => {
    if (canSeek) pages.moveTo(unread.readSeq + 1).then(view.follow, () => setFailedSeekAt(status));
  }, [canSeek]);

  useSightings(view.scroller, isPageVisible && unread.count > 0 && !unread.isMissed, (seq) =>
    report(chat.markRead(Math.min(seq, chat.summary.get()?.lastSeq ?? 0))),
  );

  useOnLeaving(() => {
    if (messages.length === 0 || destination) return;
    const { key, offsetPx = 0 } = view.place.current ?? {};
    const seq = messages.find((message) => message.key === key)?.seq;
    const isWorthKeeping = seq !== undefined && summary && !unread.isMissed;
    notes.set("place", chat.id, isWorthKeeping ? { seq, offsetPx, lastSeq: summary.lastSeq } : undefined);
  });

  const jumps = useJumps({
    pages,
    setDestination,
    follow: view.follow,
    onEnd: () => unread.pass(summary?.lastSeq ?? 0),
  });

  useLayoutEffect(() => {
    if (!target) return;
    // The row takes the focus from the list once it is loaded.
    view.scroller.current?.focus({ preventScroll: true });
    void jumps.jumpTo(target.seq);
  }, [target]);

  const nextMention = useNextMention(summary, messages);
  const goToMention = async (seq: number) => {
    if ((await jumps.jumpTo(seq)) !== "arrived") return;
    nextMention.onVisited(seq);
    unread.pass(seq);
    report(chat.markRead(seq));
  };
  const { seq: mentionSeq, count } = nextMention;
  const mention = mentionSeq === undefined ? undefined : { count, go: () => void goToMention(mentionSeq) };

  return { pages, view, unread, mention, dividerSeq: divider.place(isPageVisible && view.following), ...jumps };
}
