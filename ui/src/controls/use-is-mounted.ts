import { useLayoutEffect, useRef } from "preact/hooks";

/** For an answer that comes late: it must not act on a form that the user has closed. */
export function useIsMounted(): () => boolean {
  const isMounted = useRef(true);
  useLayoutEffect(() => () => void (isMounted.current = false), []);
  return () => isMounted.current;
}
