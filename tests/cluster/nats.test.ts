// How a node connects to NATS: TLS, credentials, and servers that do not play along.
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { ownDir } from "../ops/support.js";
import { Authority, freePort, METRICS_ARGS, Process, scrape, sharedServices, waitFor } from "./support/index.js";
import { waitForMetric, type KeyPair, type Server } from "./support/index.js";

const services = sharedServices();
const AWKWARD_PASSWORD = 'p@ss/w:rd%"\\ é';

async function startNats(...args: string[]): Promise<number> {
  const port = await freePort();
  const nats = new Process(["/usr/sbin/nats-server", "--addr", "127.0.0.1", "--port", String(port), ...args]);
  onTestFinished(async () => void (await nats.kill()));
  await nats.waitForOutput("stderr", /Server is ready/);
  return port;
}

const tlsOf = ({ cert, key }: KeyPair) => ["--tls", "--tlscert", cert, "--tlskey", key];

/** Greets as NATS does, and then only listens. */
async function startMuteNats(info: object) {
  const mute = { port: 0, heard: "", sockets: [] as Socket[] };
  const listener = createServer((socket) => {
    mute.sockets.push(socket);
    socket.on("error", () => {}).on("data", (bytes) => (mute.heard += bytes.toString("latin1")));
    socket.write(`INFO ${JSON.stringify({ proto: 1, max_payload: 1024, ...info })}\r\n`);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    listener.close();
    for (const socket of mute.sockets) socket.destroy();
  });
  mute.port = (listener.address() as AddressInfo).port;
  return mute;
}

const nodeOn = (BIDA_NATS: string, env = {}) =>
  services.node("postgres", { args: METRICS_ARGS, env: { BIDA_NATS, ...env } });

async function expectDown(node: Server, cause: RegExp): Promise<void> {
  expect((await node.process.waitForOutput("stderr", /cannot reach NATS.*/))[0]).toMatch(cause);
  expect(await scrape(node)).toMatchObject({ bida_nats_up: 0 });
  expect(node.logs).not.toContain("hunter2");
}

test("tls:// sends no password to a server without TLS", async () => {
  const plain = await startMuteNats({ auth_required: true });
  const node = await nodeOn(`tls://bida:hunter2@127.0.0.1:${plain.port}`);
  await expectDown(node, /the URL says tls:\/\/, but the server has no TLS/);
  expect(plain.heard).toBe("");
});

test("typing crosses a NATS with TLS, and a password that needs escapes", async () => {
  const authority = new Authority(ownDir());
  const port = await startNats(...tlsOf(authority.issue()), "--user", "bi da", "--pass", AWKWARD_PASSWORD);
  const url = `tls://bi%20da:${encodeURIComponent(AWKWARD_PASSWORD)}@127.0.0.1:${port}`;
  const [a, b] = await Promise.all([url, url].map((url) => nodeOn(url, { SSL_CERT_FILE: authority.files.cert })));
  for (const node of [a, b]) await waitForMetric(node, "bida_nats_up", 1);
  const [alice, bob] = [await a.connect("alice"), await b.connect("bob")];
  await alice.request("send", { chat: "user:bob", text: "hi" });
  await bob.waitForFrame("message");
  await waitFor(() => {
    alice.send({ type: "typing", chat: "user:bob" });
    return bob.ofType("typing")[0];
  });
  expect(a.logs + b.logs).not.toContain("NATS");
  for (const node of [a, b]) expect(await node.stop()).toMatchObject({ code: 0 });
});

test("a user without a password is a token", async () => {
  const port = await startNats("--auth", "to/ken");
  await waitForMetric(await nodeOn(`nats://to%2Fken@127.0.0.1:${port}`), "bida_nats_up", 1);
  await expectDown(await nodeOn(`nats://hunter2@127.0.0.1:${port}`), /Authentication Violation/);
});

test("a certificate must be trusted, and name the host", async () => {
  const authority = new Authority(ownDir());
  const port = await startNats(...tlsOf(authority.issue({ names: "DNS:localhost" })));
  const trust = { SSL_CERT_FILE: authority.files.cert };
  await waitForMetric(await nodeOn(`tls://localhost:${port}`, trust), "bida_nats_up", 1);
  await expectDown(await nodeOn(`tls://bida:hunter2@127.0.0.1:${port}`, trust), /mismatch/);
  await expectDown(await nodeOn(`tls://bida:hunter2@localhost:${port}`), /issuer|verify/);
});

test("a handshake that stalls is given up, shows as down all along, and does not hold up a stop", async () => {
  const stalling = await startMuteNats({ tls_required: true });
  const url = `tls://127.0.0.1:${stalling.port}`;
  const [alone, withAnother] = await Promise.all([nodeOn(url), nodeOn(`${url},${services.nats.url}`)]);
  expect(await scrape(alone)).toMatchObject({ bida_nats_up: 0 });
  await expectDown(alone, /Timeout/);
  await waitForMetric(withAnother, "bida_nats_up", 1);
  await waitFor(() => stalling.sockets.length >= 3);
  expect(await alone.stop()).toMatchObject({ code: 0 });
});
