// What grows with the number of messages, chats and writes. These tests count work, and never time it.

import { waitFor } from "bida-tests/harness";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bida, memoryStorage, sqliteStorage, webSocketTransport, type Storage, type Transport } from "../src/node.js";
import { SortedList } from "../src/view/sorted-list.js";
import {
  connectDevice,
  fromTo,
  numbered,
  openDevice,
  say,
  scratchFile,
  sendAll,
  startServer,
  textsOf,
  untilSynced,
} from "./support/clients.js";

const neverConnects = {
  url: "ws://127.0.0.1",
  user: "alice",
  token: "t",
  transport: () => ({ send() {}, close() {} }),
};

function counted(inner: Storage = memoryStorage()) {
  const counts = { read: 0, written: 0, largestWrite: 0 };
  const read = <Item>(items: Item[]) => ((counts.read += items.length), items);
  const storage: Storage = {
    ...inner,
    get: async (keys) => read(await inner.get(keys)),
    scan: async (range) => read(await inner.scan(range)),
    write(changes) {
      counts.written += changes.length;
      counts.largestWrite = Math.max(counts.largestWrite, changes.length);
      return inner.write(changes);
    },
  };
  return { storage, counts };
}

const storedMessages = async (storage: Storage, chat = "") =>
  (await storage.scan({ prefix: `message/${encodeURIComponent(chat)}` })).length;

test("a reply goes out ahead of 3,000 new chats, which load in pages", async () => {
  const server = await startServer();
  const storage = memoryStorage();
  await (await connectDevice(server, "alice", { storage })).close();
  await sendAll(
    server,
    numbered(3000, "user").flatMap((user) => fromTo(user, "alice", ["Hello"])),
  );
  const sent: string[] = [];
  const transport: Transport = (url, events) => {
    const connection = webSocketTransport(url, events);
    const send = (text: string) => {
      sent.push(...JSON.parse(text).map(({ type }) => type));
      connection.send(text);
    };
    return { ...connection, send };
  };
  const alice = await openDevice(server, "alice", { storage, transport });
  await waitFor(() => alice.chats.get().length === 3000);
  await say(alice.chat("user:user7"), "Hi");
  await untilSynced(alice);
  expect(sent.filter((type) => type === "chats").length).toBeLessThan(100);
  await expect
    .poll(() =>
      alice.chats
        .get()
        .slice(0, 3)
        .map(({ chat }) => chat),
    )
    .toEqual(["user:user7", "user:user3000", "user:user2999"]);
  expect(alice.unread.get()).toBe(3000);
});

test("catching up on 100,000 messages with the chat open takes short steps and little memory", async () => {
  const server = await startServer();
  const { storage, counts } = counted();
  await (await connectDevice(server, "alice", { storage })).close();
  const texts = numbered(100_000);
  await sendAll(server, fromTo("bob", "alice", texts));
  const alice = await openDevice(server, "alice", { storage });
  const chat = alice.chat("user:bob");
  let longestList = 0;
  chat.messages.subscribe((messages) => (longestList = Math.max(longestList, messages.length)));
  const window = chat.window();
  let windowChanges = 0;
  window.messages.subscribe(() => windowChanges++);
  await waitFor(() => alice.unread.get() === texts.length, { timeoutMs: 100_000 });
  expect(window.messages.get().map(({ text }) => text)).toEqual(texts.slice(0, 1000));
  expect(windowChanges).toBeLessThanOrEqual(1001);
  expect(longestList).toBe(1050);
  expect(counts.largestWrite).toBeLessThan(1100);
  expect(counts.read + counts.written).toBeLessThan(texts.length * 1.1);
  await chat.loadOlder(950);
  expect(textsOf(chat)).toEqual(texts.slice(-2000));
});

test("recalls read nothing of a long handler queue", async () => {
  const server = await startServer();
  const { storage, counts } = counted();
  const bot = await connectDevice(server, "bot", { storage, onMessage: () => new Promise(() => {}) });
  await sendAll(server, fromTo("alice", "bot", numbered(2000)));
  for (let seq = 2; seq < 12; seq++) await server.call("alice", "recall", { chat: "user:bot", seq });
  await expect.poll(bot.unread.get).toBe(1990);
  expect(counts.read).toBeLessThan(100);
});

test("a handler that works through a long queue lets the event loop turn", async () => {
  const server = await startServer();
  const storage = sqliteStorage(scratchFile());
  const stuck = await connectDevice(server, "bot", { storage, onMessage: () => new Promise(() => {}) });
  await sendAll(server, fromTo("alice", "bot", numbered(10)));
  await expect.poll(stuck.unread.get).toBe(10);
  await stuck.close();
  let turns = 0;
  const turnsAtCalls: number[] = [];
  const onMessage = () => {
    turnsAtCalls.push(turns);
    void setImmediate().then(() => turns++);
    // This stands for 60 ms of work.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  };
  await openDevice(server, "bot", { storage, onMessage });
  await waitFor(() => turnsAtCalls.length === 10);
  expect(new Set(turnsAtCalls).size).toBeGreaterThanOrEqual(5);
});

test("the store is pruned to its size, least used chats first, and pruned history loads again", async () => {
  const server = await startServer();
  const storage = sqliteStorage(scratchFile());
  const options = { storage, maxStoredMessages: 1000 };
  let alice = await connectDevice(server, "alice", options);
  for (const user of ["bob", "carol", "dave"]) await sendAll(server, fromTo(user, "alice", numbered(300)));
  await expect.poll(alice.unread.get).toBe(900);
  await alice.chat("user:bob").loadOlder(1);
  await alice.close();

  alice = await connectDevice(server, "alice", options);
  await sendAll(server, fromTo("erin", "alice", numbered(101)));
  const counts = () => Promise.all(["bob", "carol", "dave"].map((user) => storedMessages(storage, `user:${user}`)));
  await expect.poll(counts).toEqual([300, 199, 300]);

  await sendAll(server, fromTo("erin", "alice", numbered(5000)));
  await expect.poll(alice.unread.get).toBe(6001);
  await expect.poll(() => storedMessages(storage)).toBeLessThanOrEqual(1000);
  expect(await counts()).toEqual([50, 50, 50]);
  await alice.chat("user:carol").loadOlder(300);
  expect(textsOf(alice.chat("user:carol"))).toEqual(numbered(300));
  await alice.chat("user:erin").loadOlder(2000);
  expect(textsOf(alice.chat("user:erin"))).toEqual(numbered(5000).slice(-2050));
});

test("pruning spares the outbox and the handler's queue, and a recall still reaches a pruned chat's preview", async () => {
  const server = await startServer();
  const storage = memoryStorage();
  const handled: unknown[] = [];
  let work: (value?: unknown) => void;
  const working = new Promise((resolve) => (work = resolve));
  const onMessage = ({ text }: { text?: string }) => working.then(() => handled.push(text));
  const bot = await connectDevice(server, "bot", { storage, onMessage, maxStoredMessages: 10 });
  await server.call("eve", "block", { user: "bot", on: true });
  for (const text of numbered(20)) await bot.chat("user:eve").send({ text });
  await sendAll(
    server,
    numbered(100).flatMap((n) => fromTo(`user${n}`, "bot", [n])),
  );
  await expect.poll(bot.unread.get).toBe(100);
  await untilSynced(bot);
  await expect.poll(() => storedMessages(storage)).toBeLessThanOrEqual(10);
  await server.call("user2", "recall", { chat: "user:bot", seq: 1 });
  await expect.poll(() => bot.chat("user:user2").summary.get()?.last?.recalled).toBe(true);
  expect(JSON.stringify(await storage.scan({ prefix: "chat/user%3Auser2", limit: 1 }))).not.toContain('"text"');
  work!();
  await expect.poll(() => handled).toEqual(numbered(100).map((n) => (n === "2" ? undefined : n)));
  expect(bot.outbox.get()).toHaveLength(20);
});

test("a burst of writes is saved in short transactions, in order", async () => {
  const { storage, counts } = counted();
  const alice = await Bida.open({ ...neverConnects, storage });
  const ids = numbered(10_000);
  await Promise.all(ids.map((id) => alice.chat("user:bob").send({ id, text: id })));
  expect(counts.largestWrite).toBeLessThan(2100);
  expect(alice.outbox.get().map(({ id }) => id)).toEqual(ids);
  expect(alice.chats.get()).toMatchObject([{ last: { id: "10000" } }]);
  await alice.close();
});

test("only the latest discarded writes are remembered", async () => {
  const storage = memoryStorage();
  const alice = await Bida.open({ ...neverConnects, storage });
  const ids = numbered(2500);
  await Promise.all(ids.map((id) => alice.chat("user:bob").send({ id, text: "secret" })));
  await Promise.all(ids.map((id) => alice.discard(id)));
  await expect.poll(async () => (await storage.scan({ prefix: "discard/" })).length).toBeLessThanOrEqual(2000);
  expect(await storage.get(["discard/1", "discard/2500"])).toEqual([undefined, expect.anything()]);
  expect(JSON.stringify(await storage.scan({ prefix: "" }))).not.toContain("secret");
  await alice.close();
});

test("writes that become unconfirmed together do so in short steps", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const alice = await Bida.open({ ...neverConnects, storage: memoryStorage() });
  await Promise.all(numbered(10_000).map((text) => alice.chat("user:bob").send({ text })));
  const counts: number[] = [];
  alice.outbox.subscribe((items) => counts.push(items.filter(({ state }) => state === "unconfirmed").length));
  await vi.advanceTimersByTimeAsync(11_000);
  expect(counts).toEqual([0, 2000, 4000, 6000, 8000, 10_000]);
  await alice.close();
});

test("a long list presents only what has changed, and stays in order", () => {
  const ranks = new Map(numbered(5000).map((key) => [key, Number(key)]));
  let presented = 0;
  const list = new SortedList(
    () => ranks.keys(),
    (key) => (presented++, ranks.has(key) ? { value: key, rank: [ranks.get(key)! % 3, ranks.get(key)!] } : undefined),
  );
  list.get();
  presented = 0;
  for (let step = 1; step <= 300; step++) {
    const key = String((step * 7919) % 6000);
    if (step % 4) ranks.set(key, 5000 + ((step * 31) % 307));
    else ranks.delete(key);
    list.changed(key);
    if (step % 10 === 0) list.get();
  }
  expect(presented).toBe(300);
  expect(list.get()).toEqual([...ranks].sort(([, a], [, b]) => (a % 3) - (b % 3) || a - b).map(([key]) => key));
});

test("a chat that the app no longer holds is not kept in memory", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const alice = await Bida.open({ ...neverConnects, storage: memoryStorage() });
  const held = alice.chat("user:held");
  const dropped = numbered(100).map((user) => new WeakRef(alice.chat(`user:${user}`)));
  for (const chat of dropped) chat.deref()?.messages.subscribe(() => {})();
  await setImmediate();
  collectGarbage();
  expect(dropped.filter((chat) => chat.deref())).toEqual([]);
  expect(alice.chat("user:held")).toBe(held);
  await alice.close();
});
