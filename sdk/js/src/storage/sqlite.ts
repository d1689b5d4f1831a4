import type { Database } from "better-sqlite3";
import { rm, writeFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { BidaError } from "../errors.js";
import type { SqliteConnection } from "./sqlite-connection.js";
import { claimFile, EMPTY_LOG, openingError } from "./sqlite-file.js";
import type { SqliteRecords } from "./sqlite-records.js";
import type { Storage } from "./storage.js";

const OWNER_ONLY = 0o600;

async function loadSqlite() {
  // Bundlers treat an import inside `try` as optional, so a server-rendered app builds without this package.
  try {
    return (await import("better-sqlite3")).default;
  } catch (cause) {
    const message =
      'SQLite storage needs the package better-sqlite3. Run "npm install better-sqlite3", or pass another storage.';
    throw new BidaError("storage_unavailable", message, { cause });
  }
}

async function connect(path: string): Promise<Database> {
  const Sqlite = await loadSqlite();
  // Only a new file is opened here: closing any descriptor of a file would drop this process's locks on it.
  await writeFile(path, "", { flag: "wx", mode: OWNER_ONLY }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
  return new Sqlite(path, { timeout: 0 });
}

function connectionOf(database: Database): SqliteConnection {
  return {
    exec: (sql) => void database.exec(sql),
    prepare: database.prepare.bind(database) as SqliteConnection["prepare"],
    byteLength: (text) => Buffer.byteLength(text),
  };
}

/** A SQLite file, made if need be, that one client at a time may open. It needs the package `better-sqlite3`. */
export function sqliteStorage(path: string): Storage {
  let opened: { database: Database; records: SqliteRecords } | undefined;

  function file() {
    if (opened) return opened;
    throw new BidaError("storage_unavailable", `${path} is closed`);
  }

  return {
    async open() {
      const database = await connect(path);
      try {
        opened = { database, records: claimFile(connectionOf(database), path) };
      } catch (cause) {
        database.close();
        throw openingError(cause, path);
      }
    },

    get: async (keys) => keys.map((key) => file().records.get(key)),

    scan: async (range) => file().records.scan(range),

    async write(changes) {
      // The commit blocks, so sockets and timers get their turn first, even when the app sends in a tight loop.
      await setImmediate();
      const { database, records } = file();
      database.transaction(() => records.write(changes))();
    },

    scrub: async () => void file().database.exec(EMPTY_LOG),

    async close({ wipe } = {}) {
      opened?.database.close();
      opened = undefined;
      if (wipe) await Promise.all([path, `${path}-wal`].map((name) => rm(name, { force: true })));
    },
  };
}
