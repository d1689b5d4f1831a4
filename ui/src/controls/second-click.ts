/**
 * Makes a double click on a control count once. The first click often removes a row or opens a question, and the second
 * would land on whatever has taken its place. Only a switch may be flipped twice in quick succession.
 */
export function ignoreSecondClicks(root: HTMLElement | ShadowRoot): void {
  let firstControl: Element | null = null;
  const guard = (event: Event) => {
    const target = event.target as Element;
    // What a host has put in a slot or a card is its own affair.
    if (!root.contains(target)) return;
    const control = target.localName === "dialog" ? target : target.closest("button, a");
    if ((event as MouseEvent).detail <= 1) firstControl = control;
    else if ((control ?? firstControl) && !(control === firstControl && control?.role === "switch")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  root.addEventListener("mousedown", guard, { capture: true });
  root.addEventListener("click", guard, { capture: true });
}
