import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** So many rows at the top of a list count as on screen at once, which spares them a frame without their names. */
const FIRST_ROWS = 20;

/** Whether the row at `index` of a long list is on screen. Give the row the `ref`. */
export function useOnScreen(index: number): [ref: RefObject<HTMLLIElement>, isOnScreen: boolean] {
  const row = useRef<HTMLLIElement>(null);
  const [isIntersecting, setIntersecting] = useState(false);
  const isFirst = index < FIRST_ROWS;
  useEffect(() => {
    if (isFirst || !row.current) return;
    const observer = new IntersectionObserver((entries) => setIntersecting(Boolean(entries.at(-1)?.isIntersecting)));
    observer.observe(row.current);
    return () => observer.disconnect();
  }, [isFirst]);
  return [row, isFirst || isIntersecting];
}
