import { session } from "../app/session";

const drafts = new Map<string, string>();

const keyOf = (user: string, chat: string) => JSON.stringify([user, chat]);

/** What the user had typed in a chat when they left it. Drafts last until a reload or signing out. */
export function draftOf(user: string, chat: string): string {
  return drafts.get(keyOf(user, chat)) ?? "";
}

export function keepDraft(user: string, chat: string, text: string): void {
  if (text === "") drafts.delete(keyOf(user, chat));
  else drafts.set(keyOf(user, chat), text);
}

session.subscribe((current) => {
  if (!current) drafts.clear();
});
