import { signal } from "@preact/signals";

export type Route = { page: "chats"; chat?: string } | { page: "break-it" };

export const HOME_LINK = "#/";
export const BREAK_IT_LINK = "#/break-it";

export function chatLink(chat: string): string {
  return `#/?${new URLSearchParams({ chat }).toString()}`;
}

export function navigate(link: string): void {
  location.hash = link;
}

function parse(hash: string): Route {
  if (hash === BREAK_IT_LINK) return { page: "break-it" };
  return { page: "chats", chat: new URLSearchParams(hash.slice(HOME_LINK.length)).get("chat") ?? undefined };
}

export const route = signal(parse(location.hash));

addEventListener("hashchange", () => {
  route.value = parse(location.hash);
});
