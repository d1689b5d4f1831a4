import { waitFor } from "bida-tests/harness";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memoryStorage, replyId, sqliteStorage, type Bida } from "../src/node.js";
import {
  connectDevice,
  numbered,
  openDevice,
  QUICK_RECONNECTS,
  say,
  scratchFile,
  startProxy,
  startServer,
  textsOf,
} from "./support/clients.js";

test("a conversation has receipts, replies, edits, reactions, recalls, typing and presence", async () => {
  const server = await startServer();
  const [alice, bob] = [await connectDevice(server, "alice"), await connectDevice(server, "bob")];
  const [toBob, toAlice] = [alice.chat("user:bob"), bob.chat("user:alice")];
  expect(await say(toBob, "Hello")).toMatchObject({ chat: "user:bob", seq: 1 });
  await expect.poll(() => toBob.messages.get()[0]?.state).toBe("delivered");
  await expect.poll(bob.unread.get).toBe(1);
  await toAlice.markRead();
  await expect.poll(() => toBob.messages.get()[0].state).toBe("read");

  await toAlice.send({ text: "Hi", replyTo: 1 });
  await toAlice.react(1, "👍");
  expect(await (await toBob.edit(1, { text: "Hello, Bob" })).stored).toMatchObject({ rev: 1 });
  const shown = [
    { text: "Hello, Bob", reactions: { "👍": ["bob"] } },
    { text: "Hi", replyTo: 1 },
  ];
  await expect.poll(toBob.messages.get).toMatchObject(shown);
  await toAlice.recall(2);
  await expect.poll(() => alice.chats.get()[0]).toMatchObject({ unread: 0, last: { recalled: true } });

  toAlice.setTyping();
  await expect.poll(toBob.typing.get).toEqual(["bob"]);
  alice.presence("bob").subscribe(() => {});
  await expect.poll(alice.presence("bob").get).toBe(true);
  await bob.close();
  await expect.poll(alice.presence("bob").get).toBe(false);
});

test("awkward text arrives unchanged, and half an emoji as U+FFFD", async () => {
  const server = await startServer();
  const [alice, bob] = [await connectDevice(server, "alice"), await connectDevice(server, "bob")];
  const text = "\0 你好 👨‍👩‍👧 \u200f\u2028 <b>\x1b[31m";
  await say(alice.chat("user:bob"), text + "😀".slice(0, 1));
  await expect.poll(() => textsOf(bob.chat("user:alice"))).toEqual([`${text}\ufffd`]);
});

test("a blocked user's send fails with the reason, and can be retried after the block is lifted", async () => {
  const server = await startServer();
  const [alice, bob] = [await connectDevice(server, "alice"), await connectDevice(server, "bob")];
  await (
    await bob.block("alice")
  ).stored;
  await expect.poll(bob.blocks.get).toEqual(["alice"]);
  const chat = alice.chat("user:bob");
  const { id, stored } = await chat.send({ text: "Hello?" });
  await expect(stored).rejects.toMatchObject({ code: "forbidden" });
  await expect.poll(chat.messages.get).toMatchObject([{ state: "failed", error: { code: "forbidden" } }]);
  const unblocking = await bob.block("alice", false);
  await unblocking.stored;
  await expect.poll(bob.blocks.get).toEqual([]);
  expect(await (await alice.retry(id)).stored).toMatchObject({ seq: 1 });
  await expect.poll(() => bob.query({ type: "unread" })).toMatchObject({ total: 1 });
});

test("a group's message is read once every other member has read it", async () => {
  const server = await startServer();
  const [alice, bob, carol] = await Promise.all(["alice", "bob", "carol"].map((user) => connectDevice(server, user)));
  const { chat } = await alice.createGroup({ members: ["bob", "carol"], name: "Trip" });
  await say(alice.chat(chat), "When?");
  const state = () => alice.chat(chat).messages.get()[0]?.state;
  for (const reader of [bob, carol]) {
    await expect.poll(state).toBe("delivered");
    await expect.poll(reader.chats.get).toMatchObject([{ chat, name: "Trip", owner: "alice", unread: 1 }]);
    await reader.chat(chat).markRead();
    await expect
      .poll(alice.chat(chat).members.get)
      .toContainEqual(expect.objectContaining({ user: reader.user, readSeq: 1 }));
  }
  expect(state()).toBe("read");
  await alice.chat(chat).leave();
  await expect.poll(alice.chats.get).toEqual([]);
  await expect.poll(() => bob.chat(chat).members.get().length).toBe(2);
});

test("every message is handled once and in order while the server is killed and the link is cut", async () => {
  const server = await startServer();
  const proxy = await startProxy(server);
  const handled: unknown[] = [];
  const options = (user: string) => ({ url: proxy.wsUrl, storage: sqliteStorage(join(server.dir, `${user}.db`)) });
  await connectDevice(server, "bob", { ...options("bob"), onMessage: ({ text }) => handled.push(text) });
  const alice = await openDevice(server, "alice", options("alice"));
  const texts = numbered(3000);
  for (let round = 0; round < 6; round++) {
    await Promise.all(texts.slice(round * 500, (round + 1) * 500).map((text) => alice.chat("user:bob").send({ text })));
    await waitFor(() => handled.length > round * 500);
    if (round % 2) proxy.cut();
    else await server.kill().then(() => server.restart());
  }
  await waitFor(() => handled.length >= texts.length);
  expect(handled).toEqual(texts);
  await expect.poll(alice.outbox.get).toEqual([]);
});

test("a link that silently drops everything is noticed and replaced", async () => {
  const server = await startServer();
  const proxy = await startProxy(server);
  const timeouts = { ...QUICK_RECONNECTS, requestMs: 500, connectMs: 2000 };
  const alice = await connectDevice(server, "alice", { url: proxy.wsUrl, timeouts });
  const chat = alice.chat("user:bob");
  proxy.blackHole("down");
  const { stored } = await chat.send({ text: "once" });
  await expect.poll(chat.messages.get).toMatchObject([{ state: "unconfirmed" }]);
  await expect.poll(() => alice.status.get().reason?.code).toBe("timeout");
  proxy.restore();
  expect(await stored).toMatchObject({ seq: 1 });
  expect((await alice.query({ type: "history", chat: "user:bob" })).messages).toHaveLength(1);
});

test("a bot whose handler is cut short is called again, and answers once", async () => {
  const server = await startServer();
  const storage = memoryStorage();
  const answer = async (message, bot) => {
    if (!message.mine) await (await bot.chat(message.chat).send({ text: "pong", id: replyId(message) })).stored;
  };
  let answered = 0;
  const neverReturns = (message, bot) => answer(message, bot).then(() => new Promise(() => answered++));
  const first = await connectDevice(server, "bot", { storage, onMessage: neverReturns });
  await server.call("alice", "send", { chat: "user:bot", text: "ping" });
  await waitFor(() => answered === 1);
  await first.close();
  await openDevice(server, "bot", {
    storage,
    onMessage: (message, bot) => answer(message, bot).then(() => answered++),
  });
  await waitFor(() => answered === 3);
  const { messages } = await server.call("alice", "history", { chat: "user:bot" });
  expect(messages.map(({ text }) => text)).toEqual(["ping", "pong"]);
});

test("after the server goes back to a copy, the app is told and shows what the server has", async () => {
  const server = await startServer();
  const copy = join(server.dir, "copy");
  await server.stop();
  cpSync(server.dataDir, copy, { recursive: true });
  await server.restart();
  const bob = await connectDevice(server, "bob");
  const resets: string[] = [];
  bob.onReset((reason) => resets.push(reason));
  const send = async (texts: string[]) => {
    for (const text of texts) await server.call("alice", "send", { chat: "user:bob", text });
  };
  await send(numbered(10, "lost "));
  await expect.poll(() => textsOf(bob.chat("user:alice"))).toHaveLength(10);
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  cpSync(copy, server.dataDir, { recursive: true });
  await server.restart();
  await send(numbered(15));
  await expect.poll(() => textsOf(bob.chat("user:alice"))).toEqual(numbered(15));
  expect(resets).toEqual(["diverged"]);
});

test("an expired token is replaced and the outbox goes out, while a forged one stops the client", async () => {
  const server = await startServer();
  const tokens = [server.token("alice", { claims: { exp: 1 } }), server.token("alice")];
  const alice = await openDevice(server, "alice", { token: () => tokens.shift()! });
  const results = await Promise.all(numbered(3).map((text) => say(alice.chat("user:bob"), text)));
  expect(results.map(({ seq }) => seq)).toEqual([1, 2, 3]);

  const forged = await openDevice(server, "bob", { token: server.token("bob", { secret: "x".repeat(32) }) });
  await expect.poll(forged.status.get).toMatchObject({ state: "stopped", reason: { code: "unauthorized" } });
});

test("an admin keeps nothing of what it sends for others or to their groups, and a ban stops the banned user's client", async () => {
  const server = await startServer();
  const admin = await connectDevice(server, "backend", { token: server.token("backend", { admin: true }) });
  const bob = await connectDevice(server, "bob");
  await admin.write({ type: "send", as: "alice", chat: "user:bob", text: "From alice" });
  await expect.poll(bob.chats.get).toMatchObject([{ chat: "user:alice", last: { text: "From alice" } }]);
  const { chat } = await admin.createGroup({ group: "news", members: ["bob"] });
  await say(admin.chat(chat), "From outside the group");
  await (
    await admin.write({ type: "user.ban", user: "bob", on: true })
  ).stored;
  await expect.poll(bob.status.get).toMatchObject({ state: "stopped", reason: { code: "banned" } });
  expect([admin.chats.get(), admin.outbox.get()]).toEqual([[], []]);
});

test("a pin that is queued offline reaches another device, outlasts a restart, and goes with a recall", async () => {
  const server = await startServer();
  const [alice, file] = [await connectDevice(server, "alice"), scratchFile()];
  const bob = await connectDevice(server, "bob", { storage: sqliteStorage(file) });
  const pinsOf = (bida: Bida) => () => bida.chats.get()[0].pins;
  const chat = alice.chat("user:bob");
  for (const text of numbered(3)) await say(chat, text);
  await expect.poll(() => textsOf(chat)).toHaveLength(3);

  await server.stop();
  const queued = [await chat.pin(3), await chat.pin(2), await chat.pin(1), await chat.pin(2, false)];
  expect(alice.outbox.get().map(({ request }) => request.type)).toEqual(["pin", "pin", "pin", "pin"]);
  expect(pinsOf(alice)()).toEqual([3, 1]);
  await server.restart();
  await Promise.all(queued.map(({ stored }) => stored));
  for (const device of [alice, bob]) await expect.poll(pinsOf(device)).toEqual([3, 1]);

  await bob.close();
  await server.stop();
  const restarted = await openDevice(server, "bob", { storage: sqliteStorage(file) });
  expect(pinsOf(restarted)()).toEqual([3, 1]);
  await server.restart();
  const newDevice = await connectDevice(server, "bob");
  expect(pinsOf(newDevice)()).toEqual([3, 1]);

  await chat.recall(3);
  for (const device of [alice, restarted, newDevice]) await expect.poll(pinsOf(device)).toEqual([1]);
  await chat.recall(1);
  for (const device of [alice, restarted, newDevice]) await expect.poll(pinsOf(device)).toBeUndefined();
});
