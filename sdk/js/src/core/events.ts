/** What each event of the inbox does to the local store. */

import type { InboxEvent, MessageChange } from "../protocol.js";
import {
  chatRecord,
  clearChat,
  dropChat,
  expireMessages,
  heldCount,
  invalidateChat,
  putMembers,
  putMessage,
  updateChat,
  type ChatFields,
} from "./chats.js";
import type { Draft } from "./draft.js";
import { CHAT_FIELDS, otherFields } from "./fields.js";
import { detailsOf, rememberGroupName } from "./groups.js";
import { changedBy, isErasure } from "./messages.js";
import { dropSent } from "./outbox.js";
import { doubtProfile, dropProfile, profileOf, putProfile } from "./profiles.js";
import { eraseInQueue, putInQueue, recheckQueue } from "./queue.js";
import {
  BLOCKS,
  earlyRecallsKey,
  isLarge,
  membersKey,
  messageKey,
  messagesPrefix,
  profileKey,
  PROFILES,
  unknownChat,
  type ChatRecord,
} from "./records.js";

type EventOf<Type> = Extract<InboxEvent, { type: Type }>;

/** The record, besides the resident ones, that `applyEvent` may read. */
export function keyForEvent(event: InboxEvent): string | undefined {
  if (isMessageChange(event)) return messageKey(event.chat, event.seq);
  // Receipts and changes of members are the other events that name who caused them.
  if ("by" in event) return membersKey(event.chat);
}

function isMessageChange(event: InboxEvent): event is MessageChange {
  return "seq" in event && ["edited", "recalled", "reacted", "updated"].includes(event.type);
}

/** A `filler` changes nothing, and nor does an event of a type that this SDK does not know. */
export function applyEvent(draft: Draft, event: InboxEvent): void {
  if (event.type === "blocked") return changeBlocks(draft, event);
  // The profile that has replaced this one follows.
  if (event.type === "profile") return event.replaced ? undefined : putProfile(draft, profileOf(event.user, event));
  const { user } = draft.meta;
  const { chat } = event;
  const record = chatRecord(draft, chat);
  const update = (fields: ChatFields) => updateChat(draft, record, fields);

  if (isMessageChange(event)) return update(changeMessage(draft, record, event));
  switch (event.type) {
    case "message":
      return update(addMessage(draft, record, event));
    case "read":
    case "delivered":
      return update(addReceipt(draft, record, event));
    case "members":
      if (event.removed?.includes(user)) {
        rememberGroupName(draft, chat);
        return dropChat(draft, chat);
      }
      if (!event.added?.includes(user)) return update(changeMembers(draft, record, event));
      // The chat starts afresh. One that is listed already, because this device has created it, stays listed.
      dropChat(draft, chat);
      return updateChat(draft, unknownChat(chat), { ...detailsOf(record), lastPos: event.pos, listed: record.listed });
    case "group":
      return update(detailsOf(event));
    case "muted":
      return update({ muted: event.on });
    case "updated":
      return update(otherFields(event.set, CHAT_FIELDS));
    case "invalidated":
      return discardCopy(draft, event);
  }
}

function addMessage(draft: Draft, record: ChatRecord, event: EventOf<"message">): ChatFields {
  const { type, pos, chat, ...message } = event;
  // A stream that was recalled since has no pieces to follow.
  if (message.recalled) delete message.streaming;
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
    // A chat that was cleared comes back with its entry as the server has it.
    stale: !record.listed || record.stale,
    unread: record.unread + (message.from === draft.meta.user ? 0 : 1),
  };
}

/** A message that is not held is left alone, since its page will come as it is by then. The chat's `last` outlives pruning. */
function changeMessage(draft: Draft, record: ChatRecord, event: MessageChange): ChatFields {
  const { chat, seq } = event;
  const key = messageKey(chat, seq);
  const held = draft.get(key);
  const isRecall = event.type === "recalled";
  if (isErasure(event)) {
    draft.erases = true;
    eraseInQueue(draft, chat, seq);
    if (!isRecall && !held?.recalled) countEarlyRecall(draft, chat, 1);
    if (isRecall && (held?.recalled || seq < record.heldFrom)) countEarlyRecall(draft, chat, -1);
  }
  if (held) draft.put(key, changedBy(event, held));
  draft.sightings.push(event);
  const wasUnread = isRecall && event.from !== draft.meta.user && seq > record.readSeq;
  return {
    last: seq === record.last?.seq ? changedBy(event, record.last) : record.last,
    unread: wasUnread ? Math.max(0, record.unread - 1) : record.unread,
  };
}

function countEarlyRecall(draft: Draft, chat: string, change: 1 | -1): void {
  const key = earlyRecallsKey(chat);
  const count = (draft.get(key)?.count ?? 0) + change;
  if (count > 0) draft.put(key, { chat, count });
  else if (count === 0) draft.delete(key);
}

function addReceipt(draft: Draft, record: ChatRecord, event: EventOf<"read" | "delivered">): ChatFields {
  const { chat, seq, by } = event;
  const field = event.type === "read" ? "readSeq" : "deliveredSeq";
  const members = draft
    .get(membersKey(chat))
    ?.map((member) => (member.user === by ? { ...member, [field]: Math.max(member[field], seq) } : member));
  const receipts = members && putMembers(draft, chat, members, record.membersPartial);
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

function changeMembers(draft: Draft, record: ChatRecord, event: EventOf<"members">): ChatFields {
  const { chat, added = [], removed = [] } = event;
  for (const user of removed) doubtProfile(draft, draft.get(profileKey(user)));
  const memberCount = record.memberCount && record.memberCount + added.length - removed.length;
  const membersPartial = record.membersPartial || isLarge(draft, memberCount);
  const stayed = draft.get(membersKey(chat))?.filter((member) => !removed.includes(member.user));
  const joined = added.map((user) => ({ user, readSeq: record.lastSeq, deliveredSeq: record.lastSeq }));
  return {
    ...(stayed && putMembers(draft, chat, membersPartial ? stayed : [...stayed, ...joined], membersPartial)),
    memberCount,
    membersLoaded: false,
    // A large group may have had changes that this user was not told of, so its count is loaded again.
    stale: isLarge(draft, record.memberCount) || record.stale,
  };
}

/**
 * This user has cleared the chat, messages have expired or were imported, the group or a user was deleted, or events have
 * expired unseen. A deleted user's direct chat goes whole; in a group, the event does not say who it was, or which
 * messages were erased. A confirmed send whose message is erased stops waiting for its event, which has gone with it.
 */
function discardCopy(draft: Draft, { chat, at, gone, cleared, expired }: EventOf<"invalidated">): void {
  draft.erases = true;
  if (cleared !== undefined) {
    clearChat(draft, chat, cleared, gone);
  } else if (gone) {
    if (chat.startsWith("user:")) dropProfile(draft, chat.slice("user:".length));
    rememberGroupName(draft, chat);
    dropChat(draft, chat);
    dropSent(draft, (sent) => sent.chat === chat && sent.at <= at);
    eraseInQueue(draft, chat);
  } else if (expired) {
    expireMessages(draft, chat, expired);
    dropSent(draft, (sent) => sent.chat === chat && sent.seq <= expired && sent.at <= at);
    recheckQueue(draft, chat, expired);
  } else {
    invalidateChat(draft, chat);
    recheckQueue(draft, chat);
    for (const record of draft.list(PROFILES)) doubtProfile(draft, record);
  }
}

function changeBlocks(draft: Draft, { user, on }: EventOf<"blocked">): void {
  const others = draft.get(BLOCKS)?.filter((blocked) => blocked !== user);
  if (others) draft.put(BLOCKS, on ? [...others, user].sort() : others);
}
