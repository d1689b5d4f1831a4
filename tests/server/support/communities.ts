import { describe } from "vitest";
import { waitFor } from "../../harness/index.js";
import { largeGroup } from "./large-group.js";
import type { Scene } from "./scene.js";
import type { User } from "./user.js";
import { ofType, pluck } from "./values.js";

/** Creates a group of these users, which the first one owns, and returns its chat. */
export type MakeGroup = (users: User[], fields?: object) => Promise<string>;

/** Defines the tests twice: once for a small group, once for a large one. A user without a device is away from it. */
export function inBothSizes(scene: Scene, defineTests: (makeGroup: MakeGroup, isLarge: boolean) => void): void {
  describe("in a small group", () => defineTests((users, fields) => scene.group(users, fields), false));
  describe("in a large group", () => defineTests((users, fields) => largeGroup(scene, users, fields), true));
}

export const namesOf = (users: User[]) => pluck(users, "name") as string[];

/** Has the admin give the role to each of the users. */
export async function setRole(scene: Scene, chat: string, role: string, users: User[]): Promise<void> {
  for (const user of users) await scene.admin.must("group.role", { chat, user: user.name, role });
}

/** Each value that an `updated` event has given that field, for this user. */
export async function updatesOf(user: User, field: string): Promise<unknown[]> {
  const sets = pluck(ofType(await user.inbox(), "updated"), "set");
  return sets.filter((set) => field in set).map((set) => set[field]);
}

/** Which of the others `profiles` gives to the user. */
export async function knownTo(user: User, others: User[]): Promise<string[]> {
  return pluck((await user.must("profiles", { users: namesOf(others) })).profiles, "user");
}

/** Deletes the user, and waits until the erasing is done. */
export async function deleteUser(scene: Scene, user: User): Promise<void> {
  await scene.admin.must("user.delete", { user: user.name });
  await waitFor(async () => (await scene.admin.verdict("unread", { as: user.name })) === "ok");
}
