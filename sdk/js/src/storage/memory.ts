import { SortedKeys } from "./sorted-keys.js";
import { boundsOf, type Change, type Entry, type Storage } from "./storage.js";

/**
 * Keeps everything in this object, so an unsent message does not outlive the page or process.
 * It can be opened again after `close`, by one client at a time.
 */
export function memoryStorage(): Storage {
  const records = new Map<string, unknown>();
  const keys = new SortedKeys();

  function remove(key: string): void {
    if (records.delete(key)) keys.delete(key);
  }

  function apply(change: Change): void {
    if (change.op === "clear") return keys.between(...boundsOf(change)).forEach(remove);
    if (change.op === "delete") return remove(change.key);
    if (!records.has(change.key)) keys.add(change.key);
    records.set(change.key, change.value);
  }

  return {
    open: async () => {},
    get: async (wanted) => wanted.map((key) => records.get(key)),
    scan: async (range) => keys.between(...boundsOf(range), range.limit).map((key): Entry => [key, records.get(key)]),
    write: async (changes) => changes.forEach(apply),
    async close({ wipe } = {}) {
      if (wipe) apply({ op: "clear", prefix: "" });
    },
  };
}
