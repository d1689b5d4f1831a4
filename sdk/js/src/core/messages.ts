/** What edits, recalls and reactions do to one message. */

import type { Content, StoredMessage } from "../protocol.js";
import { compact } from "./records.js";

export function erased({ seq, at, from, id, system }: StoredMessage): StoredMessage {
  return compact({ seq, at, from, id, system, recalled: true });
}

export function edited(message: StoredMessage, { text, data }: Content, rev: number): StoredMessage {
  return message.recalled ? message : compact({ ...message, text, data, rev });
}

export function reacted(message: StoredMessage, user: string, emoji: string, on: boolean): StoredMessage {
  // A Map, because an "emoji" is any short text, such as "__proto__".
  const reactions = new Map(Object.entries(message.reactions ?? {}));
  const before = reactions.get(emoji) ?? [];
  if (message.recalled || before.includes(user) === on) return message;
  const after = on ? [...before, user] : before.filter((other) => other !== user);
  if (after.length) reactions.set(emoji, after);
  else reactions.delete(emoji);
  return compact({ ...message, reactions: reactions.size ? Object.fromEntries(reactions) : undefined });
}

/** A space or an invisible character, but not one of the tags that spell a flag. */
const BLANK = String.raw`(?:(?![\u{e0000}-\u{e007f}])[\p{White_Space}\p{Default_Ignorable_Code_Point}])`;
const UNSEEN = new RegExp(`^${BLANK}+|${BLANK}+$|\\ufe0e|\\ufe0f`, "gu");

/** Whether people see two reactions as one: they differ only in variation selectors, blank ends or normalisation. */
export function isSameReaction(a: string, b: string): boolean {
  const plain = (emoji: string) => emoji.replace(UNSEEN, "").normalize("NFC");
  return plain(a) === plain(b);
}

/** What the server will make of a `react` request, whose spelling may differ from the one that the message has. */
export function reactedInAnySpelling(message: StoredMessage, user: string, emoji: string, on: boolean): StoredMessage {
  const equal = Object.entries(message.reactions ?? {}).filter(([spelling]) => isSameReaction(spelling, emoji));
  if (!on) return equal.reduce((sum, [spelling]) => reacted(sum, user, spelling, false), message);
  if (equal.some(([, users]) => users.includes(user))) return message;
  return reacted(message, user, equal[0]?.[0] ?? emoji, true);
}
