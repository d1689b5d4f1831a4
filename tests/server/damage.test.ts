// A table file is damaged. Only what needs the damaged part may fail.
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { BackEnd, textsOf, webhookArgs } from "../hooks/support.js";
import { bye, cursorOf, damageText, findInTables, flipByte, KIB, METRICS_ARGS, MIB } from "./support/index.js";
import { ownScene, pluck, range, runBida, sceneWithDamagedMessage, scrape, START } from "./support/index.js";
import {
  foundTexts,
  indexFolderOf,
  isInFolder,
  stopWithAllInTables,
  tablesOf,
  waitFor,
  waitForMetric,
} from "./support/index.js";
import type { Scene, Server, User } from "./support/index.js";

const METERED = { flags: { [METRICS_ARGS[0]]: METRICS_ARGS[1] } };
const FOOTER_BYTES = 53;

/** Waits until the log and a metric name the file. */
async function expectNamed(server: Server, path: string): Promise<void> {
  await server.process.waitForOutput("stderr", new RegExp(`error: stored data is damaged.*${basename(path)}`));
  await waitForMetric(server, `bida_damaged_reads_total{file="${basename(path)}"}`, (reads) => reads > 0);
}

/** Two users who have nothing to do with the damage. The function checks that their one connection still chats. */
async function bystanders(scene: Scene): Promise<() => Promise<void>> {
  const [mei, omar] = scene.users("mei", "omar");
  const [sender, recipient] = [await mei.connect(), await omar.connect()];
  return async () => {
    const text = randomUUID();
    expect(await sender.request("send", { chat: omar.chat, text })).toMatchObject({ type: "ok" });
    await recipient.waitForFrame("message", { text });
    expect(scene.server.logs).not.toContain("the store has failed");
  };
}

/** Sends each text into a table of its own. */
async function sendApart(server: Server, from: User, chat: string, texts: string[]): Promise<void> {
  for (const text of texts) {
    await from.send(chat, text);
    await server.restart();
  }
}

/** A server with metrics, on which alice has sent bob each text into a table of its own. */
async function chatInTablesOfItsOwn(texts: string[]) {
  const scene = await ownScene(METERED);
  const [alice, bob] = scene.users("alice", "bob");
  await sendApart(scene.server, alice, bob.chat, texts);
  return { scene, server: scene.server, alice, bob };
}

/** Three groups whose records each fill a block of the index. The middle one's holds `text`. */
async function groupsInBlocksOfTheirOwn(scene: Scene, owner: User, text: string): Promise<string[]> {
  const create = (name: string) => scene.group([owner], { group: name, data: { filler: name.repeat(2 * KIB) } });
  const groups = [await create("aaaa"), await create("bbbb"), await create("cccc")];
  await scene.admin.must("group.update", { chat: groups[1], name: text });
  return groups;
}

test("a device that reaches a damaged message is told that it has missed some, and nobody else notices", async () => {
  const { scene, server, alice, bob } = await chatInTablesOfItsOwn(["text before", "damaged text", "text after"]);
  const { path, offset } = await damageText(server, "damaged text");
  const expectOthersChat = await bystanders(scene);

  const first = await bob.connect({ after: START, autoAck: true });
  expect(await first.closed()).toMatchObject(bye("unavailable", true));
  expect(pluck(first.events, "text")).toEqual(["text before"]);
  const cursor = cursorOf(first.events[0]);
  const second = await bob.connect({ after: cursor });
  expect(second.welcome).toMatchObject({ reset: "expired", cursor: { pos: 3 } });
  expect((await server.post(bob.token, "events", { after: cursor })).json).toMatchObject({ reset: "expired" });
  await expectNamed(server, path);

  expect(await server.post(bob.token, "history", { chat: alice.chat })).toMatchObject({
    status: 500,
    json: { code: "damaged" },
  });
  expect(await second.request("history", { chat: alice.chat })).toMatchObject({ code: "damaged" });
  expect(await second.request("history", { chat: alice.chat, before: 2 })).toMatchObject({ messages: [{ seq: 1 }] });
  expect(await second.request("history", { chat: alice.chat, after: 2 })).toMatchObject({ messages: [{ seq: 3 }] });
  expect(await alice.verdict("recall", { chat: bob.chat, seq: 2 })).toBe("damaged");
  await alice.send(bob.chat, "new");
  await second.waitForFrame("message", { text: "new", pos: 4 });
  await expectOthersChat();
  expect((await server.http("/readyz")).status).toBe(200);

  await server.stop();
  flipByte(path, offset);
  await server.restart();
  const repaired = await bob.connect({ after: cursor });
  expect(pluck(await repaired.waitForEvents(3), "text")).toEqual(["damaged text", "text after", "new"]);
});

test("a search leaves out a damaged message, whether the index was built before the damage or after", async () => {
  const { server, alice, bob } = await chatInTablesOfItsOwn(["text before", "damaged text", "text after"]);
  expect(await foundTexts(bob, "text")).toHaveLength(3);
  await damageText(server, "damaged text");
  expect(await foundTexts(bob, "text")).toEqual(["text after", "text before"]);

  rmSync(indexFolderOf(server), { recursive: true });
  await server.process.waitForOutput("stderr", /the search index leaves out 1 damaged/);
  await alice.send(bob.chat, "text at last");
  expect(await foundTexts(bob, "text")).toEqual(["text at last", "text after", "text before"]);
});

test("a chat whose last message is damaged is listed without it", async () => {
  const { sender, recipient } = await sceneWithDamagedMessage();
  await recipient.send(recipient.chat, "a note");
  const { chats } = await recipient.must("chats");
  expect(chats).toMatchObject([{ last: { text: "a note" } }, { chat: sender.chat, lastSeq: 1, unread: 1 }]);
  expect(chats[1]).not.toHaveProperty("last");
});

test("writes go on for good after a compaction has met damage that nobody reads", async () => {
  // A small cache makes for small checkpoints, so that a compaction is due sooner.
  const scene = await ownScene({ flags: { ...METERED.flags, "--cache": "16MiB" } });
  const { server } = scene;
  const [owner, writer] = scene.users("owner", "writer");
  const [, damaged, intact] = await groupsInBlocksOfTheirOwn(scene, owner, "a damaged name");
  const { path } = await damageText(server, "a damaged name", "index");
  const expectOthersChat = await bystanders(scene);

  const texts = Array<string>(100).fill("x".repeat(60 * KIB));
  for (let bytes = 0; bytes < 300 * MIB; bytes += texts.length * 60 * KIB) await writer.sendAll(writer.chat, texts);
  await waitForMetric(server, "bida_compaction_up", 0);
  await expectNamed(server, path);
  await expectOthersChat();

  // Each start adds a table to the index. Past 44 of them, a checkpoint waits for compactions that can succeed.
  const tablesBefore = tablesOf(server).length;
  for (const n of range(1, 50)) {
    await owner.must("block", { user: `user${n}`, on: true });
    await scene.crash();
  }
  await waitFor(() => tablesOf(server).length < tablesBefore + 20);
  expect((await owner.must("blocks")).users).toHaveLength(50);
  expect(await owner.entry(intact)).toMatchObject({ chat: intact });
  expect(await owner.verdict("chats", { chat: damaged })).toBe("damaged");
  await writer.send(writer.chat, "at the end");
});

test("a write that needs a damaged record is refused whole, and those behind it go on in order", async () => {
  const scene = await ownScene();
  const [owner] = scene.users("owner");
  const [, damaged, intact] = await groupsInBlocksOfTheirOwn(scene, owner, "a damaged name");
  await damageText(scene.server, "a damaged name", "index");
  const device = await owner.connect();
  device.send([
    { type: "send", id: "1", chat: intact, text: "first" },
    { type: "group.update", id: "2", chat: damaged, name: "new" },
    { type: "send", id: "3", chat: intact, text: "second" },
  ]);
  expect(pluck(await device.waitForEvents(2), "text")).toEqual(["first", "second"]);
  expect(device.answers).toMatchObject([{ seq: 1 }, { code: "damaged" }, { seq: 2 }]);
});

test("a user whose record is damaged is turned away alone, and a start does not need that block", async () => {
  const scene = await ownScene();
  const [victim, newcomer] = scene.users("victim", "newcomer");
  await victim.send(victim.chat, "a note");
  await damageText(scene.server, victim.name, "index");

  expect(await victim.verdict("unread")).toBe("damaged");
  const device = await scene.server.open();
  device.send({ type: "hello", token: victim.token });
  expect(await device.closed()).toMatchObject(bye("unavailable", true));
  expect(await newcomer.verdict("send", { chat: victim.chat, text: "hello" })).toBe("damaged");
  await newcomer.send(newcomer.chat, "a note");
});

// In a table of one short body, the index block comes right behind that body.
test.each([
  ["index block", (path: string, text: string) => readFileSync(path).indexOf(text) + text.length + 20],
  ["properties", (path: string) => readFileSync(path).indexOf("rocksdb.num.entries")],
  ["footer's pointers", (path: string) => statSync(path).size - FOOTER_BYTES + 1],
  ["footer's magic number", (path: string) => statSync(path).size - 1],
])("damage to a table's %s fails only the reads of that table", async (_, offsetIn) => {
  const { scene, server, alice, bob } = await chatInTablesOfItsOwn(["damaged text", "intact text"]);
  await server.stop();
  const { path } = findInTables(server, "damaged text");
  flipByte(path, offsetIn(path, "damaged text"));
  await server.restart();
  const expectOthersChat = await bystanders(scene);

  expect(await bob.verdict("history", { chat: alice.chat })).toBe("damaged");
  expect(await bob.history(alice.chat, { after: 1 })).toMatchObject([{ text: "intact text" }]);
  await expectNamed(server, path);
  await expectOthersChat();
});

test("a table that is cut short under a running server fails only its own reads", async () => {
  const { scene, server, alice, bob } = await chatInTablesOfItsOwn(["damaged text", "intact text"]);
  const expectOthersChat = await bystanders(scene);
  const { path } = findInTables(server, "damaged text");
  truncateSync(path, 10);

  expect(await bob.verdict("history", { chat: alice.chat })).toBe("damaged");
  await expectNamed(server, path);
  await expectOthersChat();
});

test.each([
  ["cut short", (path: string) => truncateSync(path, 10)],
  ["missing", (path: string) => rmSync(path)],
])("a start refuses a table that is %s, until the operator gives it up as the manual says", async (_, harm) => {
  const { server, alice, bob } = await chatInTablesOfItsOwn(["damaged text", "intact text"]);
  await server.stop();
  const { path } = findInTables(server, "damaged text");
  harm(path);
  await expect(server.restart()).rejects.toThrow(new RegExp(`${path} .*bida check`));

  writeFileSync(path, "", { flag: "a" });
  truncateSync(path, Number(/should have (\d+) bytes/.exec(server.logs)![1]));
  await server.restart();
  expect(await bob.verdict("history", { chat: alice.chat })).toBe("damaged");
  expect(await bob.history(alice.chat, { after: 1 })).toMatchObject([{ text: "intact text" }]);
  await expectNamed(server, path);
});

test("damage to the few rows that a start needs is named, with the way on", async () => {
  const { server } = await ownScene();
  await stopWithAllInTables(server);
  const { path, offset } = findInTables(server, "next-record", "index");
  flipByte(path, offset);
  await expect(server.restart()).rejects.toThrow(new RegExp(`is damaged: .*${path}.*run \`bida check\``));
  expect(await runBida(["check", "--data", server.dataDir])).toMatchObject({
    code: 6,
    stdout: expect.stringContaining("A server cannot start on this data"),
  });
});

test("a webhook whose content is damaged is set aside, and the others are sent", async () => {
  const app = await BackEnd.start();
  app.stop();
  const scene = await ownScene();
  const { server } = scene;
  await server.restart({ args: webhookArgs(app, "--webhook-types", "message.created") });
  const [alice, bob] = scene.users("alice", "bob");
  await sendApart(server, alice, bob.chat, ["text before", "damaged text", "text after"]);
  const { path } = await damageText(server, "damaged text");
  await app.resume();

  expect(textsOf(await app.waitForAccepted(2))).toEqual(["text before", "text after"]);
  await server.process.waitForOutput("stderr", new RegExp(`is set aside .*${basename(path)}`));
  expect(server.logs).not.toContain("the store has failed");
});

test("retention gets past a damaged part of an inbox, and on to later users", async () => {
  const scene = await ownScene();
  const { server } = scene;
  const [alice, zoe] = scene.users("alice", "zoe");
  await zoe.send(zoe.chat, "expires too");
  // An event holds the name that was blocked, and so these fill several blocks of the index.
  const device = await alice.connect();
  const name = (n: number) => `${n} is blocked ${randomUUID().repeat(3)}`;
  for (const n of range(1, 200)) await device.request("block", { user: name(n), on: true });
  const { path } = await damageText(server, "100 is blocked", "index");

  await scene.restartWith({ ...METERED.flags, "--inbox-retention": "1s" });
  const floorOf = async (user: User) => {
    const { json } = await server.post(user.token, "events", { after: "oldest", limit: 1 });
    return json.events?.length === 0 && !json.reset ? json.cursor.pos : undefined;
  };
  await waitFor(async () => (await floorOf(zoe)) === 1);
  await waitFor(async () => (await floorOf(alice)) === 200);
  await expectNamed(server, path);
  expect(server.logs).not.toContain("the store has failed");
});

test("`user.delete` erases all that it can read, and is reported as done only once it is whole", async () => {
  const app = await BackEnd.start();
  const scene = await ownScene();
  const { server } = scene;
  const [leaver, other, bob] = scene.users("leaver", "other", "bob");
  const group = await scene.group([bob, leaver]);
  await sendApart(server, leaver, group, ["text before", "damaged text", "text after"]);
  const { path, offset } = await damageText(server, "damaged text");
  const args = [...METRICS_ARGS, "--inbox-retention", "1s", ...webhookArgs(app, "--webhook-types", "user.deleted")];
  await server.restart({ args });
  const isOnDisk = (text: string) => isInFolder(server.dataDir, text);
  const deletedUsers = () => app.accepted.map((call) => call.data.user);

  await scene.admin.must("user.delete", { user: leaver.name });
  await scene.admin.must("user.delete", { user: other.name });
  await app.waitForAccepted(1);
  expect(deletedUsers()).toEqual([other.name]);
  expect(server.logs).toContain(`the deletion of the user "${leaver.name}" leaves out what it cannot read`);
  expect(await bob.history(group, { before: 2 })).toMatchObject([{ recalled: true }]);
  expect(await bob.history(group, { after: 2 })).toMatchObject([{ recalled: true }]);
  await waitFor(() => !isOnDisk("text before") && !isOnDisk("text after"));

  await server.stop();
  flipByte(path, offset);
  await server.restart();
  await scene.admin.must("user.delete", { user: leaver.name });
  await app.until(() => deletedUsers().includes(leaver.name));
  await waitFor(() => !isOnDisk("damaged text"));
  expect(await scrape(server)).toMatchObject({ bida_compaction_up: 1 });
});

test("what `user.delete` leaves out of a direct chat is remembered through a kill, and erased by a repeat", async () => {
  const app = await BackEnd.start();
  const scene = await ownScene();
  const { server } = scene;
  const [leaver, bob, other] = scene.users("leaver", "bob", "other");
  await sendApart(server, leaver, bob.chat, ["text before", "damaged text", "text after"]);
  const { path, offset } = await damageText(server, "damaged text");
  // These chats come after Bob's, and keep the deletion going.
  const device = await leaver.connect();
  await Promise.all(range(1, 5000).map((n) => device.request("send", { chat: `user:z${n}`, text: "hi" })));
  await server.restart({ args: webhookArgs(app, "--webhook-types", "user.deleted") });
  const deletedUsers = () => app.accepted.map((call) => call.data.user);
  const bobsDevice = await bob.connect();

  await scene.admin.must("user.delete", { user: leaver.name });
  await bobsDevice.waitForFrame("invalidated", { gone: true });
  await scene.crash();
  // Deletions go in the order of their users' ids.
  await scene.admin.must("user.delete", { user: other.name });
  await app.waitForAccepted(1);
  expect(deletedUsers()).toEqual([other.name]);
  expect(await bob.verdict("history", { chat: leaver.chat })).toBe("not_found");
  expect(await bob.verdict("send", { chat: leaver.chat, text: "hello?" })).toBe("not_found");

  await server.stop();
  flipByte(path, offset);
  expect(await runBida(["backup", join(server.dir, "backup"), "--data", server.dataDir])).toMatchObject({ code: 0 });
  await server.restart();
  await scene.admin.must("user.delete", { user: leaver.name });
  await app.until(() => deletedUsers().includes(leaver.name));
  expect(pluck(await bob.inbox(), "text").filter(Boolean)).toEqual([]);
  await server.restart();
  await waitFor(() => !isInFolder(server.dataDir, "damaged text"));
  expect(await bob.send(leaver.chat, "a new chat")).toMatchObject({ seq: 1 });
});
