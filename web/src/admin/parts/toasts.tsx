import { signal } from "@preact/signals";
import { Toast, type ToastMessage } from "bida-ui/controls/toast.tsx";
import { useEffect } from "preact/hooks";

const latest = signal<ToastMessage | undefined>(undefined);

export function toast(text: string): void {
  latest.value = { text };
}

export function Toasts() {
  // A toast may name a user, which the next session must not see.
  useEffect(() => {
    latest.value = undefined;
  }, []);
  return (
    <div class="toast-area">
      <Toast toast={latest.value} />
    </div>
  );
}
