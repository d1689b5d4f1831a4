/**
 * Stands in for the Swift and Kotlin half of expo-sqlite, on better-sqlite3. It keeps the habits that a storage could
 * trip over: connections are shared by default, a statement stops at its first row, errors have no SQLite code, and
 * deleting a file leaves its log.
 */

import Sqlite from "better-sqlite3";
import { existsSync, rmSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

function asNative<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error: any) {
    const message = `Call to function has been rejected.\n→ Caused by: ${error.message}`;
    throw Object.assign(new Error(message), { code: "ERR_INTERNAL_SQLITE_ERROR" });
  }
}

class NativeStatement {
  statement!: Sqlite.Statement<unknown[], unknown[]>;
  private rows: IterableIterator<unknown[]> | undefined;

  runSync(_database: unknown, numbered: Record<number, unknown>) {
    const values = Object.values(numbered);
    this.finalizeSync();
    return asNative(() => {
      if (!this.statement.reader) {
        const { changes, lastInsertRowid } = this.statement.run(values);
        return { changes, lastInsertRowId: lastInsertRowid, firstRowValues: [] };
      }
      this.rows = this.statement.raw().iterate(values);
      return { changes: 0, lastInsertRowId: 0, firstRowValues: this.rows.next().value ?? [] };
    });
  }

  getAllSync = () => asNative(() => [...this.rows!]);
  getColumnNamesSync = () => this.statement.columns().map(({ name }) => name);
  finalizeSync = () => void this.rows?.return?.();
}

export function nativeSqlite(defaultDatabaseDirectory: string) {
  const connections = new Set<NativeDatabase>();
  const connectionTo = (path: string) => [...connections].find(({ sqlite }) => sqlite.name === path);

  class NativeDatabase {
    sqlite!: Sqlite.Database;

    constructor(path: string, options: { useNewConnection?: boolean }) {
      const cached = options.useNewConnection ? undefined : connectionTo(path);
      if (cached) return cached;
      this.sqlite = asNative(() => new Sqlite(path, { timeout: 0 }));
      connections.add(this);
    }

    initAsync = () => setImmediate();
    execSync = (sql: string) => asNative(() => void this.sqlite.exec(sql));
    isInTransactionSync = () => this.sqlite.inTransaction;

    prepareSync(native: NativeStatement, sql: string) {
      native.statement = asNative(() => this.sqlite.prepare(sql));
    }

    async execAsync(sql: string) {
      await setImmediate();
      this.execSync(sql);
    }

    async closeAsync() {
      await setImmediate();
      connections.delete(this);
      this.sqlite.close();
    }
  }

  return {
    NativeDatabase,
    NativeStatement,
    defaultDatabaseDirectory,
    ensureDatabasePathExistsAsync: () => setImmediate(),
    async deleteDatabaseAsync(path: string) {
      await setImmediate();
      if (connectionTo(path)) throw new Error(`Unable to delete database ${path} that is currently open`);
      if (!existsSync(path)) throw new Error(`Database ${path} not found`);
      rmSync(path);
    },
    /** Not part of the native module: lets a test look at a connection, or make it fail. */
    connectionTo,
  };
}
