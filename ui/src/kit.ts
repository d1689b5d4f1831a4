import type { Client, Live, Message } from "bida";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { EventDetails } from "./api";
import type { Notes } from "./state/notes";

/** What the components of one element share. */
export interface Kit {
  client: Client;
  notes: Notes;
  /** The element in the host's page. */
  host: HTMLElement;
  /** What the host calls a user, if it has a name for them. */
  hostName(user: string): string | undefined;
  renderData?: (message: Message) => Node | null | undefined;
  hideReport?: boolean;
  emit<Name extends keyof EventDetails>(name: Name, detail: EventDetails[Name]): void;
  toast(text: string): void;
  /** Tells the user when a write does not reach the outbox. The server's refusals show through the outbox itself. */
  report(action: Promise<unknown>): void;
  /** Replaces a client that has stopped. Absent when the client is the host's own. */
  reopen?: () => void;
}

/** What an element passes to the component that fills it. */
export interface ContentProps {
  chat?: string;
  onChoose: (chat: string | undefined) => void;
}

export const KitContext = createContext<Kit | null>(null);

export function useKit(): Kit {
  const kit = useContext(KitContext);
  if (!kit) throw new Error("useKit needs a KitContext above it");
  return kit;
}

/** The current value of one of the SDK's stores. The component renders again when it changes. */
export function useLive<T>(live: Live<T>): T;
export function useLive<T>(live: Live<T> | undefined): T | undefined;
export function useLive<T>(live: Live<T> | undefined): T | undefined {
  const [, setSeen] = useState(() => live?.get());
  useLayoutEffect(() => live?.subscribe((value) => setSeen(() => value)), [live]);
  return live?.get();
}

/** Whether the main way to point is a finger, so that typing brings up a keyboard on the screen. */
export function isTouchScreen(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}
