import type { ChatSummary, Limits, Message } from "bida";
import { createContext } from "preact";
import { t } from "../i18n";

const DIRECT = "user:";
const GROUP = "group:";
/** Ids that the SDK makes for users' groups start with this, and mean nothing to a reader. */
const GENERATED = "~";
const PREVIEW_CHARS = 200;

/** What to call a user. Bida keeps no profiles, so by default that is their id. */
export const DisplayName = createContext((user: string) => user);

export function directChat(user: string): string {
  return DIRECT + user;
}

/** The other user of a direct chat; undefined for a group. */
export function peerOf(chat: string): string | undefined {
  return chat.startsWith(DIRECT) ? chat.slice(DIRECT.length) : undefined;
}

export function isId(id: string, limits: Limits): boolean {
  return id !== "" && new TextEncoder().encode(id).length <= limits.idBytes && !/\p{Cc}/u.test(id);
}

export function isChatId(chat: string, limits: Limits): boolean {
  return [DIRECT, GROUP].some((prefix) => chat.startsWith(prefix) && isId(chat.slice(prefix.length), limits));
}

/** Names as people type them: between commas, Western or Chinese. */
export function parseNames(list: string): string[] {
  const names = list.split(/[,，、]/).map((name) => name.trim());
  return [...new Set(names)].filter((name) => name !== "");
}

export function titleOf(chat: string, summary: ChatSummary | undefined, me: string): string {
  const peer = peerOf(chat);
  if (peer !== undefined) return peer === me ? t().chats.self : peer;
  const id = chat.slice(GROUP.length);
  return summary?.name || (id.startsWith(GENERATED) ? t().chats.unnamedGroup : id);
}

/** The start of a message, for where one line of it is shown. */
export function previewOf(message: Message): string {
  if (message.recalled) return t().message.recalled;
  return message.text?.slice(0, PREVIEW_CHARS) || t().message.data;
}
