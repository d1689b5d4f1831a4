import { BidaError, messageOf } from "../errors.js";
import { HANG_CHECK_EVERY_MS } from "../tuning.js";
import {
  boundsOf,
  FORMAT_VERSION,
  newerFormatError,
  STORAGE_CLOSED,
  type Change,
  type Entry,
  type KeyRange,
  type Storage,
} from "./storage.js";

const RECORDS = "records";
/** What browsers throw once they have closed a connection: for a new transaction, and for those that were under way. */
const CLOSED_ERRORS = ["InvalidStateError", "UnknownError", "AbortError"];

function idbRange(range: KeyRange): IDBKeyRange {
  return IDBKeyRange.bound(...boundsOf(range), false, true);
}

function requestFor(store: IDBObjectStore, change: Change): IDBRequest {
  if (change.op === "put") return store[change.ifAbsent ? "add" : "put"](change.value, change.key);
  return store.delete(change.op === "delete" ? change.key : idbRange(change));
}

/**
 * Makes all of a transaction's requests and commits it at once. One that waited for this page's callbacks would lock
 * every other tab out of the database for as long as this one is suspended.
 */
function runWhole(transaction: IDBTransaction, start: (store: IDBObjectStore) => IDBRequest[]): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    try {
      const requests = start(transaction.objectStore(RECORDS));
      // Chromium keeps a large value in a file, and may complete a committed transaction before it has read that.
      const valueOf = (request: IDBRequest): unknown =>
        request.readyState === "done" ? request.result : resultOf(request);
      transaction.oncomplete = () => resolve(Promise.all(requests.map(valueOf)));
      transaction.onabort = () => {
        const errors = [
          ...requests.map((request) => request.readyState === "done" && request.error),
          transaction.error,
        ];
        reject(
          errors.find((error) => error && error.name !== "AbortError") || new DOMException("Aborted", "AbortError"),
        );
      };
      transaction.commit();
    } catch (error) {
      // A request that cannot even start would otherwise let the rest commit without it.
      reject(error);
      transaction.abort();
    }
  });
}

/**
 * Settles as `work` does, or rejects if its connection hangs. Time alone cannot tell that from a slow transaction. But a
 * later one that may write runs after it, so once such a one has ended on a new connection, `work` should have too.
 */
function unlessHung<Result>(name: string, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    let isOverdue = false;
    const runLater = async () => {
      const database = await connect(name, () => {});
      const later = runWhole(database.transaction(RECORDS, "readwrite"), (store) => [store.count("")]);
      database.close();
      await later;
      isOverdue = true;
    };
    const checks = setInterval(() => {
      if (!isOverdue) return void runLater().catch(() => {});
      clearInterval(checks);
      reject(new DOMException("A transaction hangs", "UnknownError"));
    }, HANG_CHECK_EVERY_MS);
    void work.then(resolve, reject).finally(() => clearInterval(checks));
  });
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** `blocking` is called when another tab wants to upgrade or delete the database. */
async function connect(name: string, blocking: () => void): Promise<IDBDatabase> {
  const request = indexedDB.open(name, FORMAT_VERSION);
  request.onupgradeneeded = ({ oldVersion }) => {
    if (!oldVersion) request.result.createObjectStore(RECORDS);
  };
  const database = await resultOf(request);
  database.onversionchange = blocking;
  return database;
}

/** The browser's IndexedDB database of this name. Tabs that use one name share one connection. */
export function indexedDbStorage(name: string): Storage {
  let opened: IDBDatabase | undefined;

  function release(): void {
    opened?.close();
    opened = undefined;
  }

  async function transact(mode: IDBTransactionMode, start: (store: IDBObjectStore) => IDBRequest[]) {
    const database = opened;
    if (!database) throw new BidaError(STORAGE_CLOSED, `${name} is closed`);
    try {
      return await unlessHung(name, runWhole(database.transaction(RECORDS, mode, { durability: "strict" }), start));
    } catch (cause) {
      if (!CLOSED_ERRORS.includes((cause as Error).name)) throw cause;
      if (opened === database) release();
      throw new BidaError(STORAGE_CLOSED, `The browser has closed ${name} (${messageOf(cause)})`, { cause });
    }
  }

  return {
    sharedName: name,

    async open() {
      try {
        const database = await connect(name, release);
        release();
        opened = database;
      } catch (error) {
        throw (error as Error).name === "VersionError" ? newerFormatError(name) : error;
      }
    },

    get: (keys) => transact("readonly", (store) => keys.map((key) => store.get(key))),

    async scan(range) {
      const [low, high] = boundsOf(range);
      if (low >= high) return [];
      const [keys, values] = (await transact("readonly", (store) => [
        store.getAllKeys(idbRange(range), range.limit),
        store.getAll(idbRange(range), range.limit),
      ])) as [string[], unknown[]];
      return keys.map((key, index): Entry => [key, values[index]]);
    },

    async write(changes) {
      await transact("readwrite", (store) => changes.map((change) => requestFor(store, change)));
    },

    async close({ wipe } = {}) {
      release();
      if (wipe) await resultOf(indexedDB.deleteDatabase(name));
    },
  };
}
