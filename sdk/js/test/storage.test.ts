import Sqlite from "better-sqlite3";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Bida, memoryStorage, sqliteStorage, type Change, type Storage } from "../src/node.js";
import { startPhone } from "./expo/phone.js";
import { useChromium } from "./support/browser.js";
import { scratchFile } from "./support/clients.js";

declare const window: any;
const chromium = useChromium();
/** With "/" as expo-sqlite's directory, a database's name is its path. */
const expoStorage = startPhone("/").sdk.sqliteStorage;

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
  ["expo-sqlite", async () => expoStorage(scratchFile())],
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

  test("scans a prefix in order, within exclusive bounds", async () => {
    const { keys } = await opened(...["b/3", "b/", "b/1", "b/~", "b/10", "b0", "a/9"].map((key) => put(key)));
    expect(await keys({ prefix: "b/" })).toEqual(["b/", "b/1", "b/10", "b/3", "b/~"]);
    expect(await keys({ prefix: "b/", after: "b/1", limit: 2 })).toEqual(["b/10", "b/3"]);
    expect(await keys({ prefix: "b/", after: "b/", before: "b/3" })).toEqual(["b/1", "b/10"]);
    expect(await keys({ prefix: "b/", after: "b/3", before: "b/1" })).toEqual([]);
    expect(await keys({ prefix: "c/" })).toEqual([]);
  });

  test("makes the changes of one write in order", async () => {
    const { storage } = await opened(put("a/1"), put("a/2"), put("b/1"), put("b/2"));
    const remove = (key: string): Change => ({ op: "delete", key });
    await storage.write([put("a/3"), { op: "clear", prefix: "a/" }, put("a/2", 2), remove("b/1"), remove("b/0")]);
    expect(Object.fromEntries(await storage.scan({ prefix: "" }))).toEqual({ "a/2": 2, "b/2": "b/2" });
  });

  test("keeps thousands of keys in order while others come and go", async () => {
    const all = Array.from({ length: 3000 }, (_, n) => `${(n * 7) % 3}/${(n * 7919) % 3000}`);
    const { storage, keys } = await opened(...all.map((key) => put(key)));
    const gone = new Set(all.filter((_, n) => n % 5 === 0));
    await storage.write([{ op: "clear", prefix: "1/" }, ...[...gone].map((key): Change => ({ op: "delete", key }))]);
    expect(await keys({ prefix: "" })).toEqual(all.filter((key) => !gone.has(key) && !key.startsWith("1/")).sort());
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

describe.each([
  ["Node", sqliteStorage],
  ["Expo", expoStorage],
])("a SQLite file in %s", (_name, sqliteStorage) => {
  test("is left as it was by a write that fails halfway", async () => {
    const storage = sqliteStorage(scratchFile());
    await storage.open();
    await expect(storage.write([put("a/1"), put("a/2", 1n)])).rejects.toThrow();
    expect(await storage.scan({ prefix: "" })).toEqual([]);
    await storage.close();
  });

  test("is open to one client at a time, and gone after a wipe", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    await expect(sqliteStorage(path).open()).rejects.toMatchObject({ code: "storage_locked" });
    await storage.write([put("a/1")]);
    await storage.close({ wipe: true });
    expect(readdirSync(dirname(path))).toEqual([]);
  });

  test("keeps no copy of what was replaced, deleted or cleared, however its pages were split", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    const keys = Array.from({ length: 6000 }, (_, n) => `${n % 3}/${n % 7}/${n}`);
    const filesHold = (text: string) => [path, `${path}-wal`].some((file) => readFileSync(file).includes(text));
    await storage.open();
    onTestFinished(() => storage.close());
    for (const round of [1, 2]) {
      const repeats = (n: number) => (n % 100 ? 1 + ((n * round) % 30) : 2000);
      await storage.write(keys.map((key, n) => put(key, "a secret ".repeat(repeats(n)))));
    }
    expect(filesHold("a secret")).toBe(true);
    const under = (prefix: string) => keys.filter((key) => key.startsWith(prefix));
    await storage.write([
      ...under("0/").map((key) => put(key, "recalled")),
      ...under("1/").map((key): Change => ({ op: "delete", key })),
      { op: "clear", prefix: "2/" },
    ]);
    await storage.scrub!();
    expect(filesHold("a secret")).toBe(false);
    expect((await storage.scan({ prefix: "" })).map(([, value]) => value)).toEqual(under("0/").map(() => "recalled"));
  });

  test("of format 1 loses the copies in its pages when it is upgraded", async () => {
    const path = scratchFile();
    const old = new Sqlite(path).exec(`PRAGMA secure_delete = ON; PRAGMA application_id = 0x42694a53;
      PRAGMA user_version = 1; CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID; BEGIN`);
    const keys = Array.from({ length: 3000 }, (_, n) => `a/${n % 7}/${n}`);
    const replace = old.prepare("INSERT OR REPLACE INTO records VALUES (?, ?)");
    keys.forEach((key, n) => replace.run(key, JSON.stringify("a secret ".repeat(1 + (n % 30)))));
    keys.forEach((key) => replace.run(key, '"recalled"'));
    old.exec("COMMIT").close();
    expect(readFileSync(path).includes("a secret")).toBe(true);
    const storage = sqliteStorage(path);
    await storage.open();
    expect(await storage.get(keys)).toEqual(keys.map(() => "recalled"));
    await storage.close();
    expect(readFileSync(path).includes("a secret")).toBe(false);
  });

  test("uses the room of deleted records again", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    onTestFinished(() => storage.close());
    const sizes = [];
    for (let round = 0; round < 10; round++) {
      await storage.write([{ op: "clear", prefix: "" }]);
      await storage.write(Array.from({ length: 1000 }, (_, n) => put(`${round}/${n}`, "x".repeat(n))));
      await storage.scrub!();
      sizes.push(statSync(path).size);
    }
    expect(sizes[9]).toBeLessThan(sizes[0] * 1.2);
  });

  test("of a newer format is refused", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    await storage.close();
    new Sqlite(path).exec("PRAGMA user_version = 3").close();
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
});

describe("Node's SQLite file", () => {
  test("is private", async () => {
    const path = scratchFile();
    const storage = sqliteStorage(path);
    await storage.open();
    await storage.close();
    expect(statSync(path).mode & 0o777).toBe(0o600);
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
      const request = indexedDB.open("newer", 3);
      await new Promise((resolve) => (request.onsuccess = resolve));
      request.result.close();
      const storage = window.sdk.indexedDbStorage("newer");
      return storage.open().catch((error) => error.code);
    });
    expect(code).toBe("storage_version");
  });
});
