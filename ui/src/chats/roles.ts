/** The server's rules on who may do what in a group, so that no control is offered which it would refuse. */

import type { ChatSummary } from "bida";

export type Role = "owner" | "moderator" | "member";
export type Writers = "all" | "moderators" | "none";

/** The fields of a group on which its members' rights depend. */
export type Governance = Pick<ChatSummary, "owner" | "moderators" | "writers">;

export function roleOf(user: string, group: Governance | undefined): Role {
  if (group?.owner === user) return "owner";
  return group?.moderators?.includes(user) ? "moderator" : "member";
}

export function writersOf(group: Governance | undefined): Writers {
  return group?.writers ?? "all";
}

export function mayWrite(user: string, group: Governance | undefined): boolean {
  const writers = writersOf(group);
  return writers === "all" || (writers === "moderators" && roleOf(user, group) !== "member");
}

/** A reader is a plain member of a group in which not everyone writes. Readers are hidden from each other. */
export function isReader(user: string, group: Governance | undefined): boolean {
  return writersOf(group) !== "all" && roleOf(user, group) === "member";
}

/** Whether `user` may remove somebody else. */
export function mayRemove(user: string, other: string, group: Governance): boolean {
  const role = roleOf(user, group);
  return user !== other && (role === "owner" || (role === "moderator" && roleOf(other, group) === "member"));
}

/** The owner, then the moderators. */
export function staffOf(group: Governance | undefined): string[] {
  return [...new Set([group?.owner ?? [], group?.moderators ?? []].flat())];
}
