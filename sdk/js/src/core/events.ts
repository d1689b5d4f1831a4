/** What each event of the inbox does to the local store. */

import type { InboxEvent, StoredMessage } from "../protocol.js";
import { dropChat, holdsMessages, putMembers, putMessage, unknownChat } from "./chats.js";
import type { Draft } from "./draft.js";
import { edited, erased, reacted } from "./messages.js";
import {
  BLOCKS,
  chatKey,
  compact,
  membersKey,
  messageKey,
  messagesPrefix,
  QUEUE,
  queueKey,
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

/** The key of the message whose content this event erases. Its copy in the handler's queue must be loaded too. */
export function keyErasedBy(event: InboxEvent): string | undefined {
  if (event.type === "recalled" || (event.type === "edited" && event.recalled)) return keyForEvent(event);
}

export function applyEvent(draft: Draft, event: InboxEvent, queueForHandler: boolean): void {
  const { user } = draft.meta;
  /** Merges fields into the chat's record, which is made if need be. */
  const update = (chat: string, change: (record: ChatRecord) => Fields) => {
    const record = draft.get(chatKey(chat)) ?? unknownChat(chat);
    draft.put(chatKey(chat), compact({ ...record, ...change(record) }));
  };

  switch (event.type) {
    case "message":
      return update(event.chat, (record) => addMessage(draft, record, event, queueForHandler));
    case "edited":
      return update(event.chat, (record) =>
        event.recalled
          ? erase(draft, record, event.seq)
          : changeMessage(draft, record, event.seq, (message) => edited(message, event, event.rev)),
      );
    case "recalled":
      return update(event.chat, (record) => ({
        ...erase(draft, record, event.seq),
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
      return event.gone ? dropChat(draft, event.chat) : update(event.chat, (record) => invalidate(draft, record));
    case "blocked":
      return changeBlocks(draft, event);
  }
}

function addMessage(draft: Draft, record: ChatRecord, event: EventOf<"message">, queueForHandler: boolean): Fields {
  const { type, pos, chat, ...message } = event;
  const joinsOn = message.seq === record.lastSeq + 1;
  if (!joinsOn && holdsMessages(record)) draft.clear(messagesPrefix(chat));
  putMessage(draft, chat, message);
  if (queueForHandler) draft.put(queueKey(draft.takeOrder()), { ...message, chat, pos });
  return {
    heldFrom: joinsOn ? record.heldFrom : message.seq,
    lastSeq: message.seq,
    lastPos: pos,
    last: message,
    listed: true,
    unread: record.unread + (message.from === draft.meta.user ? 0 : 1),
  };
}

/** A message that is not held is left alone: its page will come as it is by then. */
function changeMessage(
  draft: Draft,
  record: ChatRecord,
  seq: number,
  change: (message: StoredMessage) => StoredMessage,
): Fields {
  const key = messageKey(record.chat, seq);
  const held = draft.get(key);
  if (!held) return;
  const message = change(held);
  draft.put(key, message);
  if (seq === record.lastSeq) return { last: message };
}

function erase(draft: Draft, record: ChatRecord, seq: number): Fields {
  const { chat } = record;
  for (const [key, queued] of draft.entries(QUEUE)) {
    if (queued.chat === chat && queued.seq === seq) draft.put(key, { ...erased(queued), chat, pos: queued.pos });
  }
  return changeMessage(draft, record, seq, erased);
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

/** The chat keeps its place and name in the list while the rest is loaded again. */
function invalidate(draft: Draft, record: ChatRecord): Fields {
  dropChat(draft, record.chat);
  return { stale: true, last: undefined, heldFrom: record.lastSeq + 1, membersLoaded: false };
}

function changeBlocks(draft: Draft, { user, on }: EventOf<"blocked">): void {
  const others = draft.get(BLOCKS)?.filter((blocked) => blocked !== user);
  if (others) draft.put(BLOCKS, on ? [...others, user].sort() : others);
}
