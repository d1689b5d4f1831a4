import { describe, expect, test } from "vitest";
import { cursorOf, numbered, ofType, overBothTransports, ownScene, pluck, range } from "./support/index.js";
import { sharedScene, START, unique, waitFor, withoutCursor, type User } from "./support/index.js";

const scene = sharedScene();

const receiptsOf = async (user: User, type: string) => ofType(await user.inbox(), type).map(withoutCursor);

/** Waits until the sender has been told that `by` has everything up to `seq`. */
const delivered = (sender: User, by: User, seq: number) =>
  waitFor(async () =>
    (await receiptsOf(sender, "delivered")).find((event) => event.by === by.name && event.seq === seq),
  );

async function acknowledge(user: User, pos: number) {
  const connection = await user.connect({ after: START });
  connection.send({ type: "ack", pos });
  await connection.ping();
}

async function progressOf(user: User, chat: string) {
  return (await user.must("members", { chat })).members.find((member: any) => member.user === user.name);
}

overBothTransports(scene, () => {
  test("reading tells the reader's devices the new count, and the other side the position", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 3));
    await bob.must("read", { chat: alice.chat, seq: 2 });
    expect(await receiptsOf(bob, "read")).toEqual([
      { type: "read", chat: alice.chat, seq: 2, by: bob.name, unread: 1 },
    ]);
    expect(await receiptsOf(alice, "read")).toEqual([{ type: "read", chat: bob.chat, seq: 2, by: bob.name }]);
    expect(await progressOf(bob, alice.chat)).toEqual({ user: bob.name, readSeq: 2, deliveredSeq: 0 });
  });

  test("the read position only moves forward, and not past the last message", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 3));
    for (const seq of [2, 2, 1]) await bob.must("read", { chat: alice.chat, seq });
    expect(await bob.verdict("read", { chat: alice.chat, seq: 4 })).toBe("invalid");
    expect(pluck(await receiptsOf(bob, "read"), "seq")).toEqual([2]);
    expect(await bob.entry(alice.chat)).toMatchObject({ readSeq: 2, unread: 1 });
  });
});

describe("delivered", () => {
  test("follows from an ack, is cumulative, and goes to the sender alone", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 5));
    await acknowledge(bob, 3);
    await delivered(alice, bob, 3);
    await acknowledge(bob, 2);
    await acknowledge(bob, 5);
    await delivered(alice, bob, 5);
    expect(await receiptsOf(alice, "delivered")).toEqual(
      [3, 5].map((seq) => ({ type: "delivered", chat: bob.chat, seq, by: bob.name })),
    );
    expect(await receiptsOf(bob, "delivered")).toEqual([]);
    expect(await progressOf(bob, alice.chat)).toEqual({ user: bob.name, readSeq: 0, deliveredSeq: 5 });
  });

  test("is merged, rather than made for each message", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 500));
    const connection = await bob.connect({ after: START });
    for (const pos of range(1, 500)) connection.send({ type: "ack", pos });
    await delivered(alice, bob, 500);
    expect((await receiptsOf(alice, "delivered")).length).toBeLessThan(50);
  });

  test("follows from a matching cursor in hello or a long poll, and from nothing else", async () => {
    const [alice, greeter, poller, ...others] = scene.users("alice", "greeter", "poller", "a", "b", "c", "d");
    const [proxied, fresh, diverged, pushed] = others;
    const cursors = new Map();
    for (const user of [greeter, poller, ...others]) {
      await alice.send(user.chat, "hi");
      cursors.set(user, cursorOf((await user.inbox())[0]));
    }
    await scene.server.post(scene.admin.token, "events", { as: proxied.name, after: cursors.get(proxied), waitMs: 0 });
    await fresh.connect();
    await diverged.connect({ after: { pos: 1, at: 1 } });
    await (await pushed.connect({ after: START })).waitForEvents(1);
    await acknowledge(alice, 6);

    await greeter.connect({ after: cursors.get(greeter) });
    await scene.server.post(poller.token, "events", { after: cursors.get(poller), waitMs: 0 });
    await delivered(alice, greeter, 1);
    await delivered(alice, poller, 1);
    expect(await receiptsOf(alice, "delivered")).toHaveLength(2);
  });

  test("reaches each sender in a group", async () => {
    const [alice, bob, carol, silent] = scene.users("alice", "bob", "carol", "silent");
    const chat = await scene.group([alice, bob, carol, silent]);
    await alice.send(chat, "m1");
    await bob.send(chat, "m2");
    await acknowledge(carol, 3);
    await delivered(bob, carol, 2);
    const [receipt] = await receiptsOf(alice, "delivered");
    expect(receipt).toMatchObject({ chat, by: carol.name });
    expect([1, 2]).toContain(receipt.seq);
    expect(await receiptsOf(silent, "delivered")).toEqual([]);
  });

  test("comes once, even when the server is killed right after the ack", async () => {
    const own = await ownScene();
    const [alice, bob] = own.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 3));
    const after = cursorOf((await bob.inbox())[2]);
    await acknowledge(bob, 3);
    await own.crash();
    await bob.connect({ after });
    await delivered(alice, bob, 3);

    await bob.must("read", { chat: alice.chat, seq: 2 });
    await own.crash();
    expect(await progressOf(bob, alice.chat)).toEqual({ user: bob.name, readSeq: 2, deliveredSeq: 3 });
    await bob.connect({ after });
    await alice.send(bob.chat, "m4");
    await acknowledge(bob, await bob.head());
    await delivered(alice, bob, 4);
    expect(pluck(await receiptsOf(alice, "delivered"), "seq")).toEqual([3, 4]);
  });

  test("is not lost in a clean stop", async () => {
    const own = await ownScene();
    const [alice, bob] = own.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    await acknowledge(bob, 1);
    await own.server.restart();
    expect(await delivered(alice, bob, 1)).toMatchObject({ chat: bob.chat });
  });
});

test("receipts are on in a group of 32, and off in one of 33", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const groupOf = (size: number) => scene.group([alice, bob, ...range(3, size).map(() => unique("member"))]);
  const [large, small] = [await groupOf(33), await groupOf(32)];
  for (const chat of [large, small]) {
    await alice.send(chat, "hi");
    await bob.must("read", { chat, seq: 1 });
  }
  await acknowledge(bob, await bob.head());
  await delivered(alice, bob, 1);
  expect(pluck(await receiptsOf(alice, "delivered"), "chat")).toEqual([small]);
  expect(pluck(await receiptsOf(alice, "read"), "chat")).toEqual([small]);
  expect(pluck(await receiptsOf(bob, "read"), "chat")).toEqual([large, small]);
});
