import { useEffect, useRef, useState } from "preact/hooks";

const TOAST_MS = 7_000;
/** Clears the text field at the bottom of a chat. */
const BOTTOM_GAP_PX = 88;

/** A new object shows the toast again, even with the same text. */
export interface ToastMessage {
  text: string;
}

/** Shows the latest message for a while, near the bottom of its parent. It is a popover, to show above an open dialog. */
export function Toast({ toast }: { toast?: ToastMessage }) {
  const region = useRef<HTMLDivElement>(null);
  const popover = useRef<HTMLDivElement>(null);
  const [expired, setExpired] = useState<ToastMessage>();
  const shown = toast === expired ? undefined : toast;
  useEffect(() => {
    const element = popover.current;
    const area = region.current?.parentElement?.getBoundingClientRect();
    if (!shown || !element || !area) return;
    const bottomPx = Math.max(0, innerHeight - area.bottom) + BOTTOM_GAP_PX;
    element.style.inset = `auto ${innerWidth - area.right + 16}px ${bottomPx}px ${area.left + 16}px`;
    element.showPopover();
    const timer = setTimeout(() => setExpired(shown), TOAST_MS);
    return () => {
      clearTimeout(timer);
      if (element.isConnected) element.hidePopover();
    };
  }, [shown]);

  return (
    <div ref={region} role="status">
      <div ref={popover} class="toast" popover="manual">
        {shown?.text}
      </div>
    </div>
  );
}
