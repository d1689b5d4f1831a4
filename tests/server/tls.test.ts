import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type ConnectionOptions } from "node:tls";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Authority, bye, httpCall, METRICS_ARGS, numbered, openssl, ownScene, pluck, range } from "./support/index.js";
import { removeDir, runBida, scrape, scratchDir, Server, tlsArgs, waitFor, waitForMetric } from "./support/index.js";
import { Files, MIB, seededBytes } from "./support/index.js";
import type { KeyPair } from "./support/index.js";
import { httpHead, TcpClient } from "./support/tcp.js";

const dir = scratchDir();
afterAll(() => removeDir(dir));
const root = new Authority(dir);
const issuer = new Authority(dir, root);
const good = issuer.issue();

/** A server on files of its own, which `install` replaces. */
async function tlsServer(args: string[] = [], pair = good) {
  const folder = scratchDir();
  const files = { cert: join(folder, "cert.pem"), key: join(folder, "key.pem") };
  const install = ({ cert, key }: KeyPair) => (copyFileSync(cert, files.cert), copyFileSync(key, files.key));
  install(pair);
  const server = await Server.start({
    args: [...tlsArgs(files), ...METRICS_ARGS, "--rate-limit", "0", ...args],
    ca: root.pem,
  });
  onTestFinished(async () => (await server.dispose(), removeDir(folder)));
  return { server, files, install };
}

async function handshake(server: Server, options: ConnectionOptions = {}) {
  const socket = connect({ host: "127.0.0.1", port: server.port, ca: root.pem, ...options });
  onTestFinished(() => void socket.destroy());
  await once(socket, "secureConnect");
  return socket.on("error", () => {});
}

const certificateOf = (pair: KeyPair) => new X509Certificate(readFileSync(pair.cert));
const shownBy = async (server: Server) => (await handshake(server)).getPeerCertificate().fingerprint256;

/** Sends SIGHUP, and returns what the server logs about it. */
async function hangUp(server: Server): Promise<string> {
  const before = server.logs.length;
  server.process.child.kill("SIGHUP");
  return waitFor(() => /.*(reloaded|keeping|SIGHUP).*\n/.exec(server.logs.slice(before))?.[0]);
}

describe("a server with TLS", () => {
  test("carries WebSocket and HTTP, and says bye in good order", async () => {
    const { server } = await tlsServer(["--threads", "2"]);
    expect(server.process.stdout).toContain(`listening on ${server.httpUrl}\n`);
    expect(server.process.stdout).toContain(`--url wss://127.0.0.1:${server.port}`);
    const bob = await server.connect("bob");
    const poll = server.post(server.token("bob"), "events", { after: "oldest", waitMs: 60_000 });
    await server.call("alice", "send", { chat: "user:bob", text: "sealed" });
    await bob.waitForFrame("message", { text: "sealed" });
    expect((await poll).json.events).toMatchObject([{ text: "sealed" }]);
    expect((await server.http("/")).text).toContain("</html>");
    expect((await server.post(server.token("alice"), "send", "x".repeat(3_000_000))).status).toBe(413);

    expect(await server.stop()).toMatchObject({ code: 0 });
    expect([await bob.closed(), bob.closeCode]).toMatchObject([bye("shutdown", true), 1000]);
  });

  test("moves megabytes each way, whole and in order, past a reader that stalls", async () => {
    const { server } = await tlsServer(["--ack-timeout", "10m"]);
    const [alice, bob] = await Promise.all([server.connect("alice"), server.connect("bob")]);
    const texts = numbered(1, 600).map((text) => text.padEnd(15_000, "."));
    bob.socket.pause();
    await Promise.all(texts.map((text) => alice.request("send", { chat: "user:bob", text })));
    for (const id of numbered(1, 100)) bob.send({ type: "history", id, chat: "user:alice", limit: 100 });
    await alice.ping();
    bob.socket.resume();
    await bob.until(() => bob.ofType("message").length === texts.length && bob.answers.length === 100);
    expect(pluck(bob.ofType("message"), "text")).toEqual(texts);
    expect(pluck(bob.ofType("ok"), "id")).toEqual(numbered(1, 100));
  });

  test("answers requests that come in one record, on one connection", async () => {
    const { server } = await tlsServer();
    const socket = await handshake(server);
    let received = "";
    socket.on("data", (bytes) => (received += bytes));
    socket.write(httpHead("GET /healthz").repeat(99) + httpHead("GET /healthz", { Connection: "close" }));
    await once(socket, "end");
    expect(received.match(/HTTP\/1.1 200/g)).toHaveLength(100);
  });

  test("lets go of a long poll whose client has left", async () => {
    const { server } = await tlsServer();
    const idle = (await scrape(server)).bida_sockets;
    const socket = await handshake(server);
    const body = JSON.stringify({ waitMs: 60_000 });
    const headers = { Authorization: `Bearer ${server.token("bob")}`, "Content-Length": body.length };
    socket.end(httpHead("POST /v1/events", headers) + body);
    await waitFor(() => socket.resume().destroyed);
    await waitForMetric(server, "bida_sockets", idle);
  });

  test("takes TLS 1.2 and 1.3 with an RSA key too, and nothing older", async () => {
    const { server } = await tlsServer([], issuer.issue({ rsa: true }));
    for (const maxVersion of ["TLSv1.2", "TLSv1.3"] as const) {
      expect((await handshake(server, { maxVersion })).getProtocol()).toBe(maxVersion);
    }
    const old = { minVersion: "TLSv1.1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" } as const;
    await expect(handshake(server, old)).rejects.toThrow(/alert protocol version/);
    await waitForMetric(server, "bida_tls_failures_total", 1);
  });

  test("refuses the ciphers of TLS 1.2 that lack forward secrecy or authenticated encryption", async () => {
    const { server } = await tlsServer([], issuer.issue({ rsa: true }));
    const offering = (ciphers: string) => handshake(server, { maxVersion: "TLSv1.2", ciphers });
    for (const weak of ["AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"]) {
      await expect(offering(weak)).rejects.toThrow(/handshake failure/);
    }
    for (const sound of ["ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-RSA-CHACHA20-POLY1305"]) {
      expect((await offering(sound)).getCipher().name).toBe(sound);
    }
  });

  test("tells a client without TLS what to use", async () => {
    const { server } = await tlsServer();
    const answer = await httpCall(`http://127.0.0.1:${server.port}/healthz`);
    expect(answer).toMatchObject({
      status: 400,
      json: { code: "invalid", message: expect.stringContaining("https://") },
    });
  });

  test("drops a handshake that never starts or never ends", async () => {
    const { server } = await tlsServer(["--hello-timeout", "300ms"]);
    const clients = await Promise.all(range(1, 2).map(() => TcpClient.open(server)));
    clients[1].socket.write(Buffer.from([0x16, 0x03, 0x01, 0x02, 0x00, 0x01]));
    await waitFor(() => clients.every(({ socket }) => socket.destroyed));
    expect(clients.map(({ received }) => received)).toEqual(["", ""]);
  });

  test("gives the demo's tokens to its own https page only", async () => {
    const { server } = await tlsServer(["--demo"]);
    const signIn = async (origin: string) =>
      (await server.http("/v1/demo/token", { body: { user: "a" }, headers: { origin } })).status;
    expect([await signIn(server.httpUrl), await signIn(`http://127.0.0.1:${server.port}`)]).toEqual([200, 403]);
  });
});

describe("SIGHUP", () => {
  test("shows new connections the new certificate, each time, and keeps the open ones", async () => {
    const { server, install } = await tlsServer(["--threads", "2"]);
    const bob = await server.connect("bob");
    for (const days of [60, 90]) {
      const next = issuer.issue({ days });
      install(next);
      expect(await hangUp(server)).toMatch(/info: reloaded the TLS certificate/);
      const { fingerprint256, validTo } = certificateOf(next);
      expect([await shownBy(server), await shownBy(server)]).toEqual([fingerprint256, fingerprint256]);
      expect((await scrape(server)).bida_tls_expiry_timestamp_seconds).toBe(Date.parse(validTo) / 1000);
      await server.call("alice", "send", { chat: "user:bob", text: `after ${days}` });
      await bob.waitForFrame("message", { text: `after ${days}` });
    }
  });

  test("keeps the old certificate when the new files are bad, and logs why", async () => {
    const { server, files, install } = await tlsServer();
    const faults: [() => void, RegExp][] = [
      [() => copyFileSync(issuer.issue().cert, files.cert), /does not match/],
      [
        () => writeFileSync(files.cert, readFileSync(good.cert).subarray(0, -200)),
        /cert.pem: expected a PEM certificate/,
      ],
      [() => rmSync(files.key), /key.pem: No such file/],
      [() => install(issuer.issue({ days: -1 })), /cert.pem expired at/],
    ];
    for (const [spoil, cause] of faults) {
      install(good);
      spoil();
      const line = await hangUp(server);
      expect(line).toMatch(/error: keeping the old TLS certificate/);
      expect(line).toMatch(cause);
      expect(await shownBy(server)).toBe(certificateOf(good).fingerprint256);
    }
    expect((await scrape(server)).bida_tls_reload_failures_total).toBe(faults.length);
  });

  test("does not end a server without TLS", async () => {
    const { server } = await ownScene();
    const bob = await server.connect("bob");
    expect(await hangUp(server)).toMatch(/warning: SIGHUP/);
    await bob.ping();
    expect(await server.stop()).toMatchObject({ code: 0 });
  });
});

describe("at the start", () => {
  const locked = join(dir, "locked.key");
  openssl("pkey", "-in", good.key, "-aes128", "-passout", "pass:open sesame", "-out", locked);

  test.each<[string, string[], RegExp]>([
    ["a certificate alone", ["--tls-cert", good.cert], /both --tls-cert and --tls-key/],
    ["a key alone", ["--tls-key", good.key], /both --tls-cert and --tls-key/],
    ["a missing file", tlsArgs({ ...good, cert: join(dir, "absent") }), /certificate \S+absent: No such file/],
    ["swapped files", tlsArgs({ cert: good.key, key: good.cert }), /key \S+crt: expected a PEM private key/],
    ["another certificate's key", tlsArgs({ ...good, key: root.files.key }), /does not match/],
    ["a key of another type", tlsArgs({ ...good, key: issuer.issue({ rsa: true }).key }), /does not match/],
    ["a key with a passphrase", tlsArgs({ ...good, key: locked }), /without a passphrase/],
  ])("%s is refused in one line", async (_, args, cause) => {
    const { code, stdout, stderr } = await runBida(["serve", "--listen", "127.0.0.1:0", ...args], { cwd: dir });
    expect([code, stdout, stderr.trimEnd().split("\n")]).toEqual([2, "", [expect.stringMatching(cause)]]);
  });

  test("one file with CRLF may hold both the key and the chain", async () => {
    const both = join(dir, "both.pem");
    writeFileSync(
      both,
      [good.key, good.cert]
        .map((path) => readFileSync(path, "utf8"))
        .join("\n")
        .replaceAll("\n", "\r\n"),
    );
    const { server } = await tlsServer([], { cert: both, key: both });
    expect(await shownBy(server)).toBe(certificateOf(good).fingerprint256);
  });

  test("a certificate that has expired is logged", async () => {
    const { server } = await tlsServer([], issuer.issue({ days: -1 }));
    await server.process.waitForOutput("stderr", /error: the TLS certificate expired at/);
    await expect(handshake(server)).rejects.toThrow(/expired/);
  });
});

test("a file goes up in pieces and comes down over TLS, whole and in part", async () => {
  const { server } = await tlsServer();
  const files = new Files(server, server.token("alice"));
  const bytes = seededBytes(5 * MIB);
  const file = await files.create(bytes.length, {}, bytes.subarray(0, 1000));
  expect((await files.patch(file, 0, bytes)).status).toBe(409);
  expect((await files.patch(file, 1000, bytes.subarray(1000))).status).toBe(204);
  expect((await files.download(file)).equals(bytes)).toBe(true);
  const { url } = await server.call("alice", "file.link", { file });
  expect((await server.http(url, { headers: { range: "bytes=-100" } })).bytes).toEqual(bytes.subarray(-100));
});
