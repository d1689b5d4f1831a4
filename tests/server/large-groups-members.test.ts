// Joining, leaving and listing the members of a large group.
import { expect, test } from "vitest";
import { eventsAfter, extra, extras, largeGroup, moveExtras, numbered, ofType, outline } from "./support/index.js";
import { pluck, range, sendFrames, sharedScene, SMALL_GROUP_MEMBERS, SURPLUS_MEMBERS } from "./support/index.js";
import { traceTo, unique, withoutCursor, type Frame, type User } from "./support/index.js";

const scene = sharedScene({ flags: { "--user-groups": true } });
const LARGE_GROUP_MEMBERS = SMALL_GROUP_MEMBERS + SURPLUS_MEMBERS;

const headsOf = (users: User[]) => Promise.all(users.map((user) => user.head()));
const moved = (chat: string, by: User, added: User[], removed: User[]) => ({
  type: "members",
  chat,
  added: pluck(added, "name"),
  removed: pluck(removed, "name"),
  by: by.name,
});

async function pagesOf(user: User, chat: string, limit?: number): Promise<Frame[]> {
  const pages = [await user.must("members", { chat, limit })];
  while (pages.at(-1)!.next) pages.push(await user.must("members", { chat, limit, page: pages.at(-1)!.next }));
  return pages;
}

test("the add that takes a group past 2,000 is told to all, and its members keep what they had", async () => {
  const [alice, bob, carol, dave] = scene.users("alice", "bob", "carol", "dave");
  const chat = await scene.group([alice, bob, ...extras(3, SMALL_GROUP_MEMBERS)]);
  await alice.sendAll(chat, numbered(1, 3));
  await bob.must("read", { chat, seq: 1 });
  const device = await bob.connect();
  await alice.must("group.add", { chat, members: [carol.name, dave.name] });
  await alice.send(chat, "m4");
  await alice.must("recall", { chat, seq: 2 });

  await device.waitForFrame("recalled");
  const crossing = moved(chat, alice, [carol, dave], []);
  expect(await eventsAfter(bob, device.welcome!.head)).toMatchObject([crossing, { text: "m4" }, { type: "recalled" }]);
  expect(await eventsAfter(carol, 0)).toMatchObject([crossing, { text: "m4" }]);
  expect(await bob.entry(chat)).toMatchObject({ memberCount: 2002, firstSeq: 1, readSeq: 1, lastSeq: 4, unread: 2 });
  expect(await carol.entry(chat)).toMatchObject({ memberCount: 2002, firstSeq: 4, readSeq: 3, unread: 1 });
});

test("over 2,000 members, each who joins or leaves hears only of themselves, and the actor of them all", async () => {
  const [alice, bob, carol, dave] = scene.users("alice", "bob", "carol", "dave");
  const chat = await largeGroup(scene, [alice, bob]);
  const [aliceHead, bobHead] = await headsOf([alice, bob]);
  const members = [carol.name, dave.name];
  await alice.must("group.add", { chat, members: [...members, bob.name] });
  expect((await bob.entry(chat)).memberCount).toBe(LARGE_GROUP_MEMBERS + 2);
  await alice.must("group.remove", { chat, members: [...members, "stranger"] });
  await bob.must("group.remove", { chat, members: [bob.name] });

  const heard = async (user: User, pos: number) => (await eventsAfter(user, pos)).map(withoutCursor);
  expect(await heard(alice, aliceHead)).toEqual([
    moved(chat, alice, [carol, dave], []),
    moved(chat, alice, [], [carol, dave]),
  ]);
  expect(await heard(bob, bobHead)).toEqual([moved(chat, bob, [], [bob])]);
  for (const user of [carol, dave]) {
    expect(await heard(user, 0)).toEqual([moved(chat, alice, [user], []), moved(chat, alice, [], [user])]);
  }
  expect((await alice.entry(chat)).memberCount).toBe(LARGE_GROUP_MEMBERS - 1);
});

test("a large group that shrinks tells all again at 2,000 members, and has receipts again at 32", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const chat = await largeGroup(scene, [alice, bob]);
  const sender = await alice.connect();
  await moveExtras(scene.server, "group.remove", chat, 32, LARGE_GROUP_MEMBERS - 2);
  const head = await bob.head();
  await alice.must("group.add", { chat, members: [carol.name] });
  await carol.must("group.remove", { chat, members: [carol.name] });
  expect(await eventsAfter(bob, head)).toMatchObject([
    moved(chat, alice, [carol], []),
    moved(chat, carol, [], [carol]),
  ]);

  await alice.send(chat, "to 33");
  await bob.must("read", { chat, seq: 1 });
  await alice.must("group.remove", { chat, members: [extra(31)] });
  const sent = await alice.send(chat, "to 32");
  expect(await traceTo(scene, alice, sent, bob), "the group stays large").toMatchObject({ away: true });
  await bob.connect({ after: "oldest", autoAck: true });
  await sender.waitForFrame("delivered", { chat, seq: 2, by: bob.name });
  await bob.must("read", { chat, seq: 2 });
  await sender.waitForFrame("read", { seq: 2 });
  expect(ofType(sender.events, "read").map(withoutCursor)).toEqual([{ type: "read", chat, seq: 2, by: bob.name }]);
  const { members } = await alice.must("members", { chat });
  expect(members).toHaveLength(32);
  expect(members).toContainEqual({ user: bob.name, readSeq: 2, deliveredSeq: 2 });
});

test("whoever has been a member longest, and has not blocked the leaver, takes over a user's large group", async () => {
  const [alice, blocker, returner, heir, last] = scene.users("alice", "blocker", "returner", "zoe", "adam");
  const { chat } = await alice.must("group.create", { group: unique("~club"), members: [blocker.name] });
  for (const members of [[returner.name], [heir.name], extras(1, SMALL_GROUP_MEMBERS), [last.name]]) {
    await alice.must("group.add", { chat, members });
  }
  await returner.must("group.remove", { chat, members: [returner.name] });
  await alice.must("group.add", { chat, members: [returner.name] });
  await blocker.must("block", { user: alice.name, on: true });

  await alice.must("group.remove", { chat, members: [alice.name] });
  expect((await eventsAfter(last, 1)).map(withoutCursor)).toEqual([{ type: "group", chat, owner: heir.name }]);
  await heir.must("group.remove", { chat, members: [heir.name, blocker.name] });
  expect((await last.entry(chat)).owner).toBe(extra(1));
});

test("a large group of the back end's is left without an owner", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  await alice.must("group.remove", { chat, members: [alice.name] });
  expect((await eventsAfter(bob, 2)).map(withoutCursor)).toEqual([{ type: "group", chat }]);
  expect((await bob.entry(chat)).owner).toBeUndefined();
});

test("those who join and leave during a burst get exactly what was sent while they were members", async () => {
  const [alice, sender, ...visitors] = scene.users("alice", "sender", "online", "away");
  const chat = await largeGroup(scene, [alice, sender]);
  const device = await visitors[0].connect({ autoAck: true });
  const connection = await sender.connect({ autoAck: true });
  const moves = ["group.add", "group.remove", "group.add", "group.remove"];
  for (const [index, type] of moves.entries()) {
    for (const frame of sendFrames(chat, numbered(100 * index + 1, 100 * index + 100))) connection.send(frame);
    await connection.until(() => connection.answers.length > 100 * index);
    await alice.must(type, { chat, members: pluck(visitors, "name") });
  }
  await connection.until(() => connection.answers.length === 400);
  await sender.send(chat, "after all");

  // The actor's inbox shows where each move fell among the messages.
  const witnessed = outline(await eventsAfter(alice, 2));
  const [in1, out1, in2, out2] = range(0, witnessed.length).filter((index) => witnessed[index] === "members");
  const expected = [...witnessed.slice(in1, out1 + 1), ...witnessed.slice(in2, out2 + 1)];
  for (const visitor of visitors) {
    expect(outline(await eventsAfter(visitor, 0))).toEqual(expected);
    expect(await visitor.must("unread")).toMatchObject({ total: 0 });
    expect([await visitor.entry(chat), await visitor.verdict("history", { chat })]).toEqual([undefined, "not_found"]);
  }
  const inbox = await visitors[0].inbox();
  expect(await device.waitForEvents(inbox.length)).toEqual(inbox);
});

test("with history for all, a joiner sees earlier messages and changes to them, and has nothing unread", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice], { history: "all" });
  await alice.sendAll(chat, numbered(1, 2));
  await alice.must("group.add", { chat, members: [bob.name] });
  await alice.must("edit", { chat, seq: 1, text: "better" });
  await alice.must("recall", { chat, seq: 2 });
  expect(await bob.entry(chat)).toMatchObject({ firstSeq: 1, readSeq: 2, unread: 0, lastPos: 1 });
  expect(outline(await eventsAfter(bob, 0))).toEqual(["members", "edited 1", "recalled 2"]);
  expect(await bob.history(chat)).toMatchObject([{ text: "better" }, { recalled: true }]);
});

test("members lists up to 2,000 whole, and more in pages of up to 1,000 in the order of their ids", async () => {
  const [zoe, adam] = scene.users("zoe", "adam");
  const chat = await scene.group([zoe, ...extras(2, SMALL_GROUP_MEMBERS)]);
  const whole = await zoe.must("members", { chat });
  expect([whole.members.length, whole.next]).toEqual([2000, undefined]);
  expect((await pagesOf(zoe, chat, 1000)).map((page) => page.members.length)).toEqual([1000, 1000]);

  await zoe.must("group.add", { chat, members: [adam.name] });
  await zoe.send(chat, "hi");
  await adam.must("read", { chat, seq: 1 });
  for (const [limit, sizes] of [
    [undefined, [1000, 1000, 1]],
    [5000, [1000, 1000, 1]],
    [700, [700, 700, 601]],
  ] as const) {
    const pages = await pagesOf(zoe, chat, limit);
    expect(pages.map((page) => [page.members.length, page.memberCount])).toEqual(sizes.map((size) => [size, 2001]));
    const members = pages.flatMap((page) => page.members);
    expect(pluck(members, "user")).toEqual([adam.name, ...extras(2, SMALL_GROUP_MEMBERS), zoe.name]);
    expect(members[0]).toMatchObject({ readSeq: 1 });
  }
});

test("a small group's members can be paged too, past one who leaves between two pages", async () => {
  const [a, b, c, stranger] = scene.users("a", "b", "c", "stranger");
  const chat = await scene.group([c, a, b]);
  const first = await c.must("members", { chat, limit: 2 });
  expect([pluck(first.members, "user"), first.memberCount]).toEqual([[a.name, b.name], 3]);
  await b.must("group.remove", { chat, members: [b.name] });
  const second = await c.must("members", { chat, page: first.next });
  expect([pluck(second.members, "user"), second.memberCount, second.next]).toEqual([[c.name], 2, undefined]);

  expect(await stranger.verdict("members", { chat, limit: 2 })).toBe("not_found");
  for (const fields of [{ limit: 0 }, { limit: "2" }, { page: {} }]) {
    expect(await c.verdict("members", { chat, ...fields })).toBe("invalid");
  }
});

test("a group's entry in chats has its memberCount, and a direct chat's has none", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await scene.group([alice, bob]);
  await alice.send(bob.chat, "hi");
  expect(pluck((await bob.must("chats")).chats, "memberCount")).toEqual([undefined, 2]);
});
