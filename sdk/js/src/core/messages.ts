/** What edits, recalls and reactions do to one message. */

import type { Content, MessageChange, StoredMessage } from "../protocol.js";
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

export function changedBy(event: MessageChange, message: StoredMessage): StoredMessage {
  if (event.type === "reacted") return reacted(message, event.from, event.emoji, event.on);
  return event.type === "recalled" || event.recalled ? erased(message) : edited(message, event, event.rev);
}

/**
 * Spaces and invisible characters at either end, but not the tags that spell a flag, and variation selectors anywhere.
 * It is one literal, since Babel rewrites property escapes for Hermes only in literals.
 */
const UNSEEN =
  /^(?:(?![\u{e0000}-\u{e007f}])[\p{White_Space}\p{Default_Ignorable_Code_Point}])+|(?:(?![\u{e0000}-\u{e007f}])[\p{White_Space}\p{Default_Ignorable_Code_Point}])+$|\ufe0e|\ufe0f/gu;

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
