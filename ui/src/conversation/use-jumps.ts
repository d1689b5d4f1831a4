import type { Message } from "bida";
import { useCallback, useRef, useState } from "preact/hooks";
import { useText } from "../i18n";
import { useKit } from "../kit";
import type { Pages } from "./use-pages";

/** A message to bring into view once it is loaded. */
export interface Destination {
  seq: number;
  offsetPx?: number;
}

interface Options {
  pages: Pages;
  setDestination(destination: Destination | undefined): void;
  /** Makes the list follow its end. */
  follow(): void;
  /** The reader has chosen to go to the end. */
  onEnd(): void;
}

/** The reader's jumps: to a message, from a reply to its original and back, and to the end. Each takes the place of the one before. */
export function useJumps({ pages, setDestination, follow, onEnd }: Options) {
  const { client, report, toast } = useKit();
  const text = useText().conversation;
  const [highlightedSeq, setHighlightedSeq] = useState<number>();
  /** The replies that the reader has followed, to go back to. One that is not sent yet has no `seq`. */
  const [trail, setTrail] = useState<(number | undefined)[]>([]);
  const jumpCount = useRef(0);

  const jumpTo = async (seq: number): Promise<"arrived" | "missing" | "replaced"> => {
    const jump = ++jumpCount.current;
    setDestination({ seq });
    // The toast below tells of a failure.
    if (!pages.has(seq) || pages.isMoving()) await pages.moveTo(seq).catch(() => {});
    if (jump !== jumpCount.current) return "replaced";
    if (pages.has(seq)) {
      setHighlightedSeq(seq);
      return "arrived";
    }
    setDestination(undefined);
    toast(client.status.get().state === "online" ? text.originalGone : text.olderUnavailable);
    return "missing";
  };

  const goToEnd = () => {
    jumpCount.current++;
    setDestination(undefined);
    setHighlightedSeq(undefined);
    setTrail([]);
    onEnd();
    if (!pages.hasNewer) follow();
    if (pages.hasNewer || pages.isMoving()) report(pages.moveTo().then(follow));
  };

  const returnTo = (seq: number | undefined) => (seq === undefined ? goToEnd() : void jumpTo(seq));

  const followReply = async (reply: Message, seq: number) => {
    // A group may hide what was said before the reader joined.
    if (!pages.has(seq) && !pages.hasOlder) return toast(text.originalGone);
    const outcome = await jumpTo(seq);
    if (outcome === "arrived") setTrail((earlier) => [...earlier, reply.seq]);
    if (outcome === "missing" && !(reply.seq && pages.has(reply.seq))) returnTo(reply.seq);
  };
  const latestFollowReply = useRef(followReply);
  latestFollowReply.current = followReply;

  const goBack = () => {
    setTrail(trail.slice(0, -1));
    returnTo(trail.at(-1));
  };

  return {
    highlightedSeq,
    jumpTo,
    /** It keeps its identity, so that unchanged rows are not rendered. */
    followReply: useCallback((reply: Message, seq: number) => void latestFollowReply.current(reply, seq), []),
    goBack: trail.length > 0 ? goBack : undefined,
    goToEnd,
  };
}
