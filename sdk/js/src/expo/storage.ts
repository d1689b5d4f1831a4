import { deleteDatabaseAsync, openDatabaseAsync } from "expo-sqlite";
import { BidaError } from "../errors.js";
import { claimFile, EMPTY_LOG, openingError } from "../storage/sqlite-file.js";
import type { SqliteRecords } from "../storage/sqlite-records.js";
import type { Change, Storage } from "../storage/storage.js";
import { ExpoConnection } from "./connection.js";

interface OpenFile {
  connection: ExpoConnection;
  records: SqliteRecords;
}

/** Without the option, expo-sqlite would hand a second client the first one's connection, and with it the file's lock. */
async function connect(name: string, directory: string | undefined): Promise<ExpoConnection> {
  return new ExpoConnection(await openDatabaseAsync(name, { useNewConnection: true }, directory));
}

async function openFile(name: string, directory: string | undefined): Promise<OpenFile> {
  const connection = await connect(name, directory);
  try {
    // On iOS a plain fsync leaves the data in the drive's cache.
    connection.exec("PRAGMA fullfsync = ON");
    return { connection, records: claimFile(connection, name) };
  } catch (cause) {
    await connection.close();
    throw openingError(cause, name);
  }
}

/** The statements run on the JavaScript thread, and the commit, which waits for the disk, does not. */
async function commit({ connection, records }: OpenFile, changes: readonly Change[]): Promise<void> {
  connection.exec("BEGIN");
  try {
    records.write(changes);
    await connection.execOffThread("COMMIT");
  } catch (error) {
    connection.rollBack();
    throw error;
  }
}

/**
 * A database of expo-sqlite, made if need be, that one client at a time may open. `directory` is expo-sqlite's own
 * unless it is given.
 */
export function sqliteStorage(name: string, { directory }: { directory?: string } = {}): Storage {
  let opened: OpenFile | undefined;
  let lastTurn: Promise<unknown> = Promise.resolve();

  /** One call at a time, so that a read never sees a write whose commit may still fail. */
  function inTurn<Result>(action: () => Result | Promise<Result>): Promise<Result> {
    const result = lastTurn.then(action);
    lastTurn = result.catch(() => {});
    return result;
  }

  function file(): OpenFile {
    if (opened) return opened;
    throw new BidaError("storage_unavailable", `${name} is closed`);
  }

  async function open(): Promise<void> {
    opened = await openFile(name, directory);
  }

  async function close(wipe = false): Promise<void> {
    // expo-sqlite refuses to delete a file that is missing, and connecting makes it.
    const connection = opened?.connection ?? (wipe ? await connect(name, directory) : undefined);
    opened = undefined;
    await connection?.close();
    if (!wipe) return;
    await deleteDatabaseAsync(name, directory);
    // Some versions of expo-sqlite leave the log, which is there only if the file was not closed cleanly.
    await deleteDatabaseAsync(`${name}-wal`, directory).catch(() => {});
  }

  return {
    open: () => inTurn(open),
    get: (keys) => inTurn(() => keys.map((key) => file().records.get(key))),
    scan: (range) => inTurn(() => file().records.scan(range)),
    write: (changes) => inTurn(() => commit(file(), changes)),
    scrub: () => inTurn(() => file().connection.execOffThread(EMPTY_LOG)),
    close: (options) => inTurn(() => close(options?.wipe)),
  };
}
