/** Each view has an address such as `#/user?user=mei`. It is in the fragment, so no proxy logs whom it names. */

import { signal } from "@preact/signals";
import type { ChatRef } from "./chat/chat-ref";

/** Which part of a chat is shown. With none of these it is the newest. */
export interface Place {
  seq?: number;
  before?: number;
  after?: number;
}

export interface TraceQuestion {
  from?: string;
  id?: string;
  user?: string;
}

export type Route =
  | { page: "overview" | "reports" | "audit" | "unknown" }
  | { page: "users" | "groups"; prefix?: string }
  | { page: "user"; user: string }
  | { page: "group"; chat: string }
  | ({ page: "chat" } & ChatRef & Place)
  | ({ page: "trace" } & TraceQuestion);

function parse(hash: string): Route {
  const [, page = "", search] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  const fields = new URLSearchParams(search);
  const text = (name: string) => fields.get(name) || undefined;
  const number = (name: string) => (/^\d{1,15}$/.test(text(name) ?? "") ? Number(text(name)) : undefined);
  const [user, chat] = [text("user"), text("chat")];

  if (page === "" || page === "overview") return { page: "overview" };
  if (page === "reports" || page === "audit") return { page };
  if (page === "users" || page === "groups") return { page, prefix: text("prefix") };
  if (page === "trace") return { page, from: text("from"), id: text("id"), user };
  if (page === "user" && user) return { page, user };
  if (page === "group" && chat) return { page, chat };
  if (page === "chat" && chat) {
    return { page, chat, as: text("as"), seq: number("seq"), before: number("before"), after: number("after") };
  }
  return { page: "unknown" };
}

export const route = signal(parse(location.hash));
addEventListener("hashchange", () => (route.value = parse(location.hash)));

export function linkTo({ page, ...fields }: Route): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `#/${page}?${search}` : `#/${page}`;
}

export function goTo(next: Route): void {
  location.hash = linkTo(next);
}
