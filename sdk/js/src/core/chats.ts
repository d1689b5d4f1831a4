/** Changes to a chat's records that events and loads have in common. */

import type { Member, StoredMessage } from "../protocol.js";
import type { Draft } from "./draft.js";
import { forgetRevs } from "./edits.js";
import { audienceOf, isReader } from "./groups.js";
import { settleByMessage } from "./outbox.js";
import {
  chatKey,
  compact,
  earlyRecallsKey,
  membersKey,
  messageKey,
  messagesPrefix,
  PAGE_MEMBERS,
  unknownChat,
  type ChatRecord,
} from "./records.js";

export function heldCount({ heldFrom, lastSeq }: ChatRecord): number {
  return Math.max(lastSeq + 1 - heldFrom, 0);
}

/** Fields of a chat's record to set. One that is `undefined` or `null` is removed. */
export type ChatFields = Partial<ChatRecord> | undefined;

/** The chat's record, or a stale one if the store has none. */
export function chatRecord(store: Pick<Draft, "get">, chat: string): ChatRecord {
  return store.get(chatKey(chat)) ?? unknownChat(chat);
}

/** Stores `record` with these fields merged into it. */
export function updateChat(draft: Draft, record: ChatRecord, fields: ChatFields): void {
  const updated = compact({ ...record, ...fields });
  if (audienceOf(updated) !== audienceOf(record)) updated.membersLoaded = false;
  draft.put(chatKey(record.chat), updated);
}

export function putMessage(draft: Draft, chat: string, message: StoredMessage): void {
  draft.put(messageKey(chat, message.seq), message);
  settleByMessage(draft, chat, message);
}

function dropContents(draft: Draft, chat: string): void {
  draft.delete(membersKey(chat));
  draft.delete(earlyRecallsKey(chat));
  draft.clear(messagesPrefix(chat));
}

export function dropChat(draft: Draft, chat: string): void {
  draft.delete(chatKey(chat));
  dropContents(draft, chat);
  forgetRevs(draft, chat);
}

/** The chat keeps its place and name in the list while the rest is loaded again. */
export function invalidateChat(draft: Draft, chat: string): void {
  const record = chatRecord(draft, chat);
  dropContents(draft, chat);
  updateChat(draft, record, { stale: true, last: undefined, heldFrom: record.lastSeq + 1, membersLoaded: false });
}

function pinsAfter({ pins }: ChatRecord, seq: number): number[] | undefined {
  const later = pins?.filter((pin) => pin > seq);
  return later?.length ? later : undefined;
}

/**
 * The user has hidden the messages up to `seq`. If that is all of them, the record stays without being listed, since the
 * user is still a member and the chat's `seq` goes on counting.
 */
export function clearChat(draft: Draft, chat: string, seq: number, isAll?: boolean): void {
  invalidateChat(draft, chat);
  const record = chatRecord(draft, chat);
  const emptied = { lastSeq: seq, heldFrom: seq + 1, unread: 0, mentions: undefined, firstMention: undefined };
  updateChat(draft, record, {
    firstSeq: seq + 1,
    pins: pinsAfter(record, seq),
    ...(isAll && { ...emptied, listed: false, stale: undefined }),
  });
}

/**
 * The server has erased the messages up to `seq`, and the later ones stay. `seq` may be past the record's last, since the
 * events of erased messages replay without their `seq`. The exact counts come with the chat's entry.
 */
export function expireMessages(draft: Draft, chat: string, seq: number): void {
  const record = chatRecord(draft, chat);
  const { firstSeq, lastSeq, heldFrom, unread, last } = record;
  for (let held = heldFrom; held <= Math.min(seq, lastSeq); held++) draft.delete(messageKey(chat, held));
  updateChat(draft, record, {
    stale: true,
    firstSeq: Math.max(firstSeq, seq + 1),
    lastSeq: Math.max(lastSeq, seq),
    heldFrom: Math.max(heldFrom, seq + 1),
    unread: Math.min(unread, Math.max(lastSeq - seq, 0)),
    last: lastSeq > seq ? last : undefined,
    pins: pinsAfter(record, seq),
  });
  draft.sightings.push({ type: "expired", chat, seq });
}

/** Stores a chat's members, and returns the receipts that follow from them. */
export function putMembers(draft: Draft, chat: string, members: Member[], membersPartial?: boolean): ChatFields {
  draft.put(membersKey(chat), membersPartial ? members.slice(0, PAGE_MEMBERS) : members);
  const { user, limits } = draft.meta;
  const lacksReceipts =
    membersPartial || members.length > limits.receiptMembers || isReader(chatRecord(draft, chat), user);
  const others = lacksReceipts ? [] : members.filter((member) => member.user !== user);
  const lowest = (seqs: number[]) => (seqs.length ? Math.min(...seqs) : 0);
  return {
    membersPartial,
    othersDeliveredSeq: lowest(others.map((member) => Math.max(member.deliveredSeq, member.readSeq))),
    othersReadSeq: lowest(others.map((member) => member.readSeq)),
  };
}
