// Uploads and downloads through failures of the link, the server and the client.

import { Files, filesInFolder, pathInFolder, seededBytes, sha256, waitFor } from "bida-tests/harness";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { memoryStorage, sqliteStorage, type Options } from "../src/node.js";
import {
  connectDevice,
  openDevice,
  QUICK_RECONNECTS,
  scratchFile,
  startProxy,
  startServer,
} from "./support/clients.js";
import { fileKeysIn, isLaterPart, MIB, received, sentBytesOf, sumOfBlob, Wire } from "./support/files.js";

const large = seededBytes(6 * MIB);
const ONCE = [{ sums: [sha256(large)] }];

/** Alice behind a proxy, with a `fetch` that the test sees. */
async function scene(args: string[] = [], options: Partial<Options> = {}) {
  const server = await startServer(...args);
  const [proxy, wire] = [await startProxy(server), new Wire()];
  const alice = await connectDevice(server, "alice", { url: proxy.httpUrl, fetch: wire.fetch, ...options });
  return { server, proxy, wire, alice, chat: alice.chat("user:bob") };
}

test("an upload goes on from the server's offset after a restart, a cut link and a killed server", async () => {
  const server = await startServer();
  const [proxy, wire, path] = [await startProxy(server), new Wire(), scratchFile()];
  const open = () =>
    openDevice(server, "alice", { url: proxy.httpUrl, fetch: wire.fetch, storage: sqliteStorage(path) });
  proxy.refuse();
  let alice = await open();
  const { id } = await alice.chat("user:bob").send({ files: [{ content: large }] });
  await alice.close();

  // Each failure strikes while a part is on its way, and later parts wait for the next.
  let allowedBytes = 0;
  wire.intercept = (call, pass) => ((call.offset ?? 0) > allowedBytes ? new Promise(() => {}) : pass());
  async function midUpload() {
    await waitFor(() => (wire.calls.at(-1)?.offset ?? 0) > allowedBytes);
    allowedBytes = sentBytesOf(alice, id);
  }
  proxy.restore();
  alice = await open();
  await midUpload();
  await alice.close();
  alice = await open();
  await midUpload();
  proxy.cut();
  await midUpload();
  await server.kill();
  await expect.poll(() => alice.files.progress(id).get()).toMatchObject({ waitingFor: "network" });
  allowedBytes = Infinity;
  await server.restart();

  await expect.poll(alice.outbox.get).toEqual([]);
  expect(await received(server)).toEqual(ONCE);
  expect(wire.of("POST")).toHaveLength(1);
  const stored = wire.of("PATCH").filter(({ status }) => status === 204);
  expect(stored.reduce((sum, { body }) => sum + body!.length, 0)).toBe(large.length);
});

test("a link that is cut inside requests, again and again, still gets the file through once", async () => {
  const { server, proxy, wire, chat } = await scene();
  let cuts = 0;
  wire.intercept = (call, pass) => {
    if (call.method !== "PATCH" || cuts++ >= 4) return pass();
    // Half of the body leaves, and the link is cut once the server has begun to store it.
    const half = call.body!.subarray(0, call.body!.length / 2);
    const stalled = new ReadableStream({ start: (body) => body.enqueue(half) });
    const files = new Files(server, server.token("alice"));
    void waitFor(async () => (await files.offset(call.file!)) > call.offset!).then(() => proxy.cut());
    return pass({ body: stalled, duplex: "half" } as RequestInit);
  };
  await (
    await chat.send({ files: [{ content: large }] })
  ).stored;
  expect(await received(server)).toEqual(ONCE);
  expect(wire.of("POST")).toHaveLength(1);
  expect(wire.of("HEAD").length).toBeGreaterThanOrEqual(4);
});

test("a proxy's 404 and a HEAD's 423 cost no progress, and a refused DELETE is made again", async () => {
  const { server, wire, alice, chat } = await scene();
  const statuses: Record<string, number[]> = { POST: [404], PATCH: [404], HEAD: [404, 423], GET: [404], DELETE: [503] };
  wire.intercept = async ({ method }, pass) => {
    const status = statuses[method]?.shift();
    return status ? new Response(null, { status }) : pass();
  };
  await (
    await chat.send({ files: [{ content: large }] })
  ).stored;
  expect(await received(server)).toEqual(ONCE);
  expect(wire.of("POST")).toHaveLength(2);
  expect(await sumOfBlob(await alice.files.download(wire.of("PATCH")[0].file!))).toBe(sha256(large));

  const { id } = await chat.send({ files: [{ content: large }] });
  const unsubscribe = alice.files.progress(id).subscribe((progress) => progress?.sentBytes && alice.discard(id));
  await expect.poll(() => wire.of("DELETE").map(({ status }) => status)).toEqual([503, 204]);
  unsubscribe();
});

test("downloads that begin together share one token, and end when the client closes", async () => {
  const [server, wire] = [await startServer(), new Wire()];
  let tokenCount = 0;
  const token = async () => (tokenCount++, server.token("alice"));
  const alice = await connectDevice(server, "alice", { token, fetch: wire.fetch });
  const file = await new Files(server, server.token("alice")).upload("small");
  wire.hold(() => true);
  const outcomes = Promise.allSettled([1, 2, 3].map(() => alice.files.download(file)));
  await waitFor(() => wire.heldCount === 3);
  expect(tokenCount).toBe(2);
  await alice.close();
  expect(await outcomes).toMatchObject(Array(3).fill({ reason: { code: "closed" } }));
});

test("a request that stalls, an answer that is lost and a wrong offset each lead to a HEAD", async () => {
  const { server, wire, chat } = await scene([], { timeouts: { ...QUICK_RECONNECTS, transferMs: 1000 } });
  const faults: Wire["intercept"][] = [
    () => new Promise(() => {}),
    (_call, pass) => pass().then(() => Promise.reject(new TypeError("Failed to fetch"))),
    (_call, pass) => pass().then(() => pass()),
  ];
  wire.intercept = (call, pass) => (call.method === "PATCH" && faults.shift()?.(call, pass)) || pass();
  await (
    await chat.send({ files: [{ content: large }] })
  ).stored;
  expect(await received(server)).toEqual(ONCE);
  expect(wire.calls.map(({ status }) => status)).toContain(409);
  expect(wire.of("HEAD").length).toBeGreaterThanOrEqual(3);
});

test("a refused token is replaced, and a proxy's limit on bodies makes the parts smaller", async () => {
  const [server, wire] = [await startServer(), new Wire()];
  let tokenCount = 0;
  const token = () => server.token("alice", { claims: { jti: String(++tokenCount) } });
  const alice = await connectDevice(server, "alice", { token, fetch: wire.fetch });
  const expired = `Bearer ${server.token("alice", { ttlSeconds: -3600 })}`;
  wire.intercept = async ({ headers, body }, pass) => {
    if (headers.Authorization === wire.calls[0].headers.Authorization) {
      return pass({ headers: { ...headers, Authorization: expired } });
    }
    return body && body.length > MIB ? new Response("<h1>Too large</h1>", { status: 413 }) : pass();
  };
  await (
    await alice.chat("user:bob").send({ files: [{ content: large }] })
  ).stored;
  expect(await received(server)).toEqual(ONCE);
  expect([wire.calls[0].status, tokenCount]).toEqual([401, 2]);
});

test("past the daily amount an upload waits as long as the server asks, and other chats go on", async () => {
  const { wire, alice, chat } = await scene(["--daily-files", "1MiB"]);
  const send = () => chat.send({ files: [{ content: large.subarray(0, 700_000) }] });
  await (
    await send()
  ).stored;
  const { id } = await send();
  await expect.poll(() => alice.files.progress(id).get()).toMatchObject({ sentBytes: 0, waitingFor: "allowance" });
  await (
    await alice.chat("user:cy").send({ files: [{ content: large.subarray(0, 200_000) }] })
  ).stored;
  const refusals = () => wire.calls.filter(({ status }) => status === 429);
  expect(refusals()).toHaveLength(1);
  await alice.retry(id);
  await expect.poll(refusals).toHaveLength(2);
});

test("an upload that has expired starts again, whether it was finished or not, and the chat keeps its order", async () => {
  const { server, wire, chat } = await scene(["--upload-expiry", "1s"]);
  const release = wire.hold(isLaterPart);
  const first = await chat.send({ id: "m1", text: "first", files: [new Blob(["finished"]), { content: large }] });
  const second = await chat.send({ text: "second" });
  await waitFor(() => wire.heldCount);
  await expect.poll(() => filesInFolder(server.dataDir)).toEqual([]);
  release();
  expect(await first.stored).toMatchObject({ id: "m1", seq: 1 });
  await second.stored;
  expect(await received(server)).toEqual([
    { text: "first", sums: [sha256("finished"), sha256(large)] },
    { text: "second" },
  ]);
  expect(wire.calls.map(({ status }) => status)).toContain(404);
});

test("a send whose answer is lost is repeated with the same files, also by the next run", async () => {
  const [server, storage, wire] = [await startServer(), memoryStorage(), new Wire()];
  const proxy = await startProxy(server);
  // The uploads bypass the proxy, so only the WebSocket loses its answers.
  const fetch: Options["fetch"] = (url, init) => wire.fetch(url.replace(proxy.httpUrl, server.httpUrl), init);
  const first = await connectDevice(server, "alice", { url: proxy.httpUrl, storage, fetch });
  proxy.blackHole("down");
  await first.chat("user:bob").send({ files: [new Blob(["once"])] });
  await waitFor(async () => (await server.call("bob", "chats")).chats.length);
  await first.close();
  const second = await connectDevice(server, "alice", { storage, fetch });
  await expect.poll(second.outbox.get).toEqual([]);
  expect(await received(server)).toEqual([{ sums: [sha256("once")] }]);
  expect(wire.calls).toHaveLength(1);
  await expect.poll(() => fileKeysIn(storage)).toEqual([]);
});

test("bytes that change on the way are uploaded again, three times at most", async () => {
  const { server, wire, alice, chat } = await scene();
  let damagedCount = 4;
  wire.intercept = ({ body }, pass) => pass(body && damagedCount-- > 0 ? { body: body.map((byte) => ~byte) } : {});
  const { id, stored } = await chat.send({ files: [new Blob(["intact"])] });
  await expect(stored).rejects.toMatchObject({ code: "damaged" });
  expect(wire.of("POST")).toHaveLength(3);
  await (
    await alice.retry(id)
  ).stored;
  expect(await received(server)).toEqual([{ sums: [sha256("intact")] }]);
  await expect.poll(() => filesInFolder(server.dataDir)).toHaveLength(1);
});

test("a message whose bytes have gone from the device fails, and says so", async () => {
  const storage = memoryStorage();
  const { wire, chat } = await scene([], { storage });
  const release = wire.hold(isLaterPart);
  const { stored } = await chat.send({ files: [{ content: large }] });
  await storage.write([{ op: "clear", prefix: "chunk/" }]);
  release();
  await expect(stored).rejects.toMatchObject({ code: "file_lost" });
});

test("a download goes on after a cut link and a killed server", async () => {
  const { server, proxy, wire, alice } = await scene();
  const content = seededBytes(24 * MIB);
  const file = await new Files(server, server.token("alice")).upload(content);
  proxy.throttle(2 * MIB, "down");
  const failures = [
    async () => proxy.cut(),
    () => server.kill().then(() => (proxy.cut(), proxy.restore(), server.restart())),
  ];
  const pieces = [];
  let requests = 0;
  for await (const piece of alice.files.read(file)) {
    pieces.push(piece);
    if (requests === wire.calls.length) continue;
    requests = wire.calls.length;
    await failures.shift()?.();
  }
  expect(sha256(Buffer.concat(pieces))).toBe(sha256(content));
  expect(wire.calls.filter(({ status }) => status === 206).length).toBeGreaterThanOrEqual(2);
});

test("a download can be aborted, fails at once offline, and takes a fetch that has no streams", async () => {
  const { server, proxy, wire, alice } = await scene();
  const file = await new Files(server, server.token("alice")).upload(large);
  const abort = new AbortController();
  const aborted = alice.files.download(file, { signal: abort.signal, onProgress: () => abort.abort("Enough") });
  await expect(aborted).rejects.toBe("Enough");

  wire.intercept = async (_call, pass) => {
    const response = await pass();
    const { ok, status, headers } = response;
    const whole: any = { ok, status, headers, arrayBuffer: () => ((whole.bodyUsed = true), response.arrayBuffer()) };
    return whole;
  };
  expect(await sumOfBlob(await alice.files.download(file))).toBe(sha256(large));
  proxy.refuse();
  await expect(alice.files.download(file)).rejects.toMatchObject({ code: "offline" });
});

test("a file that is damaged on the server's disk, or on the way, is not handed out", async () => {
  const { server, wire, alice } = await scene();
  const files = new Files(server, server.token("alice"));
  const [onDisk, onTheWay] = [await files.upload(large), await files.upload("intact")];
  writeFileSync(pathInFolder(server.dataDir, onDisk), "damage", { flag: "r+" });
  await expect(alice.files.download(onDisk)).rejects.toMatchObject({ code: "damaged" });
  wire.intercept = async (_call, pass) => new Response("broken", await pass());
  await expect(alice.files.download(onTheWay)).rejects.toMatchObject({ code: "damaged" });
});
