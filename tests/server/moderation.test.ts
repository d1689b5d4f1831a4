import { describe, expect, test } from "vitest";
import { bye, cursorOf, numbered, ofType, overBothTransports, ownScene, pluck, range } from "./support/index.js";
import { sharedScene, START, unique, User, waitFor, withoutCursor } from "./support/index.js";

const scene = sharedScene({ flags: { "--user-groups": true } });

overBothTransports(scene, () => {
  test("a block is the caller's own business, works one way, and can be lifted", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.must("block", { user: bob.name, on: true });
    expect((await alice.inbox()).map(withoutCursor)).toEqual([{ type: "blocked", user: bob.name, on: true }]);
    expect(await alice.must("blocks")).toMatchObject({ users: [bob.name], head: 1 });
    expect(await bob.must("blocks")).toMatchObject({ users: [], head: 0 });
    expect(await bob.verdict("send", { chat: alice.chat, text: "hi" })).toBe("forbidden");
    await alice.send(bob.chat, "m1");

    await alice.must("block", { user: bob.name, on: false });
    expect((await alice.must("blocks")).users).toEqual([]);
    expect(await bob.send(alice.chat, "m2")).toMatchObject({ seq: 2 });
  });

  test("a blocked user cannot put the blocker in a group, though an admin can", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([bob]);
    await alice.must("block", { user: bob.name, on: true });
    expect(await bob.verdict("group.add", { chat, members: [alice.name] })).toBe("forbidden");
    expect(await bob.verdict("group.create", { group: unique("~club"), members: [alice.name] })).toBe("forbidden");
    expect((await alice.must("chats")).chats).toEqual([]);
    expect(await scene.admin.verdict("group.add", { chat, members: [alice.name] })).toBe("ok");
  });

  test("in a shared group a blocked user cannot react to the blocker, or make them its owner", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await scene.group([bob, alice, carol]);
    for (const author of [alice, carol]) await author.send(chat, "hi");
    await bob.must("react", { chat, seq: 1, emoji: "earlier", on: true });
    await alice.must("block", { user: bob.name, on: true });

    expect(await bob.verdict("react", { chat, seq: 1, emoji: "💩", on: true })).toBe("forbidden");
    expect(await bob.verdict("group.update", { chat, owner: alice.name })).toBe("forbidden");
    await bob.must("react", { chat, seq: 1, emoji: "earlier", on: false });
    await bob.must("react", { chat, seq: 2, emoji: "👍", on: true });
    expect(pluck(await alice.history(chat), "reactions")).toEqual([undefined, { "👍": [bob.name] }]);
    await scene.admin.must("group.update", { chat, owner: alice.name });
  });

  test("a ban ends live connections and long polls, keeps the user out, and can be lifted", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const poll = scene.server.post(bob.token, "events", { after: START, waitMs: 25_000 });
    const devices = await Promise.all([bob.connect(), bob.connect()]);
    await scene.admin.must("user.ban", { user: bob.name, on: true });
    for (const device of devices) expect(await device.closed()).toMatchObject(bye("banned", false));
    expect(await poll).toMatchObject({ status: 401, json: bye("banned", false) });
    expect(await bob.ask("unread")).toMatchObject(bye("banned", false));
    expect(await scene.admin.verdict("send", { as: bob.name, chat: alice.chat, text: "hi" })).toBe("forbidden");

    await scene.admin.must("user.ban", { user: bob.name, on: false });
    expect(await bob.send(alice.chat, "back")).toMatchObject({ seq: 1 });
  });

  test("staff can still read and recall `as` a banned user, and do nothing else in their name", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [as, chat] = [bob.name, alice.chat];
    await bob.sendAll(chat, numbered(1, 2));
    await bob.must("send", { chat, streaming: true });
    await scene.admin.must("user.ban", { user: as, on: true });

    for (const [index, staff] of [scene.admin, scene.support()].entries()) {
      expect(await staff.history(chat, { as })).toHaveLength(3);
      expect((await staff.must("chats", { as })).chats).toMatchObject([{ chat }]);
      await staff.must("recall", { as, chat, seq: index + 1 });
      expect(await staff.verdict("stream", { as, chat, seq: 3, text: "more" })).toBe("forbidden");
      expect(await staff.verdict("edit", { as, chat, seq: 3, text: "more" })).toBe("forbidden");
      expect(await staff.verdict("read", { as, chat, seq: 1 })).toBe("forbidden");
      const poll = await scene.server.post(staff.token, "events", { as });
      expect(poll.status).toBe([403, 200][index]);
    }
    expect(pluck(await alice.history(bob.chat), "recalled")).toEqual([true, true, undefined]);
  });
});

test("nobody blocks or bans themselves", async () => {
  const [alice] = scene.users("alice");
  expect(await alice.verdict("block", { user: alice.name, on: true })).toBe("invalid");
  expect(await scene.admin.verdict("user.ban", { user: scene.admin.name, on: true })).toBe("invalid");
});

test("bans and blocks survive a crash", async () => {
  const own = await ownScene();
  const [alice, blocked, banned] = own.users("alice", "blocked", "banned");
  await alice.must("block", { user: blocked.name, on: true });
  await own.admin.must("user.ban", { user: banned.name, on: true });
  await own.crash();
  expect(await blocked.verdict("send", { chat: alice.chat, text: "hi" })).toBe("forbidden");
  expect(await banned.verdict("unread")).toBe("banned");
});

describe("deleting a user", () => {
  const withNewToken = (user: User, options?: object) => new User(scene.server, user.name, "HTTP", options);

  /** Erasing goes on after the `ok`, and until it is done the user's writes are refused. */
  async function deleteUser(user: User) {
    await scene.admin.must("user.delete", { user: user.name });
    await waitFor(async () => (await withNewToken(user).verdict("block", { user: "nobody", on: false })) === "ok");
  }

  const invalidated = (user: User, chat: string) =>
    waitFor(async () => ofType(await user.inbox(), "invalidated").find((event) => event.chat === chat));

  test("makes their direct chats vanish whole", async () => {
    const [alice, leaver, stranger] = scene.users("alice", "leaver", "stranger");
    await leaver.send(alice.chat, "private from leaver");
    await alice.send(leaver.chat, "private from alice");
    await deleteUser(leaver);

    const event = withoutCursor(await invalidated(alice, leaver.chat));
    expect(event).toEqual({ type: "invalidated", chat: leaver.chat, gone: true });
    expect(await alice.history(leaver.chat)).toEqual([]);
    expect([(await alice.must("chats")).chats, (await alice.must("unread")).total]).toEqual([[], 0]);
    expect(await stranger.inbox()).toEqual([]);

    expect(await alice.send(leaver.chat, "a new start")).toMatchObject({ seq: 1 });
    const inbox = await alice.inbox();
    expect(pluck(inbox, "pos")).toEqual(range(1, inbox.length));
    expect(pluck(inbox, "text").filter(Boolean)).toEqual(["a new start"]);
  });

  test("recalls their group messages, takes their name off them, and drops their reactions", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    const chat = await scene.group([leaver, alice], { group: unique("~club") });
    await leaver.send(chat, "private");
    await leaver.must("edit", { chat, seq: 1, text: "private, edited" });
    await alice.send(chat, "stays");
    for (const user of [leaver, alice]) await user.must("react", { chat, seq: 2, emoji: "👍", on: true });
    const head = await alice.head();
    await deleteUser(leaver);

    await invalidated(alice, chat);
    const inbox = await alice.inbox();
    expect(inbox.slice(head).map(withoutCursor)).toEqual([{ type: "invalidated", chat }]);
    expect(JSON.stringify(inbox)).not.toContain("private");
    expect(await alice.history(chat)).toMatchObject([
      { seq: 1, from: "~deleted", recalled: true },
      { text: "stays", from: alice.name, reactions: { "👍": [alice.name] } },
    ]);
    expect(await alice.entry(chat)).toMatchObject({ owner: alice.name, unread: 0 });
    expect(pluck((await alice.must("members", { chat })).members, "user")).toEqual([alice.name]);
  });

  test("erases what they wrote in a group that they had left", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    const chat = await scene.group([alice, leaver]);
    await leaver.send(chat, "private");
    await leaver.send(chat, "recalled before");
    await leaver.must("recall", { chat, seq: 2 });
    await leaver.must("group.remove", { chat, members: [leaver.name] });
    await deleteUser(leaver);
    await invalidated(alice, chat);
    const erased = { from: "~deleted", recalled: true };
    expect(await alice.history(chat)).toMatchObject([erased, erased]);
    expect((await alice.entry(chat)).last).toMatchObject(erased);
  });

  test("leaves the app's own group without an owner", async () => {
    const [pupil, teacher] = scene.users("pupil", "teacher");
    const chat = await scene.group([teacher, pupil]);
    await deleteUser(teacher);
    expect((await pupil.entry(chat)).owner).toBeUndefined();
  });

  test("stops and wipes their devices, on every node and for good", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    const wiped = { ...bye("revoked", false), wipe: true };
    const poll = scene.server.post(leaver.token, "events", { after: START, waitMs: 25_000 });
    const aheadOfTime = scene.server.token(leaver.name, { claims: { iat: Date.now() / 1000 + 50 } });
    const devices = await Promise.all([leaver.connect(), leaver.connect(), leaver.connect({ token: aheadOfTime })]);
    await deleteUser(leaver);

    for (const device of devices) expect(await device.closed()).toMatchObject(wiped);
    expect(await poll).toMatchObject({ status: 401, json: wiped });
    await scene.crash();
    expect(await leaver.ask("send", { chat: alice.chat, text: "still here" })).toMatchObject(wiped);
    expect(await alice.inbox()).toEqual([]);
    expect(await withNewToken(leaver).send(alice.chat, "a new account")).toMatchObject({ seq: 1 });
  });

  test.each([
    ["has no iat", () => undefined],
    ["has its iat in milliseconds", () => Date.now()],
  ])("revokes a token that %s, and says why", async (_, iat) => {
    const [leaver] = scene.users("leaver");
    await deleteUser(leaver);
    const refusal = await withNewToken(leaver, { claims: { iat: iat() } }).ask("unread");
    expect(refusal).toMatchObject({ ...bye("revoked", false), message: expect.stringContaining("`iat`") });
  });

  test("repeats in the middle of the erasing leave nothing behind", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    await leaver.sendAll(alice.chat, Array(5000).fill("private"));
    for (let repeats = 0; repeats < 3; repeats++) await scene.admin.must("user.delete", { user: leaver.name });
    await invalidated(alice, leaver.chat);
    expect(pluck(await alice.inbox(), "text").filter(Boolean)).toEqual([]);
  });

  test("an old token wipes a device of the old account, and not one of a new account under that id", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    await alice.send(leaver.chat, "to the old account");
    const oldCursor = (await leaver.connect()).welcome!.cursor;
    await deleteUser(leaver);
    const newCursor = (await withNewToken(leaver).connect()).welcome!.cursor;
    const refusalAt = (after: object) => leaver.ask("events", { id: undefined, after });
    expect(await refusalAt(oldCursor)).toMatchObject({ code: "revoked", wipe: true });
    const refusal = await refusalAt(newCursor);
    expect([refusal.code, refusal.wipe]).toEqual(["revoked", undefined]);
  });

  test("applies nothing that their device sent behind it", async () => {
    const [alice, staff] = scene.users("alice", "staff");
    const device = await staff.connect({ token: scene.server.token(staff.name, { admin: true }) });
    device.send([
      { type: "user.delete", id: "d1", user: staff.name },
      { type: "send", id: "s1", as: alice.name, chat: alice.chat, text: "too late" },
    ]);
    expect(await device.closed()).toMatchObject(bye("revoked", false));
    expect(pluck(device.answers, "id")).toEqual(["d1"]);
    expect(await alice.inbox()).toEqual([]);
  });

  test("empties their inbox, but keeps their request ids", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    const device = await leaver.connect();
    const first = await leaver.send(alice.chat, "hi");
    const after = cursorOf((await device.waitForEvents(1))[0]);
    await deleteUser(leaver);

    await invalidated(alice, leaver.chat);
    const returned = withNewToken(leaver);
    expect((await returned.connect({ after })).welcome).toMatchObject({ reset: "expired" });
    expect(await returned.inbox()).toEqual([]);
    expect((await returned.must("chats")).chats).toEqual([]);
    expect(await returned.send(alice.chat, "hi", { id: first.id })).toEqual({ ...first, duplicate: true });
    expect(await alice.history(leaver.chat)).toEqual([]);
  });

  test("does not lift their ban", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    await leaver.send(alice.chat, "hi");
    await scene.admin.must("user.ban", { user: leaver.name, on: true });
    await scene.admin.must("user.delete", { user: leaver.name });
    await invalidated(alice, leaver.chat);
    expect(await leaver.verdict("unread")).toBe("revoked");
    expect(await withNewToken(leaver).verdict("unread")).toBe("banned");
  });

  test("goes on to its end after a crash", async () => {
    const own = await ownScene();
    const [alice, leaver] = own.users("alice", "leaver");
    const chat = await own.group([alice, leaver]);
    const texts = numbered(1, 5000).map((text) => `private ${text}`);
    await leaver.sendAll(chat, texts);
    const friends = range(1, 100).map((n) => new User(own.server, `friend${n}`));
    await Promise.all(friends.map((friend) => leaver.send(friend.chat, "private")));
    await own.admin.must("user.delete", { user: leaver.name });
    await own.crash();

    for (const friend of friends) {
      await invalidated(friend, leaver.chat);
      expect(JSON.stringify(await friend.inbox())).not.toContain("private");
    }
    await invalidated(alice, chat);
    expect(pluck(await alice.inbox(), "text").filter(Boolean)).toEqual([]);
    expect((await alice.must("unread")).total).toBe(0);
  });
});
