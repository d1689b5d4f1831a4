/** How a SQLite store is opened, whatever the binding: its lock, its owner, its format and its durability. */

import { BidaError } from "../errors.js";
import type { SqliteConnection } from "./sqlite-connection.js";
import { SqliteRecords, TABLES } from "./sqlite-records.js";
import { FORMAT_VERSION, newerFormatError } from "./storage.js";

/** "BiJS": marks the file as this SDK's. */
const APPLICATION_ID = 0x42694a53;
const UPGRADE_PAGE_ROWS = 1000;

/** The log holds earlier versions of pages, and so whatever has been erased since it was last emptied. */
export const EMPTY_LOG = "PRAGMA wal_checkpoint(TRUNCATE)";

/**
 * Takes the file for this connection alone, checks whose it is, and makes or upgrades its tables. If it throws, the
 * caller closes the connection, which undoes a partial upgrade.
 */
export function claimFile(database: SqliteConnection, name: string): SqliteRecords {
  const number = (pragma: string) => database.prepare<[], Record<string, number>>(`PRAGMA ${pragma}`).get()?.[pragma];
  database.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
  const isNew = number("schema_version") === 0;
  if (!isNew && number("application_id") !== APPLICATION_ID) {
    throw new BidaError("storage_unavailable", `${name} is another program's database. Choose another file.`);
  }
  const format = number("user_version") ?? 0;
  if (format > FORMAT_VERSION) throw newerFormatError(name);
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
  if (format < FORMAT_VERSION) {
    database.exec(
      `BEGIN; ${TABLES} PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`,
    );
    if (!isNew) moveIntoSlots(database);
    database.exec("COMMIT");
  }
  database.exec(EMPTY_LOG);
  return new SqliteRecords(database);
}

/** Format 1 has one table of keys and values. Dropping it overwrites its pages, with the copies that were left in them. */
function moveIntoSlots(database: SqliteConnection): void {
  const records = new SqliteRecords(database);
  const pageAfter = database.prepare<[string], { key: string; value: string }>(
    `SELECT key, value FROM records WHERE key > ? ORDER BY key LIMIT ${UPGRADE_PAGE_ROWS}`,
  );
  for (let page = pageAfter.all(""); page.length; page = pageAfter.all(page.at(-1)?.key as string)) {
    for (const { key, value } of page) records.putJson(key, value);
  }
  database.exec("DROP TABLE records");
}

/** What to tell the app when `claimFile` has thrown. */
export function openingError(cause: unknown, name: string): unknown {
  const { code } = cause as { code?: string };
  if (code === "SQLITE_NOTADB") return new BidaError("storage_unavailable", `${name} is not a database`);
  if (code !== "SQLITE_BUSY") return cause;
  return new BidaError("storage_locked", `${name} is in use by another client. Give each its own file.`);
}
