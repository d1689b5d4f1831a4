// The server may leave a request unanswered for long: while its check fails, or its user's daily amount is used up.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { Server } from "bida-tests/harness";
import { expect, onTestFinished, test } from "vitest";
import { webSocketTransport, type Transport } from "../src/node.js";
import { connectDevice, fromTo, numbered, say, sendAll, startServer, textsOf } from "./support/clients.js";

/** A server whose back end answers 500 to the checks that `fails` picks. */
async function checkedServer(fails: (check: any) => boolean) {
  const backEnd = createServer(async (request, response) => {
    const { data } = (await json(request)) as any;
    response.writeHead(fails(data) ? 500 : 200).end('{"action":"allow"}');
  });
  await once(backEnd.listen(0, "127.0.0.1"), "listening");
  const server = await Server.start({
    args: ["--check-url", `http://127.0.0.1:${(backEnd.address() as AddressInfo).port}`],
    env: { BIDA_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32, "test").toString("base64")}` },
  });
  onTestFinished(() => server.dispose().finally(() => backEnd.close()));
  return server;
}

test("a chat whose checks fail stops neither receiving nor sending to other chats", async () => {
  const server = await checkedServer(({ chat }) => chat === "user:broken");
  const alice = await connectDevice(server, "alice");
  const states = new Set<string>();
  alice.status.subscribe(({ state }) => states.add(state));
  const held = await alice.chat("user:broken").send({ text: "held" });
  await server.call("bob", "send", { chat: "user:alice", text: "received" });
  await expect.poll(() => textsOf(alice.chat("user:bob"))).toEqual(["received"]);
  await expect.poll(alice.chat("user:bob").members.get).toHaveLength(2);
  expect(await say(alice.chat("user:bob"), "sent")).toMatchObject({ seq: 2 });
  await expect(held.stored).rejects.toMatchObject({ code: "rejected" });
  expect([...states]).toEqual(["online"]);
});

test("a pong that overtakes a held write keeps the connection, and the write is stored once", async () => {
  let isDown = true;
  const server = await checkedServer(() => isDown);
  const heard: string[] = [];
  const transport: Transport = (url, events) => {
    const message = (text: string) => {
      heard.push(...JSON.parse(text).map(({ type }) => type));
      events.message(text);
    };
    return webSocketTransport(url, { ...events, message });
  };
  const alice = await connectDevice(server, "alice", { transport, timeouts: { requestMs: 100_000 } });
  const chat = alice.chat("user:bob");
  const { stored } = await chat.send({ text: "held" });
  alice.reconnect();
  await expect.poll(() => heard).toContain("pong");
  expect(chat.messages.get()).toMatchObject([{ text: "held", state: "pending" }]);
  isDown = false;
  expect(await stored).toMatchObject({ seq: 1 });
  await expect.poll(chat.messages.get).toMatchObject([{ text: "held", state: "sent" }]);
  expect(heard.filter((type) => type === "welcome")).toHaveLength(1);
});

test.each([
  ["large", 40, 60_000],
  ["small", 600, 3000],
])(
  "with a window of %s sends past the daily amount, all else works and the client stays online",
  async (_, count, bytes) => {
    const server = await startServer("--rate-limit", "1000", "--daily-content", "1MiB", "--content-burst", "1MiB");
    await sendAll(server, fromTo("bob", "alice", numbered(60)));
    const alice = await connectDevice(server, "alice", { timeouts: { requestMs: 3000 } });
    const states = new Set<string>();
    alice.status.subscribe(({ state }) => states.add(state));
    const chat = alice.chat("user:bob");
    const { seq } = await say(chat, "regretted");
    await Promise.all(numbered(count).map(() => alice.chat("user:carol").send({ text: "x".repeat(bytes) })));
    const edits = [await chat.edit(seq, { text: "edit 1" }), await chat.edit(seq, { text: "edit 2" })];

    await chat.markRead(60);
    await Promise.all([(await chat.recall(seq)).stored, (await alice.block("eve")).stored]);
    for (const { stored } of edits) await expect(stored).rejects.toMatchObject({ code: "not_found" });
    await chat.loadOlder(100);
    await expect.poll(() => textsOf(chat)).toEqual([...numbered(60), undefined]);
    expect((await alice.query({ type: "chats", chat: chat.id })).chats).toMatchObject([{ readSeq: 60 }]);

    const last = await alice.chat("user:carol").send({ text: "last" });
    await expect.poll(() => alice.outbox.get().at(-1)).toMatchObject({ id: last.id, state: "unconfirmed" });
    await server.admin("group.create", { group: "team", name: "Team", members: ["alice", "bob"] });
    await server.call("bob", "send", { chat: "group:team", text: "received" });
    await expect.poll(alice.chat("group:team").summary.get).toMatchObject({ name: "Team", last: { text: "received" } });
    expect(new Set(alice.outbox.get().map(({ request, state }) => `${request.type} ${state}`))).toEqual(
      new Set(["send unconfirmed"]),
    );
    expect([...states]).toEqual(["online"]);
  },
);

test.each([
  ["send", { type: "send", text: "once" }, { lastSeq: 2, last: { text: "once" } }],
  ["ok", { type: "mute", on: true }, { muted: true }],
] as const)("a lost %s looks like a held write, and is made good", async (lost, write, outcome) => {
  const server = await startServer();
  let isLost = false;
  const lossy = (text: string) => {
    const frames = JSON.parse(text);
    const kept = frames.filter(({ type, id }) => isLost || type !== lost || id !== "w");
    isLost ||= kept.length < frames.length;
    return JSON.stringify(kept);
  };
  const transport: Transport = (url, events) => {
    const connection = webSocketTransport(url, { ...events, message: (text) => events.message(lossy(text)) });
    return { ...connection, send: (text) => connection.send(lossy(text)) };
  };
  await server.call("bob", "send", { chat: "user:alice", text: "first" });
  const alice = await connectDevice(server, "alice", { transport, timeouts: { requestMs: 3000 } });
  const states = new Set<string>();
  alice.status.subscribe(({ state }) => states.add(state));
  const queries = setInterval(() => alice.query({ type: "blocks" }).catch(() => {}), 50);
  onTestFinished(() => clearInterval(queries));
  const { stored } = await alice.write({ ...write, id: "w", chat: "user:bob" });
  await stored;
  expect([isLost, ...states]).toEqual([true, "online"]);
  const [entry] = (await server.call("alice", "chats")).chats;
  expect(entry).toMatchObject(outcome);
});
