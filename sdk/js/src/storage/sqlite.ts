import type { Database } from "better-sqlite3";
import { rm, writeFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { BidaError } from "../errors.js";
import { boundsOf, FORMAT_VERSION, newerFormatError, type Change, type Entry, type Storage } from "./storage.js";

/** "BiJS": marks the file as this SDK's. */
const APPLICATION_ID = 0x42694a53;
const OWNER_ONLY = 0o600;

async function connect(path: string): Promise<Database> {
  const { default: Sqlite } = await import("better-sqlite3").catch((cause: unknown) => {
    const message = "SQLite storage needs the package better-sqlite3. Install it, or pass another storage.";
    throw new BidaError("storage_unavailable", message, { cause });
  });
  // Only a new file is opened here: closing any descriptor of a file would drop this process's locks on it.
  await writeFile(path, "", { flag: "wx", mode: OWNER_ONLY }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
  return new Sqlite(path, { timeout: 0 });
}

/** Takes the file for this connection alone, checks whose it is, and makes the table in a new one. */
function claim(database: Database, path: string): void {
  const number = (pragma: string) => database.pragma(pragma, { simple: true }) as number;
  database.pragma("locking_mode = EXCLUSIVE");
  database.exec("BEGIN EXCLUSIVE; COMMIT");
  const isNew = number("schema_version") === 0;
  if (!isNew && number("application_id") !== APPLICATION_ID) {
    throw new BidaError("storage_unavailable", `${path} is another program's database. Choose another file.`);
  }
  if (number("user_version") > FORMAT_VERSION) throw newerFormatError(path);
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
  if (!isNew) return;
  database.exec(`BEGIN;
    CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    PRAGMA application_id = ${APPLICATION_ID};
    PRAGMA user_version = ${FORMAT_VERSION};
    COMMIT`);
}

function prepare(database: Database) {
  const scan = (order: string) =>
    database
      .prepare<[string, string, number], [string, string]>(
        `SELECT key, value FROM records WHERE key >= ? AND key < ? ORDER BY key ${order} LIMIT ?`,
      )
      .raw();
  const put = database.prepare("INSERT OR REPLACE INTO records VALUES (?, ?)");
  const remove = database.prepare("DELETE FROM records WHERE key = ?");
  const clear = database.prepare("DELETE FROM records WHERE key >= ? AND key < ?");
  return {
    database,
    get: database.prepare<[string], string>("SELECT value FROM records WHERE key = ?").pluck(),
    scanUp: scan("ASC"),
    scanDown: scan("DESC"),
    write: database.transaction((changes: readonly Change[]) => {
      for (const change of changes) {
        if (change.op === "put") put.run(change.key, JSON.stringify(change.value));
        else if (change.op === "delete") remove.run(change.key);
        else clear.run(...boundsOf(change));
      }
    }),
  };
}

/** A SQLite file, made if need be, that one client at a time may open. It needs the package `better-sqlite3`. */
export function sqliteStorage(path: string): Storage {
  let opened: ReturnType<typeof prepare> | undefined;

  function statements() {
    if (opened) return opened;
    throw new BidaError("storage_unavailable", `${path} is closed`);
  }

  return {
    async open() {
      const database = await connect(path);
      try {
        claim(database, path);
        opened = prepare(database);
      } catch (cause) {
        database.close();
        const { code } = cause as { code?: string };
        if (code === "SQLITE_NOTADB") throw new BidaError("storage_unavailable", `${path} is not a database`);
        if (code !== "SQLITE_BUSY") throw cause;
        throw new BidaError("storage_locked", `${path} is in use by another client. Give each its own file.`);
      }
    },

    async get(keys) {
      return keys.map((key): unknown => {
        const json = statements().get.get(key);
        return json === undefined ? undefined : JSON.parse(json);
      });
    },

    async scan(range) {
      const rows = statements()[range.reverse ? "scanDown" : "scanUp"].all(...boundsOf(range), range.limit ?? -1);
      return rows.map(([key, json]): Entry => [key, JSON.parse(json)]);
    },

    async write(changes) {
      // The commit blocks, so sockets and timers get their turn first, even when the app sends in a tight loop.
      await setImmediate();
      statements().write(changes);
    },

    async close({ wipe } = {}) {
      opened?.database.close();
      opened = undefined;
      if (wipe) await Promise.all([path, `${path}-wal`].map((file) => rm(file, { force: true })));
    },
  };
}
