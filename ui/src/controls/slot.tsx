import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A slot whose own content exists only while the host has put nothing in it. */
export function Slot({ name, children }: { name: string; children: ComponentChildren }) {
  const slot = useRef<HTMLSlotElement>(null);
  const [isFilled, setFilled] = useState(false);
  const update = () => setFilled(Boolean(slot.current?.assignedNodes().length));
  useLayoutEffect(update, []);
  return (
    <slot ref={slot} name={name} {...{ onslotchange: update }}>
      {!isFilled && children}
    </slot>
  );
}
