import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** The most rows that are ever in the DOM. */
export const WINDOW_ROWS = 120;
const STEP_ROWS = 30;
/** How near an end of the rendered rows the reader comes before the window moves. */
const EDGE_PX = 600;
const BOTTOM_SLACK_PX = 24;
/** How much of what came before stays in view above the row at which following stops. */
const CONTEXT_PX = 48;

/** A row to bring into view: in the middle and with the focus, or else `offsetPx` below the top. */
export interface Goal {
  index: number;
  offsetPx?: number;
}

interface Options {
  /** The last row is the last of all, so that a reader who reaches it begins to follow. */
  isAtEnd: boolean;
  /** Following does not scroll this row out of view, and ends instead. -1 for none. */
  stopIndex: number;
  goal?: Goal;
  onStop(): void;
  onGoalReached(): void;
  /** The reader has scrolled to the bottom. Returns whether the list may follow from there. */
  onBottom(): boolean;
  /** Called while the reader is near the first or the last of the rows. */
  onNearEdge(direction: "older" | "newer"): void;
}

/** A row, and how far below the top of the conversation it would be without scrolling, when last seen. */
interface Anchor {
  row: HTMLElement;
  topPx: number;
}

/** This counts what is above the list too, so that a banner which appears there does not move the rows. */
function topOf(row: HTMLElement, scroller: HTMLElement): number {
  return row.offsetTop + (scroller.parentElement?.offsetTop ?? 0);
}

function findAnchor(scroller: HTMLElement): Anchor | undefined {
  const rows = [...scroller.querySelectorAll<HTMLElement>("[data-anchor]")];
  // The first row is a poor anchor: it changes its own height when earlier rows arrive above it.
  const candidates = rows.length > 1 ? rows.slice(1) : rows;
  const row = candidates.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scroller.scrollTop);
  return row && { row, topPx: topOf(row, scroller) };
}

function distanceToBottomPx(scroller: HTMLElement): number {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
}

/**
 * Renders a long list as a sliding window of rows with their natural heights.
 *
 * At the bottom it follows new rows. Anywhere else the window is pinned to its first row's key, and what the reader
 * sees holds still while rows come, go or change size. Each row is an `li` that marks its lasting part with
 * `data-anchor={key}`.
 */
export function useRowWindow<Row extends { key: string }>(rows: readonly Row[], options: Options) {
  const { isAtEnd, stopIndex, goal } = options;
  const scroller = useRef<HTMLDivElement>(null);
  const [firstKey, setFirstKey] = useState<string | null>(null);
  /** The last of the rows that are in the DOM. */
  const lastKey = useRef<string>();
  const anchor = useRef<Anchor>();
  const lastScrollTop = useRef(0);
  const wasHidden = useRef(false);
  const place = useRef<{ key?: string; offsetPx: number }>();

  const lastStart = Math.max(0, rows.length - WINDOW_ROWS);
  const clamp = (index: number) => Math.max(0, Math.min(index, lastStart));
  const indexOf = (key: string | undefined) => rows.findLastIndex((row) => row.key === key);
  const findPinnedStart = () => {
    if (firstKey === null) return -1;
    const index = indexOf(firstKey);
    // The oldest rows may have expired, and the reader then stays among those that are left.
    return index < 0 && indexOf(lastKey.current) >= 0 ? 0 : index;
  };
  const pinnedStart = findPinnedStart();
  const following = pinnedStart < 0 && !goal;
  const followedStart = stopIndex < 0 ? lastStart : stopIndex - STEP_ROWS;
  const start = clamp(goal ? goal.index - WINDOW_ROWS / 2 : following ? followedStart : pinnedStart);
  const pinAt = (index: number) => setFirstKey(rows[clamp(index)]?.key ?? null);

  // Read before the DOM changes, since the reader may have scrolled since the last scroll event.
  const scrollTopBefore = wasHidden.current ? lastScrollTop.current : (scroller.current?.scrollTop ?? 0);
  const hasLeftBottom = (element: HTMLElement | null) =>
    element !== null &&
    !wasHidden.current &&
    element.scrollTop < lastScrollTop.current &&
    distanceToBottomPx(element) > BOTTOM_SLACK_PX;
  const keepsFollowing = following && !hasLeftBottom(scroller.current);

  const itemAt = (element: HTMLElement, index: number) => element.querySelectorAll("li")[index - start];

  const goTo = (element: HTMLElement, { index, offsetPx }: Goal) => {
    const item = itemAt(element, index);
    const row = item?.querySelector<HTMLElement>("[data-anchor]");
    if (!item || !row) return;
    // `scrollIntoView` would scroll the host's page too.
    element.scrollTop = row.offsetTop - (offsetPx ?? Math.max(0, (element.clientHeight - row.offsetHeight) / 2));
    // The page with that row may have come late, when the user was already typing somewhere.
    const isFocusFree = element.parentElement?.matches(":focus-within") || document.activeElement === document.body;
    if (offsetPx === undefined && isFocusFree) item.focus({ preventScroll: true });
  };

  /** Returns whether it got to the bottom. */
  const follow = (element: HTMLElement): boolean => {
    const bottomPx = element.scrollHeight - element.clientHeight;
    const stopPx = Math.max(0, (itemAt(element, stopIndex)?.offsetTop ?? Infinity) - CONTEXT_PX);
    element.scrollTop = Math.min(bottomPx, stopPx);
    return stopPx >= bottomPx;
  };

  const holdStill = (element: HTMLElement) => {
    if (!anchor.current?.row.isConnected) return;
    const movedPx = topOf(anchor.current.row, element) - anchor.current.topPx;
    if (movedPx !== 0 || wasHidden.current) element.scrollTop = scrollTopBefore + movedPx;
  };

  const slide = (element: HTMLElement, isFollowing: boolean, isReaderGoingDown: boolean) => {
    anchor.current = findAnchor(element);
    lastKey.current = rows[Math.min(start + WINDOW_ROWS, rows.length) - 1]?.key;
    lastScrollTop.current = element.scrollTop;
    const row = anchor.current?.row;
    const nearTop = element.scrollTop < EDGE_PX;
    const nearBottom = distanceToBottomPx(element) < EDGE_PX;
    if (nearTop && start === 0) options.onNearEdge("older");
    if (nearBottom && start === lastStart) options.onNearEdge("newer");

    const isAtBottom = isAtEnd && start === lastStart && distanceToBottomPx(element) <= BOTTOM_SLACK_PX;
    // Following may have stopped just short of the bottom, and only the reader may take it past that row.
    const isResting = isFollowing || (isAtBottom && (stopIndex < 0 || (isReaderGoingDown && options.onBottom())));
    place.current =
      row && !isResting ? { key: row.dataset.anchor, offsetPx: row.offsetTop - element.scrollTop } : undefined;
    if (isResting) setFirstKey(null);
    else if (nearTop) pinAt(start - STEP_ROWS);
    else pinAt(nearBottom ? start + STEP_ROWS : start);
  };

  const onScroll = () => {
    const element = scroller.current;
    if (!element?.clientHeight || wasHidden.current) return;
    slide(element, following && !hasLeftBottom(element), element.scrollTop > lastScrollTop.current);
  };

  useLayoutEffect(() => {
    const element = scroller.current;
    // A host may hide the panel, which then has no layout and forgets how far it was scrolled.
    if (!element?.clientHeight) return void (wasHidden.current = true);
    const isReaderGoingDown = !goal && !keepsFollowing && element.scrollTop > lastScrollTop.current;
    let isFollowing = false;
    if (goal) {
      goTo(element, goal);
      options.onGoalReached();
    } else if (keepsFollowing) {
      isFollowing = follow(element);
      if (!isFollowing) options.onStop();
    } else {
      holdStill(element);
    }
    wasHidden.current = false;
    slide(element, isFollowing, isReaderGoingDown);
  });

  const [, rerender] = useState({});
  useEffect(() => {
    const observer = new ResizeObserver(() => rerender({}));
    for (const element of [scroller.current, scroller.current?.querySelector("ol")]) {
      if (element) observer.observe(element);
    }
    return () => observer.disconnect();
  }, []);

  return {
    scroller,
    onScroll,
    start,
    visible: rows.slice(start, start + WINDOW_ROWS),
    following,
    follow: () => setFirstKey(null),
    /** Stops following, so that a row which the reader has expanded stays where it is. */
    pin: () => pinAt(start),
    /** A row in view and how far below the top it is, unless the list is following. */
    place,
  };
}
