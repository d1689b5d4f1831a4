import { signal } from "@preact/signals";
import { Toast } from "bida-ui/controls/toast.tsx";
import { useLanguage } from "bida-ui/i18n/index.ts";
import { useMemo } from "preact/hooks";

const latest = signal<{ error: unknown } | undefined>(undefined);

/** Tells the user if an action of the page around the kit fails. */
export function report(action: Promise<unknown>): void {
  action.catch((error: unknown) => (latest.value = { error }));
}

export function Toasts() {
  const { describe } = useLanguage();
  const failure = latest.value;
  return <Toast toast={useMemo(() => failure && { text: describe(failure.error) }, [failure])} />;
}
