// The stores in tests/release, which release/make.ts made with a released SDK.

import { waitFor, type Server } from "bida-tests/harness";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Bida, sqliteStorage } from "../src/node.js";
import { viewOf } from "./release/scene.js";
import { useChromium } from "./support/browser.js";
import { connectDevice, QUICK_RECONNECTS, startServer } from "./support/clients.js";
import { tap } from "./support/windows.js";

declare const window: any;
const chromium = useChromium();
const FIXTURES = fileURLToPath(new URL("../../../tests/release/0.1.0", import.meta.url));
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(FIXTURES, ...path), "utf8"));

/** The server that the fixture's device last spoke to, stopped. Its retention outlasts the fixture. */
async function stoppedServer(fixture: string): Promise<Server> {
  const server = await startServer("--inbox-retention", "36500d");
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  mkdirSync(server.dataDir, { mode: 0o700 });
  execFileSync("tar", ["-xzf", join(FIXTURES, fixture, "server.tar.gz"), "--no-same-owner", "-C", server.dataDir]);
  return server;
}

interface Device {
  view(): Promise<any>;
  handled(): Promise<any[]>;
}

async function expectWhole(fixture: string, server: Server, device: Device) {
  const view = readJson(fixture, "view.json");
  // That release did not show this field.
  for (const summary of view.list) summary.firstSeq ??= 1;
  expect(await device.view()).toEqual(view);
  const waiting = [
    { chat: "group:trip", seq: 1, from: "carol", text: "When?", data: { poll: [1, 2.5] } },
    { chat: "group:trip", seq: 2, from: "bob", recalled: true },
    { chat: "user:bob", seq: 3, from: "bob", text: "Are you there?" },
  ];
  await expect.poll(device.handled).toMatchObject(waiting);

  await server.restart();
  // Only a device that goes on from its cursor is handed this, and nothing older.
  await server.call("carol", "send", { chat: "group:trip", text: "Tomorrow" });
  await waitFor(async () => (await device.handled()).length >= 6);
  await expect.poll(async () => (await device.view()).outbox).toMatchObject([{ id: "refused", state: "failed" }]);
  const later = (await device.handled()).slice(waiting.length).map(({ text }) => text);
  expect(later.sort()).toEqual(["Tomorrow", "Unsent 1", "Unsent 2"]);
  expect((await server.call("bob", "history", { chat: "user:alice" })).messages).toMatchObject([
    { text: "Hello 你好 👋" },
    { text: "Hi again, Bob", rev: 2 },
    { text: "Are you there?" },
    { id: "unsent-1", text: "Unsent 1", replyTo: 3 },
    { id: "unsent-2", text: "Unsent 2", data: { n: 2 } },
  ]);
  const [poll] = (await server.call("bob", "history", { chat: "group:trip" })).messages;
  expect(poll.reactions).toEqual({ "👍": ["alice"] });
}

test("a SQLite file of 0.1.0 opens whole, and its unsent writes arrive once", async () => {
  const server = await stoppedServer("js-node");
  const path = join(server.dir, "alice.db");
  copyFileSync(join(FIXTURES, "js-node/alice.db"), path);
  const handled: unknown[] = [];
  const bida = await Bida.open({
    url: server.httpUrl,
    user: "alice",
    token: server.token("alice"),
    timeouts: QUICK_RECONNECTS,
    storage: sqliteStorage(path),
    onMessage: (message) => handled.push(message),
  });
  onTestFinished(() => bida.close());
  await expectWhole("js-node", server, { view: () => viewOf(bida), handled: async () => handled });
});

test("a store of 0.1.0 loads its chat list again once, for the `updated` events that it may have skipped", async () => {
  const server = await stoppedServer("js-node");
  await server.restart();
  const path = join(server.dir, "alice.db");
  copyFileSync(join(FIXTURES, "js-node/alice.db"), path);
  async function listLoadsInOneRun() {
    const { transport, sent } = tap();
    const bida = await connectDevice(server, "alice", { transport, storage: sqliteStorage(path) });
    await bida.close();
    return sent.filter(({ type, chat }) => type === "chats" && !chat).length;
  }
  expect(await listLoadsInOneRun()).toBe(1);
  expect(await listLoadsInOneRun()).toBe(0);
});

test("an IndexedDB database of 0.1.0 opens whole, and its unsent writes arrive once", async () => {
  const server = await stoppedServer("js-indexeddb");
  const page = await chromium.tab(await chromium.profile());
  const dump = readJson("js-indexeddb", "database.json");
  await page.evaluate(
    async ({ name, version, stores }) => {
      const request = indexedDB.open(name, version);
      request.onupgradeneeded = () => {
        for (const [storeName, { records, ...options }] of Object.entries<any>(stores)) {
          const store = request.result.createObjectStore(storeName, options);
          for (const [key, value] of records) store.put(value, key);
        }
      };
      await new Promise((resolve) => (request.onsuccess = resolve));
      request.result.close();
    },
    // The default name holds the server's port, which differs in each run.
    { ...dump, name: dump.name.replace(/:\d+/, `:${server.port}`) },
  );
  await page.evaluate(
    async (options) => {
      window.handled = [];
      window.bida = await window.sdk.Bida.open({ ...options, onMessage: (message) => window.handled.push(message) });
    },
    { url: server.httpUrl, user: "alice", token: server.token("alice"), timeouts: QUICK_RECONNECTS },
  );
  await expectWhole("js-indexeddb", server, {
    view: () => page.evaluate(`(${viewOf})(window.bida)`),
    handled: () => page.evaluate(() => window.handled),
  });
});
