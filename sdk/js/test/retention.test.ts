import { waitFor, type Server } from "bida-tests/harness";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sqliteStorage } from "../src/node.js";
import { connectDevice, say, scratchFile, startServer, textsOf, untilSynced } from "./support/clients.js";
import { range, record, seqsOf, shown, tappedDevice } from "./support/windows.js";

const TEAM = "group:~team";
const DAY_MS = 86_400_000;

async function startTeam() {
  const server = await startServer();
  await server.call("alice", "group.create", { group: "~team", name: "Team", members: ["bob"], history: "all" });
  return server;
}

/** Imports the messages `first` to `last`, which are `ageMs` old. Keeping for a day then expires exactly the older ones. */
function importRange(server: Server, first: number, last: number, ageMs: number, word = "lasting") {
  const at = Date.now() - ageMs;
  const messages = range(first, last).map((id) => ({ id, from: "bob", at, text: `${word} ${id}` }));
  return server.admin("import", { chat: TEAM, messages });
}

async function teamWithOldMessages(old: number, recent: number) {
  const server = await startTeam();
  await importRange(server, 1, old, 3 * DAY_MS, "fleeting");
  await importRange(server, old + 1, old + recent, 1000);
  return server;
}

test("expired messages leave the chat, its quotes, pins, searches and the file, and the others stay as they were", async () => {
  const server = await teamWithOldMessages(10, 5);
  const path = scratchFile();
  const fileHolds = (text: string) =>
    readdirSync(dirname(path)).some((name) => readFileSync(join(dirname(path), name)).includes(text));
  const alice = await connectDevice(server, "alice", { storage: sqliteStorage(path) });
  const chat = alice.chat(TEAM);
  for (const seq of [2, 12]) await (await chat.pin(seq)).stored;
  const [quote, search] = [chat.message(3), alice.search({ text: "fleeting" })];
  for (const live of [quote, search, chat.messages]) live.subscribe(() => {});
  await waitFor(() => chat.messages.get().length === 15 && search.get().results.length === 10);
  await waitFor(() => chat.members.get().length === 2 && fileHolds("fleeting"));
  const kept = chat.messages.get().slice(10);
  const lists = record(chat.messages);

  await chat.keep(DAY_MS);
  await waitFor(() => !fileHolds("fleeting") && seqsOf(chat)[0] === 11);
  await untilSynced(alice);
  await expect.poll(chat.summary.get).toMatchObject({ firstSeq: 11, lastSeq: 15, pins: [12], keepMs: DAY_MS });
  expect([quote.get(), search.get().results, chat.paging.get().hasOlder]).toEqual([undefined, [], false]);
  expect(lists.filter((list) => !kept.every((message) => list.includes(message)))).toEqual([]);
});

test("a window keeps the messages that are left of its own, and one that has none left moves to the oldest", async () => {
  const server = await teamWithOldMessages(200, 400);
  const { alice, wire } = await tappedDevice(server);
  const chat = alice.chat(TEAM);
  const stranded = await shown(chat.window({ around: 50 }));
  const straddling = await shown(chat.window({ around: 300 }));
  await straddling.loadOlder(120);
  await straddling.loadOlder(20);
  expect(seqsOf(straddling)).toEqual(range(135, 324));
  const lists = record(straddling.messages);
  wire.sent.length = 0;

  await chat.keep(DAY_MS);
  await expect.poll(() => seqsOf(stranded)).toEqual(range(201, 250));
  await expect.poll(() => seqsOf(straddling)).toEqual(range(201, 324));
  expect(lists.filter((list) => list.at(-1)?.seq !== 324)).toEqual([]);
  expect(straddling.paging.get()).toMatchObject({ hasOlder: false, hasNewer: true });
  expect(wire.histories()).toEqual([]);
});

test("a device that was away while messages came and expired ends with the later ones alone", async () => {
  const server = await startTeam();
  const { alice, proxy, goOffline } = await tappedDevice(server);
  const chat = alice.chat(TEAM);
  chat.messages.subscribe(() => {});
  const send = (text: string) => server.call("bob", "send", { chat: TEAM, text });
  await send("seen");
  await expect.poll(() => textsOf(chat)).toEqual(["seen"]);
  await goOffline();
  await chat.send({ text: "late reply", replyTo: 1 });
  await send("unseen");
  await server.admin("keep", { chat: TEAM, forMs: 1 });
  await waitFor(async () => (await server.call("bob", "chats")).chats[0].firstSeq === 3);
  await server.admin("keep", { chat: TEAM, forMs: 0 });
  await send("later");

  proxy.restore();
  await expect.poll(() => seqsOf(chat)).toEqual([3, 4]);
  await untilSynced(alice);
  expect([textsOf(chat), alice.unread.get(), alice.outbox.get()]).toEqual([["later", "late reply"], 1, []]);
  expect(chat.summary.get()).not.toHaveProperty("keepMs");
});

test("a chat that is imported in many requests appears on a connected device, with its newest messages", async () => {
  const server = await startServer();
  const alice = await connectDevice(server, "alice");
  const admin = await connectDevice(server, "root", { token: server.token("root", { admin: true }) });
  const chat = alice.chat("user:bob");
  chat.messages.subscribe(() => {});
  for (const id of range(1, 40)) {
    const messages = [{ id: `${id}`, from: "bob", at: id, text: `${id}` }];
    await admin.write({
      type: "import",
      as: "alice",
      chat: chat.id,
      messages,
      members: [{ user: "alice", firstSeq: 1 }],
    });
  }
  await expect.poll(() => seqsOf(chat)).toEqual(range(1, 40));
  expect(alice.chats.get()).toMatchObject([{ chat: chat.id, unread: 0, last: { text: "40" } }]);
});

test("a report, a time limit and a deletion that are made offline show at once, and are stored later", async () => {
  const server = await startTeam();
  await server.call("bob", "send", { chat: TEAM, text: "Rude" });
  const { alice, proxy, goOffline } = await tappedDevice(server);
  const chat = alice.chat(TEAM);
  await goOffline();
  const reported = await chat.report(1, "Not nice");
  await chat.keep(DAY_MS);
  await chat.deleteGroup();
  expect(chat.summary.get()).toMatchObject({ keepMs: DAY_MS, pending: ["keep", "delete"] });
  const summaries = record(chat.summary);

  proxy.restore();
  await expect.poll(alice.chats.get).toEqual([]);
  expect(summaries.filter((summary) => summary && !summary.pending?.includes("delete"))).toEqual([]);
  const staff = await connectDevice(server, "sam", { token: server.token("sam", { claims: { role: "support" } }) });
  const { report } = await reported.stored;
  const { reports } = await staff.query({ type: "reports" });
  expect(reports).toMatchObject([{ report, by: "alice", reason: "Not nice", message: { text: "Rude" } }]);
  await (
    await staff.write({ type: "report.close", report })
  ).stored;
  expect((await staff.query({ type: "reports" })).reports).toEqual([]);
});

test("a group that is deleted while a send waits stays listed by name for that send alone", async () => {
  const server = await startTeam();
  const { alice, proxy, goOffline } = await tappedDevice(server);
  const chat = alice.chat(TEAM);
  chat.messages.subscribe(() => {});
  await say(chat, "Stored");
  await goOffline();
  const { id, stored } = await chat.send({ text: "Waiting" });
  await server.admin("group.delete", { chat: TEAM });

  proxy.restore();
  await expect(stored).rejects.toMatchObject({ code: "not_found" });
  await expect.poll(alice.chats.get).toMatchObject([{ name: "Team", outside: true }]);
  expect(textsOf(chat)).toEqual(["Waiting"]);
  await alice.discard(id);
  expect(alice.chats.get()).toEqual([]);
});

test("the messages of two deleted users have different keys, though their ids were the same", async () => {
  const server = await startTeam();
  await server.call("alice", "group.add", { chat: TEAM, members: ["cy"] });
  for (const user of ["bob", "cy"]) await server.call(user, "send", { id: "1", chat: TEAM, text: "Hi" });
  const chat = (await connectDevice(server, "alice")).chat(TEAM);
  chat.messages.subscribe(() => {});
  for (const user of ["bob", "cy"]) await server.admin("user.delete", { user });
  await expect.poll(() => chat.messages.get().map(({ from }) => from)).toEqual(["~deleted", "~deleted"]);
  expect(new Set(chat.messages.get().map(({ key }) => key)).size).toBe(2);
});
