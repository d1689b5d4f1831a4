// Groups of over 2,000 members, of which a device holds only a page.

import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { chatKey, META, type ChatRecord, type Meta } from "../src/core/records.js";
import { memoryStorage, type Chat } from "../src/node.js";
import { connectDevice, openDevice, say, startServer, textsOf, untilSynced } from "./support/clients.js";
import { Exchange } from "./support/exchange.js";
import { record } from "./support/windows.js";

const CROWD = "group:crowd";

/** Ids that sort as their numbers do, and after alice and bob. */
const users = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) => `u${String(from + n).padStart(5, "0")}`);
const usersOf = (chat: Chat) => chat.members.get().map(({ user }) => user);
const countOf = (chat: Chat) => () => chat.summary.get()?.memberCount;

async function change(server: Server, type: "group.add" | "group.remove", members: string[]) {
  for (let start = 0; start < members.length; start += 2000) {
    await server.admin(type, { chat: CROWD, members: members.slice(start, start + 2000) });
  }
}

/** A group of `size` members, among them bob and its owner alice. */
async function serveCrowd(size: number) {
  const server = await startServer();
  await server.admin("group.create", { group: "crowd", members: ["alice", "bob"], owner: "alice" });
  await change(server, "group.add", users(0, size - 2));
  return server;
}

test("events keep a small group's count exact, up to the addition that makes it large", async () => {
  const server = await serveCrowd(3);
  const bob = await connectDevice(server, "bob");
  const count = () => bob.chats.get()[0]?.memberCount;
  expect(count()).toBe(3);
  await change(server, "group.add", ["alice", ...users(0, 1998)]);
  await expect.poll(count).toBe(2000);
  await change(server, "group.remove", ["nobody", ...users(0, 10)]);
  await expect.poll(count).toBe(1990);
  await change(server, "group.add", users(5000, 2000));
  await expect.poll(count).toBe(3990);
});

test("a direct chat has no count", async () => {
  const chat = (await connectDevice(await startServer(), "alice")).chat("user:bob");
  await say(chat, "hi");
  await expect.poll(() => usersOf(chat)).toEqual(["alice", "bob"]);
  expect(chat.summary.get()).not.toHaveProperty("memberCount");
});

test("a device holds a large group's first page, and a query pages through the rest", async () => {
  const bob = await connectDevice(await serveCrowd(2500), "bob");
  const chat = bob.chat(CROWD);
  await expect.poll(() => usersOf(chat)).toEqual(["alice", "bob", ...users(0, 98)]);
  expect(countOf(chat)()).toBe(2500);
  const rest: string[] = [];
  for (let page = usersOf(chat).at(-1); page;) {
    const { members, next } = await bob.query({ type: "members", chat: CROWD, page });
    rest.push(...members.map(({ user }) => user));
    page = next;
  }
  expect(rest).toEqual(users(98, 2400));
});

test("the list stays one page long while its owner adds thousands", async () => {
  const alice = await connectDevice(await serveCrowd(2), "alice");
  const chat = alice.chat(CROWD);
  const lists = record(chat.members);
  await waitFor(() => usersOf(chat).length === 2);
  await expect(chat.addMembers(users(0, 2001))).rejects.toMatchObject({ code: "too_large" });
  await Promise.all([0, 2000, 4000, 6000].map((from) => chat.addMembers(users(from, 2000))));
  await expect.poll(countOf(chat)).toBe(8002);
  await expect.poll(() => usersOf(chat)).toEqual(["alice", "bob", ...users(0, 98)]);
  expect(Math.max(...lists.map((list) => list.filter(({ pending }) => !pending).length))).toBe(100);
  expect(Math.max(...lists.map((list) => list.length))).toBeLessThan(2200);
});

test("opening a large group again loads its count and its first page again", async () => {
  const server = await serveCrowd(2500);
  const chat = (await connectDevice(server, "bob")).chat(CROWD);
  const close = chat.members.subscribe(() => {});
  await waitFor(() => usersOf(chat).length === 100);
  close();
  await change(server, "group.add", ["aaron"]);
  chat.members.subscribe(() => {});
  await expect.poll(() => [countOf(chat)(), usersOf(chat)[0]]).toEqual([2501, "aaron"]);
});

test("a group that has become small again is held whole, and its count is exact again", async () => {
  const server = await serveCrowd(2500);
  const chat = (await connectDevice(server, "bob")).chat(CROWD);
  const close = chat.members.subscribe(() => {});
  await waitFor(() => usersOf(chat).length === 100);
  close();
  await change(server, "group.remove", users(0, 2000));
  chat.members.subscribe(() => {});
  await expect.poll(() => [countOf(chat)(), usersOf(chat).length]).toEqual([500, 500]);
  await change(server, "group.add", ["zoe"]);
  await expect.poll(() => [countOf(chat)(), usersOf(chat).length]).toEqual([501, 501]);
});

test("an event after changes that a device was not told of corrects the count in the chat list", async () => {
  const server = await serveCrowd(2500);
  const bob = await connectDevice(server, "bob");
  await change(server, "group.remove", users(0, 2000));
  await change(server, "group.add", ["zoe"]);
  await expect.poll(() => bob.chats.get()[0]?.memberCount).toBe(501);
});

test("a message is not shown as read when only those who are left of the first page have read it", async () => {
  const server = await serveCrowd(2500);
  const { seq } = await server.call("alice", "send", { chat: CROWD, text: "hi" });
  await server.call("bob", "read", { chat: CROWD, seq });
  const chat = (await connectDevice(server, "alice")).chat(CROWD);
  const lists = record(chat.messages);
  await waitFor(() => chat.members.get()[1]?.readSeq === seq && textsOf(chat).length === 1);
  await chat.removeMembers(users(0, 98));
  await expect.poll(() => usersOf(chat)).toEqual(["alice", "bob", ...users(98, 98)]);
  expect(lists.flat().filter(({ state }) => state === "read" || state === "delivered")).toEqual([]);
});

test("a store from before large groups gets the default limits at once, and its counts on connecting", async () => {
  const server = await serveCrowd(5);
  const storage = memoryStorage();
  await (await connectDevice(server, "alice", { storage })).close();
  await storage.open();
  const [meta, chat] = (await storage.get([META, chatKey(CROWD)])) as [Meta, ChatRecord];
  const { requestMembers, smallGroupMembers, ...limits } = meta.limits;
  await storage.write([
    { op: "put", key: META, value: { ...meta, limits, countsMembers: undefined } },
    { op: "put", key: chatKey(CROWD), value: { ...chat, memberCount: undefined } },
  ]);
  const offline = await openDevice(server, "alice", { storage, token: () => new Promise(() => {}) });
  await expect(offline.chat(CROWD).addMembers(users(0, 2001))).rejects.toMatchObject({ code: "too_large" });
  await offline.close();
  const alice = await connectDevice(server, "alice", { storage });
  expect(alice.chats.get()[0]?.memberCount).toBe(5);
});

test("a newcomer gets nothing of a change to a message from before they joined", async () => {
  const server = await serveCrowd(2500);
  const { seq } = await server.call("alice", "send", { chat: CROWD, text: "before" });
  const handled: unknown[] = [];
  const zoe = await connectDevice(server, "zoe", { onMessage: ({ text }) => void handled.push(text) });
  await change(server, "group.add", ["zoe"]);
  await server.call("alice", "edit", { chat: CROWD, seq, text: "edited", baseRev: 0 });
  await server.call("alice", "send", { chat: CROWD, text: "after" });
  await expect.poll(() => [textsOf(zoe.chat(CROWD)), handled]).toEqual([["after"], ["after"]]);
  await untilSynced(zoe);
  expect(zoe.chats.get()).toMatchObject([{ unread: 1, memberCount: 2501 }]);
});

test("a filler is acknowledged, and makes no chat", async () => {
  const exchange = await Exchange.start();
  await exchange.play({ connect: {} }, { push: [{ type: "filler", pos: 1, chat: CROWD }] }, { acked: 1 });
  expect(await exchange.disk.get([chatKey(CROWD)])).toEqual([undefined]);
});
