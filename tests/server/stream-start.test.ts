import { describe, expect, test } from "vitest";
import { bye, cursorOf, numbered, ownScene, pluck, sharedScene, START, waitFor } from "./support/index.js";
import type { Scene, User } from "./support/index.js";

/** Where the stream starts for `after`, and what follows. `hello` and the long poll must agree on it. */
async function startOf(scene: Scene, user: User, after: any) {
  const connection = await user.connect({ after });
  const { cursor, head, reset } = connection.welcome!;
  const events = await connection.waitForEvents(head - cursor.pos);
  await connection.ping();
  connection.close();

  const poll = await scene.server.post(user.token, "events", { after, waitMs: 0 });
  expect(poll.json).toMatchObject({ events, head, cursor: events.length ? cursorOf(events.at(-1)) : cursor });
  expect(poll.json.reset).toBe(reset);
  return { cursor, reset, positions: pluck(connection.events, "pos") };
}

/** Waits until "oldest" means the head. A poll that retention overtakes may get 503, and is then made again. */
function allExpired(scene: Scene, user: User) {
  return waitFor(async () => {
    const { json } = await scene.server.post(user.token, "events", { after: "oldest", waitMs: 0 });
    return json.events?.length === 0;
  });
}

describe("with every event kept", () => {
  const scene = sharedScene();

  async function inboxOfThree() {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 3));
    return { alice, bob, cursors: [START, ...(await bob.inbox()).map(cursorOf)] };
  }

  test("a cursor that matches starts there", async () => {
    const { bob, cursors } = await inboxOfThree();
    for (const cursor of cursors) {
      expect(await startOf(scene, bob, cursor)).toEqual({ cursor, positions: [1, 2, 3].slice(cursor.pos) });
    }
  });

  test("oldest starts before the first event", async () => {
    const { bob } = await inboxOfThree();
    expect(await startOf(scene, bob, "oldest")).toEqual({ cursor: START, positions: [1, 2, 3] });
  });

  test("a new device starts at the head", async () => {
    const { bob, cursors } = await inboxOfThree();
    expect(await startOf(scene, bob, undefined)).toEqual({ cursor: cursors[3], positions: [] });
  });

  test("a cursor past the head, or with another time, has diverged", async () => {
    const { bob, cursors } = await inboxOfThree();
    const strays = [1, 3].map((pos) => ({ pos, at: cursors[pos].at + 1 }));
    for (const after of [...strays, { pos: 4, at: cursors[3].at }]) {
      expect(await startOf(scene, bob, after)).toEqual({ cursor: cursors[3], reset: "diverged", positions: [] });
    }
  });

  test("an empty inbox starts at zero, and any other cursor has diverged from it", async () => {
    const [bob] = scene.users("bob");
    for (const after of [undefined, "oldest", START]) {
      expect(await startOf(scene, bob, after)).toEqual({ cursor: START, positions: [] });
    }
    expect(await startOf(scene, bob, { pos: 1, at: 1 })).toEqual({ cursor: START, reset: "diverged", positions: [] });
  });

  test("after a reset, events follow from the head", async () => {
    const { alice, bob } = await inboxOfThree();
    const connection = await bob.connect({ after: { pos: 99, at: 1 } });
    await alice.send(bob.chat, "m4");
    expect(await connection.waitForEvents(1)).toMatchObject([{ pos: 4, text: "m4" }]);
  });

  test("one device's ack takes nothing from another", async () => {
    const { bob } = await inboxOfThree();
    const phone = await bob.connect({ after: START, autoAck: true });
    await phone.waitForEvents(3);
    await phone.ping();
    expect((await startOf(scene, bob, START)).positions).toEqual([1, 2, 3]);
  });

  test.each(['"newest"', "7", '{"pos":1}', '{"pos":-1,"at":0}'])("%s is no cursor", async (text) => {
    const [bob] = scene.users("bob");
    const after = JSON.parse(text);
    expect((await scene.server.post(bob.token, "events", { after })).json).toMatchObject({ code: "invalid" });
    const connection = await scene.server.open();
    connection.send({ type: "hello", token: bob.token, after });
    expect(await connection.closed()).toMatchObject({ retry: false });
    expect(connection.welcome).toBeUndefined();
  });
});

describe("under retention", () => {
  test("only a device that missed a dropped event is reset, and history and ids stay", async () => {
    const scene = await ownScene();
    const [alice, bob] = scene.users("alice", "bob");
    const first = await alice.send(bob.chat, "m1");
    await alice.sendAll(bob.chat, numbered(2, 3));
    const cursors = [START, ...(await bob.inbox()).map(cursorOf)];
    await scene.restartWith({ "--inbox-retention": "500ms" });
    await allExpired(scene, bob);

    const atHead = { cursor: cursors[3], positions: [] };
    expect(await startOf(scene, bob, cursors[2])).toEqual({ ...atHead, reset: "expired" });
    expect(await startOf(scene, bob, START)).toEqual({ ...atHead, reset: "expired" });
    for (const after of [cursors[3], "oldest", undefined]) expect(await startOf(scene, bob, after)).toEqual(atHead);

    // With a long retention again, the events that follow stay while the test looks at them.
    await scene.restartWith({});
    const last = (await alice.sendAll(bob.chat, numbered(4, 5)))[1];
    const atNewHead = { cursor: { pos: 5, at: last.at }, positions: [] };
    expect(await startOf(scene, bob, cursors[1])).toEqual({ ...atNewHead, reset: "expired" });
    expect(await startOf(scene, bob, { pos: 3, at: 1 })).toEqual({ ...atNewHead, reset: "diverged" });
    for (const after of [cursors[3], "oldest"]) {
      expect(await startOf(scene, bob, after)).toEqual({ cursor: cursors[3], positions: [4, 5] });
    }

    expect(pluck(await bob.history(alice.chat), "text")).toEqual(numbered(1, 5));
    expect(await bob.entry(alice.chat)).toMatchObject({ unread: 5 });
    expect(await alice.send(bob.chat, "m1", { id: first.id })).toEqual({ ...first, duplicate: true });
  });

  test("a live connection that retention overtakes is ended, and one that keeps up is not", async () => {
    const scene = await ownScene({ flags: { "--inbox-retention": "4s" } });
    const [alice, bob] = scene.users("alice", "bob");
    const [stalled, keepingUp] = await Promise.all([bob.connect(), bob.connect({ autoAck: true })]);
    await alice.sendAll(bob.chat, numbered(1, 1100));
    const received = await stalled.waitForEvents(1024);
    await allExpired(scene, bob);

    stalled.send({ type: "ack", pos: 1024 });
    expect(await stalled.closed()).toMatchObject(bye("unavailable", true));
    expect((await bob.connect({ after: cursorOf(received.at(-1)) })).welcome).toMatchObject({ reset: "expired" });
    await alice.send(bob.chat, "m1101");
    expect(pluck(await keepingUp.waitForEvents(1101), "text")).toEqual(numbered(1, 1101));
  });
});
