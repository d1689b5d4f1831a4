import { waitFor } from "bida-tests/harness";
import { expect, test } from "vitest";
import { sqliteStorage, type Chat } from "../src/node.js";
import { connectDevice, numbered, say, scratchFile, startServer, textsOf, untilSynced } from "./support/clients.js";
import { record, tappedDevice } from "./support/windows.js";

const CHAT = "group:class";
const rolesOf = (chat: Chat) =>
  Object.fromEntries(chat.members.get().map(({ user, role }) => [user, role ?? "member"]));

async function classroom(fields: object = {}) {
  const server = await startServer();
  const members = ["alice", "bob", "carol", "dave"];
  await server.admin("group.create", { group: "class", name: "Class", members, owner: "alice", ...fields });
  const device = await tappedDevice(server);
  const chat = device.alice.chat(CHAT);
  record(chat.messages);
  const asBob = (type: string, more: object) => server.call("bob", type, { chat: CHAT, ...more });
  return { ...device, chat, asBob };
}

test("roles, writers and pins show as soon as they are queued, and do not flicker as they are stored", async () => {
  const { server, proxy, alice, chat, goOffline } = await classroom();
  await say(chat, "Rules");
  await waitFor(() => chat.members.get().length && chat.summary.get()!.lastSeq);
  await goOffline();
  await Promise.all([chat.setRole("carol", "moderator"), chat.setRole("bob", "moderator")]);
  await Promise.all([chat.update({ writers: "moderators" }), chat.pin(1)]);
  const changed = { moderators: ["bob", "carol"], writers: "moderators", pins: [1] };
  expect(chat.summary.get()).toMatchObject({ ...changed, pending: ["role", "update", "pin"] });
  expect(chat.summary.get()).toBe(chat.summary.get());
  const roles = { alice: "member", bob: "moderator", carol: "moderator", dave: "member" };
  expect(rolesOf(chat)).toEqual(roles);

  const summaries = record(chat.summary);
  proxy.restore();
  await waitFor(() => !chat.summary.get()!.pending);
  for (const summary of summaries) expect(summary).toMatchObject(changed);
  const bob = await connectDevice(server, "bob");
  await expect.poll(() => rolesOf(bob.chat(CHAT))).toEqual(roles);

  await goOffline();
  await Promise.all([chat.setRole("bob", "member"), chat.setRole("carol", "member"), chat.update({ writers: "all" })]);
  expect(Object.keys(chat.summary.get()!).filter((key) => key in changed)).toEqual(["pins"]);
  proxy.restore();
  await expect.poll(() => [bob.chats.get()[0].writers, rolesOf(bob.chat(CHAT)).carol]).toEqual([undefined, "member"]);
  const { chat: created } = await alice.createGroup({ members: [], writers: "none" });
  expect(alice.chat(created).summary.get()!.writers).toBe("none");
});

test("a refused role is undone", async () => {
  const { chat } = await classroom({ owner: "bob" });
  await expect((await chat.setRole("alice", "moderator")).stored).rejects.toMatchObject({ code: "forbidden" });
  expect(chat.summary.get()!.moderators).toBeUndefined();
});

test("a reader's list of members follows what a reader may see, and the count stays whole", async () => {
  const { server, chat, asBob } = await classroom({ owner: "bob" });
  record(chat.members);
  const seen = () => [Object.keys(rolesOf(chat)).sort().join(), chat.summary.get()!.memberCount];
  await expect.poll(seen).toEqual(["alice,bob,carol,dave", 4]);
  await asBob("group.update", { writers: "moderators" });
  await expect.poll(seen).toEqual(["alice,bob", 4]);
  await asBob("group.add", { members: ["erin"] });
  await expect.poll(seen).toEqual(["alice,bob", 5]);
  await asBob("group.role", { user: "carol", role: "moderator" });
  await expect.poll(seen).toEqual(["alice,bob,carol", 5]);
  await server.call("carol", "group.remove", { chat: CHAT, members: ["carol"] });
  await expect.poll(seen).toEqual(["alice,bob", 4]);
  await expect(say(chat, "May I?")).rejects.toMatchObject({ code: "forbidden" });
  await asBob("group.role", { user: "alice", role: "moderator" });
  await expect.poll(seen).toEqual(["alice,bob,dave,erin", 4]);
});

test("mentions are counted until they are read, and an edit replaces them", async () => {
  const { server, alice, chat, goOffline } = await classroom();
  const bob = (await connectDevice(server, "bob")).chat(CHAT);
  const counted = () => [chat.summary.get()!.mentions, chat.summary.get()!.firstMention];
  record(bob.messages);
  for (const text of numbered(2)) await (await bob.send({ text, mentions: ["alice", "alice", "carol"] })).stored;
  await expect.poll(counted).toEqual([2, 1]);
  expect(chat.messages.get()[0].mentions).toEqual(["alice", "carol"]);

  await waitFor(() => bob.summary.get()!.lastSeq === 2);
  await bob.edit(1, { text: "Nobody", mentions: [] });
  expect(bob.messages.get()[0]).not.toHaveProperty("mentions");
  await bob.edit(2, { text: "Only you", mentions: ["alice"] });
  await expect.poll(() => chat.summary.get()!.last!.mentions).toEqual(["alice"]);
  expect([counted(), chat.messages.get()[0].mentions]).toEqual([[1, 2], undefined]);

  await goOffline();
  await chat.markRead();
  expect(counted()).toEqual([undefined, undefined]);
  const tooMany = numbered(alice.limits.mentions + 1);
  await expect(chat.send({ text: "All", mentions: tooMany })).rejects.toMatchObject({ code: "too_large" });
});

test("a queued clear hides messages at once, and a discarded one brings them back", async () => {
  const { server, proxy, alice, chat, asBob, goOffline } = await classroom();
  for (const text of numbered(3)) await asBob("send", { text });
  for (const seq of [1, 3]) await (await chat.pin(seq)).stored;
  await waitFor(() => !chat.summary.get()!.pending);
  const quotes = record(chat.message(1));
  await goOffline();
  const all = await chat.clear();
  expect([alice.chats.get(), textsOf(chat), alice.unread.get(), quotes.at(-1)]).toEqual([[], [], 0, undefined]);
  await alice.discard(all.id);
  expect([textsOf(chat), alice.unread.get(), quotes.at(-1)!.text]).toEqual([["1", "2", "3"], 3, "1"]);

  await chat.clear(2);
  const view = (of: Chat) => [textsOf(of), of.summary.get()!.pins, of.summary.get()!.unread, of.paging.get().hasOlder];
  expect(view(chat)).toEqual([["3"], [3], 1, false]);
  const lists = record(chat.messages);
  proxy.restore();
  await waitFor(() => !chat.summary.get()!.pending);
  const fresh = (await connectDevice(server, "alice")).chat(CHAT);
  for (const each of [chat, fresh]) await expect.poll(() => view(each)).toEqual([["3"], [3], 1, false]);
  expect(lists.flat().filter(({ seq }) => seq! < 3)).toEqual([]);
  await expect((await chat.clear(99)).stored).rejects.toMatchObject({ code: "invalid" });
  expect(textsOf(chat)).toEqual(["3"]);
});

test("sends that wait while another device clears the group are not outside it, and are stored", async () => {
  const { server, proxy, alice, wire, chat, asBob, goOffline } = await classroom();
  await asBob("send", { text: "Old" });
  await chat.mute();
  await waitFor(() => textsOf(chat).length && !chat.summary.get()!.pending);
  await goOffline();
  await server.call("alice", "clear", { chat: CHAT, seq: 1 });
  const { stored } = await chat.send({ text: "New" });
  const summaries = record(chat.summary);
  wire.hold(({ type, pos }) => type === "ok" || (pos && type === "message"));
  proxy.restore();
  await expect.poll(() => textsOf(chat)).toEqual(["New"]);
  wire.release();
  expect(await stored).toMatchObject({ seq: 2 });
  await untilSynced(alice);
  await expect.poll(chat.messages.get).toMatchObject([{ seq: 2, text: "New" }]);
  for (const summary of summaries)
    expect([summary!.outside, summary!.name, summary!.muted]).toEqual([undefined, "Class", true]);
});

test("a device that never saw a group before it was cleared can write there, and is not outside it", async () => {
  const { server, asBob } = await classroom();
  await asBob("send", { text: "Old" });
  await server.call("alice", "clear", { chat: CHAT, seq: 1 });
  const { alice, proxy, goOffline } = await tappedDevice(server);
  const chat = alice.chat(CHAT);
  record(chat.messages);
  await goOffline();
  const summaries = record(chat.summary);
  await chat.send({ text: "New" });
  proxy.restore();
  await expect.poll(chat.summary.get).toMatchObject({ name: "Class", lastSeq: 2 });
  expect(summaries.filter((summary) => summary?.outside)).toEqual([]);
});

test("a wholly cleared group has its members on every device, and stays off the list", async () => {
  const { server, alice, chat, asBob } = await classroom();
  await asBob("send", { text: "Old" });
  await waitFor(() => textsOf(chat).length);
  await (
    await chat.clear()
  ).stored;
  for (const device of [alice, await connectDevice(server, "alice")]) {
    const members = record(device.chat(CHAT).members);
    await expect.poll(() => [members.at(-1)!.length, device.chats.get()]).toEqual([4, []]);
  }
});

test("a cleared chat stays off the list over a restart, until its next message", async () => {
  const [server, path] = [await startServer(), scratchFile()];
  const alice = await connectDevice(server, "alice", { storage: sqliteStorage(path) });
  const chat = alice.chat("user:bob");
  await say(chat, "Embarrassing");
  const { stored } = await chat.clear();
  await stored;
  await alice.query({ type: "unread" });
  await expect.poll(alice.chats.get).toEqual([]);
  await alice.close();

  const storage = sqliteStorage(path);
  const restarted = await connectDevice(server, "alice", { storage });
  expect(restarted.chats.get()).toEqual([]);
  expect(JSON.stringify(await storage.scan({ prefix: "" }))).not.toContain("Embarrassing");
  await server.call("bob", "send", { chat: "user:alice", text: "Hello?" });
  await expect.poll(restarted.chats.get).toMatchObject([{ lastSeq: 2, unread: 1 }]);
  await expect.poll(() => textsOf(restarted.chat("user:bob"))).toEqual(["Hello?"]);
});

test("a store of format 1 loads again the messages whose edits and timeouts its SDK took wrongly", async () => {
  const [server, path] = [await startServer(), scratchFile()];
  const storage = sqliteStorage(path);
  const old = await connectDevice(server, "alice", { storage });
  const asBob = (type: string, fields: object) => server.call("bob", type, { chat: "user:alice", ...fields });
  await asBob("send", { streaming: true, mentions: ["carol"] });
  await asBob("edit", { seq: 1, text: "Whole" });
  await asBob("send", { text: "Later" });
  for (const text of numbered(2)) await server.call("carol", "send", { chat: "user:alice", text });
  await waitFor(() => old.unread.get() === 4);
  await old.close();

  await storage.open();
  const [[key, message]] = await storage.scan({ prefix: "message/" });
  const [{ format, ...meta }] = (await storage.get(["meta/"])) as any[];
  const stale = { ...(message as object), streaming: true, mentions: ["carol"], rev: 0 };
  await storage.write([
    { op: "put", key, value: stale },
    { op: "put", key: "meta/", value: meta },
  ]);
  await storage.close();

  const { alice, wire } = await tappedDevice(server, { storage: sqliteStorage(path) });
  const lists = record(alice.chat("user:bob").messages);
  await expect.poll(() => lists.at(-1)!.map(({ key, chat, mine, state, ...rest }) => rest)[0]).toEqual(message);
  await expect.poll(() => textsOf(alice.chat("user:carol"))).toEqual(["1", "2"]);
  expect(wire.histories().map(({ chat }) => chat)).toEqual(["user:bob"]);
});
