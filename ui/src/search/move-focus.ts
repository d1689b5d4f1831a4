import { isComposingKey } from "../controls/composing";

const FIELD = ".search input";
const STOPS = `${FIELD}, .chat-link, .result, .more-results`;

function stopAfter({ key, target, currentTarget }: KeyboardEvent): HTMLElement | null | undefined {
  const from = target as HTMLElement;
  // The list itself has the focus once the focused result has gone.
  if (from.matches(".results")) return key === "ArrowDown" ? from.querySelector<HTMLElement>(STOPS) : undefined;
  const stops = [...(currentTarget as Element).querySelectorAll<HTMLElement>(STOPS)];
  const index = stops.indexOf(from);
  if (index < 0) return undefined;
  if (key === "ArrowDown" || (key === "Enter" && from.matches(FIELD))) return stops[index + 1];
  return key === "ArrowUp" ? stops[index - 1] : undefined;
}

/** Within the element that listens, the arrow keys walk from a search field through the rows below it. Enter leaves the field too. */
export function moveFocus(event: KeyboardEvent): void {
  const next = isComposingKey(event) ? undefined : stopAfter(event);
  if (!next) return;
  event.preventDefault();
  next.focus();
}
