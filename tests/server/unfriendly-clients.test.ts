import { expect, test } from "vitest";
import { bye, KIB, MIB, ownScene, range, sleep, START, waitFor } from "./support/index.js";
import type { Connection, SceneOptions } from "./support/index.js";
import { httpHead, longTextHeader, TcpClient } from "./support/tcp.js";

/** Past this the server's allocations fail. */
const MEMORY_CAP_BYTES = 768 * MIB;
/** Each test would cost a server that queued without a bound well over this. */
const MAX_GROWTH_BYTES = 192 * MIB;
/** A sender that cannot write for this long takes it that the server has stopped reading. */
const STALL_MS = 700;

const times = <T>(count: number, make: () => Promise<T>) => Promise.all(range(1, count).map(make));

/** A server under the memory cap, with two well-behaved users on it. */
async function cappedScene(flags: SceneOptions["flags"] = {}, limits: string[] = []) {
  const wrapper = ["prlimit", `--data=${MEMORY_CAP_BYTES}`, ...limits];
  const scene = await ownScene({ flags: { "--threads": "2", ...flags }, wrapper });
  const [alice, bob] = scene.users("alice", "bob");
  const startBytes = scene.server.process.rssBytes();

  async function expectUnharmed() {
    const recipient = await bob.connect();
    const { seq } = await alice.send(bob.chat, "still served");
    await recipient.waitForFrame("message", { seq });
    expect(scene.server.process.peakRssBytes() - startBytes).toBeLessThan(MAX_GROWTH_BYTES);
  }
  return { scene, server: scene.server, alice, bob, expectUnharmed };
}

/** Sends the message over and over without reading, until the server stops taking it or `maxBytes` have gone. */
async function flood(connection: Connection, message: string, maxBytes: number) {
  connection.socket.pause();
  for (let sentBytes = 0; sentBytes < maxBytes; sentBytes += message.length) {
    const written = new Promise((resolve) => connection.socket.send(message, (error) => resolve(!error)));
    if (!(await Promise.race([written, sleep(STALL_MS, false)]))) return;
  }
}

test("connections that never say anything, or never say hello, are ended", async () => {
  const { server, expectUnharmed } = await cappedScene({ "--hello-timeout": "4s", "--idle-timeout": "4s" });
  const [mute, upgraded] = await Promise.all([
    times(300, () => TcpClient.open(server)),
    times(300, () => server.open()),
  ]);
  await expectUnharmed();
  for (const connection of upgraded) expect(await connection.closed()).toMatchObject(bye("idle", true));
  await waitFor(() => mute.every((client) => client.socket.destroyed));
});

test("connections that announce much and trickle bytes cost little, and are ended", async () => {
  const { server, expectUnharmed } = await cappedScene({ "--hello-timeout": "4s", "--idle-timeout": "4s" });
  const openWith = async (open: typeof TcpClient.open, start: string | Buffer) => {
    const client = await open(server);
    client.socket.write(start);
    return client;
  };
  const groups = await Promise.all([
    times(100, () => openWith(TcpClient.open, "POST /v1/send HTTP/1.1\r\nX-Slow: ")),
    times(400, () => openWith(TcpClient.open, httpHead("POST /v1/send", { "Content-Length": MIB }))),
    times(400, () => openWith(TcpClient.upgraded, longTextHeader(MIB))),
  ]);
  const stillOpen = () => groups.flat().filter((client) => !client.socket.destroyed);
  const timer = setInterval(() => stillOpen().forEach((client) => client.socket.write(" ")), 250);
  try {
    await expectUnharmed();
    await waitFor(() => stillOpen().length === 0, { what: () => `${stillOpen().length} connections to end` });
  } finally {
    clearInterval(timer);
  }
  await expectUnharmed();
});

test("strangers who fill the buffers are the ones refused, and a user's long messages still pass", async () => {
  const { server, alice, bob, expectUnharmed } = await cappedScene({ "--hello-timeout": "60s" });
  for (const bytes of [...Array(250).fill(MIB - 1), ...Array(100).fill(20 * KIB)]) {
    const client = await TcpClient.upgraded(server);
    client.socket.write(longTextHeader(MIB));
    await new Promise((resolve) => client.socket.write(Buffer.alloc(bytes, " "), resolve));
  }
  await alice.send(bob.chat, "x".repeat(60 * KIB));
  expect(await bob.history(alice.chat)).toHaveLength(1);
  await expectUnharmed();
});

test("input that announces more than the limit is refused before it is sent", async () => {
  const { server, alice, expectUnharmed } = await cappedScene();
  const [body, header, garbage] = await times(3, () => TcpClient.open(server));
  body.socket.write(httpHead("POST /v1/send", { Authorization: `Bearer ${alice.token}`, "Content-Length": 2 ** 33 }));
  await body.waitForText("HTTP/1.1 413");

  const message = await TcpClient.upgraded(server);
  message.socket.write(Buffer.concat([longTextHeader(2 ** 33), Buffer.alloc(2 * MIB, " ")]));
  await message.waitForText('"too_large"');

  header.socket.write(`GET / HTTP/1.1\r\nX-Long: ${"x".repeat(2 * MIB)}`);
  garbage.socket.write(Buffer.alloc(KIB, 0x16));
  await waitFor(() => header.socket.destroyed && garbage.socket.destroyed);
  await expectUnharmed();
});

test.each(["read", "acknowledge"])("devices that never %s cost a window each, not a queue", async (verb) => {
  const { scene, alice, expectUnharmed } = await cappedScene();
  const [mallory] = scene.users("mallory");
  const devices = await times(50, () => mallory.connect({ after: START }));
  if (verb === "read") for (const device of devices) device.socket.pause();
  await alice.sendAll(mallory.chat, Array(300).fill("x".repeat(60 * KIB)));
  await expectUnharmed();
});

test("a device that acknowledges without reading does not open its window without end", async () => {
  const { scene, alice, expectUnharmed } = await cappedScene();
  const [mallory] = scene.users("mallory");
  await alice.sendAll(mallory.chat, Array(300).fill("x".repeat(60 * KIB)));
  const devices = await times(30, () => mallory.connect({ after: START }));
  for (const device of devices) device.socket.pause();
  for (let pos = 8; pos < 300; pos += 8) {
    for (const device of devices) device.send({ type: "ack", pos });
    await alice.head();
  }
  await expectUnharmed();
});

test("clients that ask for large pages and never read them are held to a bound", async () => {
  const { scene, expectUnharmed } = await cappedScene();
  const [mallory] = scene.users("mallory");
  await mallory.sendAll(mallory.chat, Array(4).fill("x".repeat(60 * KIB)));
  const queries = JSON.stringify(range(1, 2000).map((n) => ({ type: "history", id: `${n}`, chat: mallory.chat })));
  await times(10, async () => flood(await mallory.connect(), queries, 32 * MIB));
  await expectUnharmed();
});

test.each([
  ["pings", { type: "ping" }],
  ["frames that each earn an error", {}],
  ["typing", { type: "typing", chat: "user:x" }],
])("a flood of %s from clients that never read is held to a bound", async (_, frame) => {
  const { scene, expectUnharmed } = await cappedScene();
  const [mallory] = scene.users("mallory");
  const message = JSON.stringify(Array(Math.floor(MIB / (JSON.stringify(frame).length + 2))).fill(frame));
  await times(8, async () => flood(await mallory.connect(), message, 16 * MIB));
  await expectUnharmed();
});

test("a flood of sends past the rate limit waits in the sender's socket", async () => {
  const { scene, expectUnharmed } = await cappedScene({ "--rate-limit": "5" });
  const [mallory] = scene.users("mallory");
  const send = JSON.stringify({ type: "send", id: "k", chat: mallory.chat, text: "x".repeat(60 * KIB) });
  await times(10, async () => flood(await mallory.connect(), send, 64 * MIB));
  await expectUnharmed();
});

test("out of file descriptors, the server serves those that it has and accepts again afterwards", async () => {
  const { server, alice, bob, expectUnharmed } = await cappedScene({ "--hello-timeout": "60s" }, ["--nofile=200"]);
  const [sender, recipient] = await Promise.all([alice.connect(), bob.connect({ autoAck: true })]);
  const hoarders = await times(400, () => TcpClient.open(server));

  // Enough to make the store open new files.
  const text = "x".repeat(60 * KIB);
  for (const seq of range(1, 1200)) {
    expect(await sender.request("send", { chat: bob.chat, text })).toMatchObject({ type: "ok", seq });
  }
  await recipient.waitForEvents(1200);

  for (const hoarder of hoarders) hoarder.socket.destroy();
  await waitFor(() =>
    server.http("/readyz").then(
      ({ status }) => status === 200,
      () => false,
    ),
  );
  await expectUnharmed();
  expect(server.logs.split("\n").length).toBeLessThan(100);
});
