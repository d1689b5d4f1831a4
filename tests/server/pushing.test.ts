import { describe, expect, test } from "vitest";
import { bye, KIB, numbered, pluck, range, sharedScene, START, type Connection } from "./support/index.js";

/** Gives the server every chance to push more: each query goes through the store and back. */
async function settle(connection: Connection) {
  for (let round = 0; round < 5; round++) await connection.request("unread");
}

describe("the window", () => {
  const scene = sharedScene();

  test("holds 1,024 unacknowledged events, lets answers through, and moves with each ack", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 2500));
    const connection = await bob.connect({ after: START });
    for (const ackedPos of [0, 700, 1400]) {
      connection.send({ type: "ack", pos: ackedPos });
      await connection.waitForEvents(ackedPos + 1024);
      await settle(connection);
      expect(pluck(connection.events, "pos")).toEqual(range(1, ackedPos + 1024));
    }
  });

  test("holds 512 KiB of unacknowledged events", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await bob.connect();
    await alice.sendAll(bob.chat, Array(20).fill("x".repeat(60 * KIB)));
    for (const ackedPos of [0, 8]) {
      connection.send({ type: "ack", pos: ackedPos });
      await connection.waitForEvents(ackedPos + 8);
      await settle(connection);
      expect(connection.events.length).toBe(ackedPos + 8);
    }
  });

  test("an array stops at 32 KiB, unless it is a single frame", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const texts = range(1, 300).map((n) => "x".repeat(n % 50 === 0 ? 40 * KIB : n * 10));
    await alice.sendAll(bob.chat, texts);
    const connection = await bob.connect({ after: START, autoAck: true });
    await connection.waitForEvents(texts.length);
    const oversized = connection.texts.filter((text) => text.length > 32 * KIB);
    expect(oversized.map((text) => JSON.parse(text).length)).toEqual(Array(6).fill(1));
  });

  test("a stale ack is ignored, and one past the head is invalid and ignored", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await bob.connect();
    await alice.sendAll(bob.chat, numbered(1, 2));
    await connection.waitForEvents(2);
    connection.send([2, 1, 3].map((pos) => ({ type: "ack", pos })));
    await connection.ping();
    expect(connection.answers).toMatchObject([{ type: "error", code: "invalid" }]);
    await alice.send(bob.chat, "m3");
    expect(pluck(await connection.waitForEvents(3), "pos")).toEqual([1, 2, 3]);
  });

  test("an ack may name a position that this connection was never sent", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 1500));
    const connection = await bob.connect({ after: START });
    await connection.waitForEvents(1024);
    connection.send({ type: "ack", pos: 1499 });
    await connection.waitForFrame("message", { pos: 1500 });
    expect(connection.ofType("error")).toEqual([]);
  });

  test("a device that does not read holds up nobody else, and catches up later", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [slow, quick] = await Promise.all([bob.connect({ autoAck: true }), bob.connect({ autoAck: true })]);
    slow.socket.pause();
    const texts = numbered(1, 2000).map((text) => text.padEnd(KIB));
    await alice.sendAll(bob.chat, texts);
    await quick.waitForEvents(texts.length);
    slow.socket.resume();
    expect(await slow.waitForEvents(texts.length)).toEqual(quick.events);
  });
});

describe("the ack timeout", () => {
  const ACK_TIMEOUT_MS = 250;
  const scene = sharedScene({ flags: { "--ack-timeout": `${ACK_TIMEOUT_MS}ms` } });

  test("repeats a push three times at doubling intervals, then ends the connection and keeps the event", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await bob.connect();
    expect(connection.welcome!.limits.ackTimeoutMs).toBe(ACK_TIMEOUT_MS);
    const startMs = performance.now();
    await alice.send(bob.chat, "m1");
    for (const repeats of [1, 2, 3]) {
      await connection.waitForEvents(1 + repeats);
      expect(performance.now() - startMs).toBeGreaterThan(ACK_TIMEOUT_MS * (2 ** repeats - 1) - 10);
    }
    expect(await connection.closed()).toMatchObject(bye("ack_timeout", true));
    const [event] = await bob.inbox();
    expect(connection.events).toEqual([event, event, event, event]);
  });

  test("repeats from the first unacknowledged event, and progress starts the count again", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 5));
    const connection = await bob.connect({ after: START });
    await connection.waitForEvents(5);
    for (const pos of range(1, 4)) {
      connection.send({ type: "ack", pos });
      await connection.ping();
      const seen = connection.events.length;
      const unacknowledged = range(pos + 1, 5);
      const events = await connection.waitForEvents(seen + unacknowledged.length);
      expect(pluck(events.slice(seen, seen + unacknowledged.length), "pos")).toEqual(unacknowledged);
    }
    connection.send({ type: "ack", pos: 5 });
    await connection.ping();
  });

  test("spares a device that has acknowledged everything, but not one that only pings or repeats an old ack", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 2));
    const done = await bob.connect({ after: START, autoAck: true });
    await done.waitForEvents(2);
    await done.ping();
    const seen = done.events.length;

    const stuck = await bob.connect({ after: START });
    const timer = setInterval(() => stuck.send([{ type: "ack", pos: 1 }, { type: "ping" }]), 50);
    expect(await stuck.closed().finally(() => clearInterval(timer))).toMatchObject(bye("ack_timeout", true));
    await done.ping();
    expect(done.events).toHaveLength(seen);
  });
});
