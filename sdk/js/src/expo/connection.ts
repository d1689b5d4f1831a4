import type { SQLiteDatabase, SQLiteStatement } from "expo-sqlite";
import { byteLength } from "../core/check.js";
import { messageOf } from "../errors.js";
import type { SqliteConnection, SqliteStatement, SqlValue } from "../storage/sqlite-connection.js";

/** expo-sqlite's errors have SQLite's message, but not its code. */
const CODES_BY_MESSAGE = {
  "database is locked": "SQLITE_BUSY",
  "file is not a database": "SQLITE_NOTADB",
  "database or disk is full": "SQLITE_FULL",
};

function withSqliteCode(cause: unknown): unknown {
  const message = messageOf(cause);
  const code = Object.entries(CODES_BY_MESSAGE).find(([text]) => message.includes(text))?.[1];
  return code ? Object.assign(new Error(message, { cause }), { code }) : cause;
}

function translatingErrors<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw withSqliteCode(cause);
  }
}

/** A database of expo-sqlite, in the form that the code shared with Node takes. */
export class ExpoConnection implements SqliteConnection {
  readonly byteLength = byteLength;
  private readonly statements: SQLiteStatement[] = [];

  constructor(private readonly database: SQLiteDatabase) {}

  exec(sql: string): void {
    translatingErrors(() => this.database.execSync(sql));
  }

  /** For a statement that waits for the disk. The connection must not be used until it has ended. */
  async execOffThread(sql: string): Promise<void> {
    await this.database.execAsync(sql).catch((cause: unknown) => {
      throw withSqliteCode(cause);
    });
  }

  prepare<Values extends SqlValue[], Row>(sql: string): SqliteStatement<Values, Row> {
    const statement = translatingErrors(() => this.database.prepareSync(sql));
    this.statements.push(statement);
    // expo-sqlite stops at the first row, and a statement that is left there keeps its transaction from ending.
    const runToEnd = (values: Values) =>
      translatingErrors(() => {
        const result = statement.executeSync<Row>(values as (string | number)[]);
        return { rows: result.getAllSync(), lastInsertRowid: result.lastInsertRowId };
      });
    return {
      all: (...values) => runToEnd(values).rows,
      get: (...values) => runToEnd(values).rows[0],
      run: (...values) => runToEnd(values),
    };
  }

  /** After some errors, such as a full disk, SQLite has rolled back already. */
  rollBack(): void {
    if (this.database.isInTransactionSync()) this.exec("ROLLBACK");
  }

  async close(): Promise<void> {
    for (const statement of this.statements.splice(0)) {
      try {
        statement.finalizeSync();
      } catch {
        // Finalizing repeats the error of the statement's last run, and frees the statement all the same.
      }
    }
    await this.database.closeAsync();
  }
}
