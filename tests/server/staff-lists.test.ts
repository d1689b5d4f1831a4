// The queries with which staff find users and groups, and see how the server is doing.
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { askAll, DAY_MS, deleteUser, expireAll, inBothSizes, listAll, listedGroup, numbered } from "./support/index.js";
import { pluck, range, sharedScene, START, traceTo, unique, User, waitFor, type Frame } from "./support/index.js";

const scene = sharedScene();

const byChat = (entries: any[]) => Object.fromEntries(entries.map(({ chat, ...entry }) => [chat, entry]));

test("`users` gives those with a prefix in the byte order of their ids, a page at a time", async () => {
  const prefix = `${unique("school")}%_`;
  // JavaScript would sort the last two the other way round.
  const names = ["", " ", "B", "a", "a/b", "b", "é", "～", "😀"].map((rest) => prefix + rest);
  const near = [prefix.slice(0, -1), prefix.replace("%_", "%`"), prefix.replace("%_", "-x"), prefix.toUpperCase()];
  await scene.group([...near, ...[...names].reverse()]);
  const support = scene.support();
  for (const limit of [1, 4, 1000]) {
    expect(await listAll(support, "users", { prefix, limit })).toEqual(names.map((user) => ({ user })));
  }
  expect(pluck(await listAll(support, "users"), "user")).toEqual(expect.arrayContaining([...near, ...names]));
  expect(await listAll(support, "users", { prefix: `${prefix}z` })).toEqual([]);
});

test("`users` has profiles and bans, and leaves out a deleted user unless they are banned or have come back", async () => {
  const prefix = `${unique("town")}-`;
  const [a, b, c, d, e] = [..."abcde"].map((letter) => new User(scene.server, prefix + letter));
  const profile = { name: "陈老师", avatar: "17.png", data: { room: 4 } };
  for (const user of [a, c, d, e]) await scene.admin.must("profile.set", { as: user.name, ...profile });
  for (const user of [b, d]) await scene.admin.must("user.ban", { user: user.name, on: true });
  for (const user of [c, d, e]) await deleteUser(scene, user);
  await scene.admin.must("profile.set", { as: e.name, name: "Back" });
  expect(await listAll(scene.support(), "users", { prefix, limit: 2 })).toEqual([
    { user: a.name, ...profile },
    { user: b.name, banned: true },
    { user: d.name, banned: true },
    { user: e.name, name: "Back" },
  ]);
});

test("`groups` gives those with a prefix, and no direct chat, a page at a time", async () => {
  const prefix = `${unique("class")}-`;
  const groups = range(1, 7).map((n) => prefix + n);
  await askAll(scene.server, [
    ...[prefix.slice(0, -1), ...groups].map((group) => ({ type: "group.create", group, members: [] })),
    { type: "send", as: groups[0], chat: `user:${groups[1]}`, text: "hi" },
  ]);
  const support = scene.support();
  const chats = groups.map((group) => `group:${group}`);
  for (const limit of [2, 1000])
    expect(pluck(await listAll(support, "groups", { prefix, limit }), "chat")).toEqual(chats);
  expect(await listedGroup(scene, chats[0])).toEqual({
    chat: chats[0],
    history: "joined",
    memberCount: 0,
    firstSeq: 1,
    lastSeq: 0,
  });
  const all = pluck(await listAll(support, "groups"), "chat");
  expect(all).toEqual(expect.arrayContaining(chats));
  expect(all.filter((chat) => !chat.startsWith("group:"))).toEqual([]);
});

inBothSizes(scene, (makeGroup) => {
  test("`groups` describes a group", async () => {
    const [owner, deputy] = scene.users("owner", "deputy");
    const fields = { name: "News", data: { year: 7 }, history: "all", writers: "moderators" };
    const chat = await makeGroup([owner, deputy], fields);
    await owner.must("group.role", { chat, user: deputy.name, role: "moderator" });
    await owner.sendAll(chat, numbered(1, 3));
    await owner.must("pin", { chat, seq: 2, on: true });
    await scene.admin.must("keep", { chat, forMs: DAY_MS });
    const { memberCount } = await owner.entry(chat);
    expect(await listedGroup(scene, chat)).toEqual({
      ...{ chat, ...fields, owner: owner.name, moderators: [deputy.name], memberCount },
      ...{ firstSeq: 1, lastSeq: 3, pins: [2], keepMs: DAY_MS },
    });
  });

  test("`user.chats` has the chats that a user is in, has cleared, has left or has only written to", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const current = await makeGroup([bob], { name: "Current" });
    const [left, visited] = [await makeGroup([bob, alice], { name: "Left" }), await scene.group([bob])];
    await bob.send(current, "before Alice");
    await bob.must("group.add", { chat: current, members: [alice.name] });
    await alice.must("mute", { chat: current, on: true });
    await bob.sendAll(current, numbered(2, 3));
    await bob.must("pin", { chat: current, seq: 3, on: true });
    await scene.admin.must("keep", { chat: current, forMs: DAY_MS });
    await alice.must("group.remove", { chat: left, members: [alice.name] });
    await new User(scene.server, alice.name, "HTTP", { admin: true }).send(visited, "a notice");
    for (const other of [bob, carol]) await other.send(alice.chat, "hi");
    await alice.must("clear", { chat: carol.chat, seq: 1 });
    await scene.admin.must("user.ban", { user: alice.name, on: true });

    for (const limit of [2, 1000]) {
      const chats = await listAll(scene.support(), "user.chats", { user: alice.name, limit });
      expect(chats).toHaveLength(5);
      expect(byChat(chats)).toEqual({
        [current]: { name: "Current", firstSeq: 2, lastSeq: 3, muted: true, pins: [3], keepMs: DAY_MS },
        [left]: { name: "Left", lastSeq: 0, left: true },
        [visited]: { lastSeq: 1, left: true },
        [bob.chat]: { firstSeq: 1, lastSeq: 1 },
        [carol.chat]: { firstSeq: 2, lastSeq: 1 },
      });
    }
    expect(await listAll(scene.support(), "user.chats", { user: "nobody" })).toEqual([]);
  });

  test("staff see the whole history and where each member's begins, as far back as retention has left it", async () => {
    const [alice, clearer, late] = scene.users("alice", "clearer", "late");
    const chat = await makeGroup([alice, clearer]);
    await alice.send(chat, "m1");
    await expireAll(scene, chat);
    await alice.sendAll(chat, numbered(2, 3));
    await clearer.must("clear", { chat, seq: 2 });
    await clearer.must("mute", { chat, on: true });
    await alice.must("group.add", { chat, members: [late.name] });
    await alice.send(chat, "m4");

    const support = scene.support();
    const seqs = async (fields: object) => pluck(await support.history(chat, fields), "seq");
    expect([await seqs({ as: clearer.name }), await seqs({ as: late.name })]).toEqual([[3, 4], [4]]);
    for (const as of [undefined, clearer.name, late.name]) expect(await seqs({ as, whole: true })).toEqual([2, 3, 4]);

    const named = (members: any[]) => members.filter(({ user }) => !user.startsWith("extra"));
    expect(
      named(await listAll(support, "members", { chat, whole: true })).map(({ user, firstSeq, muted }) => [
        user,
        firstSeq,
        muted,
      ]),
    ).toEqual([
      [alice.name, 2, undefined],
      [clearer.name, 3, true],
      [late.name, 4, undefined],
    ]);
    const unasked = [await alice.must("members", { chat }), await support.must("members", { chat })];
    expect(JSON.stringify(unasked)).not.toMatch(/firstSeq|muted/);
  });
});

test("the whole history of a direct chat has what its user has cleared", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, numbered(1, 2));
  await alice.must("clear", { chat: bob.chat, seq: 2 });
  expect(pluck(await scene.support().history(bob.chat, { as: alice.name, whole: true }), "text")).toEqual(["m1", "m2"]);
});

test("`trace` with `times` says when a message was delivered and read", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const chat = await scene.group([alice, bob, carol]);
  const sent = await alice.sendAll(chat, numbered(1, 2));
  const device = await alice.connect();
  await bob.connect({ after: START, autoAck: true });
  const delivered = await device.waitForFrame("delivered", { by: bob.name, seq: 2 });
  const reads = [];
  for (const seq of [1, 2]) {
    await bob.must("read", { chat, seq });
    reads.push(await device.waitForFrame("read", { by: bob.name, seq }));
  }
  const timesOf = async ({ id }: Frame, user: User) =>
    (await scene.support().must("trace", { from: alice.name, id, user: user.name, times: true })).recipients[0];
  expect(await traceTo(scene, alice, sent[1], bob)).toEqual({ user: bob.name, pos: 3, delivered: true, read: true });
  expect(await timesOf(sent[0], bob)).toMatchObject({ readAt: reads[0].at });
  expect(await timesOf(sent[1], bob)).toMatchObject({ deliveredAt: delivered.at, readAt: reads[1].at });
  expect(await timesOf(sent[0], carol)).toEqual({
    user: carol.name,
    pos: 2,
    delivered: false,
    read: false,
  });
});

test("`overview` has this node's figures as of now, without --metrics-listen", async () => {
  const connection = await scene.support().connect();
  const ownNode = async () => {
    const own = (await connection.request("overview")).nodes.filter(({ self }: any) => self);
    expect(own).toHaveLength(1);
    return own[0];
  };
  const askedAt = Date.now();
  const { node, at, metrics } = await ownNode();
  expect(node).toBe(`${hostname()}:${new URL(connection.socket.url).port}`);
  expect(at >= askedAt && at <= Date.now(), `at ${at}`).toBe(true);
  expect(metrics).toMatchObject({
    bida_store_up: 1,
    'bida_commit_latency_seconds_bucket{le="+Inf"}': expect.any(Number),
  });
  expect(metrics.bida_connections).toBeGreaterThan(0);
  const answered = 'bida_requests_total{result="ok"}';
  await waitFor(async () => (await ownNode()).metrics[answered] > metrics[answered]);
});
