import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** How far outside the list of messages an element begins to load. */
const MARGIN = "400px";

/** Whether an element has come near the screen, at any time since `isWatched`. Give it the `ref`. */
export function useIsNear<Target extends Element>(isWatched = true): [ref: RefObject<Target>, isNear: boolean] {
  const element = useRef<Target>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (isNear || !isWatched || !element.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      {
        root: element.current.closest(".scroller"),
        rootMargin: MARGIN,
      },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [isNear, isWatched]);
  return [element, isNear];
}
