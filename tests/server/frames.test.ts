import { describe, expect, test } from "vitest";
import { bye, MIB, numbered, ownScene, pluck, range, sendFrames, sharedScene, sleep, START } from "./support/index.js";

const scene = sharedScene();
const NO_WEBSOCKET_CLOSE = 1006;

test("a send is answered, then comes as an event to every device of both users", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const [phone, laptop, bobs] = await Promise.all([alice.connect(), alice.connect(), bob.connect()]);
  expect(phone.welcome).toMatchObject({ user: alice.name, cursor: START, head: 0 });

  const beforeMs = Date.now();
  const ok = await phone.request("send", { id: "k7", chat: bob.chat, text: "你好" });
  expect(ok).toEqual({ type: "ok", id: "k7", chat: bob.chat, seq: 1, at: expect.any(Number) });
  expect(ok.at).toBeGreaterThanOrEqual(beforeMs);
  expect(ok.at).toBeLessThanOrEqual(Date.now());

  const event = { type: "message", pos: 1, at: ok.at, seq: 1, from: alice.name, id: "k7", text: "你好" };
  expect(await phone.waitForEvents(1)).toEqual([{ ...event, chat: bob.chat }]);
  expect(await laptop.waitForEvents(1)).toEqual([{ ...event, chat: bob.chat }]);
  expect(await bobs.waitForEvents(1)).toEqual([{ ...event, chat: alice.chat }]);
});

test("the server always writes an array, in compact JSON", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  connection.send(`{ "type": "send", "id": "k", "chat": "${bob.chat}",\r\n "data": { "list": [ 1, 2 ] } }\n`);
  await connection.waitForEvents(1);
  for (const text of connection.texts) expect(text).toBe(JSON.stringify([...JSON.parse(text)]));
});

test("requests may follow hello at once, even in the same array", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await scene.server.open();
  connection.send([{ type: "hello", token: alice.token, device: "phone" }, ...sendFrames(bob.chat, ["m1", "m2"])]);
  connection.send(sendFrames(bob.chat, ["m3"]));
  expect(pluck(await connection.waitForEvents(3), "text")).toEqual(numbered(1, 3));
  expect(connection.frames[0].type).toBe("welcome");
});

test("nothing sent after a bad hello is applied", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await scene.server.open();
  const token = scene.server.token(alice.name, { ttlSeconds: -600 });
  connection.send([{ type: "hello", token }, ...sendFrames(bob.chat, ["m1"])]);
  await connection.closed();
  expect(connection.frames).toMatchObject([bye("token_expired", true)]);
  expect(await bob.inbox()).toEqual([]);
});

test.each(["ping", "unread"])("a connection that starts with %s instead of hello is ended", async (type) => {
  const connection = await scene.server.open();
  connection.send({ type });
  expect(await connection.closed()).toMatchObject(bye("unauthorized", false));
});

test("a second hello does not change who the connection is", async () => {
  const [alice, bob, carol] = scene.users("alice", "bob", "carol");
  const connection = await alice.connect();
  connection.send([{ type: "hello", token: bob.token }, ...sendFrames(carol.chat, ["m1"])]);
  await connection.until(() => connection.ofType("ok")[0] ?? connection.closeCode);
  expect(connection.ofType("welcome")).toHaveLength(1);
  expect(await bob.inbox()).toEqual([]);
});

test("a pong tells the head", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await bob.connect();
  expect(await connection.ping()).toEqual({ type: "pong", head: 0 });
  await alice.sendAll(bob.chat, numbered(1, 2));
  await connection.waitForEvents(2);
  expect(await connection.ping()).toEqual({ type: "pong", head: 2 });
});

describe("a bad request", () => {
  test("gets its own error, and its neighbours go through", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await alice.connect();
    connection.send([
      { type: "send", id: "a", chat: bob.chat, text: "first" },
      { type: "send", id: "b", chat: bob.chat, text: "x".repeat(70_000) },
      { type: "teleport", id: "c" },
      { type: "send", id: "d", chat: "group:nowhere", text: "lost" },
      { type: "send", id: "e", chat: bob.chat, text: "last" },
    ]);
    await connection.waitForFrame("ok", { id: "e" });
    expect(connection.answers).toMatchObject([
      { type: "ok", id: "a", seq: 1 },
      { type: "error", id: "b", code: "too_large", message: expect.any(String) },
      { type: "error", id: "c", code: "unknown_type" },
      { type: "error", id: "d", code: "not_found" },
      { type: "ok", id: "e", seq: 2 },
    ]);
  });

  test.each(["{}", '{"type":7}', '{"type":"send","chat":"user:x","text":"hi"}', '{"type":"ack","pos":"1"}'])(
    "without a usable id gets an error without one: %s",
    async (text) => {
      const connection = await scene.users("alice")[0].connect();
      connection.send(text);
      const error = await connection.waitForFrame("error", { code: "invalid" });
      expect(error).not.toHaveProperty("id");
      await connection.ping();
    },
  );
});

describe("the end of a connection", () => {
  test.each(["hello", "", "42", "null", '"ping"', '{"type":"ping"', "[7]", '[[{"type":"ping"}]]', "{} {}"])(
    "the message '%s' gets the pending answers, then bye bad_frame, then a WebSocket close",
    async (text) => {
      const [alice, bob] = scene.users("alice", "bob");
      const connection = await alice.connect();
      connection.send(sendFrames(bob.chat, numbered(1, 3)));
      connection.send(text);
      connection.send(sendFrames(bob.chat, ["too late"]));
      expect(await connection.closed()).toEqual({ ...bye("bad_frame", false), message: expect.any(String) });
      expect(connection.closeCode).not.toBe(NO_WEBSOCKET_CLOSE);
      expect(pluck(connection.answers, "id")).toEqual(numbered(1, 3));
      expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 3));
    },
  );

  test("a message of 1 MiB is read, and one byte more is bye too_large", async () => {
    const connection = await scene.users("alice")[0].connect();
    connection.send('{"type":"ping"}'.padEnd(MIB));
    await connection.waitForFrame("pong");
    connection.send('{"type":"ping"}'.padEnd(MIB + 1));
    expect(await connection.closed()).toMatchObject(bye("too_large", false));
  });

  test("a connection that says no hello in time is ended as idle", async () => {
    const { server } = await ownScene({ flags: { "--hello-timeout": "300ms" } });
    expect(await (await server.open()).closed()).toMatchObject(bye("idle", true));
  });

  test("a silent connection is ended as idle, and one that pings is kept", async () => {
    const own = await ownScene({ flags: { "--idle-timeout": "3s" } });
    const [alice] = own.users("alice");
    const pinging = await alice.connect();
    const silent = await alice.connect();
    expect(silent.welcome!.limits).toMatchObject({ idleTimeoutMs: 3000, pingIntervalMs: 1000 });
    const ended = silent.closed();
    while (!(await Promise.race([ended.then(() => true), sleep(200, false)]))) await pinging.ping();
    expect(await ended).toMatchObject(bye("idle", true));
    await pinging.ping();
  });
});

describe("order", () => {
  test("requests take effect and are answered in the order sent, and a query sees the writes before it", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await alice.connect();
    const frames = range(1, 100).flatMap((n) => [
      { type: "send", id: `send${n}`, chat: bob.chat, text: "draft" },
      { type: "edit", id: `edit${n}`, chat: bob.chat, seq: n, text: `m${n}` },
      { type: "history", id: `look${n}`, chat: bob.chat, after: n - 1, limit: 1 },
    ]);
    connection.send(frames);
    await connection.until(() => connection.answers.length === frames.length);
    expect(pluck(connection.answers, "id")).toEqual(pluck(frames, "id"));
    const seen = connection.answers.flatMap((answer) => answer.messages ?? []);
    expect(pluck(seen, "text")).toEqual(numbered(1, 100));
  });

  test("a client far past 256 unanswered requests is only slowed", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    expect(pluck(await alice.sendAll(bob.chat, numbered(1, 3000)), "seq")).toEqual(range(1, 3000));
    expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 3000));
  });

  test("a query's head is the position that it reflects, and never below an event that came before it", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await bob.connect({ autoAck: true });
    const sending = (async () => {
      for (const text of numbered(1, 150)) await alice.send(bob.chat, text);
    })();
    while (connection.events.length < 150) await connection.request("unread");
    await sending;

    let lastPos = 0;
    for (const frame of connection.frames.slice(1)) {
      if (frame.type === "message") lastPos = frame.pos;
      else expect([frame.total, frame.head >= lastPos]).toEqual([frame.head, true]);
    }
    expect(connection.answers.length).toBeGreaterThan(0);
  });
});
