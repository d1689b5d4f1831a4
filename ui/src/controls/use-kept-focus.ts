import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/**
 * A browser drops the focus when the focused element is removed, and the keyboard's user must then start from the top of the
 * page. Within `area`, this gives the focus to the nearest ancestor that is left and has a `tabindex`.
 */
export function useKeptFocus(area: RefObject<HTMLElement>): void {
  useEffect(() => {
    const root = area.current;
    if (!root) return undefined;
    /** The focused element, and then its ancestors. */
    let path: HTMLElement[] = [];
    const listening = new AbortController();
    const { signal } = listening;
    const onFocusIn = (event: Event) => (path = event.composedPath().filter((node) => node instanceof HTMLElement));
    // Some browsers report a removal as a loss of focus, just before it happens.
    const onFocusOut = () => queueMicrotask(() => path[0]?.isConnected && !path[0].matches(":focus") && (path = []));
    root.addEventListener("focusin", onFocusIn, { signal });
    root.addEventListener("focusout", onFocusOut, { signal });
    const observer = new MutationObserver(() => {
      if (!path[0] || path[0].isConnected) return;
      const heir = path.find((node) => root.contains(node) && node.hasAttribute("tabindex"));
      path = [];
      if (document.activeElement === document.body) heir?.focus({ preventScroll: true });
    });
    observer.observe(root, { childList: true, subtree: true });
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, []);
}
