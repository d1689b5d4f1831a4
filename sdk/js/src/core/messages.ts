/** What edits, recalls, reactions and updates do to one message. */

import type { MessageChange, StoredMessage, Write } from "../protocol.js";
import { MESSAGE_FIELDS, otherFields } from "./fields.js";
import { compact } from "./records.js";
import { endsStream } from "./stream-ends.js";

type Edited = MessageChange & { type: "edited" };

export function erased({ seq, at, from, id, system }: StoredMessage): StoredMessage {
  return compact({ seq, at, from, id, system, recalled: true });
}

function reacted(message: StoredMessage, user: string, emoji: string, on: boolean): StoredMessage {
  // A Map, because an "emoji" is any short text, such as "__proto__".
  const reactions = new Map(Object.entries(message.reactions ?? {}));
  const before = reactions.get(emoji) ?? [];
  if (before.includes(user) === on) return message;
  const after = on ? [...before, user] : before.filter((other) => other !== user);
  if (after.length) reactions.set(emoji, after);
  else reactions.delete(emoji);
  return compact({ ...message, reactions: reactions.size ? Object.fromEntries(reactions) : undefined });
}

type Revision = Pick<StoredMessage, "text" | "data" | "mentions" | "interrupted">;

/** The edit that closes a stream has `rev` 0, and leaves the message without one. */
function edited(message: StoredMessage, { text, data, mentions, interrupted }: Revision, rev = 0): StoredMessage {
  return compact({ ...message, text, data, mentions, interrupted, streaming: undefined, rev: rev || undefined });
}

/** A recalled message takes no further change. */
export function changedBy(event: MessageChange, message: StoredMessage): StoredMessage {
  if (isErasure(event)) return erased(message);
  if (message.recalled) return message;
  if (event.type === "reacted") return reacted(message, event.from, event.emoji, event.on);
  if (event.type === "updated") return compact({ ...message, ...otherFields(event.set, MESSAGE_FIELDS) });
  return edited({ ...message, ...otherFields(event, MESSAGE_FIELDS) }, event as Edited, (event as Edited).rev);
}

/** An edit that is replayed after its message's recall comes without content, and erases the message ahead of time. */
export const isErasure = (event: MessageChange) => event.type === "recalled" || (event as Edited).recalled;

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
function reactedInAnySpelling(message: StoredMessage, user: string, emoji: string, on: boolean): StoredMessage {
  const equal = Object.entries(message.reactions ?? {}).filter(([spelling]) => isSameReaction(spelling, emoji));
  if (!on) return equal.reduce((sum, [spelling]) => reacted(sum, user, spelling, false), message);
  if (equal.some(([, users]) => users.includes(user))) return message;
  return reacted(message, user, equal[0]?.[0] ?? emoji, true);
}

/** What the server will make of a queued edit, recall or reaction of `user`'s. */
export function previewed(message: StoredMessage, write: Write, user: string): StoredMessage {
  if (message.recalled) return message;
  if (write.type === "react") return reactedInAnySpelling(message, user, write.emoji, write.on);
  // An earlier run of the writer has completed this message.
  if (endsStream(write) && !message.streaming && !message.interrupted) return message;
  if (write.type !== "edit") return erased(message);
  return edited(message, write, message.streaming || endsStream(write) ? 0 : (message.rev ?? 0) + 1);
}
