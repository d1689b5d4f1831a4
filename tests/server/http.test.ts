import { describe, expect, test } from "vitest";
import { cursorOf, MIB, numbered, ownScene, pluck, sharedScene, sleep, START } from "./support/index.js";
import { httpHead, TcpClient } from "./support/tcp.js";

const scene = sharedScene();

test.each(["/healthz", "/readyz"])("%s is 200 without a token", async (path) => {
  expect((await scene.server.http(path)).status).toBe(200);
});

test("an unknown path is 404, and a request needs POST", async () => {
  expect((await scene.server.http("/nowhere")).status).toBe(404);
  expect([404, 405]).toContain((await scene.server.http("/v1/unread", { token: scene.admin.token })).status);
});

test("a route that is not UTF-8 is not repeated in the answer", async () => {
  const client = await TcpClient.open(scene.server);
  client.socket.write(httpHead("POST /v1/\xd9x", { Authorization: `Bearer ${scene.admin.token}` }), "latin1");
  await client.waitForText('"not_found"');
  expect(client.received).not.toContain("\xd9");
});

test.each(["hello", "ack", "ping", "token", "typing", "watch"])("%s is no HTTP request", async (type) => {
  expect(await scene.admin.verdict(type)).toBe("unknown_type");
});

test.each(["application/json", "text/plain", "application/x-www-form-urlencoded"])(
  "a body is JSON when its Content-Type is %s",
  async (contentType) => {
    const [alice, bob] = scene.users("alice", "bob");
    const body = { id: "k", chat: bob.chat, text: "a=b&c" };
    const answer = await scene.server.http("/v1/send", {
      token: alice.token,
      body,
      headers: { "content-type": contentType },
    });
    expect(answer.json).toEqual({ type: "ok", id: "k", chat: bob.chat, seq: 1, at: expect.any(Number) });
    expect(answer.headers["content-type"]).toMatch(/^application\/json/);
  },
);

test("a query needs no id", async () => {
  const answer = await scene.server.post(scene.users("alice")[0].token, "unread", {});
  expect(answer.json).toEqual({ type: "ok", total: 0, head: 0 });
});

test.each([
  ["text", "hello"],
  ["cut off", '{"id":"k"'],
  ["an array", '[{"id":"k","chat":"user:x","text":"hi"}]'],
  ["not UTF-8", Buffer.from('{"id":"k","chat":"user:x","text":"\xff"}', "latin1")],
])("a body that is %s gets 400", async (_, body) => {
  expect(await scene.server.post(scene.admin.token, "send", body)).toMatchObject({
    status: 400,
    json: { message: expect.any(String) },
  });
});

test("a body of 1 MiB is read, and one byte more is 413", async () => {
  const { token } = scene.admin;
  expect((await scene.server.post(token, "unread", "{}".padEnd(MIB))).status).toBe(200);
  for (const headers of [{}, { "transfer-encoding": "chunked" }]) {
    expect(await scene.server.http("/v1/unread", { token, headers, body: "{}".padEnd(MIB + 1) })).toMatchObject({
      status: 413,
      json: { code: "too_large" },
    });
  }
});

test("one connection serves many requests, in order", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const client = await TcpClient.open(scene.server);
  for (const text of numbered(1, 3)) {
    const body = JSON.stringify({ id: text, chat: bob.chat, text });
    const headers = { Authorization: `Bearer ${alice.token}`, "Content-Length": body.length };
    client.socket.write(httpHead("POST /v1/send", headers) + body);
  }
  await client.waitForText('"seq":3');
  expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 3));
});

test("a client that expects 100-continue, as curl does for a long body, is told to go on", async () => {
  const client = await TcpClient.open(scene.server);
  const headers = { Authorization: `Bearer ${scene.admin.token}`, "Content-Length": 2, Expect: "100-continue" };
  client.socket.write(httpHead("POST /v1/unread", headers));
  await client.waitForText("HTTP/1.1 100");
  client.socket.write("{}");
  await client.waitForText("HTTP/1.1 200");
});

describe("the long poll", () => {
  const poll = async (token: string, body: object) => (await scene.server.post(token, "events", body)).json;

  test("pages through the same events that a WebSocket gets", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const connection = await bob.connect();
    await alice.sendAll(bob.chat, numbered(1, 5));
    const events = await connection.waitForEvents(5);
    const first = await poll(bob.token, { after: START, limit: 3, waitMs: 25_000 });
    expect(first).toMatchObject({ events: events.slice(0, 3), cursor: cursorOf(events[2]), head: 5 });
    expect(await poll(bob.token, { after: first.cursor, limit: 3 })).toMatchObject({ events: events.slice(3) });
  });

  test("waits for the next event, and wakes every waiter", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const waiters = [
      poll(bob.token, { after: START, waitMs: 25_000 }),
      poll(scene.admin.token, { as: bob.name, after: START, waitMs: 25_000 }),
    ];
    expect(await Promise.race([...waiters, sleep(200, "still waiting")])).toBe("still waiting");
    await alice.send(bob.chat, "wake up");
    for (const page of await Promise.all(waiters))
      expect(page).toMatchObject({ events: [{ text: "wake up" }], head: 1 });
  });

  test("ends empty after waitMs, with the same cursor", async () => {
    const startMs = performance.now();
    const page = await poll(scene.users("bob")[0].token, { after: START, waitMs: 300 });
    expect(performance.now() - startMs).toBeGreaterThan(290);
    expect(page).toMatchObject({ events: [], cursor: START, head: 0 });
  });

  test("tells of a reset without waiting for an event", async () => {
    const pending = poll(scene.users("bob")[0].token, { after: { pos: 5, at: 5 }, waitMs: 30_000 });
    const page = await Promise.race([pending, sleep(20_000, "still waiting", { ref: false })]);
    expect(page).toMatchObject({ reset: "diverged", cursor: START });
  });

  test("misses nothing while messages keep coming", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const sending = (async () => {
      for (const text of numbered(1, 100)) await alice.send(bob.chat, text);
    })();
    const texts = [];
    for (let after = START; texts.length < 100;) {
      const page = await poll(bob.token, { after, waitMs: 25_000 });
      expect(page.events).not.toEqual([]);
      texts.push(...pluck(page.events, "text"));
      after = page.cursor;
    }
    await sending;
    expect(texts).toEqual(numbered(1, 100));
  });
});

test("a request's target may be a whole URL", async () => {
  const [alice] = scene.users("alice");
  const client = await TcpClient.open(scene.server);
  const headers = { Authorization: `Bearer ${alice.token}`, "Content-Length": 0 };
  client.socket.write(httpHead("POST http://chat.example:7420/v1/unread?from=proxy", headers));
  await client.waitForText('"total":0');
  client.socket.write(httpHead("GET HTTPS://chat.example/v1/info"));
  await client.waitForText('"demo":false');
  client.socket.write(httpHead("GET http://chat.example?from=proxy"));
  await client.waitForText("text/html");
});

test("the demo judges a whole URL by its own host, not by the Host header", async () => {
  const { server } = await ownScene({ flags: { "--demo": true } });
  const client = await TcpClient.open(server);
  client.socket.write(httpHead("GET http://elsewhere.example/v1/info"));
  await client.waitForText("HTTP/1.1 403");
});
