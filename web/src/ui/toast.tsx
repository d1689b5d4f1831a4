import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

const TOAST_MS = 7_000;

const current = signal<{ text: string } | null>(null);

export function showToast(text: string): void {
  current.value = { text };
}

/** The latest toast. It is a popover so that it shows above an open dialog. */
export function Toast() {
  const popover = useRef<HTMLDivElement>(null);
  const toast = current.value;
  useEffect(() => {
    if (!toast) return;
    popover.current?.showPopover();
    const timer = setTimeout(() => (current.value = null), TOAST_MS);
    return () => {
      clearTimeout(timer);
      popover.current?.hidePopover();
    };
  }, [toast]);

  return (
    <div role="status">
      <div ref={popover} class="toast" popover="manual">
        {toast?.text}
      </div>
    </div>
  );
}
