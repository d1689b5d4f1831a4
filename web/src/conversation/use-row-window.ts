import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** The most rows that are ever in the DOM. */
export const WINDOW_ROWS = 120;
const STEP_ROWS = 30;
/** How near an end of the rendered rows the reader comes before the window moves. */
const EDGE_PX = 600;
const BOTTOM_SLACK_PX = 24;

/** A row, and how far below the top of the scrolled content it was when last seen. */
interface Anchor {
  row: HTMLElement;
  offsetPx: number;
}

function findAnchor(scroller: HTMLElement): Anchor | undefined {
  const rows = [...scroller.querySelectorAll<HTMLElement>("[data-anchor]")];
  // The first row is a poor anchor: it changes its own height when earlier rows arrive above it.
  for (const row of rows.length > 1 ? rows.slice(1) : rows) {
    if (row.offsetTop + row.offsetHeight > scroller.scrollTop) return { row, offsetPx: row.offsetTop };
  }
  return undefined;
}

function distanceToBottomPx(scroller: HTMLElement): number {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
}

/**
 * Renders a long list as a sliding window of rows with their natural heights.
 *
 * At the bottom it follows new rows. Anywhere else the window is pinned to its first row's key, and what the reader
 * sees holds still while rows come, go or change size. Each row marks its lasting part with `data-anchor={key}`.
 * `onNearStart` is called while the reader is near the first row of all.
 */
export function useRowWindow<Row extends { key: string }>(rows: readonly Row[], onNearStart: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const [firstKey, setFirstKey] = useState<string | null>(null);
  const anchor = useRef<Anchor>();
  const revealKey = useRef<string>();
  const lastScrollTop = useRef(0);

  const lastStart = Math.max(0, rows.length - WINDOW_ROWS);
  const pinnedStart = firstKey === null ? -1 : rows.findLastIndex((row) => row.key === firstKey);
  const following = pinnedStart < 0;
  const start = following ? lastStart : Math.min(pinnedStart, lastStart);
  const pinAt = (index: number) => setFirstKey(rows[Math.max(0, Math.min(index, lastStart))]?.key ?? null);

  // Read before the DOM changes, since the reader may have scrolled since the last scroll event.
  const scrollTopBefore = scroller.current?.scrollTop ?? 0;
  const hasLeftBottom = (element: HTMLElement | null) =>
    element !== null && element.scrollTop < lastScrollTop.current && distanceToBottomPx(element) > BOTTOM_SLACK_PX;
  const staysAtBottom = following && !hasLeftBottom(scroller.current);

  const restorePlace = (element: HTMLElement) => {
    if (staysAtBottom) element.scrollTop = element.scrollHeight;
    else if (anchor.current?.row.isConnected) {
      const movedPx = anchor.current.row.offsetTop - anchor.current.offsetPx;
      if (movedPx !== 0) element.scrollTop = scrollTopBefore + movedPx;
    }
  };

  const rememberPlace = (element: HTMLElement) => {
    anchor.current = findAnchor(element);
    lastScrollTop.current = element.scrollTop;
  };

  const slide = (element: HTMLElement, stillFollowing: boolean) => {
    const nearTop = element.scrollTop < EDGE_PX;
    if (nearTop && start === 0) onNearStart();
    if (stillFollowing || (start === lastStart && distanceToBottomPx(element) <= BOTTOM_SLACK_PX)) setFirstKey(null);
    else if (nearTop) pinAt(start - STEP_ROWS);
    else pinAt(distanceToBottomPx(element) < EDGE_PX ? start + STEP_ROWS : start);
  };

  const onScroll = () => {
    const element = scroller.current;
    if (!element) return;
    const stillFollowing = following && !hasLeftBottom(element);
    rememberPlace(element);
    slide(element, stillFollowing);
  };

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    restorePlace(element);
    if (revealKey.current !== undefined) {
      const row = element.querySelector(`[data-anchor="${CSS.escape(revealKey.current)}"]`)?.closest("li");
      row?.scrollIntoView({ block: "center" });
      row?.focus({ preventScroll: true });
      revealKey.current = undefined;
    }
    rememberPlace(element);
    slide(element, staysAtBottom);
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
    /** Scrolls to a row and focuses it. */
    reveal(index: number) {
      revealKey.current = rows[index]?.key;
      pinAt(index - WINDOW_ROWS / 2);
      rerender({});
    },
  };
}
