import { deleteDB, openDB, type IDBPDatabase } from "idb";
import { BidaError } from "../errors.js";
import { boundsOf, FORMAT_VERSION, newerFormatError, type Entry, type KeyRange, type Storage } from "./storage.js";

const RECORDS = "records";

function idbRange(range: KeyRange): IDBKeyRange {
  return IDBKeyRange.bound(...boundsOf(range), false, true);
}

/** The browser's IndexedDB database of this name. Tabs that use one name share one connection. */
export function indexedDbStorage(name: string): Storage {
  let opened: IDBPDatabase | undefined;

  function database(): IDBPDatabase {
    if (opened) return opened;
    throw new BidaError("storage_unavailable", `${name} was closed or erased. Reload the page.`);
  }

  function release(): void {
    opened?.close();
    opened = undefined;
  }

  return {
    sharedName: name,

    async open() {
      try {
        opened = await openDB(name, FORMAT_VERSION, {
          upgrade: (created) => created.createObjectStore(RECORDS),
          blocking: release,
          terminated: release,
        });
      } catch (error) {
        throw (error as Error).name === "VersionError" ? newerFormatError(name) : error;
      }
    },

    async get(keys) {
      const { store } = database().transaction(RECORDS);
      return Promise.all(keys.map((key): Promise<unknown> => store.get(key)));
    },

    async scan(range) {
      const [low, high] = boundsOf(range);
      if (low >= high) return [];
      const { store } = database().transaction(RECORDS);
      if (!range.reverse) {
        const [keys, values] = await Promise.all([
          store.getAllKeys(idbRange(range), range.limit),
          store.getAll(idbRange(range), range.limit),
        ]);
        return keys.map((key, index): Entry => [key as string, values[index]]);
      }
      const entries: Entry[] = [];
      let cursor = await store.openCursor(idbRange(range), "prev");
      while (cursor && entries.push([cursor.key as string, cursor.value]) !== range.limit) {
        cursor = await cursor.continue();
      }
      return entries;
    },

    async write(changes) {
      const transaction = database().transaction(RECORDS, "readwrite", { durability: "strict" });
      const { store } = transaction;
      const requests = changes.map(async (change) => {
        try {
          if (change.op === "put") return store.put(change.value, change.key);
          return store.delete(change.op === "delete" ? change.key : idbRange(change));
        } catch (error) {
          // A request that cannot even start would otherwise let the rest commit without it.
          transaction.abort();
          throw error;
        }
      });
      await Promise.all([transaction.done, ...requests]);
    },

    async close({ wipe } = {}) {
      release();
      if (wipe) await deleteDB(name);
    },
  };
}
