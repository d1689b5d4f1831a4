import type { Database } from "better-sqlite3";
import { rm, writeFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { BidaError } from "../errors.js";
import { SqliteRecords, TABLES } from "./sqlite-records.js";
import { FORMAT_VERSION, newerFormatError, type Storage } from "./storage.js";

/** "BiJS": marks the file as this SDK's. */
const APPLICATION_ID = 0x42694a53;
const OWNER_ONLY = 0o600;
const UPGRADE_PAGE_ROWS = 1000;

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

/** Takes the file for this connection alone, checks whose it is, and makes or upgrades its tables. */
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
  if (number("user_version") === FORMAT_VERSION) return;
  database.transaction(() => {
    database.exec(`${TABLES} PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
    if (!isNew) moveIntoSlots(database);
  })();
}

/** Format 1 has one table of keys and values. Dropping it overwrites its pages, with the copies that were left in them. */
function moveIntoSlots(database: Database): void {
  const records = new SqliteRecords(database);
  const pageAfter = database.prepare<[string], { key: string; value: string }>(
    `SELECT key, value FROM records WHERE key > ? ORDER BY key LIMIT ${UPGRADE_PAGE_ROWS}`,
  );
  for (let page = pageAfter.all(""); page.length; page = pageAfter.all(page.at(-1)?.key as string)) {
    for (const { key, value } of page) records.putJson(key, value);
  }
  database.exec("DROP TABLE records");
}

/** The log holds earlier versions of pages, and so whatever has been erased since it was last emptied. */
function emptyLog(database: Database): void {
  database.pragma("wal_checkpoint(TRUNCATE)");
}

/** A SQLite file, made if need be, that one client at a time may open. It needs the package `better-sqlite3`. */
export function sqliteStorage(path: string): Storage {
  let opened: SqliteRecords | undefined;

  function records() {
    if (opened) return opened;
    throw new BidaError("storage_unavailable", `${path} is closed`);
  }

  return {
    async open() {
      const database = await connect(path);
      try {
        claim(database, path);
        emptyLog(database);
        opened = new SqliteRecords(database);
      } catch (cause) {
        database.close();
        const { code } = cause as { code?: string };
        if (code === "SQLITE_NOTADB") throw new BidaError("storage_unavailable", `${path} is not a database`);
        if (code !== "SQLITE_BUSY") throw cause;
        throw new BidaError("storage_locked", `${path} is in use by another client. Give each its own file.`);
      }
    },

    get: async (keys) => keys.map((key) => records().get(key)),

    scan: async (range) => records().scan(range),

    async write(changes) {
      // The commit blocks, so sockets and timers get their turn first, even when the app sends in a tight loop.
      await setImmediate();
      records().write(changes);
    },

    scrub: async () => emptyLog(records().database),

    async close({ wipe } = {}) {
      opened?.database.close();
      opened = undefined;
      if (wipe) await Promise.all([path, `${path}-wal`].map((file) => rm(file, { force: true })));
    },
  };
}
