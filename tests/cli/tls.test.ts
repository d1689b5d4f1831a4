import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Authority, makeToken, removeDir, runBida, scratchDir, Server, spawnBida } from "../harness/index.js";
import { TEST_SECRET, tlsArgs, waitFor, type KeyPair } from "../harness/index.js";
import { EXIT, tailed, testDir, texts } from "./support.js";

const dir = scratchDir();
afterAll(() => removeDir(dir));
const root = new Authority(dir);
const issuer = new Authority(dir, root);
const stranger = new Authority(dir);
const good = issuer.issue();
const TRUSTING = { BIDA_CA_FILE: root.files.cert };

async function serverShowing(pair: KeyPair | undefined): Promise<Server> {
  const server = await Server.start(pair && { args: [...tlsArgs(pair), "--rate-limit", "0"], ca: root.pem });
  onTestFinished(() => server.dispose());
  return server;
}

const envOf = (user: string, url: string) => ({
  BIDA_URL: url,
  BIDA_TOKEN: makeToken(user),
  XDG_STATE_HOME: testDir(),
});

const send = (url: string, env: object) =>
  runBida(["send", "user:bob", "hi"], { env: { ...envOf("alice", url), ...env } });

function tail(url: string) {
  const process = spawnBida(["tail"], { env: { ...envOf("bob", url), ...TRUSTING } });
  onTestFinished(async () => void (await process.kill()));
  return process;
}

test("send and tail carry megabytes over wss://, by name and by address", async () => {
  const server = await serverShowing(good);
  const bob = tail(`wss://localhost:${server.port}`);
  const lines = Array.from({ length: 300 }, (_, index) => String(index).padEnd(15_000, "."));
  const env = { ...envOf("alice", server.httpUrl), ...TRUSTING };
  expect(await runBida(["send", "user:bob"], { env, input: lines.join("\n") })).toMatchObject({ code: EXIT.ok });
  expect(texts(await tailed(bob, lines.length))).toEqual(lines);
  expect(await bob.kill("SIGTERM")).toMatchObject({ code: EXIT.ok, stderr: "" });
});

test("a file goes up and comes down through TLS, and download checks the certificate too", async () => {
  const { wsUrl } = await serverShowing(good);
  const content = "0123456789".repeat(500_000);
  const path = join(testDir(), "digits.txt");
  writeFileSync(path, content);
  const sent = await runBida(["send", "user:bob", "--file", path], { env: { ...envOf("alice", wsUrl), ...TRUSTING } });
  expect(sent).toMatchObject({ code: EXIT.ok, stderr: "" });
  const download = (env: object) =>
    runBida(["download", "user:alice", "1", "--output", "-"], { env: { ...envOf("bob", wsUrl), ...env } });
  expect((await download(TRUSTING)).stdout === content).toBe(true);
  expect(await download({})).toMatchObject({ code: EXIT.failure, stderr: expect.stringContaining("--ca-file") });
});

test("the system's roots are trusted, unless --ca-file replaces them; that may name an intermediate", async () => {
  const { wsUrl } = await serverShowing(good);
  const system = { SSL_CERT_FILE: root.files.cert };
  expect(await send(wsUrl, system)).toMatchObject({ code: EXIT.ok });
  expect(await send(wsUrl, { ...system, BIDA_CA_FILE: stranger.files.cert })).toMatchObject({ code: EXIT.failure });
  expect(await send(wsUrl, { BIDA_CA_FILE: issuer.files.cert })).toMatchObject({ code: EXIT.ok });
});

test.each<[string, KeyPair, string, RegExp]>([
  ["an unknown issuer", stranger.issue(), "127.0.0.1", /unable to get local issuer/],
  ["another name", issuer.issue({ names: "DNS:chat.test, IP:127.0.0.1" }), "localhost", /hostname mismatch/],
  ["another address", issuer.issue({ names: "DNS:localhost, DNS:127.0.0.1" }), "127.0.0.1", /IP address mismatch/],
  ["an expired certificate", issuer.issue({ days: -1 }), "localhost", /has expired/],
])("%s ends a command, before the server is told anything", async (_, pair, host, cause) => {
  const server = await serverShowing(pair);
  const { code, stderr } = await send(`wss://${host}:${server.port}`, TRUSTING);
  expect(code).toBe(EXIT.failure);
  expect(stderr).toMatch(/certificate is refused.*--ca-file/);
  expect(stderr).toMatch(cause);
  await server.restart({ args: [], ca: undefined });
  expect(await server.call("bob", "unread")).toMatchObject({ total: 0 });
});

test.each([
  [["chat", "user:bob"], "from chat\n", ""],
  [["trace", "alice", "k"], "", "Stored as message 1"],
])("bida %j works with a certificate that passes, and ends on one that fails", async (args, input, output) => {
  const server = await serverShowing(good);
  await server.call("alice", "send", { id: "k", chat: "user:bob", text: "hi" });
  const env = { ...envOf("ops", server.wsUrl), BIDA_TOKEN: makeToken("ops", { admin: true }) };
  expect(await runBida(args, { env: { ...env, ...TRUSTING }, input })).toMatchObject({
    code: EXIT.ok,
    stdout: expect.stringContaining(output),
  });
  expect(await server.call("bob", "unread")).toMatchObject({ total: input ? 2 : 1 });
  expect(await runBida(args, { env: { ...env, BIDA_CA_FILE: stranger.files.cert }, input })).toMatchObject({
    code: EXIT.failure,
    stderr: expect.stringMatching(/certificate is refused.*--ca-file/),
  });
});

test("a client that has been connected waits out a bad certificate, and says why", async () => {
  const server = await serverShowing(good);
  const bob = tail(server.wsUrl);
  await server.call("alice", "send", { chat: "user:bob", text: "before" });
  await tailed(bob, 1);
  await server.kill();
  await server.restart({ args: tlsArgs(stranger.issue()) });
  await bob.waitForOutput("stderr", /waiting for the server.*certificate is refused/);
  await server.restart({ args: tlsArgs(good) });
  await server.call("alice", "send", { chat: "user:bob", text: "after" });
  expect(texts(await tailed(bob, 2))).toEqual(["before", "after"]);
});

test("a host's name is sent in the handshake, and an address is not", async () => {
  for (const [host, expected] of [
    ["localhost", "localhost"],
    ["127.0.0.1", false],
  ]) {
    const names: unknown[] = [];
    const listener = createServer({ cert: readFileSync(good.cert), key: readFileSync(good.key) }, (socket) => {
      names.push((socket as { servername?: unknown }).servername);
      socket.destroy();
    });
    onTestFinished(() => void listener.close());
    await once(listener.listen(0, "127.0.0.1"), "listening");
    tail(`wss://${host}:${(listener.address() as AddressInfo).port}`);
    await waitFor(() => names.length);
    expect(names[0]).toBe(expected);
  }
});

test("the wrong scheme is named as the cause, either way", async () => {
  const [secure, plain] = await Promise.all([serverShowing(good), serverShowing(undefined)]);
  await tail(`ws://127.0.0.1:${secure.port}`).waitForOutput(
    "stderr",
    /status 400; if the server speaks TLS, write wss/,
  );
  await tail(`wss://127.0.0.1:${plain.port}`).waitForOutput("stderr", /does not speak TLS/);
});

test("a CA file that cannot be used, and bench over TLS, are refused at once", async () => {
  const { wsUrl } = await serverShowing(good);
  const refusal = (code: number, cause: RegExp) => ({ code, stderr: expect.stringMatching(cause) });
  expect(await send(wsUrl, { BIDA_CA_FILE: `${dir}/absent` })).toMatchObject(
    refusal(EXIT.failure, /CA file \S+absent: No such file/),
  );
  expect(await send(wsUrl, { BIDA_CA_FILE: good.key })).toMatchObject(
    refusal(EXIT.failure, /expected PEM certificates/),
  );
  const bench = await runBida(["bench", "--url", wsUrl], { env: { BIDA_SECRET: TEST_SECRET } });
  expect(bench).toMatchObject(refusal(EXIT.usage, /does not speak TLS/));
});
