// Retention and `group.delete` work in the background. These bring them about, and wait for them.
import { expect } from "vitest";
import { waitFor, type Frame } from "../../harness/index.js";
import { groupIdOf, listedGroup } from "./lists.js";
import type { Scene } from "./scene.js";
import type { User } from "./user.js";
import { ofType } from "./values.js";

/** Waits until all of the group's messages up to `seq` have expired. It forwards nothing to any member. */
export async function waitForExpiry(scene: Scene, chat: string, seq: number): Promise<void> {
  await waitFor(async () => (await listedGroup(scene, chat)).firstSeq > seq, { what: `${seq} of ${chat} to expire` });
}

/** Expires all that the group has now, and keeps what is sent afterwards. */
export async function expireAll(scene: Scene, chat: string): Promise<void> {
  const { lastSeq } = await listedGroup(scene, chat);
  await scene.admin.must("keep", { chat, forMs: 1 });
  await waitForExpiry(scene, chat, lastSeq);
  await scene.admin.must("keep", { chat, forMs: 0 });
}

/** Waits for the user's `invalidated` event of that chat whose `field` has that value. */
export function waitForInvalidated(user: User, chat: string, field: string, value: unknown): Promise<Frame> {
  const probe = async () =>
    ofType(await user.inbox(), "invalidated").find((event) => event.chat === chat && event[field] === value);
  return waitFor(probe, { what: `${user.name} to get invalidated for ${chat} with ${field}: ${value}` });
}

/** Waits until the erasing of a deleted group has ended, by making a new one under its id. */
export async function createAnew(scene: Scene, chat: string, members: string[] = []): Promise<void> {
  const probe = async () => {
    const verdict = await scene.admin.verdict("group.create", { group: groupIdOf(chat), members });
    expect(["ok", "exists"]).toContain(verdict);
    return verdict === "ok";
  };
  await waitFor(probe, { what: `the id of ${chat} to be free` });
}

/** What `before` must replay as, once the content of the chat's messages has gone. Other events are left out. */
export function asStandIns(before: Frame[], chat: string): Frame[] {
  const erased = before.filter((event) => event.chat === chat && ["message", "edited"].includes(event.type));
  expect(erased).not.toEqual([]);
  return erased.map(({ pos, at }) => ({ type: "invalidated", pos, at, chat }));
}

/** Waits until the file is gone for all of these. */
export async function waitForNoDownload(file: string, users: User[]): Promise<void> {
  for (const user of users) {
    await waitFor(async () => (await user.files.get(file)).status === 404, { what: `${user.name} to lose ${file}` });
    expect(await user.verdict("file.link", { file }), user.name).toBe("not_found");
  }
}
