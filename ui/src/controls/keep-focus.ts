/**
 * Keeps a keyboard user's place when the focused control disappears, as a member's Remove button does once it has
 * worked. The focus goes to the nearest ancestor that is still there and has a `tabindex`. It is never taken from
 * anything else.
 */
export function keepFocus(root: HTMLElement | ShadowRoot): void {
  /** The focused element, then its ancestors. */
  let path: HTMLElement[] = [];

  root.addEventListener("focusin", (event) => {
    path = event
      .composedPath()
      .filter((node): node is HTMLElement => node instanceof HTMLElement && root.contains(node));
  });
  root.addEventListener("focusout", ({ target }) => {
    // Chromium also sends this for an element that is being removed, just before it goes.
    queueMicrotask(() => {
      if (path[0] === target && isShown(path[0]) && !path[0].matches(":focus")) path = [];
    });
  });

  new MutationObserver(() => {
    const [focused, ...ancestors] = path;
    if (!focused || isShown(focused)) return;
    path = [];
    if (document.activeElement !== document.body) return;
    ancestors.find((element) => element.hasAttribute("tabindex") && isShown(element))?.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}

function isShown(element: HTMLElement): boolean {
  return element.getClientRects().length > 0;
}
