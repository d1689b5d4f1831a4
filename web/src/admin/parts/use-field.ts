import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The props of a text field that follows a part of the page's address, as when the reader goes back. */
export function useField(addressed = "") {
  const [value, setValue] = useState(addressed);
  useLayoutEffect(() => setValue(addressed), [addressed]);
  return { value, onInput: (event: JSX.TargetedEvent<HTMLInputElement>) => setValue(event.currentTarget.value) };
}
