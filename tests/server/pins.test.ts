import { expect, test } from "vitest";
import { numbered, ofType, overBothTransports, pluck, range, sharedScene, type User } from "./support/index.js";
import { waitFor, withoutCursor } from "./support/index.js";

const scene = sharedScene();
const MOST_PINS = 50;

async function pin(user: User, chat: string, seqs: number[], on = true): Promise<void> {
  for (const seq of seqs) await user.must("pin", { chat, seq, on });
}
const unpin = (user: User, chat: string, seqs: number[]) => pin(user, chat, seqs, false);

/** The pins that the user's chat list shows. */
const shown = async (user: User, chat: string) => (await user.entry(chat)).pins;

/** The pins that each `updated` event has told the user. */
const told = async (user: User) => ofType(await user.inbox(), "updated").map(({ set }) => set.pins);

/** A group whose owner has sent `count` messages. */
async function groupWithMessages(count: number, fields?: object) {
  const [owner, member] = scene.users("owner", "member");
  const chat = await scene.group([owner, member], fields);
  await owner.sendAll(chat, numbered(1, count));
  return { owner, member, chat };
}

overBothTransports(scene, () => {
  test("both users of a direct chat pin and unpin, and each is told under their own name for the chat", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 2));
    const device = await bob.connect();
    await pin(alice, bob.chat, [2]);
    await device.waitForFrame("updated", { chat: alice.chat });
    await pin(bob, alice.chat, [1]);
    await unpin(bob, alice.chat, [2]);
    for (const [user, { chat }] of [
      [alice, bob],
      [bob, alice],
    ]) {
      const events = [[2], [2, 1], [1]].map((pins) => ({ type: "updated", chat, set: { pins } }));
      expect((await user.inbox()).slice(2).map(withoutCursor)).toEqual(events);
      expect(await shown(user, chat)).toEqual([1]);
    }
  });

  test("pins are in the order of their pinning, and the field goes with the last one", async () => {
    const { owner, member, chat } = await groupWithMessages(3);
    await pin(owner, chat, [3, 1, 2]);
    await unpin(owner, chat, [3]);
    await pin(scene.admin, chat, [3]);
    expect(await shown(member, chat)).toEqual([1, 2, 3]);
    await unpin(owner, chat, [2, 1, 3]);
    expect(await told(member)).toEqual([[3], [3, 1], [3, 1, 2], [1, 2], [1, 2, 3], [1, 3], [3], null]);
    expect(await member.entry(chat)).not.toHaveProperty("pins");
  });

  test("a pin or an unpin that changes nothing succeeds, makes no event and keeps the order", async () => {
    const { owner, member, chat } = await groupWithMessages(3);
    await pin(owner, chat, [1, 2, 1]);
    await unpin(owner, chat, [3]);
    for (const user of [owner, member]) expect(await told(user)).toEqual([[1], [1, 2]]);
    expect(await shown(member, chat)).toEqual([1, 2]);
  });

  test("a pin changes nothing else in the chat list, and outlasts an edit", async () => {
    const { owner, member, chat } = await groupWithMessages(2);
    await owner.send(member.chat, "later");
    const [direct, group] = (await member.must("chats")).chats;
    await pin(owner, chat, [1]);
    await owner.must("edit", { chat, seq: 1, text: "changed" });
    expect((await member.must("chats")).chats).toEqual([direct, { ...group, pins: [1] }]);
  });

  test("only a message that exists can be pinned, and `sentAt` must be its time", async () => {
    const { owner, chat } = await groupWithMessages(1);
    const [{ at }] = await owner.history(chat);
    for (const message of [{ seq: 0 }, { seq: 2 }, { seq: 1, sentAt: at + 1 }]) {
      expect(await owner.verdict("pin", { chat, ...message, on: true })).toBe("not_found");
    }
    await owner.must("pin", { chat, seq: 1, sentAt: at, on: true });
    expect(await told(owner)).toEqual([[1]]);
  });

  test("a chat holds 50 pins, and those that the owner cannot see count too", async () => {
    const { owner, chat } = await groupWithMessages(MOST_PINS);
    await Promise.all(range(1, MOST_PINS).map((seq) => pin(owner, chat, [seq])));
    const [heir] = scene.users("heir");
    await owner.must("group.add", { chat, members: [heir.name] });
    await owner.must("group.update", { chat, owner: heir.name });
    const { seq } = await heir.send(chat, "one more");

    expect(await heir.verdict("pin", { chat, seq, on: true })).toBe("too_large");
    expect(await heir.verdict("pin", { chat, seq: 1, on: false })).toBe("not_found");
    expect(await scene.admin.verdict("pin", { chat, seq: 1, on: true })).toBe("ok");
    await unpin(scene.admin, chat, [1]);
    await pin(heir, chat, [seq]);
    expect(await shown(owner, chat)).toHaveLength(MOST_PINS);
    expect(await told(heir)).toEqual([[seq]]);
  });

  test("a late joiner is shown and told only the pins of messages that they can see", async () => {
    const { owner, member, chat } = await groupWithMessages(2);
    await pin(owner, chat, [1]);
    const [late] = scene.users("late");
    await owner.must("group.add", { chat, members: [late.name] });
    expect(await late.entry(chat)).not.toHaveProperty("pins");

    await owner.send(chat, "m3");
    await pin(owner, chat, [3, 2]);
    expect([await shown(member, chat), await shown(late, chat)]).toEqual([[1, 3, 2], [3]]);
    await owner.must("recall", { chat, seq: 1 });
    await unpin(owner, chat, [3]);
    expect(await told(member)).toEqual([[1], [1, 3], [1, 3, 2], [3, 2], [2]]);
    expect(await told(late)).toEqual([[3], null]);
  });

  test.each([
    ["joined", undefined],
    ["all", [1, 2]],
  ])('with history "%s", one who left is told nothing, and on their return sees %j', async (history, pins) => {
    const { owner, member, chat } = await groupWithMessages(2, { history });
    await pin(owner, chat, [1]);
    await member.must("group.remove", { chat, members: [member.name] });
    await pin(owner, chat, [2]);
    await owner.must("group.add", { chat, members: [member.name] });
    expect(await told(member)).toEqual([[1]]);
    expect(await shown(member, chat)).toEqual(pins);
  });

  test("a recall unpins, also by an author who may not pin, and the message cannot be pinned again", async () => {
    const { owner, member, chat } = await groupWithMessages(2);
    const { seq } = await member.send(chat, "regret");
    await pin(owner, chat, [seq, 1]);
    await member.must("recall", { chat, seq });
    await owner.must("recall", { chat, seq: 2 });
    expect(await owner.verdict("pin", { chat, seq, on: true })).toBe("not_found");
    for (const user of [owner, member]) {
      expect(await told(user)).toEqual([[seq], [seq, 1], [1]]);
      expect(await shown(user, chat)).toEqual([1]);
    }
  });

  test("deleting a user unpins their messages with no event but `invalidated`, and keeps what they pinned", async () => {
    const { owner, member, chat } = await groupWithMessages(1);
    await member.send(chat, "stays");
    await pin(owner, chat, [1, 2]);
    await owner.send(member.chat, "direct");
    await pin(member, owner.chat, [1]);
    const head = await member.head();

    await scene.admin.must("user.delete", { user: owner.name });
    await waitFor(async () => (await scene.admin.verdict("unread", { as: owner.name })) === "ok");
    expect(pluck((await member.inbox()).slice(head), "type")).toEqual(["invalidated", "invalidated"]);
    expect(await shown(member, chat)).toEqual([2]);
    await member.send(owner.chat, "a new chat");
    expect(await member.entry(owner.chat)).not.toHaveProperty("pins");
  });

  test("a blocked user can neither pin nor unpin in the direct chat, and the blocker can", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await bob.sendAll(alice.chat, numbered(1, 2));
    await pin(bob, alice.chat, [1]);
    await alice.must("block", { user: bob.name, on: true });
    expect(await bob.verdict("pin", { chat: alice.chat, seq: 2, on: true })).toBe("forbidden");
    expect(await bob.verdict("pin", { chat: alice.chat, seq: 1, on: false })).toBe("forbidden");
    await pin(alice, bob.chat, [2]);
    await bob.must("recall", { chat: alice.chat, seq: 1 });
    expect(await told(alice)).toEqual([[1], [1, 2], [2]]);
  });

  test("a group's owner pins the message of a member who has blocked them", async () => {
    const { owner, member, chat } = await groupWithMessages(1);
    const { seq } = await member.send(chat, "mine");
    await member.must("block", { user: owner.name, on: true });
    await pin(owner, chat, [seq]);
    expect(await told(member)).toEqual([[seq]]);
  });
});
