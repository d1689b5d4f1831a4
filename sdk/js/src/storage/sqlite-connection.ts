/** What the SQLite stores need from a binding: better-sqlite3 in Node, and expo-sqlite in React Native. */

export type SqlValue = string | number | bigint;

/** Each call runs the statement to its end. */
export interface SqliteStatement<Values extends SqlValue[], Row> {
  all(...values: Values): Row[];
  get(...values: Values): Row | undefined;
  run(...values: Values): { lastInsertRowid: number | bigint };
}

/** One open connection. Its calls block, and throw errors that have SQLite's `code`, such as `SQLITE_BUSY`. */
export interface SqliteConnection {
  exec(sql: string): void;
  /** The statement lasts until the connection is closed. */
  prepare<Values extends SqlValue[] = SqlValue[], Row = unknown>(sql: string): SqliteStatement<Values, Row>;
  /** The size of a string in UTF-8. */
  byteLength(text: string): number;
}
