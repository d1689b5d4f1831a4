import Sqlite from "better-sqlite3";
import { removeDir, scratchDir } from "bida-tests/harness";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Bida, memoryStorage, sqliteStorage, type Change, type Storage } from "../src/node.js";
import { useChromium } from "./support/browser.js";

declare const window: any;
const chromium = useChromium();

function scratchFile() {
  const folder = scratchDir();
  onTestFinished(() => removeDir(folder));
  return join(folder, "state.db");
}

/** Passes each call to the real IndexedDB storage in a page. */
async function inChromium(): Promise<Storage> {
  const page = await chromium.tab(await chromium.profile());
  await page.evaluate(() => void (window.storage = window.sdk.indexedDbStorage("contract")));
  const remote = (method: string) => (argument?: unknown) =>
    page.evaluate(([name, value]) => window.storage[name as string](value), [method, argument]);
  return {
    open: remote("open"),
    get: remote("get"),
    scan: remote("scan"),
    write: remote("write"),
    close: remote("close"),
  };
}

const put = (key: string, value: unknown = key): Change => ({ op: "put", key, value });
const neverConnects = { url: "ws://127.0.0.1", token: "t", transport: () => ({ send() {}, close() {} }) };

describe.each([
  ["memory", async () => memoryStorage()],
  ["SQLite", async () => sqliteStorage(scratchFile())],
  ["IndexedDB", inChromium],
])("%s storage", (_name, make) => {
  async function opened(...changes: Change[]) {
    const storage = await make();
    await storage.open();
    onTestFinished(() => storage.close());
    await storage.write(changes);
    const keys = async (range) => (await storage.scan(range)).map(([key]) => key);
    return { storage, keys };
  }

  test("gives back what was put, also after reopening", async () => {
    const value = { text: "\0你好 👨‍👩‍👧 \u2028", list: [1, null, { deep: true }] };
    const { storage } = await opened(put("a/1", value));
    await storage.close();
    await storage.open();
    expect(await storage.get(["a/2", "a/1"])).toEqual([undefined, value]);
    expect(await storage.scan({ prefix: "a/" })).toEqual([["a/1", value]]);
  });

  test("scans a prefix in either order, within exclusive bounds", async () => {
    const { keys } = await opened(...["b/3", "b/", "b/1", "b/~", "b/10", "b0", "a/9"].map((key) => put(key)));
    expect(await keys({ prefix: "b/" })).toEqual(["b/", "b/1", "b/10", "b/3", "b/~"]);
    expect(await keys({ prefix: "b/", after: "b/1", limit: 2 })).toEqual(["b/10", "b/3"]);
    expect(await keys({ prefix: "b/", before: "b/3", reverse: true, limit: 2 })).toEqual(["b/10", "b/1"]);
    expect(await keys({ prefix: "b/", after: "b/3", before: "b/1" })).toEqual([]);
    expect(await keys({ prefix: "c/", reverse: true })).toEqual([]);
  });

  test("makes the changes of one write in order", async () => {
    const { storage } = await opened(put("a/1"), put("a/2"), put("b/1"), put("b/2"));
    const remove = (key: string): Change => ({ op: "delete", key });
    await storage.write([put("a/3"), { op: "clear", prefix: "a/" }, put("a/2", 2), remove("b/1"), remove("b/0")]);
    expect(Object.fromEntries(await storage.scan({ prefix: "" }))).toEqual({ "a/2": 2, "b/2": "b/2" });
  });

  test("is empty after a wipe", async () => {
    const { storage, keys } = await opened(put("a/1"));
    await storage.close({ wipe: true });
    await storage.open();
    expect(await keys({ prefix: "" })).toEqual([]);
  });

  test("keeps a client's outbox, and refuses another user", async () => {
    const storage = await make();
    const first = await Bida.open({ ...neverConnects, user: "alice", storage });
    const { id } = await first.chat("user:bob").send({ text: "kept" });
    await first.close();
    await expect(Bida.open({ ...neverConnects, user: "bob", storage })).rejects.toMatchObject({ code: "wrong_user" });
    const second = await Bida.open({ ...neverConnects, user: "alice", storage });
    expect(second.outbox.get()).toMatchObject([{ id, request: { text: "kept" } }]);
    await second.close();
  });
});

describe("a SQLite file", () => {
  test("is left as it was by a write that fails halfway", async () => {
    const storage = sqliteStorage(scratchFile());
    await storage.open();
    await expect(storage.write([put("a/1"), put("a/2", 1n)])).rejects.toThrow();
    expect(await storage.scan({ prefix: "" })).toEqual([]);
    await storage.close();
  });

  test("is private, open to one client at a time, and gone after a wipe", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    expect(statSync(path).mode & 0o777).toBe(0o600);
    await expect(sqliteStorage(path).open()).rejects.toMatchObject({ code: "storage_locked" });
    await storage.write([put("a/1")]);
    await storage.close({ wipe: true });
    expect(readdirSync(dirname(path))).toEqual([]);
  });

  test("has a replaced record overwritten, and no log, once closed", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    await storage.write([put("a/1", "a secret ".repeat(2000))]);
    await storage.write([put("a/1", "recalled")]);
    await storage.close();
    expect(readFileSync(path).includes("a secret")).toBe(false);
    expect(existsSync(`${path}-wal`)).toBe(false);
  });

  test("loses the copies left by page splits, and no record, in a VACUUM", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    const keys = Array.from({ length: 3000 }, (_, n) => `a/${n % 7}/${n}`);
    await storage.open();
    await storage.write(keys.map((key, n) => put(key, "a secret ".repeat(1 + (n % 30)))));
    await storage.write(keys.map((key) => put(key, "recalled")));
    await storage.close();
    new Sqlite(path).exec("VACUUM").close();
    expect(readFileSync(path).includes("a secret")).toBe(false);
    await storage.open();
    expect(await storage.get(keys)).toEqual(keys.map(() => "recalled"));
    await storage.close();
  });

  test("of a newer format is refused", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    await storage.close();
    new Sqlite(path).exec("PRAGMA user_version = 2").close();
    await expect(storage.open()).rejects.toMatchObject({ code: "storage_version" });
  });

  test.each([
    ["another program's database", (path: string) => new Sqlite(path).exec("CREATE TABLE theirs (a)").close()],
    ["not a database", (path: string) => writeFileSync(path, "my notes\n".repeat(100))],
  ])("that is %s is refused and left alone", async (what, make) => {
    const path = scratchFile();
    make(path);
    const before = readFileSync(path);
    await expect(sqliteStorage(path).open()).rejects.toThrow(`${path} is ${what}`);
    expect(readFileSync(path)).toEqual(before);
  });

  test("in a missing folder is named in the error", async () => {
    const storage = sqliteStorage(join(scratchFile(), "missing.db"));
    await expect(Bida.open({ ...neverConnects, user: "alice", storage })).rejects.toMatchObject({
      code: "storage_unavailable",
      message: expect.stringContaining("missing.db"),
    });
  });
});

describe("an IndexedDB database", () => {
  test("is written with strict durability, and left as it was by a write that fails halfway", async () => {
    const page = await chromium.tab(await chromium.profile());
    const seen = await page.evaluate(async () => {
      const durabilities = new Set();
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (...args) {
        durabilities.add(this.transaction.durability);
        return put.apply(this, args);
      };
      const storage = window.sdk.indexedDbStorage("atomic");
      await storage.open();
      const changes = [1, Symbol(), 3].map((value, n) => ({ op: "put", key: `a/${n}`, value }));
      const failed = await storage.write(changes).catch(() => "failed");
      return [[...durabilities], failed, await storage.scan({ prefix: "" })];
    });
    expect(seen).toEqual([["strict"], "failed", []]);
  });

  test("of a newer format is refused", async () => {
    const page = await chromium.tab(await chromium.profile());
    const code = await page.evaluate(async () => {
      const request = indexedDB.open("newer", 2);
      await new Promise((resolve) => (request.onsuccess = resolve));
      request.result.close();
      const storage = window.sdk.indexedDbStorage("newer");
      return storage.open().catch((error) => error.code);
    });
    expect(code).toBe("storage_version");
  });
});
