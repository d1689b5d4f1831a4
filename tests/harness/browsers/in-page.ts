import type { Point } from "./driver.js";

/** Names elements in a page and in its open shadow roots. No selector reaches across the edge of a root. */
export interface Target {
  css: string;
  /** All of the element's text, or its `aria-label`. */
  name?: string;
  /** The element has a descendant that this names. */
  has?: Target;
  /** The element has an ancestor that this names. */
  within?: Target;
}

// The functions below are sent to the page as text, so they may use only each other.

export function findAll({ css, name, has, within }: Target, scope: Element | Document = document): Element[] {
  const search = (root: ParentNode): Element[] =>
    [...((root as Element).shadowRoot ? search((root as Element).shadowRoot!) : [])].concat(
      Array.from(root.children).flatMap((child) => [...(child.matches(css) ? [child] : []), ...search(child)]),
    );
  return (within ? findAll(within, scope) : [scope])
    .flatMap(search)
    .filter(
      (found) => name === undefined || [found.textContent?.trim(), found.getAttribute("aria-label")].includes(name),
    )
    .filter((found) => !has || findAll(has, found).length > 0);
}

/** The middle of the element, if a pointer there would be on it. */
export function reachablePoint(element: Element): Point | undefined {
  const { left, top, width, height } = element.getBoundingClientRect();
  const point = { x: Math.floor(left + width / 2), y: Math.floor(top + height / 2) };
  const hit = (element.getRootNode() as Document | ShadowRoot).elementFromPoint(point.x, point.y);
  return element.contains(hit) ? point : undefined;
}

/** Where to point at the only element that `target` names, once it is enabled and in view. */
export function aimAt(target: Target): Point | undefined {
  const [element, another] = findAll(target).filter((found) => found.getClientRects().length > 0);
  if (!element || another || element.matches(":disabled")) return undefined;
  if (!reachablePoint(element)) element.scrollIntoView({ block: "center" });
  return reachablePoint(element);
}

/**
 * The layout can move between aiming and clicking. Until the function left in `window.endClick` is called, this
 * swallows a press that lands elsewhere. That function says whether the target was clicked.
 */
export function guardClick(target: Target): void {
  const guard = new AbortController();
  let missed = false;
  let clicked = false;
  const check = (event: Event) => {
    if (!event.isTrusted || clicked) return;
    missed ||= !findAll(target).some((element) => event.composedPath().includes(element));
    clicked = !missed && event.type === "click";
    if (!missed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    window.addEventListener(type, check, { capture: true, signal: guard.signal });
  }
  (window as any).endClick = () => {
    guard.abort();
    delete (window as any).endClick;
    return clicked;
  };
}
