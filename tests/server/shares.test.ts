// One user's share of connections, buffers and stored content, under the default limits.
import { describe, expect, test } from "vitest";
import { bye, KIB, METRICS_ARGS, MIB, ownScene, pluck, range, runBida, scrape, START } from "./support/index.js";
import { waitFor, waitForMetric, type Connection, type SceneOptions, type User } from "./support/index.js";
import { httpHead, longTextHeader, TcpClient } from "./support/tcp.js";

const CONNECTIONS = 100;
const LONG_TEXT = "x".repeat(64 * KIB);

const stillOpen = (connections: Connection[]) => connections.filter(({ closeCode }) => !closeCode);

/** A server with the default limits, a careless user, and two bystanders who are connected. */
async function sceneWithBystanders(flags: SceneOptions["flags"] = {}, options?: SceneOptions) {
  const defaults = { "--rate-limit": false, "--threads": "2", [METRICS_ARGS[0]]: METRICS_ARGS[1] };
  const scene = await ownScene({ flags: { ...defaults, ...flags }, ...options });
  const [alice, bob, careless] = scene.users("alice", "bob", "careless");
  const [sender, recipient] = await Promise.all([alice.connect({ autoAck: true }), bob.connect({ autoAck: true })]);

  async function expectBystandersServed() {
    const text = "x".repeat(30_000);
    const { seq } = await sender.request("send", { chat: bob.chat, text });
    await alice.send(bob.chat, text);
    await recipient.waitForFrame("message", { seq: seq + 1 });
  }
  return { scene, server: scene.server, alice, bob, careless, expectBystandersServed };
}

async function inTurn<T>(count: number, make: () => Promise<T>): Promise<T[]> {
  const made = [];
  while (made.length < count) made.push(await make());
  return made;
}

describe("connections", () => {
  test("past 100, the one that has been silent longest makes way", async () => {
    const { careless, expectBystandersServed } = await sceneWithBystanders();
    const devices = await inTurn(CONNECTIONS, () => careless.connect());
    expect(devices[0].welcome!.limits.connections).toBe(CONNECTIONS);
    await devices[0].ping();
    await careless.connect();
    expect(await devices[1].closed()).toMatchObject(bye("too_many_connections", true));
    await Promise.all(devices.filter((device) => device !== devices[1]).map((device) => device.ping()));
    await expectBystandersServed();
  });

  test("a closed one leaves room, an admin has no limit, and the limit can be set", async () => {
    const { scene, server, careless } = await sceneWithBystanders({ "--user-connections": "2" });
    const [kept, closed] = await inTurn(2, () => careless.connect());
    closed.close();
    await waitForMetric(server, "bida_connections", 3);
    await careless.connect();
    const ofAdmin = await inTurn(5, () => scene.admin.connect());
    await Promise.all([kept, ...ofAdmin].map((device) => device.ping()));
    await Promise.all([careless.connect(), careless.connect()]);
    expect(await kept.closed()).toMatchObject(bye("too_many_connections", true));
  });

  test("long polls count too", async () => {
    const { server, careless } = await sceneWithBystanders({ "--user-connections": "2" });
    const polls = range(1, 3).map(() => server.post(careless.token, "events", { after: START, waitMs: 60_000 }));
    for (const poll of polls) poll.catch(() => {});
    const first = await Promise.race(polls);
    expect(first).toMatchObject({ status: 429, json: bye("too_many_connections", true) });
    expect(first.headers["retry-after"]).toBe("1");
  });

  test("5,000 that catch up and never read cost what 100 do", async () => {
    const { scene, server, careless, expectBystandersServed } = await sceneWithBystanders();
    await scene.admin.sendAll(careless.chat, Array(100).fill(LONG_TEXT));
    const startBytes = server.process.rssBytes();
    const openAndNeverRead = async () => {
      const device = await server.open();
      device.socket.pause();
      device.send({ type: "hello", token: careless.token, after: "oldest" });
    };
    await inTurn(10, async () => {
      await Promise.all(range(1, 500).map(openAndNeverRead));
      await expectBystandersServed();
    });
    await waitForMetric(server, "bida_connections", (open) => open <= CONNECTIONS + 2);
    expect(server.process.peakRssBytes() - startBytes).toBeLessThan(192 * MIB);
  });

  test("when sockets run out, the user with the most gives one up", async () => {
    const wrapper = ["prlimit", "--nofile=128"];
    const { scene, server, careless, expectBystandersServed } = await sceneWithBystanders({}, { wrapper });
    const { bida_sockets_limit: limit } = await scrape(server);
    expect(limit).toBeLessThan(CONNECTIONS);
    const hoarded = await inTurn(limit - 2, () => careless.connect());
    const newcomers = await Promise.all(scene.users("a", "b", "c").map((user) => user.connect()));
    await expectBystandersServed();
    expect(await hoarded[0].closed()).toMatchObject(bye("too_many_connections", true));
    await Promise.all(newcomers.map((device) => device.ping()));
  });
});

describe("buffers", () => {
  test("requests are charged for the bytes that have arrived, not for those that they announce", async () => {
    const { server, careless, expectBystandersServed } = await sceneWithBystanders();
    const head = httpHead("POST /v1/send", { Authorization: `Bearer ${careless.token}`, "Content-Length": 320 * KIB });
    const requests = await inTurn(620, async () => {
      const client = await TcpClient.open(server);
      client.socket.write(`${head}0123456789`);
      return client;
    });
    const message = await TcpClient.upgraded(server);
    message.socket.write(Buffer.concat([longTextHeader(MIB), Buffer.from("0123456789")]));
    await expectBystandersServed();
    expect((await scrape(server)).bida_buffer_bytes).toBeLessThan(128 * KIB);

    const turnedAway = () => requests.filter(({ received }) => /^HTTP\/1.1 429[^]*too_many_connections/.test(received));
    await waitFor(() => turnedAway().length === requests.length - CONNECTIONS);
  });

  /** Connections that each hold most of a message of 1 MiB. */
  const holdBuffers = (user: User, count: number) =>
    inTurn(count, async () => {
      const device = await user.connect();
      await new Promise((resolve) => device.socket.send(" ".repeat(MIB - KIB), { fin: false }, resolve));
      return device;
    });

  test("one user holds at most 64 MiB, over WebSocket and HTTP together", async () => {
    const { server, careless, expectBystandersServed } = await sceneWithBystanders();
    const request = await TcpClient.open(server);
    request.socket.write(
      httpHead("POST /v1/send", { Authorization: `Bearer ${careless.token}`, "Content-Length": MIB }),
    );
    request.socket.write(" ".repeat(MIB - KIB));
    await waitForMetric(server, "bida_buffer_bytes", (bytes) => bytes >= MIB - 16 * KIB);
    const devices = await holdBuffers(careless, 90);
    await request.waitForText("HTTP/1.1 503");
    expect(await devices[0].closed()).toMatchObject(bye("unavailable", true));
    expect((await scrape(server)).bida_buffer_bytes).toBeLessThanOrEqual(64 * MIB);
    await expectBystandersServed();
  });

  test("when they run out, the heaviest users pay, and not the oldest or the next to ask", async () => {
    const { scene, server, alice, expectBystandersServed } = await sceneWithBystanders();
    const modest = await holdBuffers(alice, 2);
    const heavy = [];
    for (const user of scene.users("a", "b", "c", "d", "e", "f", "g", "h"))
      heavy.push(...(await holdBuffers(user, 30)));
    await waitFor(() => stillOpen(heavy).length <= 192);
    modest.push(...(await holdBuffers(alice, 2)));
    await expectBystandersServed();
    expect((await scrape(server)).bida_buffer_bytes).toBeLessThanOrEqual(192 * MIB);

    for (const device of modest) device.socket.send('{"type":"ping"}');
    await Promise.all(modest.map((device) => device.waitForFrame("pong")));
  });
});

describe("stored content", () => {
  /** After the burst, a long message has to wait for over an hour. */
  const SMALL_AMOUNT = { "--daily-content": "1MiB", "--content-burst": "1MiB" };

  /** Repeats the request over HTTP until it is turned away, and says how often it passed. */
  async function passesUntilLimited(user: User, type: string, fields: (n: number) => object) {
    for (let passed = 0; passed < 2000; passed++) {
      const answer = await user.ask(type, fields(passed));
      if (answer.type === "ok") continue;
      expect(answer).toMatchObject({ ...bye("rate_limited", true), message: expect.stringContaining("daily") });
      return passed;
    }
    throw new Error(`${type} was never limited`);
  }

  test("a user may store 32 MiB at once, and then waits for a gibibyte a day", async () => {
    const { server, careless, expectBystandersServed } = await sceneWithBystanders();
    const device = await careless.connect();
    expect(device.welcome!.limits).toMatchObject({ storedBytesBurst: 32 * MIB, storedBytesPerDay: 1024 * MIB });
    const startMs = performance.now();
    const long = { chat: "user:nobody", text: LONG_TEXT };
    await careless.sendAll(long.chat, Array(500).fill(LONG_TEXT));
    const stored = 500 + (await passesUntilLimited(careless, "send", () => long));
    const refilledBytes = ((performance.now() - startMs) / 86_400_000) * 1024 * MIB;
    expect(stored * LONG_TEXT.length).toBeLessThanOrEqual(32 * MIB + refilledBytes);
    await expectBystandersServed();

    // Over WebSocket the next one is delayed, not refused, and the one behind it keeps its place.
    device.send([
      { type: "send", id: "long", ...long },
      { type: "send", id: "short", chat: long.chat, text: "hi" },
    ]);
    await device.waitForFrame("ok", { id: "short" });
    expect(pluck(device.answers, "seq")).toEqual([stored + 1, stored + 2]);
    expect((await server.post(careless.token, "unread")).status).toBe(200);
  });

  test("while content waits, the user still receives, reads, recalls and blocks", async () => {
    const { server, alice, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    const long = { chat: alice.chat, text: LONG_TEXT };
    expect(await passesUntilLimited(careless, "send", () => long)).toBe(15);
    const refusal = await server.post(careless.token, "send", { id: "later", ...long });
    expect(Number(refusal.headers["retry-after"])).toBeGreaterThan(10);

    const device = await careless.connect({ autoAck: true });
    device.send({ type: "send", id: "waits", ...long });
    await alice.send(careless.chat, "hello");
    await device.waitForFrame("message", { text: "hello" });
    await device.ping();
    await careless.must("read", { chat: alice.chat, seq: 16 });
    await careless.must("recall", { chat: alice.chat, seq: 1 });
    await careless.must("block", { user: "someone", on: true });
    expect(await careless.history(alice.chat, { limit: 1 })).toMatchObject([{ seq: 16 }]);
    expect(device.answers).toEqual([]);
  });

  test("with `overtake` that holds on the same connection, where all other writes keep their order", async () => {
    const { alice, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    const chat = alice.chat;
    await passesUntilLimited(careless, "send", () => ({ chat, text: LONG_TEXT }));
    const requests = (name: string) => [
      { type: "send", id: `${name} long`, chat, text: LONG_TEXT },
      { type: "history", id: `${name} history`, chat, limit: 1 },
      { type: "mute", id: `${name} mute`, chat, on: true },
      { type: "recall", id: `${name} recall`, chat, seq: 1 },
      { type: "watch", users: [alice.name] },
      { type: "send", id: `${name} short`, chat, text: "hi" },
      { type: "read", id: `${name} read`, chat, seq: 15 },
      { type: "block", id: `${name} block`, user: "someone", on: true },
    ];
    const [plain, device] = [await careless.connect(), await careless.connect({ overtake: true })];
    plain.send(requests("plain"));
    device.send(requests("my"));
    await device.waitForFrame("ok", { id: "my block" });
    await Promise.all([plain.ping(), device.ping()]);
    expect(pluck(device.ofType("ok"), "id")).toEqual(["my history", "my recall", "my read", "my block"]);
    expect(plain.answers).toEqual([]);
  });

  test("closing the connection before the answers come does not lower the charge", async () => {
    const { scene, server, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    const chat = await scene.group([careless], { data: { about: "x".repeat(60 * KIB) } });
    // One write on each connection, since the server drops those of a closed one that are waiting for a later turn.
    let renames = 0;
    while (renames < 30 && (await careless.verdict("send", { chat, text: "hi" })) !== "rate_limited") {
      const name = `${++renames}`;
      const client = await careless.connect();
      // The server then reads the request and the end of the connection together.
      server.process.child.kill("SIGSTOP");
      client.send({ type: "group.update", id: name, chat, name });
      client.socket.terminate();
      server.process.child.kill("SIGCONT");
      await waitFor(async () => (await careless.must("chats", { chat })).chats[0].name === name);
    }
    expect(renames).toBeLessThan(20);
  });

  test("each new member of a group is charged for", async () => {
    const { scene, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    const chats = await inTurn(10, () => scene.group([careless]));
    const add = (n: number) => ({ chat: chats[n], members: range(1, 1000).map((member) => `${n}-${member}`) });
    expect(await passesUntilLimited(careless, "group.add", add)).toBeLessThan(5);
  });

  test("what counts is what is stored: a group's data again at each change, and a place in each inbox", async () => {
    const { scene, alice, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    const described = await scene.group([careless], { data: { about: "x".repeat(60 * KIB) } });
    const renames = await passesUntilLimited(careless, "group.update", (n) => ({ chat: described, name: `${n}` }));
    expect(renames).toBeLessThan(12);
    const large = await scene.group([alice, ...range(2, 2000).map((n) => `member${n}`)]);
    expect(await passesUntilLimited(alice, "send", () => ({ chat: large, text: "hi" }))).toBeLessThan(40);
  });

  test("writes without content wait too, once they have overdrawn the amount by a second burst", async () => {
    const flags = { "--daily-content": "1MiB", "--content-burst": "128KiB", "--rate-limit": "1000" };
    const { scene, careless } = await sceneWithBystanders(flags);
    const chat = await scene.group([careless]);
    const toggle = (n: number) => ({ id: `${n}`.padEnd(128, "x"), chat, on: n % 2 === 0 });
    const toggles = await passesUntilLimited(careless, "mute", toggle);
    expect(toggles * 128).toBeGreaterThan(128 * KIB);
    expect(toggles * 128).toBeLessThan(256 * KIB);
    expect(await careless.history(chat)).toEqual([]);
  });

  test("repeats and refusals store no content, and cost none", async () => {
    const { careless } = await sceneWithBystanders(SMALL_AMOUNT);
    await inTurn(30, () => careless.send(careless.chat, LONG_TEXT, { id: "once" }));
    const refusals = await inTurn(30, () => careless.verdict("send", { chat: "group:none", text: LONG_TEXT }));
    expect(new Set(refusals)).toEqual(new Set(["not_found"]));
  });

  test("admins are exempt, and --rate-limit 0 lifts it for all", async () => {
    const { scene, careless } = await sceneWithBystanders(SMALL_AMOUNT);
    await inTurn(30, () => scene.admin.send(careless.chat, LONG_TEXT, { as: careless.name }));
    await scene.restartWith(SMALL_AMOUNT);
    await inTurn(30, () => careless.send(careless.chat, LONG_TEXT));
    expect((await careless.connect()).welcome!.limits.storedBytesPerDay).toBe(0);
  });

  test.each([
    ["2 gb", 2e9],
    ["512mib", 512 * MIB],
  ])("the amount may be written as %s", async (size, bytes) => {
    const { careless } = await sceneWithBystanders({ "--daily-content": size });
    expect((await careless.connect()).welcome!.limits.storedBytesPerDay).toBe(bytes);
  });

  test.each(["1024", "1.5GiB", "-1MiB", "2TiB", "lots of GB", "1KiB"])("%s is refused as the amount", async (size) => {
    const { code, stderr } = await runBida(["serve", `--daily-content=${size}`]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/--daily-content.*expected/)]);
  });
});
