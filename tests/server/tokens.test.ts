import { describe, expect, test } from "vitest";
import { bye, overBothTransports, runBida, sharedScene, START, TEST_SECRET, unique, User } from "./support/index.js";

const scene = sharedScene();
const nowSeconds = () => Math.floor(Date.now() / 1000);
const claimsOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());

overBothTransports(scene, () => {
  const withToken = (options: object) => new User(scene.server, unique("alice"), scene.transport, options);

  test.each([
    ["is signed with another secret", { secret: "another secret, also of 32 bytes or more" }],
    ["is not signed", { algorithm: "none" }],
    ["names another algorithm than it is signed with", { header: { alg: "HS512" } }],
    ["has no sub", { claims: { sub: undefined } }],
    ["has an empty sub", { claims: { sub: "" } }],
    ["has a control character in sub", { claims: { sub: "a\nb" } }],
    ["has a NUL in sub", { claims: { sub: "alice\0x" } }],
    ["has a sub of 129 bytes", { claims: { sub: "x".repeat(129) } }],
    ["has no exp", { claims: { exp: undefined } }],
    ["has an exp that is no number", { claims: { exp: "never" } }],
    ["has no aud", { claims: { aud: undefined } }],
    ["is for another audience", { claims: { aud: "shop" } }],
    ["is not valid yet", { claims: { nbf: nowSeconds() + 3000 } }],
    ["is both expired and wrongly signed", { ttlSeconds: -600, secret: "another secret, also of 32 bytes or more" }],
  ])("a token that %s is unauthorized", async (_, options) => {
    expect(await withToken(options).ask("unread")).toMatchObject(bye("unauthorized", false));
  });

  test.each([
    ["is signed with HS384", () => ({ algorithm: "HS384" })],
    ["is signed with HS512", () => ({ algorithm: "HS512" })],
    ["is an OAuth access token", () => ({ header: { typ: "at+jwt", kid: "k1" } })],
    ["has no typ", () => ({ header: { typ: undefined } })],
    ["comes from a clock 50 s ahead", () => ({ claims: { nbf: nowSeconds() + 50, iat: nowSeconds() + 50 } })],
    ["has no iat", () => ({ claims: { iat: undefined } })],
    ["has a NUL in a claim of the app's own", () => ({ claims: { note: "a\0b" } })],
  ])("a token that %s is accepted", async (_, options) => {
    expect(await withToken(options()).verdict("unread")).toBe("ok");
  });

  test.each([
    [{ secret: "another secret, also of 32 bytes or more" }, "not signed by this server's secret"],
    [{ header: { alg: "RS256" } }, "its `alg` is another"],
    [{ claims: { sub: 2 ** 60 } }, "no whole one below 2^53; write it as a string"],
    [{ claims: { sub: 1e30 } }, "write it as a string"],
    [{ claims: { nbf: "now" } }, "`nbf` that is not a number"],
    [{ claims: { nbf: nowSeconds() + 3000 } }, "over a minute ahead"],
    [{ claims: { exp: "1900000000" } }, "as a number"],
  ])("the refusal of %j names its cause", async (options, cause) => {
    expect((await withToken(options).ask("unread")).message).toContain(cause);
  });

  test("an expired token is told apart, so that the client fetches another", async () => {
    expect(await withToken({ ttlSeconds: -600 }).ask("unread")).toMatchObject(bye("token_expired", true));
  });

  test("the app's own claims do no harm, and a role of its own gives no more rights", async () => {
    const user = withToken({ claims: { role: "moderator", iss: "shop", iat: nowSeconds(), plan: { seats: 3 } } });
    expect(await user.verdict("unread")).toBe("ok");
    expect(await user.verdict("user.ban", { user: "x", on: true })).toBe("forbidden");
  });

  test("an admin acts as a user, under that user's name and request ids", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const request = { id: "k1", chat: bob.chat, text: "hi" };
    await scene.admin.must("send", { ...request, as: alice.name });
    expect(await bob.inbox()).toMatchObject([{ chat: alice.chat, from: alice.name, id: "k1" }]);
    expect(await alice.ask("send", request)).toMatchObject({ type: "ok", seq: 1, duplicate: true });
    expect(await scene.admin.must("unread", { as: bob.name })).toMatchObject({ total: 1, head: 1 });
  });

  test("an admin who acts as a user has only that user's rights", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([bob]);
    const as = alice.name;
    expect(await scene.admin.verdict("history", { as, chat })).toBe("not_found");
    expect(await scene.admin.verdict("send", { as, chat, text: "hi" })).toBe("not_found");
    expect(await scene.admin.verdict("user.ban", { as, user: bob.name, on: true })).toBe("forbidden");
  });

  test("as is forbidden to anyone else, even with their own name", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    expect(await alice.verdict("chats", { as: bob.name })).toBe("forbidden");
    expect(await alice.verdict("send", { as: alice.name, chat: bob.chat, text: "hi" })).toBe("forbidden");
    expect((await scene.server.post(alice.token, "events", { as: bob.name, waitMs: 0 })).status).toBe(403);
  });
});

test.each(["", "nonsense", "a.b.c", "e30.e30.", "....."])("the token '%s' is unauthorized", async (token) => {
  const connection = await scene.server.open();
  connection.send({ type: "hello", token });
  expect(await connection.closed()).toMatchObject(bye("unauthorized", false));
  expect(await scene.server.post(token, "unread")).toMatchObject({ status: 401, json: bye("unauthorized", false) });
});

test("an HTTP request without a token is unauthorized", async () => {
  expect(await scene.server.http("/v1/unread", { body: {} })).toMatchObject({
    status: 401,
    json: bye("unauthorized", false),
  });
});

test("an integer sub means its decimal string", async () => {
  const connection = await scene.server.open();
  expect((await connection.hello(scene.server.token(4217))).user).toBe("4217");
});

test("the welcome tells an admin so", async () => {
  expect((await scene.admin.connect()).welcome!.admin).toBe(true);
  expect((await scene.users("alice")[0].connect()).welcome!.admin).toBeFalsy();
});

describe("on an open connection", () => {
  test("expiry ends it, unless a token frame came first", async () => {
    const [alice] = scene.users("alice");
    const token = scene.server.token(alice.name, { ttlSeconds: 4 });
    const poll = scene.server.post(token, "events", { after: START, waitMs: 25_000 });
    const [refreshed, expiring] = await Promise.all([alice.connect({ token }), alice.connect({ token })]);
    refreshed.send({ type: "token", token: alice.token });

    expect(await expiring.closed()).toMatchObject(bye("token_expired", true));
    expect(Date.now()).toBeGreaterThanOrEqual((claimsOf(token).exp - 1) * 1000);
    await refreshed.ping();
    expect(refreshed.frames.map((frame) => frame.type)).toEqual(["welcome", "pong"]);

    await scene.admin.send(alice.chat, "after the expiry");
    expect((await poll).text).not.toContain("after the expiry");
    await refreshed.waitForFrame("message");
  });

  test.each([
    ["another user", () => scene.server.token("mallory")],
    ["another role", (name: string) => scene.server.token(name, { admin: true })],
    ["the support role", (name: string) => scene.server.token(name, { support: true })],
    ["no valid signature", (name: string) => scene.server.token(name, { algorithm: "none" })],
  ])("a new token with %s ends it", async (_, tokenFor) => {
    const [alice] = scene.users("alice");
    const connection = await alice.connect();
    connection.send({ type: "token", token: tokenFor(alice.name) });
    expect(await connection.closed()).toMatchObject(bye("unauthorized", false));
  });
});

describe("bida token", () => {
  const print = async (...args: string[]) =>
    (await runBida(["token", ...args], { env: { BIDA_SECRET: TEST_SECRET }, cwd: scene.server.dir })).stdout.trim();

  test("prints a token that lasts an hour", async () => {
    const token = await print("小明");
    expect((await scene.server.connect("小明", { token })).welcome).toMatchObject({ user: "小明" });
    expect(Math.abs(claimsOf(token).exp - nowSeconds() - 3600)).toBeLessThan(60);
    expect(Math.abs(claimsOf(token).iat - nowSeconds())).toBeLessThan(60);
    expect(claimsOf(token).role).toBeUndefined();
  });

  test("takes --support", async () => {
    expect(claimsOf(await print("helpdesk", "--support"))).toMatchObject({ sub: "helpdesk", role: "support" });
  });

  test("takes --admin and --ttl", async () => {
    const claims = claimsOf(await print("backend", "--admin", "--ttl", "30d"));
    expect(claims).toMatchObject({ sub: "backend", aud: "bida", role: "admin" });
    expect(Math.abs(claims.exp - nowSeconds() - 30 * 86_400)).toBeLessThan(60);
  });
});
