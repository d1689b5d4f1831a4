/** A group's details, and what is known of it before the server has listed it and after it has left the list. */

import type { ChatEntry, GroupDetails, Write } from "../protocol.js";
import type { Draft } from "./draft.js";
import { chatKey, compact, OUTBOX, outboxKey, savedPos, unknownChat, type Meta } from "./records.js";

type Creation = Write & { type: "group.create" };

/** An admin does not join a group by creating it. */
export function joinsOwnGroup({ members, as }: Creation, { user, admin }: Meta): boolean {
  return (as ?? user) === user && (!admin || members.includes(user));
}

export function detailsOf({ name, data, owner, writers }: GroupDetails): GroupDetails {
  return { name, data, owner, writers: writers === "all" ? undefined : writers };
}

/** A reader sees no other reader in the group, and gets none of their receipts. */
export function isReader({ writers, owner, moderators }: Partial<ChatEntry>, user: string): boolean {
  return !!writers && user !== owner && !moderators?.includes(user);
}

/** Differs whenever the members that someone may see of a group can differ. */
export function audienceOf({ writers, owner, moderators }: Partial<ChatEntry> = {}): string {
  return writers ? JSON.stringify([owner, moderators]) : "";
}

export function createdDetails(creation: Creation, { user, admin }: Meta) {
  return compact({ ...detailsOf(creation), owner: admin ? creation.owner : user, history: creation.history });
}

/** The server has confirmed the creation, so the group stays listed while its entry is loaded. */
export function listCreatedGroup(draft: Draft, creation: Creation): void {
  const { meta } = draft;
  const chat = `group:${creation.group}`;
  const record = draft.get(chatKey(chat)) ?? { ...unknownChat(chat), lastPos: savedPos(draft) + 1 };
  if (!record.stale || !joinsOwnGroup(creation, meta)) return;
  draft.put(chatKey(chat), { ...createdDetails(creation, meta), ...record, listed: true });
}

/** The group is about to leave the list. Its sends keep it there, under its latest name. */
export function rememberGroupName(draft: Draft, chat: string): void {
  const groupName = draft.get(chatKey(chat))?.name;
  for (const record of groupName ? draft.list(OUTBOX) : []) {
    const { request } = record;
    if (request.type === "send" && request.chat === chat && record.groupName !== groupName) {
      draft.put(outboxKey(request.id), { ...record, groupName });
    }
  }
}
