/** What each event of the inbox does to the local store. */

import type { InboxEvent, StoredMessage } from "../protocol.js";
import { dropChat, heldCount, invalidateChat, putMembers, putMessage, unknownChat } from "./chats.js";
import type { Draft } from "./draft.js";
import { edited, erased, reacted } from "./messages.js";
import { eraseInQueue, putInQueue, recheckQueue } from "./queue.js";
import {
  BLOCKS,
  chatKey,
  compact,
  earlyRecallsKey,
  membersKey,
  messageKey,
  messagesPrefix,
  type ChatRecord,
} from "./records.js";

type EventOf<Type> = Extract<InboxEvent, { type: Type }>;
type Fields = Partial<ChatRecord> | undefined;

/** The record, besides the resident ones, that `applyEvent` will read. */
export function keyForEvent(event: InboxEvent): string | undefined {
  switch (event.type) {
    case "edited":
    case "recalled":
    case "reacted":
      return messageKey(event.chat, event.seq);
    case "read":
    case "delivered":
    case "members":
      return membersKey(event.chat);
  }
}

export function applyEvent(draft: Draft, event: InboxEvent): void {
  const { user } = draft.meta;
  /** Merges fields into the chat's record, which is made if need be. */
  const update = (chat: string, change: (record: ChatRecord) => Fields) => {
    const record = draft.get(chatKey(chat)) ?? unknownChat(chat);
    draft.put(chatKey(chat), compact({ ...record, ...change(record) }));
  };

  switch (event.type) {
    case "message":
      return update(event.chat, (record) => addMessage(draft, record, event));
    case "edited":
      return update(event.chat, (record) =>
        event.recalled
          ? erase(draft, record, event)
          : changeMessage(draft, record, event.seq, (message) => edited(message, event, event.rev)),
      );
    case "recalled":
      return update(event.chat, (record) => ({
        ...erase(draft, record, event),
        unread: event.from !== user && event.seq > record.readSeq ? Math.max(0, record.unread - 1) : record.unread,
      }));
    case "reacted":
      return update(event.chat, (record) =>
        changeMessage(draft, record, event.seq, (message) => reacted(message, event.from, event.emoji, event.on)),
      );
    case "read":
    case "delivered":
      return update(event.chat, (record) => addReceipt(draft, record, event));
    case "members":
      if (event.removed?.includes(user)) return dropChat(draft, event.chat);
      if (!event.added?.includes(user)) return update(event.chat, (record) => changeMembers(draft, record, event));
      dropChat(draft, event.chat);
      return update(event.chat, () => ({ lastPos: event.pos }));
    case "group":
      return update(event.chat, () => ({ name: event.name, data: event.data, owner: event.owner }));
    case "muted":
      return update(event.chat, () => ({ muted: event.on }));
    case "invalidated":
      return eraseDeletedUser(draft, event);
    case "blocked":
      return changeBlocks(draft, event);
  }
}

function addMessage(draft: Draft, record: ChatRecord, event: EventOf<"message">): Fields {
  const { type, pos, chat, ...message } = event;
  const joinsOn = message.seq === record.lastSeq + 1;
  if (!joinsOn && heldCount(record)) draft.clear(messagesPrefix(chat));
  putMessage(draft, chat, message);
  if (draft.meta.hasHandler) putInQueue(draft, draft.takeOrder(), { ...message, chat, pos });
  if (message.recalled) countEarlyRecall(draft, chat, 1);
  return {
    heldFrom: joinsOn ? record.heldFrom : message.seq,
    lastSeq: message.seq,
    lastPos: pos,
    last: message,
    listed: true,
    unread: record.unread + (message.from === draft.meta.user ? 0 : 1),
  };
}

/** A message that is not held is left alone, since its page will come as it is by then. The chat's `last` outlives pruning. */
function changeMessage(
  draft: Draft,
  record: ChatRecord,
  seq: number,
  change: (message: StoredMessage) => StoredMessage,
): Fields {
  const key = messageKey(record.chat, seq);
  const held = draft.get(key);
  if (held) draft.put(key, change(held));
  if (seq === record.last?.seq) return { last: change(record.last) };
}

function erase(draft: Draft, record: ChatRecord, event: EventOf<"edited" | "recalled">): Fields {
  const { chat, seq } = event;
  draft.erases = true;
  eraseInQueue(draft, chat, seq);
  const wasErased = draft.get(messageKey(chat, seq))?.recalled;
  if (event.type === "edited" && !wasErased) countEarlyRecall(draft, chat, 1);
  if (event.type === "recalled" && (wasErased || seq < record.heldFrom)) countEarlyRecall(draft, chat, -1);
  return changeMessage(draft, record, seq, erased);
}

function countEarlyRecall(draft: Draft, chat: string, change: 1 | -1): void {
  const key = earlyRecallsKey(chat);
  const count = (draft.get(key)?.count ?? 0) + change;
  if (count > 0) draft.put(key, { chat, count });
  else if (count === 0) draft.delete(key);
}

function addReceipt(draft: Draft, record: ChatRecord, event: EventOf<"read" | "delivered">): Fields {
  const { chat, seq, by } = event;
  const field = event.type === "read" ? "readSeq" : "deliveredSeq";
  const members = draft
    .get(membersKey(chat))
    ?.map((member) => (member.user === by ? { ...member, [field]: Math.max(member[field], seq) } : member));
  const receipts = members && putMembers(draft, chat, members);
  if (by === draft.meta.user) {
    return event.type === "read" ? { readSeq: seq, unread: event.unread ?? record.unread } : undefined;
  }
  if (receipts || chat !== `user:${by}`) return receipts;
  // In a direct chat, the one other member's receipt is everyone's.
  return {
    othersDeliveredSeq: Math.max(record.othersDeliveredSeq, seq),
    othersReadSeq: event.type === "read" ? seq : record.othersReadSeq,
  };
}

function changeMembers(draft: Draft, record: ChatRecord, event: EventOf<"members">): Fields {
  const stayed = draft.get(membersKey(event.chat))?.filter((member) => !event.removed?.includes(member.user));
  if (!stayed) return;
  const joined = (event.added ?? []).map((user) => ({ user, readSeq: record.lastSeq, deliveredSeq: record.lastSeq }));
  return { ...putMembers(draft, event.chat, [...stayed, ...joined]), membersLoaded: false };
}

/** A user was deleted. A direct chat goes whole; in a group, the event does not say whose messages were erased. */
function eraseDeletedUser(draft: Draft, { chat, gone }: EventOf<"invalidated">): void {
  draft.erases = true;
  if (gone) {
    dropChat(draft, chat);
    eraseInQueue(draft, chat);
  } else {
    invalidateChat(draft, chat);
    recheckQueue(draft, chat);
  }
}

function changeBlocks(draft: Draft, { user, on }: EventOf<"blocked">): void {
  const others = draft.get(BLOCKS)?.filter((blocked) => blocked !== user);
  if (others) draft.put(BLOCKS, on ? [...others, user].sort() : others);
}
