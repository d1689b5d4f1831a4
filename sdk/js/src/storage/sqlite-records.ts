/**
 * The tables of a SQLite store. When SQLite moves a row to another page it leaves a copy behind, which `secure_delete`
 * never finds. So values live in slots that do not move: a slot is appended once, keeps its size, and is overwritten
 * where it is. A value is JSON padded with spaces, and a free slot is all spaces.
 */

import type { SqliteConnection } from "./sqlite-connection.js";
import { boundsOf, type Change, type Entry, type KeyRange } from "./storage.js";

export const TABLES = `
  CREATE TABLE slots (slot INTEGER PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE keys (key TEXT PRIMARY KEY, slot INTEGER NOT NULL, bytes INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE free_slots (bytes INTEGER, slot INTEGER, PRIMARY KEY (bytes, slot)) WITHOUT ROWID;`;

const MIN_SLOT_BYTES = 64;

interface Slot {
  slot: number;
  bytes: number;
}

/** A power of two, or one and a half times one: few sizes, so that free slots are used again. */
function slotBytesFor(valueBytes: number): number {
  const power = Math.max(2 ** Math.ceil(Math.log2(valueBytes)), MIN_SLOT_BYTES);
  return valueBytes <= power * 0.75 ? power * 0.75 : power;
}

function prepare(database: SqliteConnection) {
  return {
    value: database.prepare<[string], { value: string }>(
      "SELECT value FROM keys JOIN slots USING (slot) WHERE key = ?",
    ),
    scan: database.prepare<[string, string, number], { key: string; value: string }>(
      "SELECT key, value FROM keys JOIN slots USING (slot) WHERE key >= ? AND key < ? ORDER BY key LIMIT ?",
    ),
    slotOf: database.prepare<[string], Slot>("SELECT slot, bytes FROM keys WHERE key = ?"),
    setKey: database.prepare("INSERT OR REPLACE INTO keys VALUES (?, ?, ?)"),
    takeKey: database.prepare<[string], Slot>("DELETE FROM keys WHERE key = ? RETURNING slot, bytes"),
    takeKeys: database.prepare<[string, string], Slot>(
      "DELETE FROM keys WHERE key >= ? AND key < ? RETURNING slot, bytes",
    ),
    append: database.prepare("INSERT INTO slots (value) VALUES (?)"),
    overwrite: database.prepare("UPDATE slots SET value = ? WHERE slot = ?"),
    findFree: database.prepare<[number], { slot: number }>("SELECT slot FROM free_slots WHERE bytes = ? LIMIT 1"),
    addFree: database.prepare("INSERT INTO free_slots VALUES (?, ?)"),
    removeFree: database.prepare("DELETE FROM free_slots WHERE bytes = ? AND slot = ?"),
  };
}

export class SqliteRecords {
  private readonly sql: ReturnType<typeof prepare>;

  constructor(readonly database: SqliteConnection) {
    this.sql = prepare(database);
  }

  get(key: string): unknown {
    const row = this.sql.value.get(key);
    return row && JSON.parse(row.value);
  }

  scan(range: KeyRange): Entry[] {
    return this.sql.scan.all(...boundsOf(range), range.limit ?? -1).map(({ key, value }) => [key, JSON.parse(value)]);
  }

  /** The caller begins and commits the transaction. */
  write(changes: readonly Change[]): void {
    for (const change of changes) this.apply(change);
  }

  putJson(key: string, json: string): void {
    const { sql } = this;
    const jsonBytes = this.database.byteLength(json);
    const bytes = slotBytesFor(jsonBytes);
    const padded = json + " ".repeat(bytes - jsonBytes);
    const old = sql.slotOf.get(key);
    if (old?.bytes === bytes) return void sql.overwrite.run(padded, old.slot);
    if (old) this.free(old);
    const slot = sql.findFree.get(bytes)?.slot;
    if (slot === undefined) return void sql.setKey.run(key, sql.append.run(padded).lastInsertRowid, bytes);
    sql.removeFree.run(bytes, slot);
    sql.overwrite.run(padded, slot);
    sql.setKey.run(key, slot, bytes);
  }

  private apply(change: Change): void {
    const { sql } = this;
    if (change.op === "put") return this.putJson(change.key, JSON.stringify(change.value));
    const slots = change.op === "delete" ? sql.takeKey.all(change.key) : sql.takeKeys.all(...boundsOf(change));
    for (const slot of slots) this.free(slot);
  }

  private free({ slot, bytes }: Slot): void {
    this.sql.overwrite.run(" ".repeat(bytes), slot);
    this.sql.addFree.run(bytes, slot);
  }
}
