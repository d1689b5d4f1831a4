import { boundsOf, type Entry, type Storage } from "./storage.js";

/**
 * Keeps everything in this object, so an unsent message does not outlive the page or process.
 * It can be opened again after `close`, by one client at a time.
 */
export function memoryStorage(): Storage {
  const records = new Map<string, unknown>();

  return {
    open: async () => {},

    get: async (keys) => keys.map((key) => records.get(key)),

    async scan(range) {
      const [low, high] = boundsOf(range);
      const keys = [...records.keys()].filter((key) => key >= low && key < high).sort();
      if (range.reverse) keys.reverse();
      return keys.slice(0, range.limit).map((key): Entry => [key, records.get(key)]);
    },

    async write(changes) {
      for (const change of changes) {
        if (change.op === "put") records.set(change.key, change.value);
        else if (change.op === "delete") records.delete(change.key);
        else for (const key of records.keys()) if (key.startsWith(change.prefix)) records.delete(key);
      }
    },

    async close({ wipe } = {}) {
      if (wipe) records.clear();
    },
  };
}
