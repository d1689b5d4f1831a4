/** How profiles enter and leave the local store. */

import { isSameJson } from "../json.js";
import type { Profile, ProfileDetails } from "../protocol.js";
import type { Draft } from "./draft.js";
import { compact, profileKey, type ProfileRecord } from "./records.js";

export const profileOf = (user: string, { name, avatar, data }: ProfileDetails): Profile =>
  compact({ user, name, avatar, data });

/** Every connection asks for the profiles again, so one that has not changed must cost no write. */
export function putProfile(draft: Draft, profile: Profile): void {
  const key = profileKey(profile.user);
  const old = draft.get(key);
  const kept = old && isSameJson(old.profile, profile) ? old.profile : profile;
  if (kept !== old?.profile || old.stale) draft.put(key, { profile: kept, order: draft.takeOrder() });
}

/** The profile still shows until the server has answered, so that names are there offline. */
export function doubtProfile(draft: Draft, record: ProfileRecord | undefined): void {
  if (record && !record.stale) draft.put(profileKey(record.profile.user), { ...record, stale: true });
}

export function dropProfile(draft: Draft, user: string): void {
  if (!draft.get(profileKey(user))) return;
  draft.delete(profileKey(user));
  draft.erases = true;
}

/** The users whom the answer leaves out are deleted, or no longer known to this one. */
export function applyProfiles(draft: Draft, asked: string[], profiles: Profile[]): void {
  const leftOut = new Set(asked);
  for (const profile of profiles) {
    leftOut.delete(profile.user);
    putProfile(draft, profile);
  }
  for (const user of leftOut) dropProfile(draft, user);
}
