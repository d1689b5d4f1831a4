/** Filling the local store from queries: what each answer does. */

import type { ChatEntry, Query, QueryResult } from "../protocol.js";
import { chatRecord, dropChat, heldCount, putMembers, putMessage, updateChat } from "./chats.js";
import type { Draft } from "./draft.js";
import { audienceOf } from "./groups.js";
import { dropSent, isOldRepeat } from "./outbox.js";
import { applyProfiles } from "./profiles.js";
import { BLOCKS, chatKey, compact, isLarge, messagesPrefix } from "./records.js";

/** The cursor must be at the answer's `head`: then the answer is the exact state that the next event changes. */
export function applyAnswer(draft: Draft, query: Query, answer: QueryResult): void {
  switch (query.type) {
    case "chats":
      return applyChats(draft, query, answer as QueryResult<"chats">);
    case "history":
      return applyHistory(draft, query, answer as QueryResult<"history">);
    case "members":
      return applyMembers(draft, query.chat, answer as QueryResult<"members">);
    case "profiles":
      return applyProfiles(draft, query.users, (answer as QueryResult<"profiles">).profiles);
    case "blocks":
      return draft.put(BLOCKS, [...(answer as QueryResult<"blocks">).users].sort());
  }
}

function applyChats(draft: Draft, query: Query & { type: "chats" }, { chats, next }: QueryResult<"chats">): void {
  for (const entry of chats) applyChatEntry(draft, entry, !query.unlisted || entry.lastPos > 0);
  dropSent(draft, (sent) => isOldRepeat(draft, sent));
  if (query.chat === undefined) draft.updateMeta({ reload: next ? { page: next } : undefined });
  else if (!chats.length && !query.unlisted) applyAbsence(draft, query.chat);
}

/** A chat that the user has cleared is not listed either. Its record stays, so that its sends do not count as outside. */
function applyAbsence(draft: Draft, chat: string): void {
  const record = chatRecord(draft, chat);
  if (!record.listed && record.firstSeq > 1) updateChat(draft, record, { stale: undefined });
  else dropChat(draft, chat);
}

function applyChatEntry(draft: Draft, entry: ChatEntry, listed: boolean): void {
  const { chat, last } = entry;
  const old = chatRecord(draft, chat);
  const keepsMessages = heldCount(old) > 0 && old.lastSeq === entry.lastSeq && !old.staleMessages;
  if (heldCount(old) && !keepsMessages) draft.clear(messagesPrefix(chat));
  if (last) putMessage(draft, chat, last);
  const heldFrom = keepsMessages ? old.heldFrom : (last?.seq ?? entry.lastSeq + 1);
  const { membersPartial, usedPos, othersDeliveredSeq, othersReadSeq } = old;
  // An older server's entries have no count.
  const { memberCount = old.memberCount } = entry;
  const membersLoaded = old.membersLoaded && memberCount === old.memberCount && audienceOf(entry) === audienceOf(old);
  draft.put(
    chatKey(chat),
    compact({
      ...entry,
      heldFrom,
      listed,
      memberCount,
      membersLoaded,
      membersPartial,
      usedPos,
      othersDeliveredSeq,
      othersReadSeq,
    }),
  );
}

/** The stored messages must have no holes, so a page that does not join on to them is only shown. */
function applyHistory(draft: Draft, query: Query & { type: "history" }, page: QueryResult<"history">): void {
  const { chat, before } = query;
  const record = draft.get(chatKey(chat));
  if (!record) return;
  let { heldFrom, firstSeq } = record;
  const messages = page.messages.filter(({ seq }) => seq < heldFrom);
  if (messages.at(-1)?.seq === heldFrom - 1) {
    for (const message of messages) putMessage(draft, chat, message);
    heldFrom -= messages.length;
  } else {
    draft.sightings.push({ type: "page", chat, messages });
  }
  if (before && !page.more) firstSeq = Math.max(firstSeq, Math.min(page.messages[0]?.seq ?? before, heldFrom));
  if (heldFrom < record.heldFrom || firstSeq > record.firstSeq) updateChat(draft, record, { heldFrom, firstSeq });
}

function applyMembers(draft: Draft, chat: string, answer: QueryResult<"members">): void {
  const { members, memberCount = members.length, next } = answer;
  const record = draft.get(chatKey(chat));
  if (!record) return;
  updateChat(draft, record, {
    ...putMembers(draft, chat, members, !!next),
    memberCount: chat.startsWith("group:") ? memberCount : undefined,
    // A page of a group that has become small again is followed by the whole list.
    membersLoaded: !next || isLarge(draft, memberCount),
  });
}
