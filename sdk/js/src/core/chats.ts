/** Changes to a chat's records that events and loads have in common. */

import type { Member, StoredMessage } from "../protocol.js";
import type { Draft } from "./draft.js";
import { settleByMessage } from "./outbox.js";
import { chatKey, membersKey, messageKey, messagesPrefix, type ChatRecord } from "./records.js";

/** A chat of which nothing is known but its name. */
export function unknownChat(chat: string): ChatRecord {
  const counters = { lastSeq: 0, lastPos: 0, readSeq: 0, unread: 0, othersDeliveredSeq: 0, othersReadSeq: 0 };
  return { chat, firstSeq: 1, heldFrom: 1, stale: true, listed: false, ...counters };
}

export function holdsMessages(record: ChatRecord): boolean {
  return record.heldFrom <= record.lastSeq;
}

export function putMessage(draft: Draft, chat: string, message: StoredMessage): void {
  draft.put(messageKey(chat, message.seq), message);
  settleByMessage(draft, chat, message);
}

export function dropChat(draft: Draft, chat: string): void {
  draft.delete(chatKey(chat));
  draft.delete(membersKey(chat));
  draft.clear(messagesPrefix(chat));
}

/** Stores a chat's members, and returns the receipts that follow from them. */
export function putMembers(
  draft: Draft,
  chat: string,
  members: Member[],
): Pick<ChatRecord, "othersDeliveredSeq" | "othersReadSeq"> {
  draft.put(membersKey(chat), members);
  const { user, limits } = draft.meta;
  const others = members.length > limits.receiptMembers ? [] : members.filter((member) => member.user !== user);
  const lowest = (seqs: number[]) => (seqs.length ? Math.min(...seqs) : 0);
  return {
    othersDeliveredSeq: lowest(others.map((member) => Math.max(member.deliveredSeq, member.readSeq))),
    othersReadSeq: lowest(others.map((member) => member.readSeq)),
  };
}
