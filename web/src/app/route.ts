// The browser's history outlasts signing out, and the next person at the computer can read it. So an entry never names
// a chat. It holds a number, which only the session that made it can look up.

import { signal } from "@preact/signals";
import { session } from "./session";
import { storedSignal } from "./stored-signal";

export type Route = { page: "chats"; chat?: string } | { page: "break-it" };

export const HOME_LINK = "#/";
export const BREAK_IT_LINK = "#/break-it";
export const CONSOLE_LINK = "/admin";

interface Entry {
  /** The session's `login`. */
  login?: string;
  index: number;
}

/** The chats that this session has opened. */
const visited = storedSignal<string[] | null>("bida.visited", null);

function entryFor(chat: string): Entry {
  visited.refresh();
  const chats = visited.value ?? [];
  if (!chats.includes(chat)) visited.value = [...chats, chat];
  return { login: session.value?.login, index: (visited.value ?? []).indexOf(chat) };
}

/** Reads the current entry. One that is a link to a chat, `#/?chat=user:bob`, loses the name once someone is signed in. */
function read(): Route {
  if (location.hash === BREAK_IT_LINK) return { page: "break-it" };
  const linked = new URLSearchParams(location.hash.slice(HOME_LINK.length)).get("chat");
  if (linked !== null && session.value) history.replaceState(entryFor(linked), "", HOME_LINK);
  const entry = history.state as Entry | null;
  const isOwn = entry && session.value && entry.login === session.value.login;
  return { page: "chats", chat: isOwn ? visited.value?.[entry.index] : undefined };
}

export const route = signal<Route>({ page: "chats" });

/** Adds an entry for the chat that the user has opened, or for the list, so that Back returns from it. */
export function visit(chat: string | undefined): void {
  if (route.value.page !== "chats" || route.value.chat === chat || !session.value) return;
  history.pushState(chat === undefined ? null : entryFor(chat), "", HOME_LINK);
  route.value = read();
}

addEventListener("popstate", () => (route.value = read()));
session.subscribe((current) => {
  if (!current) {
    visited.refresh();
    visited.value = null;
  }
  route.value = read();
});
