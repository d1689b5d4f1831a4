// The server may leave a request unanswered for long: while its check fails, or its user's daily amount is used up.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { Server } from "bida-tests/harness";
import { expect, onTestFinished, test } from "vitest";
import { webSocketTransport, type Transport } from "../src/node.js";
import { connectDevice, say, startServer, textsOf } from "./support/clients.js";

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
  const held = await alice.chat("user:broken").send({ text: "held" });
  await server.call("bob", "send", { chat: "user:alice", text: "received" });
  await expect.poll(() => textsOf(alice.chat("user:bob"))).toEqual(["received"]);
  expect(await say(alice.chat("user:bob"), "sent")).toMatchObject({ seq: 2 });
  await expect(held.stored).rejects.toMatchObject({ code: "rejected" });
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

test("past the daily amount a client keeps its outbox, receives, and loads new chats", async () => {
  const server = await startServer("--rate-limit", "100", "--daily-content", "1MiB", "--content-burst", "1MiB");
  const alice = await connectDevice(server, "alice", { timeouts: { requestMs: 300 } });
  for (let count = 0; count < 20; count++) await alice.chat("user:carol").send({ text: "x".repeat(60_000) });
  await expect.poll(() => alice.outbox.get().at(-1)?.state).toBe("unconfirmed");
  await server.admin("group.create", { group: "team", name: "Team", members: ["alice", "bob"] });
  await server.call("bob", "send", { chat: "group:team", text: "received" });
  await expect.poll(alice.chat("group:team").summary.get).toMatchObject({ name: "Team", last: { text: "received" } });
  expect(alice.outbox.get().at(-1)?.state).toBe("unconfirmed");
});
