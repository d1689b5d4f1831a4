/** What the queued writes that are not about one message will do to a chat's entry, its members and the blocks. */

import type { ChatMember, ChatSummary, PendingChange } from "../api.js";
import { createdDetails, detailsOf, joinsOwnGroup } from "../core/groups.js";
import { compact, type Meta } from "../core/records.js";
import { DEFAULT_LIMITS, type Member, type Write } from "../protocol.js";

type Changed = Partial<ChatSummary>;

/** The fields of the summary that the writes change. */
export function pendingFields(writes: Write[], meta: Meta): Changed {
  const fields: Changed = {};
  const show = (kind: PendingChange, changed?: Changed) =>
    Object.assign(fields, changed, { pending: [...new Set(fields.pending).add(kind)] });
  for (const write of writes) {
    if (write.type === "group.create" && joinsOwnGroup(write, meta)) show("create", createdDetails(write, meta));
    if (write.type === "group.update") show("update", compact(detailsOf(write)));
    if (write.type === "group.remove" && write.members.includes(meta.user)) show("leave");
    if (write.type === "mute") show("mute", { muted: write.on });
  }
  return fields;
}

/** It adds no more members than one request can, however many the outbox holds. */
export function pendingMembers(stored: readonly Member[], writes: Write[], meta: Meta, lastSeq = 0): ChatMember[] {
  const byUser = new Map<string, ChatMember>(stored.map((member) => [member.user, member]));
  for (const write of writes) {
    if (!("members" in write)) continue;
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
