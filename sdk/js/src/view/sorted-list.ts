import { lowerBound } from "../lower-bound.js";
import { MAX_UNREAD_CHANGES } from "../tuning.js";
import { sameParts } from "./live.js";

export interface Listed<Value> {
  value: Value;
  /** The list is sorted by the first number, then by the second, lowest first. */
  rank: [number, number];
}

/** `serial` orders entries of equal rank. */
type Entry<Value> = Listed<Value> & { serial: number };

const byRank = (a: Entry<unknown>, b: Entry<unknown>) =>
  a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] || a.serial - b.serial;

/** A long list for the app. After a change it presents only the keys that have changed, and copies the rest. */
export class SortedList<Value> {
  readonly #allKeys: () => Iterable<string>;
  readonly #present: (key: string) => Listed<Value> | undefined;
  /** Absent until the list is read. */
  #entries: Entry<Value>[] | undefined;
  #values: readonly Value[] = [];
  #serials = 0;
  readonly #entriesByKey = new Map<string, Entry<Value>>();
  readonly #changedKeys = new Set<string>();

  /** `present` returns nothing for a key that is not in the list. */
  constructor(allKeys: () => Iterable<string>, present: (key: string) => Listed<Value> | undefined) {
    this.#allKeys = allKeys;
    this.#present = present;
  }

  changed(key: string): void {
    if (!this.#entries) return;
    this.#changedKeys.add(key);
    if (this.#changedKeys.size <= MAX_UNREAD_CHANGES) return;
    this.#entries = undefined;
    this.#entriesByKey.clear();
    this.#changedKeys.clear();
  }

  readonly get = (): readonly Value[] => {
    const entries = this.#entries;
    if (entries && !this.#changedKeys.size) return this.#values;
    const outdated = new Set<Entry<Value>>();
    const presented: Entry<Value>[] = [];
    for (const key of entries ? this.#changedKeys : this.#allKeys()) {
      const old = this.#entriesByKey.get(key);
      if (old) outdated.add(old);
      const listed = this.#present(key);
      if (listed) {
        const entry = { value: listed.value, rank: listed.rank, serial: old?.serial ?? this.#serials++ };
        presented.push(entry);
        this.#entriesByKey.set(key, entry);
      } else {
        this.#entriesByKey.delete(key);
      }
    }
    this.#changedKeys.clear();
    this.#replace(outdated, presented);
    return this.#values;
  };

  /** Only the span that has changed is gone through. The rest is copied as a block, which is many times faster. */
  #replace(outdated: Set<Entry<Value>>, presented: Entry<Value>[]): void {
    const entries = this.#entries ?? [];
    const values = this.#values;
    let [start, end] = [entries.length, 0];
    for (const entry of [...outdated, ...presented]) {
      const index = lowerBound(entries, (other) => byRank(other, entry) < 0);
      start = Math.min(start, index);
      end = Math.max(end, index + 1);
    }
    if (!this.#entries) end = Infinity;
    const kept = entries.slice(start, end).filter((entry) => !outdated.has(entry));
    const span = kept.concat(presented).sort(byRank);
    const spanValues = span.map(({ value }) => value);
    const spliced = <Item>(list: readonly Item[], items: Item[]) =>
      list.slice(0, start).concat(items, list.slice(Math.max(start, end)));
    this.#entries = spliced(entries, span);
    if (!sameParts(spanValues, values.slice(start, end))) this.#values = spliced(values, spanValues);
  }
}
