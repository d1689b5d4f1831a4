import type { Bida, Live } from "bida";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { describeError } from "../i18n";
import { showToast } from "../ui/toast";

export const ClientContext = createContext<Bida | null>(null);

export function useClient(): Bida {
  const client = useContext(ClientContext);
  if (!client) throw new Error("useClient needs a ClientContext above it");
  return client;
}

/** The current value of one of the SDK's stores. The component renders again when it changes. */
export function useLive<T>(live: Live<T>): T;
export function useLive<T>(live: Live<T> | undefined): T | undefined;
export function useLive<T>(live: Live<T> | undefined): T | undefined {
  const [, setSeen] = useState(() => live?.get());
  useLayoutEffect(() => live?.subscribe((value) => setSeen(() => value)), [live]);
  return live?.get();
}

/** Tells the user when a write does not reach the outbox. The server's refusals show through the outbox itself. */
export function report(action: Promise<unknown>): void {
  action.catch((error: unknown) => showToast(describeError(error)));
}
