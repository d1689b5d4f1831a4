import { Process } from "bida-tests/harness";
import { cpSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Change, Options } from "../src/node.js";
import { startPhone } from "./expo/phone.js";
import { scratchFile, startProxy, startServer, untilSynced } from "./support/clients.js";

const HOUR_MS = 3_600_000;
const put = (key: string, value: unknown = key): Change => ({ op: "put", key, value });

function newPhone() {
  const directory = dirname(scratchFile());
  const phone = startPhone(directory);
  async function open(options: Options) {
    const bida = await phone.sdk.Bida.open(options);
    onTestFinished(() => bida.close());
    return bida;
  }
  return { ...phone, directory, open };
}

async function openedStorage() {
  const { sdk, sqlite, directory } = newPhone();
  const storage = sdk.sqliteStorage("chat.db");
  await storage.open();
  onTestFinished(() => storage.close());
  return { sdk, storage, directory, native: sqlite.connectionTo(join(directory, "chat.db"))! };
}

test("a message queued offline is sent by the app's next run, and a logout leaves no file", async () => {
  const server = await startServer();
  const proxy = await startProxy(server);
  const { open, directory } = newPhone();
  const options = { url: proxy.wsUrl, user: "alice", token: () => server.token("alice") };
  proxy.refuse();
  const first = await open(options);
  await first.chat("user:bob").send({ text: "From the tunnel 🚇" });
  await first.close();

  proxy.restore();
  const second = await open(options);
  await expect.poll(() => second.outbox.get()).toEqual([]);
  const { messages } = await server.call("bob", "history", { chat: "user:alice" });
  expect(messages).toMatchObject([{ text: "From the tunnel 🚇" }]);
  await second.close({ wipe: true });
  expect(readdirSync(directory)).toEqual([]);
});

test("each server and user has a file of its own, also where a file name cannot tell them apart", async () => {
  const { open, directory } = newPhone();
  const neverConnects = { token: "t", transport: () => ({ send() {}, close() {} }) };
  for (const url of ["ws://127.0.0.1:1", "ws://127.0.0.1:2"]) {
    for (const user of ["张三", "李四", "../x"]) await open({ ...neverConnects, url, user });
  }
  expect(readdirSync(directory).filter((name) => name.endsWith(".db"))).toHaveLength(6);
});

test("coming to the foreground ends the wait between attempts, until the client is closed", async () => {
  const server = await startServer();
  const proxy = await startProxy(server);
  const { open, setAppState, appStateListeners } = newPhone();
  proxy.refuse();
  // The wait is jittered, and this keeps it far from zero.
  const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  const timeouts = { minBackoffMs: HOUR_MS, maxBackoffMs: HOUR_MS };
  const bida = await open({ url: proxy.wsUrl, user: "alice", token: () => server.token("alice"), timeouts });
  await expect.poll(() => bida.status.get().state).toBe("offline");
  proxy.restore();
  setAppState("active");
  await untilSynced(bida);
  await bida.close();
  expect(appStateListeners.size).toBe(0);
});

test("a commit waits for the drive itself", async () => {
  const { native } = await openedStorage();
  const pragma = (name: string) => native.sqlite.pragma(name, { simple: true });
  expect(["journal_mode", "synchronous", "fullfsync"].map(pragma)).toEqual(["wal", 2, 1]);
});

test("a read does not see a write whose commit is under way and then fails", async () => {
  const { storage, native } = await openedStorage();
  let read: Promise<unknown[]> | undefined;
  vi.spyOn(native, "execAsync").mockImplementationOnce(async () => {
    read = storage.get(["a/1"]);
    await new Promise(setImmediate);
    throw new Error("disk I/O error");
  });
  await expect(storage.write([put("a/1")])).rejects.toThrow("disk I/O error");
  expect(await read).toEqual([undefined]);
  await storage.write([put("a/2")]);
  expect(await storage.scan({ prefix: "" })).toEqual([["a/2", "a/2"]]);
});

test("a full disk is storage_full, and sending works again once there is room", async () => {
  const { open, sqlite, sdk, directory } = newPhone();
  const neverConnects = { url: "ws://127.0.0.1", token: "t", transport: () => ({ send() {}, close() {} }) };
  const bida = await open({ ...neverConnects, user: "alice", storage: sdk.sqliteStorage("chat.db") });
  const native = sqlite.connectionTo(join(directory, "chat.db"))!;
  const send = () => bida.chat("user:bob").send({ text: "x".repeat(10_000) });
  await send();
  native.sqlite.pragma("max_page_count = 1");
  await expect(send()).rejects.toMatchObject({ code: "storage_full" });
  native.sqlite.pragma("max_page_count = 100000");
  await send();
  expect(bida.outbox.get()).toHaveLength(2);
});

test("a wipe also removes the log that a killed app has left, and needs no file", async () => {
  const { sdk, storage, directory } = await openedStorage();
  await storage.write([put("a/1")]);
  const afterKill = dirname(scratchFile());
  cpSync(directory, afterKill, { recursive: true });
  expect(readdirSync(afterKill)).toContain("chat.db-wal");
  for (const name of ["chat.db", "missing.db"]) {
    await sdk.sqliteStorage(name, { directory: afterKill }).close({ wipe: true });
  }
  expect(readdirSync(afterKill)).toEqual([]);
});

test("the code fits the real declarations of expo-sqlite and expo-crypto", async () => {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const project = fileURLToPath(new URL("expo", import.meta.url));
  const { code, stdout } = await new Process(["node", tsc, "-p", project]).exited({ timeoutMs: 110_000 });
  expect([code, stdout]).toEqual([0, ""]);
});
