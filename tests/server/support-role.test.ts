// What a support token is for, and the audit log of all that it does. rights.test.ts has what it may not do.
import { describe, expect, test } from "vitest";
import { auditOf, bye, listAll, ofType, overBothTransports, pluck, range, searchPage } from "./support/index.js";
import { sharedScene, START } from "./support/index.js";

const scene = sharedScene({
  flags: { "--user-groups": true, "--user-profiles": true, "--stream-timeout": "10m" },
});

test("the welcome tells support so, and offers it nothing that users may create", async () => {
  const { welcome } = await scene.support().connect();
  expect(welcome).toMatchObject({ support: true, canCreateGroups: false, canSetProfile: false, directChats: "none" });
  expect(welcome).not.toHaveProperty("admin");
  for (const other of [scene.admin, ...scene.users("alice")]) {
    expect((await other.connect()).welcome).not.toHaveProperty("support");
  }
});

test("a support connection cannot swap in an admin's token", async () => {
  const support = scene.support();
  const connection = await support.connect();
  connection.send({ type: "token", token: scene.server.token(support.name, { admin: true }) });
  expect(await connection.closed()).toMatchObject(bye("unauthorized", false));
});

overBothTransports(scene, () => {
  test("support's queries get the answers that an admin's get", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob], { writers: "moderators" });
    await alice.must("profile.set", { name: "Alice" });
    await bob.must("block", { user: "pest", on: true });
    await alice.send(bob.chat, "direct words");
    const { id } = await alice.send(chat, "group words", { streaming: true });
    await searchPage(bob, { text: "words" });

    const [support, as] = [scene.support(), bob.name];
    const queries: [string, object][] = [
      ["history", { chat }],
      ["history", { as, chat: alice.chat }],
      ["members", { chat }],
      ["members", { as, chat }],
      ["chats", { as }],
      ["unread", { as }],
      ["blocks", { as }],
      ["profiles", { users: [alice.name] }],
      ["search", { chat, text: "words" }],
      ["search", { as, text: "words" }],
      ["stream.follow", { chat, seq: 1 }],
      ["trace", { id, from: alice.name }],
    ];
    for (const [type, fields] of queries) {
      const ofAdmin = await scene.admin.must(type, { id: "q", ...fields });
      const head = "as" in fields ? ofAdmin.head : 0;
      expect(await support.must(type, { id: "q", ...fields }), type).toEqual({ ...ofAdmin, head });
    }
  });

  test("support recalls in a group under its own name, and in a direct chat `as` the author", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const support = scene.support();
    const chat = await scene.group([bob, alice]);
    for (const target of [chat, bob.chat]) await alice.send(target, "rude");
    await support.must("recall", { chat, seq: 1 });
    expect(await support.verdict("recall", { as: bob.name, chat: alice.chat, seq: 1 })).toBe("forbidden");
    await support.must("recall", { as: alice.name, chat: bob.chat, seq: 1 });
    expect(ofType(await bob.inbox(), "recalled")).toMatchObject([
      { chat, from: alice.name, by: support.name },
      { chat: alice.chat, from: alice.name, by: alice.name },
    ]);
  });

  test("support bans a user, and lifts the ban", async () => {
    const [alice] = scene.users("alice");
    const device = await alice.connect();
    await scene.support().must("user.ban", { user: alice.name, on: true });
    expect(await device.closed()).toMatchObject(bye("banned", false));
    await scene.support().must("user.ban", { user: alice.name, on: false });
    await alice.must("unread");
  });

  test("support's ban does not lock out the back end, and does not weaken an admin's ban", async () => {
    const [backEnd] = scene.users("back-end");
    const token = scene.server.token(backEnd.name, { admin: true });
    const ban = { user: backEnd.name, on: true };
    await scene.support().must("user.ban", ban);
    expect(await scene.server.post(token, "events", {})).toMatchObject({ status: 200 });
    expect(await scene.server.post(token, "user.ban", { ...ban, id: "own", on: false })).toMatchObject({ status: 200 });

    await scene.admin.must("user.ban", ban);
    await scene.support().must("user.ban", ban);
    expect(await scene.server.post(token, "unread", {})).toMatchObject({ status: 401, json: { code: "banned" } });
  });

  test("support and a user cannot use up each other's request ids", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const support = scene.support();
    await alice.send(bob.chat, "one", { id: "first" });
    await support.must("recall", { id: "first", as: alice.name, chat: bob.chat, seq: 1 });
    await support.must("recall", { id: "second", as: alice.name, chat: bob.chat, seq: 1 });
    expect(await alice.send(bob.chat, "two", { id: "second" })).toMatchObject({ seq: 2 });
  });
});

test("support's poll `as` a user delivers nothing to them", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const { token } = scene.support();
  await alice.send(bob.chat, "hi");
  const { json } = await scene.server.post(token, "events", { as: bob.name, after: START });
  expect(json.events).toMatchObject([{ text: "hi" }]);
  await scene.server.post(token, "events", { as: bob.name, after: json.cursor });

  // A receipt that is asked for later has come, so one for the poll would have too.
  await alice.send(carol.chat, "hi");
  await carol.connect({ after: START, autoAck: true });
  await (await alice.connect({ after: START })).waitForFrame("delivered", { by: carol.name });
  expect(pluck(ofType(await alice.inbox(), "delivered"), "by")).toEqual([carol.name]);
});

test("support downloads any file, and neither uploads nor erases one", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const support = scene.support();
  const file = await alice.uploadAndSend(bob.chat, "a photo");
  expect(String(await support.files.download(file))).toBe("a photo");
  expect((await scene.server.http((await support.must("file.link", { file })).url)).text).toBe("a photo");

  const unfinished = await alice.files.create(4);
  const { files } = scene.support(alice.name);
  const refusals = [
    await files.post(4),
    await files.patch(unfinished, 0, Buffer.from("mine")),
    await files.delete(unfinished),
  ];
  expect(pluck(refusals, "status")).toEqual([403, 403, 403]);
  expect(await alice.files.offset(unfinished)).toBe(0);
});

test("support's typing is dropped, even under a member's id", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const chat = await scene.group([alice, bob, carol]);
  const witness = await carol.connect();
  for (const typist of [scene.support(alice.name), bob]) {
    const connection = await typist.connect();
    connection.send({ type: "typing", chat });
    await connection.request("unread");
  }
  await witness.waitForFrame("typing", { from: bob.name });
  expect(pluck(witness.ofType("typing"), "from")).toEqual([bob.name]);
});

test("support can poll `as` a banned user", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.send(bob.chat, "hi");
  await scene.admin.must("user.ban", { user: bob.name, on: true });
  const { json } = await scene.server.post(scene.support().token, "events", { as: bob.name, after: START });
  expect(json.events).toMatchObject([{ text: "hi" }]);
});

describe("the audit log", () => {
  overBothTransports(scene, () => {
    test("has what each request was about, newest first, and none of its content", async () => {
      const [alice, bob] = scene.users("alice", "bob");
      const support = scene.support();
      const chat = await scene.group([bob, alice]);
      const file = await alice.files.upload("a photo");
      const { id } = await alice.send(chat, "private", { files: [{ file }] });
      const { report } = await bob.must("report", { chat, seq: 1 });
      const [as, user] = [bob.name, alice.name];
      const steps: [type: string, fields: object, recorded?: object][] = [
        ["history", { as, chat, whole: true }],
        ["profiles", { users: [user] }],
        ["search", { text: "private", chat, from: user }, { chat, user }],
        ["user.chats", { user }],
        ["trace", { from: user, id }, { user }],
        ["file.link", { file }],
        ["reports", {}],
        ["audit", {}],
        ["send", { chat, text: "private" }, { chat, error: "forbidden" }],
        ["recall", { chat, seq: 2 }, { chat, seq: 2, error: "not_found" }],
        ["recall", { chat, seq: 1 }],
        ["user.ban", { user, on: true }],
        ["user.ban", { user, on: false }],
        ["report.close", { report }],
      ];
      const startedAt = Date.now();
      for (const [type, fields] of steps) await support.ask(type, fields);

      const records = (await auditOf(scene, support)).reverse();
      const common = { at: expect.any(Number), by: support.name };
      expect(records).toEqual(steps.map(([type, fields, recorded = fields]) => ({ ...common, type, ...recorded })));
      for (const { at } of records) expect(at >= startedAt && at <= Date.now(), `at ${at}`).toBe(true);
    });

    test("has a query that was refused, and nothing that is malformed or not support's", async () => {
      const [alice] = scene.users("alice");
      const support = scene.support();
      expect(await support.verdict("history", { chat: "group:none" })).toBe("not_found");
      expect(await support.verdict("history", { colour: "red" })).toBe("invalid");
      expect(await support.verdict("teleport")).toBe("unknown_type");
      await alice.must("chats");
      await scene.admin.must("user.ban", { user: alice.name, on: true });
      expect(await auditOf(scene, support)).toMatchObject([{ type: "history", chat: "group:none" }]);
      for (const other of [alice, scene.admin]) expect(await auditOf(scene, other)).toEqual([]);
    });
  });

  test("has polls and downloads", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const support = scene.support();
    const file = await alice.uploadAndSend(bob.chat);
    await scene.server.post(support.token, "events", { as: bob.name, after: START });
    await scene.server.post(support.token, "events", { after: START });
    await support.files.download(file);
    expect(await auditOf(scene, support)).toMatchObject([
      { type: "file", file },
      { type: "events" },
      { type: "events", as: bob.name },
    ]);
  });

  test("has a run of `overview` requests once for each ten minutes", async () => {
    const support = scene.support();
    const connection = await support.connect();
    const period = () => Math.floor(Date.now() / 600_000);
    const firstPeriod = period();
    for (let count = 0; count < 5; count++) expect(await connection.request("overview")).toMatchObject({ type: "ok" });
    const records = await auditOf(scene, support);
    expect(records[0]).toMatchObject({ type: "overview" });
    expect(records.length).toBeLessThanOrEqual(1 + period() - firstPeriod);
  });

  test("keeps the order of pipelined requests, gives it a page at a time, and outlasts those whom it names", async () => {
    const support = scene.support();
    const users = range(1, 30).map((n) => `${support.name}-${n}`);
    const connection = await support.connect();
    connection.send(users.map((user) => ({ type: "user.chats", id: user, user })));
    await connection.until(() => connection.answers.length === users.length);
    expect(pluck(connection.answers, "id")).toEqual(users);
    for (const user of [users[0], support.name]) await scene.admin.must("user.delete", { user });

    expect(pluck(await auditOf(scene, support), "user").reverse()).toEqual(users);
    expect(await listAll(scene.admin, "audit", { limit: 7 })).toEqual(await listAll(scene.admin, "audit"));
  });

  test.each(["a query", "a poll", "a download"])("has %s after a kill right behind its answer", async (kind) => {
    const [alice, bob] = scene.users("alice", "bob");
    const support = scene.support();
    const file = await alice.uploadAndSend(bob.chat);
    if (kind === "a query") await support.history(alice.chat, { as: bob.name });
    if (kind === "a poll") await scene.server.post(support.token, "events", { as: bob.name, after: START });
    if (kind === "a download") await support.files.download(file);
    await scene.crash();
    expect(await auditOf(scene, support)).toHaveLength(1);
  });
});
