import { expect, test } from "vitest";
import { bye, KIB, extras, largeGroup, numbered, ownScene, pluck, range, sendFrames } from "./support/index.js";
import { sharedScene, waitFor, type User } from "./support/index.js";

const BURST = 10;
const scene = sharedScene({ flags: { "--rate-limit": "1" } });

/** Makes that many sends at once, and returns how many were let through. */
async function sendsAllowed(user: User, chat: string, count: number) {
  const verdicts = await Promise.all(range(1, count).map(() => user.verdict("send", { chat, text: "hi" })));
  expect(verdicts.filter((verdict) => verdict !== "ok" && verdict !== "rate_limited")).toEqual([]);
  return verdicts.filter((verdict) => verdict === "ok").length;
}

test("over HTTP a request past the burst gets 429, is not applied, and works later under the same id", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const post = (n: number) => scene.server.post(alice.token, "send", { id: `k${n}`, chat: bob.chat, text: "hi" });
  let n = 0;
  const refusal = await waitFor(() => post(++n).then((answer) => answer.status !== 200 && answer));
  expect(n).toBeGreaterThan(BURST);
  expect(refusal).toMatchObject({ status: 429, json: bye("rate_limited", true) });
  expect(refusal.headers["retry-after"]).toMatch(/^[1-9]\d*$/);
  expect(await bob.verdict("unread")).toBe("ok");

  const retried = await waitFor(() => post(n).then((answer) => answer.status === 200 && answer.json));
  expect([retried.seq, retried.duplicate]).toEqual([n, undefined]);
});

test("a support token has a user's limit", async () => {
  const support = scene.support();
  expect((await support.connect()).welcome!.limits).toMatchObject({ requestsPerSecond: 1, requestBurst: BURST });
  await waitFor(async () => (await support.verdict("users")) === "rate_limited");
});

test("over WebSocket requests are delayed and never refused, on one budget for all of a user's devices", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const devices = await Promise.all([alice.connect(), alice.connect()]);
  expect(devices[0].welcome!.limits).toMatchObject({ requestsPerSecond: 1, requestBurst: BURST });
  const startMs = performance.now();
  devices[0].send(sendFrames(bob.chat, numbered(1, 7)));
  devices[1].send(sendFrames(bob.chat, numbered(8, 13)));
  await waitFor(() => devices[0].answers.length + devices[1].answers.length === 13);
  expect(performance.now() - startMs).toBeGreaterThan(1900);
  expect(pluck(devices[0].ofType("ok"), "id")).toEqual(numbered(1, 7));
  expect(pluck(devices[1].ofType("ok"), "id")).toEqual(numbered(8, 13));
});

test("a WebSocket's requests use up the budget for HTTP, and reconnecting does not refill it", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, numbered(1, BURST));
  expect(await sendsAllowed(alice, bob.chat, BURST)).toBeLessThan(BURST);
});

test("a piece of a stream counts as a request, and as one more for every 16 KiB of its text", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await scene.admin.must("send", { as: alice.name, chat: bob.chat, streaming: true });
  const startMs = performance.now();
  let pieces = 0;
  const write = () => alice.verdict("stream", { chat: bob.chat, seq: 1, text: "x".repeat(64 * KIB) });
  while ((await write()) === "ok" && pieces < BURST) pieces++;
  // The budget grows by one a second, and the last piece may overdraw it.
  const seconds = (performance.now() - startMs) / 1000;
  expect(pieces).toBeGreaterThan(0);
  expect((pieces - 1) * 5).toBeLessThanOrEqual(BURST + seconds);
});

test("acks and pings are free", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  connection.send(range(1, 200).flatMap(() => [{ type: "ack", pos: 0 }, { type: "ping" }]));
  await connection.until(() => connection.ofType("pong").length === 200);
  expect(await sendsAllowed(alice, bob.chat, BURST - 1)).toBe(BURST - 1);
});

test("watch is not free", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  connection.send(Array(BURST - 1).fill({ type: "watch", users: [bob.name] }));
  await connection.request("unread");
  expect(await sendsAllowed(alice, bob.chat, BURST - 1)).toBeLessThan(BURST - 1);
});

test("admin tokens are exempt, also when they act as a user", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  expect(await sendsAllowed(scene.admin, bob.chat, 5 * BURST)).toBe(5 * BURST);
  await Promise.all(range(1, 5 * BURST).map(() => scene.admin.send(bob.chat, "hi", { as: alice.name })));
  expect(await sendsAllowed(alice, bob.chat, BURST)).toBe(BURST);
});

test("a send to a group of 2,000 weighs more", async () => {
  const [alice] = scene.users("alice");
  const chat = await scene.group([alice, ...range(2, 2000).map((n) => `member${n}`)]);
  await alice.send(chat, "the first is let through");
  const verdicts = [];
  for (const text of numbered(2, BURST)) verdicts.push(await alice.verdict("send", { chat, text }));
  expect(verdicts).toContain("rate_limited");
});

test("a send to a large group weighs by the members who are connected, and not by those who are away", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  // One at a time, so that each is charged before the next is made.
  const verdictsOf = async (user: User) => {
    const verdicts = [];
    for (const text of numbered(1, BURST)) verdicts.push(await user.verdict("send", { chat, text }));
    return verdicts;
  };
  expect(await verdictsOf(alice)).toEqual(Array(BURST).fill("ok"));

  await Promise.all(extras(1, 300).map((member) => scene.server.connect(member)));
  const verdicts = await verdictsOf(bob);
  // Each weighs four, so the burst has room for two and a part of the third.
  expect(verdicts.slice(0, 3)).toEqual(["ok", "ok", "ok"]);
  expect(verdicts).toContain("rate_limited");
});

test("while the server does not read from a client, its ack and idle timers pause", async () => {
  const own = await ownScene({ flags: { "--rate-limit": "100", "--ack-timeout": "200ms", "--idle-timeout": "2s" } });
  const [alice, bob] = own.users("alice", "bob");
  const connection = await alice.connect({ autoAck: true });
  // Its acks wait behind some four seconds' worth of requests that the server has not read yet.
  for (const frame of sendFrames(bob.chat, numbered(1, 1650))) connection.send(frame);
  await connection.until(() => connection.answers.length === 1650);
  expect(pluck(connection.answers, "seq")).toEqual(range(1, 1650));
});
