import { boundsOf, type Change, type Entry, type KeyRange, type Storage } from "./storage.js";

/**
 * Keeps everything in this object, so an unsent message does not outlive the page or process.
 * It can be opened again after `close`, by one client at a time.
 */
export function memoryStorage(): Storage {
  const records = new Map<string, unknown>();
  const sortedKeys: string[] = [];

  /** How many keys are below this one. */
  function rank(key: string): number {
    let [low, high] = [0, sortedKeys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sortedKeys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  const span = (range: KeyRange) => boundsOf(range).map(rank) as [number, number];

  function apply(change: Change): void {
    if (change.op === "clear") {
      const [start, end] = span(change);
      for (const key of sortedKeys.splice(start, end - start)) records.delete(key);
    } else if (change.op === "put") {
      if (!records.has(change.key)) sortedKeys.splice(rank(change.key), 0, change.key);
      records.set(change.key, change.value);
    } else if (records.delete(change.key)) {
      sortedKeys.splice(rank(change.key), 1);
    }
  }

  return {
    open: async () => {},

    get: async (keys) => keys.map((key) => records.get(key)),

    async scan(range) {
      const [start, end] = span(range);
      const count = Math.min(end - start, range.limit ?? Infinity);
      const keys = range.reverse
        ? sortedKeys.slice(end - count, end).reverse()
        : sortedKeys.slice(start, start + count);
      return keys.map((key): Entry => [key, records.get(key)]);
    },

    write: async (changes) => changes.forEach(apply),

    async close({ wipe } = {}) {
      if (wipe) apply({ op: "clear", prefix: "" });
    },
  };
}
