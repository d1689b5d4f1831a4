// Makes the fixtures in tests/release with a released SDK and server. It is no part of `npm test`. In sdk/js:
//
//   RELEASE=/a/built/checkout BIDA_BIN=$RELEASE/build/bida npx vitest run -c test/release/vitest.config.ts

import { waitFor, type Server } from "bida-tests/harness";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { useChromium } from "../support/browser.js";
import { startServer } from "../support/clients.js";
import { openAlice, viewOf } from "./scene.js";

declare const window: any;
const SDK = join(process.env.RELEASE!, "sdk/js");
const { version } = JSON.parse(readFileSync(join(SDK, "package.json"), "utf8"));
const chromium = useChromium(join(SDK, "dist/index.js"));

/** Runs a function where alice's client is. */
type OnDevice = <Result>(action: (bida: any) => Result) => Promise<Awaited<Result>>;

function fixtureFolder(name: string): string {
  const folder = fileURLToPath(new URL(`../../../../tests/release/${version}/${name}`, import.meta.url));
  mkdirSync(folder, { recursive: true });
  return folder;
}

const writeJson = (path: string, value: unknown) => writeFileSync(path, JSON.stringify(value, null, 2));

/** Plays the scene, and keeps what the app then sees and the server's data folder, which the device's cursor points into. */
async function play(server: Server, onDevice: OnDevice, folder: string) {
  const synced = () => onDevice((bida) => bida.status.get().state === "online" && !bida.status.get().syncing);
  await waitFor(synced);
  await server.admin("group.create", { group: "trip", name: "Trip", members: ["alice", "bob", "carol"], owner: "bob" });
  await server.call("bob", "send", { chat: "user:alice", text: "Hello 你好 👋" });
  await server.call("alice", "send", { chat: "user:bob", text: "Hi", replyTo: 1 });
  await server.call("alice", "edit", { chat: "user:bob", seq: 2, text: "Hi, Bob" });
  await server.call("bob", "react", { chat: "user:alice", seq: 2, emoji: "❤️", on: true });
  await server.call("bob", "read", { chat: "user:alice", seq: 2 });
  await server.call("carol", "send", { chat: "group:trip", text: "When?", data: { poll: [1, 2.5] } });
  await server.call("bob", "send", { chat: "group:trip", text: "Wrong chat" });
  await server.call("bob", "recall", { chat: "group:trip", seq: 2 });
  await server.call("bob", "send", { chat: "user:alice", text: "Are you there?" });
  await server.call("alice", "mute", { chat: "group:trip", on: true });
  await server.call("dave", "block", { user: "alice", on: true });
  await onDevice(async (bida) => {
    const { stored } = await bida.chat("user:dave").send({ id: "refused", text: "Refused" });
    await stored.catch(() => {});
  });
  await server.call("alice", "block", { user: "mallory", on: true });
  await expect.poll(() => onDevice((bida) => bida.blocks.get())).toEqual(["mallory"]);
  await expect.poll(() => onDevice((bida) => bida.chat("group:trip").members.get().length)).toBe(3);
  await waitFor(synced);

  await server.stop();
  await onDevice(async (bida) => {
    await bida.chat("user:bob").send({ id: "unsent-1", text: "Unsent 1", replyTo: 3 });
    await bida.write({ type: "edit", id: "queued-edit", chat: "user:bob", seq: 2, text: "Hi again, Bob" });
    await bida.write({ type: "react", id: "queued-reaction", chat: "group:trip", seq: 1, emoji: "👍", on: true });
    await bida.chat("user:bob").send({ id: "unsent-2", text: "Unsent 2", data: { n: 2 } });
  });
  writeJson(join(folder, "view.json"), await onDevice(viewOf));
  await onDevice((bida) => bida.close());
  execFileSync("tar", ["-czf", join(folder, "server.tar.gz"), "--exclude=LOG*", "-C", server.dataDir, "."]);
}

test("a SQLite file", async () => {
  const [server, folder] = [await startServer(), fixtureFolder("js-node")];
  const sdk = await import(join(SDK, "dist/node.js"));
  const path = join(server.dir, "alice.db");
  const options = { url: server.httpUrl, token: server.token("alice"), storage: sdk.sqliteStorage(path) };
  const bida = await openAlice(sdk, options);
  await play(server, async (action) => await action(bida), folder);
  copyFileSync(path, join(folder, "alice.db"));
});

test("an IndexedDB database", async () => {
  const [server, folder] = [await startServer(), fixtureFolder("js-indexeddb")];
  const page = await chromium.tab(await chromium.profile());
  const options = JSON.stringify({ url: server.httpUrl, token: server.token("alice") });
  await page.evaluate(`(${openAlice})(sdk, ${options}).then((bida) => void (window.bida = bida))`);
  await play(server, (action) => page.evaluate(`(${action})(window.bida)`), folder);
  const dump = await page.evaluate(async () => {
    const result = (request) => new Promise<any>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const [{ name }] = await window.indexedDB.databases();
    const database = await result(indexedDB.open(name));
    const stores = {};
    for (const storeName of database.objectStoreNames) {
      const store = database.transaction(storeName).objectStore(storeName);
      const [keys, values] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
      const { keyPath, autoIncrement } = store;
      stores[storeName] = { keyPath, autoIncrement, records: keys.map((key, index) => [key, values[index]]) };
    }
    return { name, version: database.version, stores };
  });
  writeJson(join(folder, "database.json"), dump);
});
