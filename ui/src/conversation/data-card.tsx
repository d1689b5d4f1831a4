import type { Message } from "bida";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useText } from "../i18n";
import { useKit, type Kit } from "../kit";

let lastSlot = 0;

/** A card that fails must not take the chat with it, since any sender can choose the data. */
function draw(renderData: Kit["renderData"], message: Message): Node | undefined {
  try {
    const node = renderData?.(message);
    return node instanceof Node ? node : undefined;
  } catch (error) {
    console.error("renderData failed", error);
    return undefined;
  }
}

/** The host's card for a message's `data`, or else the data as JSON. The card is a child of the host's element. */
export function DataCard({ message }: { message: Message }) {
  const { host, renderData } = useKit();
  const text = useText().message;
  const [slot] = useState(() => `card-${++lastSlot}`);
  const [isOpen, setOpen] = useState(false);
  // A receipt, a reaction or a piece of a streamed text does not draw the card again, which would reset its controls.
  const content = JSON.stringify([message.data, message.streaming || message.text]);
  const card = useMemo(() => draw(renderData, message), [renderData, content]);
  useLayoutEffect(() => {
    if (!card) return;
    const holder = document.createElement("div");
    holder.slot = slot;
    holder.append(card);
    host.append(holder);
    return () => holder.remove();
  }, [card]);

  if (card) return <slot class="card" name={slot} />;
  return (
    <div class="data">
      <button type="button" class="link-button" aria-expanded={isOpen} data-expands onClick={() => setOpen(!isOpen)}>
        {text.data}
      </button>
      {isOpen && <pre>{JSON.stringify(message.data, null, 2)}</pre>}
    </div>
  );
}
