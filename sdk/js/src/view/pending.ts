/** What the queued writes that change no message will do to a chat's entry, its members and the blocks. */

import type { ChatMember, ChatSummary, PendingChange } from "../api.js";
import { createdDetails, detailsOf, joinsOwnGroup } from "../core/groups.js";
import { compact, type Meta } from "../core/records.js";
import { DEFAULT_LIMITS, type ChatEntry, type Member, type Write } from "../protocol.js";

type Changed = Partial<ChatSummary>;

/** A list with or without an item. The summary leaves an empty one out. */
function toggled<Item>(list: Item[] = [], item: Item, on: boolean): Item[] | undefined {
  const changed = on ? [...new Set(list).add(item)] : list.filter((other) => other !== item);
  return changed.length ? changed : undefined;
}

/** The fields of the summary that the writes change. */
export function pendingFields(writes: Write[], meta: Meta, { pins, moderators }: Partial<ChatEntry> = {}): Changed {
  const fields: Changed = { pins, moderators };
  const show = (kind: PendingChange, changed?: Changed) =>
    Object.assign(fields, changed, { pending: [...new Set(fields.pending).add(kind)] });
  for (const write of writes) {
    if (write.type === "group.create" && joinsOwnGroup(write, meta)) show("create", createdDetails(write, meta));
    if (write.type === "group.update") {
      const details = detailsOf(write);
      show("update", { ...compact(details), ...(write.writers && { writers: details.writers }) });
    }
    if (write.type === "group.role") {
      show("role", { moderators: toggled(fields.moderators, write.user, write.role === "moderator")?.sort() });
    }
    if (write.type === "pin") show("pin", { pins: toggled(fields.pins, write.seq, write.on) });
    if (write.type === "clear") {
      const left = fields.pins?.filter((seq) => seq > write.seq);
      show("clear", { pins: left?.length ? left : undefined });
    }
    if (write.type === "group.remove" && write.members.includes(meta.user)) show("leave");
    if (write.type === "mute") show("mute", { muted: write.on });
    if (write.type === "keep") show("keep", { keepMs: write.forMs || undefined });
    if (write.type === "group.delete") show("delete");
  }
  return fields;
}

/** It adds no more members than one request can, however many the outbox holds. */
export function pendingMembers(stored: readonly Member[], writes: Write[], meta: Meta, lastSeq = 0): ChatMember[] {
  const byUser = new Map<string, ChatMember>(stored.map((member) => [member.user, member]));
  for (const write of writes) {
    if (write.type === "import" || !("members" in write)) continue;
    const creator = write.type === "group.create" && !meta.admin ? [meta.user] : [];
    for (const user of [...creator, ...write.members]) {
      const member = byUser.get(user);
      if (write.type === "group.remove") {
        if (member) byUser.set(user, { ...member, pending: "remove" });
      } else if (member ? member.pending : byUser.size <= stored.length + DEFAULT_LIMITS.requestMembers) {
        byUser.set(user, { user, readSeq: lastSeq, deliveredSeq: lastSeq, ...member, pending: "add" });
      }
    }
  }
  return [...byUser.values()];
}

export function pendingBlocks(stored: readonly string[] = [], writes: Write[]): string[] {
  const users = new Set(stored);
  for (const write of writes) if (write.type === "block") users[write.on ? "add" : "delete"](write.user);
  return [...users].sort();
}
