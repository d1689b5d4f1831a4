import { describe, expect, test } from "vitest";
import {
  bye,
  numbered,
  ownScene,
  pluck,
  runBida,
  sendFrames,
  sharedScene,
  START,
  TEST_SECRET,
} from "./support/index.js";
import { httpHead, TcpClient } from "./support/tcp.js";

describe("stopping", () => {
  test.each(["SIGTERM", "SIGINT"] as const)("%s answers what was applied, says bye and exits 0", async (signal) => {
    const scene = await ownScene();
    const [alice, bob] = scene.users("alice", "bob");
    const [sender, idle] = await Promise.all([alice.connect(), bob.connect()]);
    for (const frame of sendFrames(bob.chat, numbered(1, 5000))) sender.send(frame);
    await sender.waitForFrame("ok");

    expect(await scene.server.process.kill(signal)).toMatchObject({ code: 0 });
    for (const connection of [sender, idle]) expect(await connection.closed()).toMatchObject(bye("shutdown", true));
    await scene.server.restart();
    expect(pluck(sender.answers, "id")).toEqual(numbered(1, sender.answers.length));
    expect(pluck(await bob.inbox(), "id")).toEqual(pluck(sender.answers, "id"));
  });

  test("answers a waiting long poll, and is not held up by clients that say or read nothing", async () => {
    const scene = await ownScene();
    const [alice, bob] = scene.users("alice", "bob");
    const poll = scene.server.post(bob.token, "events", { after: START, waitMs: 25_000 });
    await Promise.all([TcpClient.open(scene.server), TcpClient.upgraded(scene.server)]);
    (await alice.connect()).socket.pause();
    await alice.send(alice.chat, "never read");

    expect(await scene.server.stop()).toMatchObject({ code: 0 });
    const { status, json } = await poll;
    expect(json).toMatchObject(status === 200 ? { events: [], cursor: START } : bye("shutdown", true));
  });
});

test("the log holds no token, secret or message text, and no line that a user wrote", async () => {
  const scene = await ownScene();
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  const badToken = server.token(alice.name, { ttlSeconds: -600 });
  for (const token of [alice.token, badToken]) {
    const connection = await server.open();
    connection.send([{ type: "hello", token, device: "x\nFORGED\x1b[2J" }, ...sendFrames(bob.chat, ["hi"])]);
    connection.send({ type: "send", id: "k", chat: bob.chat, text: "PRIVATE", data: { k: "PRIVATE" }, "\nFORGED": 1 });
    connection.send("PRIVATE, and not JSON");
    await connection.closed();
    await server.post(token, "send", { id: "h", chat: bob.chat, text: "PRIVATE" });
    await server.post(token, "send", '{"text":"PRIVATE');
    await server.http(`/v1/ws?token=${token}`);
  }
  const { stdout, stderr } = await server.stop();
  const signatures = [alice.token, badToken].map((token) => token.split(".")[2]);
  for (const banned of [...signatures, TEST_SECRET, "PRIVATE", "\nFORGED", "\x1b[2J"]) {
    expect(stdout + stderr).not.toContain(banned);
  }
});

describe("with --demo", () => {
  const scene = sharedScene({ flags: { "--demo": true } });
  const askForToken = (body: unknown, headers = {}) => scene.server.http("/v1/demo/token", { body, headers });

  test("anyone on this machine gets a user's token, and may create groups", async () => {
    expect((await scene.server.http("/v1/info")).json).toMatchObject({ version: expect.any(String), demo: true });
    const { token } = (await askForToken({ user: "小明" }, { origin: scene.server.httpUrl })).json;
    const connection = await scene.server.connect("小明", { token });
    expect(connection.welcome!.user).toBe("小明");
    expect(await connection.request("group.create", { group: "~club", members: [] })).toMatchObject({ type: "ok" });
    expect((await askForToken({ user: "bob" }, { host: `localhost:${scene.server.port}` })).status).toBe(200);
  });

  test("it never gives an admin's token", async () => {
    const { token } = (await askForToken({ user: "admin" })).json;
    expect((await scene.server.post(token, "chats", { as: "alice" })).status).toBe(403);
    expect((await askForToken({ user: "admin", role: "admin" })).status).toBe(400);
  });

  test.each(["{}", '{"user":""}', '{"user":"a\\nb"}', "nonsense"])("the body %s gets 400", async (body) => {
    expect((await askForToken(body)).status).toBe(400);
  });

  test.each([
    { host: "evil.example" },
    { host: "localhost.evil.example" },
    { host: "127.0.0.1.evil.example" },
    { origin: "http://evil.example" },
    { origin: "http://localhost.evil.example" },
    { origin: "null" },
    { "x-forwarded-for": "203.0.113.7" },
    { forwarded: "for=203.0.113.7" },
  ])("a page from elsewhere gets no token: %j", async (headers) => {
    const answer = await askForToken({ user: "alice" }, headers);
    expect([answer.status, answer.json?.token]).toEqual([403, undefined]);
  });

  test("it refuses to listen beyond loopback", async () => {
    // The port is taken, so that nothing would be exposed even if the guard were missing.
    const args = ["serve", "--demo", "--listen", `0.0.0.0:${scene.server.port}`];
    const { code, stderr } = await runBida(args, { cwd: scene.server.dir });
    expect(code).toBeGreaterThan(0);
    expect(stderr).toMatch(/--demo.*loopback/);
  });
});

describe("without --demo", () => {
  const scene = sharedScene();

  test("no token is given away", async () => {
    expect((await scene.server.http("/v1/info")).json).toMatchObject({ demo: false });
    const answer = await scene.server.http("/v1/demo/token", { body: { user: "alice" } });
    expect([401, 403, 404]).toContain(answer.status);
  });

  test("the web chat comes with a strict content policy", async () => {
    const page = await scene.server.http("/");
    expect([page.status, page.headers["content-type"]]).toEqual([200, expect.stringContaining("text/html")]);
    expect(page.headers["content-security-policy"]).toMatch(/default-src 'none'; script-src 'self';/);
    expect(page.headers["content-security-policy"], "avatars may be on any https host").toContain(
      "img-src 'self' data: blob: https:;",
    );
  });

  test("no path reaches the data folder", async () => {
    const client = await TcpClient.open(scene.server);
    client.socket.write(httpHead(`GET /assets/../../../../..${scene.server.dataDir}/secret`));
    await client.waitForText("\r\n\r\n");
    expect(client.received).toMatch(/^HTTP\/1.1 40[04]/);
  });
});
