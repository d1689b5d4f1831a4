import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { numbered, ofType, overBothTransports, pluck, range, sendFrames } from "./support/index.js";
import { KIB, MIB, ownScene, sharedScene, unique, withoutCursor, type User } from "./support/index.js";

const scene = sharedScene({ flags: { "--user-groups": true } });
const names = (...users: User[]) => pluck(users, "name");
const lastEvent = async (user: User) => withoutCursor((await user.inbox()).at(-1));
const membersOf = async (chat: string) => pluck((await scene.admin.must("members", { chat })).members, "user").sort();

overBothTransports(scene, () => {
  test("creating a group tells every member in one event, and does not make the admin a member", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const group = unique("team");
    const details = { name: "Team", data: { order: 981 }, owner: alice.name };
    const { chat } = await scene.admin.must("group.create", { group, members: names(alice, bob, bob), ...details });
    expect(chat).toBe(`group:${group}`);
    for (const user of [alice, bob]) {
      expect((await user.inbox()).map(withoutCursor)).toEqual([
        { type: "members", chat, added: names(alice, bob), removed: [], by: "admin" },
      ]);
      const counters = { lastSeq: 0, readSeq: 0, unread: 0, lastPos: 1, firstSeq: 1 };
      expect(await user.entry(chat)).toMatchObject({ chat, ...counters, ...details, history: "joined" });
    }
    await scene.admin.send(chat, "Your order has shipped", { system: true });
    expect(await lastEvent(bob)).toMatchObject({ type: "message", chat, seq: 1, from: "admin", system: true });
    expect(await membersOf(chat)).toEqual(names(alice, bob));
    expect(await scene.admin.entry(chat)).toBeUndefined();
    expect(await scene.admin.verdict("group.create", { group, members: ["x"] })).toBe("exists");
  });

  test("a user's group has an id that starts with ~, and its creator as owner and member", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const request = { group: unique("club"), members: [bob.name] };
    expect(await alice.verdict("group.create", request)).toBe("invalid");
    const { chat } = await alice.must("group.create", { ...request, group: `~${request.group}` });
    expect(await bob.entry(chat)).toMatchObject({ owner: alice.name });
    expect(await membersOf(chat)).toEqual(names(alice, bob));
  });

  test("a message goes to every member, and only messages take a seq", async () => {
    const [alice, bob, carol, outsider] = scene.users("alice", "bob", "carol", "outsider");
    const chat = await scene.group([alice, bob]);
    await alice.send(chat, "m1");
    await alice.must("group.add", { chat, members: [carol.name] });
    await alice.must("edit", { chat, seq: 1, text: "changed" });
    const { id } = await bob.send(chat, "m2");
    for (const user of [alice, bob, carol]) {
      expect(await lastEvent(user)).toEqual({ type: "message", chat, seq: 2, from: bob.name, id, text: "m2" });
    }
    expect(await outsider.inbox()).toEqual([]);
  });

  test("a change of members reaches every member, those removed too, who then get nothing more", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await scene.group([alice, bob]);
    const change = { type: "members", chat, added: [], removed: [], by: alice.name };
    await alice.must("group.add", { chat, members: names(bob, carol) });
    for (const user of [alice, bob, carol]) expect(await lastEvent(user)).toEqual({ ...change, added: [carol.name] });

    await alice.must("group.remove", { chat, members: [bob.name, "never a member"] });
    for (const user of [alice, carol]) expect(await lastEvent(user)).toEqual({ ...change, removed: [bob.name] });
    await alice.send(chat, "without bob");
    expect(await lastEvent(bob)).toEqual({ ...change, removed: [bob.name] });
    expect((await bob.must("chats")).chats).toEqual([]);
  });

  test("a write that changes nothing makes no event", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob], { name: "Team" });
    await alice.must("group.add", { chat, members: [bob.name] });
    await alice.must("group.remove", { chat, members: ["never a member"] });
    await alice.must("group.update", { chat, name: "Team", owner: alice.name });
    await alice.must("mute", { chat, on: false });
    await alice.must("block", { user: bob.name, on: false });
    expect([await alice.head(), await bob.head()]).toEqual([1, 1]);
  });

  test("an update keeps what it does not name, and its event has the whole state", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob], { name: "Old" });
    await alice.must("group.update", { chat, name: "New" });
    expect(await lastEvent(bob)).toEqual({ type: "group", chat, name: "New", owner: alice.name });
    await alice.must("group.update", { chat, data: { topic: 1 }, owner: bob.name });
    expect(await lastEvent(bob)).toEqual({ type: "group", chat, name: "New", data: { topic: 1 }, owner: bob.name });
    expect(await alice.verdict("group.update", { chat, name: "Mine" })).toBe("forbidden");
    expect(await bob.verdict("group.update", { chat, owner: "stranger" })).toMatch(/^(invalid|not_found)$/);
  });

  test("when the owner leaves a user's group, the longest-standing member takes over", async () => {
    const [owner, adam, zoe] = scene.users("owner", "adam", "zoe");
    const { chat } = await owner.must("group.create", { group: unique("~club"), members: [adam.name] });
    await owner.must("group.add", { chat, members: [zoe.name] });
    await adam.must("group.remove", { chat, members: [adam.name] });
    await owner.must("group.add", { chat, members: [adam.name] });
    await owner.must("group.remove", { chat, members: [owner.name] });
    expect((await adam.inbox()).slice(-2)).toMatchObject([
      { type: "members", removed: [owner.name], by: owner.name },
      { type: "group", owner: zoe.name },
    ]);
    expect(await zoe.verdict("group.update", { chat, name: "Mine" })).toBe("ok");
  });

  test("nobody inherits a group from a user whom they have blocked", async () => {
    const [owner, blocker, zoe] = scene.users("owner", "blocker", "zoe");
    const { chat } = await owner.must("group.create", { group: unique("~club"), members: [blocker.name] });
    await owner.must("group.add", { chat, members: [zoe.name] });
    await blocker.must("block", { user: owner.name, on: true });
    await owner.must("group.remove", { chat, members: [owner.name] });
    expect((await blocker.inbox()).at(-1)).toMatchObject({ type: "group", owner: zoe.name });
  });

  test.each(["leaves", "is removed"])("the app's own group has no owner after its owner %s", async (how) => {
    const [teacher, pupil, colleague] = scene.users("teacher", "pupil", "colleague");
    const chat = await scene.group([teacher, pupil, colleague], { name: "Class" });
    await (how === "leaves" ? teacher : scene.admin).must("group.remove", { chat, members: [teacher.name] });
    expect(await lastEvent(pupil)).toEqual({ type: "group", chat, name: "Class" });
    expect(await pupil.verdict("group.remove", { chat, members: [colleague.name] })).toBe("forbidden");

    await scene.admin.must("group.update", { chat, owner: colleague.name });
    expect(await colleague.verdict("group.update", { chat, name: "Class B" })).toBe("ok");
  });

  test("a member sees messages from their latest joining, and hears nothing about earlier ones", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob]);
    await bob.send(chat, "m1");
    await bob.must("mute", { chat, on: true });
    await alice.must("group.remove", { chat, members: [bob.name] });
    await alice.send(chat, "m2");
    await alice.must("group.add", { chat, members: [bob.name] });
    const entry = await bob.entry(chat);
    expect(entry).toMatchObject({ lastSeq: 2, readSeq: 2, unread: 0, firstSeq: 3 });
    expect([entry.last, Boolean(entry.muted)]).toEqual([undefined, false]);

    await alice.must("edit", { chat, seq: 2, text: "still hidden" });
    await alice.must("react", { chat, seq: 2, emoji: "👍", on: true });
    await alice.must("recall", { chat, seq: 2 });
    expect(await bob.head()).toBe(entry.lastPos);
    expect(await bob.verdict("edit", { chat, seq: 1, text: "mine" })).toBe("not_found");
    expect(await bob.verdict("react", { chat, seq: 1, emoji: "👍", on: true })).toBe("not_found");
    expect(await bob.verdict("send", { chat, text: "re", replyTo: 1 })).toBe("not_found");

    await alice.send(chat, "m3");
    for (const bounds of [{}, { after: 0 }]) {
      expect(await bob.must("history", { chat, ...bounds })).toMatchObject({ messages: [{ seq: 3 }], more: false });
    }
    expect(await bob.history(chat, { before: 3 })).toEqual([]);
    expect(await scene.admin.history(chat)).toHaveLength(3);
  });

  test("with history all, a joiner sees everything and has nothing unread", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice], { history: "all" });
    await alice.sendAll(chat, numbered(1, 2));
    await alice.must("group.add", { chat, members: [bob.name] });
    expect(pluck(await bob.history(chat), "text")).toEqual(numbered(1, 2));
    expect(await bob.entry(chat)).toMatchObject({
      history: "all",
      firstSeq: 1,
      readSeq: 2,
      unread: 0,
      last: { seq: 2 },
    });
    expect((await bob.must("members", { chat })).members).toContainEqual({
      user: bob.name,
      readSeq: 2,
      deliveredSeq: 2,
    });
    await alice.must("recall", { chat, seq: 1 });
    expect(await lastEvent(bob)).toMatchObject({ type: "recalled", seq: 1 });
    expect(await bob.entry(chat)).toMatchObject({ unread: 0 });
  });

  test("to a non-member a group looks just like one that does not exist", async () => {
    const [alice, stranger] = scene.users("alice", "stranger");
    const group = unique("team");
    const look = async () => ({ ...(await stranger.ask("history", { chat: `group:${group}` })), id: "" });
    const missing = await look();
    await scene.group([alice], { group });
    expect(missing.code).toBe("not_found");
    expect(await look()).toEqual(missing);
  });

  test("a direct chat cannot be managed as a group", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    expect(await alice.verdict("group.add", { chat: bob.chat, members: ["x"] })).toBe("invalid");
    expect(await alice.verdict("group.update", { chat: bob.chat, name: "x" })).toBe("invalid");
  });
});

test("someone who joins and leaves during a burst has exactly the messages in between", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const chat = await scene.group([alice]);
  const [sender, joiner] = await Promise.all([alice.connect(), bob.connect({ autoAck: true })]);
  const changes: Record<number, [string, string[]]> = {
    3: ["group.add", names(bob, carol)],
    7: ["group.remove", names(carol)],
  };
  for (const wave of range(0, 9)) {
    const [type, members] = changes[wave] ?? [];
    const change = type && scene.admin.must(type, { chat, members });
    for (const frame of sendFrames(chat, numbered(wave * 100 + 1, wave * 100 + 100))) sender.send(frame);
    await change;
  }
  await sender.waitForFrame("ok", { id: "m1000" });

  const log = (await alice.inbox()).filter((event) => event.type !== "delivered").map(withoutCursor);
  const joined = log.findIndex((event) => event.added?.includes(bob.name));
  const left = log.findIndex((event) => event.removed?.includes(carol.name));
  expect((await joiner.waitForEvents(log.length - joined)).map(withoutCursor)).toEqual(log.slice(joined));
  expect((await carol.inbox()).map(withoutCursor)).toEqual(log.slice(joined, left + 1));
  expect(pluck(await bob.history(chat), "seq")).toEqual(pluck(ofType(log.slice(joined), "message"), "seq"));
});

test("a message is stored once, however large its group", async () => {
  const own = await ownScene();
  const [alice] = own.users("alice");
  const chat = await own.group([alice, ...range(2, 2000).map((n) => `member${n}`)]);
  // Random, so that no compression could hide 2,000 copies: they would take 90 MiB.
  await alice.send(chat, randomBytes(45 * KIB).toString("base64"));
  await own.server.stop();
  expect(
    parseInt(execFileSync("du", ["--bytes", "--summarize", own.server.dataDir], { encoding: "utf8" })),
  ).toBeLessThan(10 * MIB);
});

describe("without --user-groups", () => {
  const strict = sharedScene();

  test("only an admin creates groups", async () => {
    const [alice] = strict.users("alice");
    const request = { group: "~club", members: [alice.name] };
    expect(await alice.verdict("group.create", request)).toBe("forbidden");
    expect(await strict.admin.verdict("group.create", { ...request, as: alice.name })).toBe("forbidden");
    expect(await strict.admin.verdict("group.create", { ...request, group: "club" })).toBe("ok");
  });

  test("the welcome says who may create groups", async () => {
    const users = [strict.users("alice")[0], strict.admin, scene.users("alice")[0], scene.admin];
    const welcomes = await Promise.all(users.map(async (user) => (await user.connect()).welcome));
    expect(pluck(welcomes, "canCreateGroups")).toEqual([false, true, true, true]);
  });
});
