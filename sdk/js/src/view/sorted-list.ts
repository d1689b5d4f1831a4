import { sameParts } from "./live.js";

export interface Listed<Value> {
  value: Value;
  /** The list is sorted by the first number, then by the second, lowest first. */
  rank: [number, number];
}

type Entry<Value> = Listed<Value> & { isOutdated?: boolean };

/** Past this many changes, a list that nobody reads is dropped, so that they are not remembered without end. */
const MAX_UNREAD_CHANGES = 10_000;

const byRank = (a: Listed<unknown>, b: Listed<unknown>) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1];

/** A long list for the app. After a change it presents only the keys that have changed, and copies the rest. */
export class SortedList<Value> {
  /** Absent until the list is read. */
  private entries: Entry<Value>[] | undefined;
  private values: readonly Value[] = [];
  private readonly entriesByKey = new Map<string, Entry<Value>>();
  private readonly changedKeys = new Set<string>();

  /** `present` returns nothing for a key that is not in the list. */
  constructor(
    private readonly allKeys: () => Iterable<string>,
    private readonly present: (key: string) => Listed<Value> | undefined,
  ) {}

  changed(key: string): void {
    if (!this.entries) return;
    this.changedKeys.add(key);
    if (this.changedKeys.size <= MAX_UNREAD_CHANGES) return;
    this.entries = undefined;
    this.entriesByKey.clear();
    this.changedKeys.clear();
  }

  readonly get = (): readonly Value[] => {
    const { entries, entriesByKey, changedKeys } = this;
    if (entries && !changedKeys.size) return this.values;
    const presented: Entry<Value>[] = [];
    for (const key of entries ? changedKeys : this.allKeys()) {
      const old = entriesByKey.get(key);
      if (old) old.isOutdated = true;
      const entry = this.present(key);
      if (entry) {
        presented.push(entry);
        entriesByKey.set(key, entry);
      } else {
        entriesByKey.delete(key);
      }
    }
    changedKeys.clear();
    this.entries = merge(entries ?? [], presented.sort(byRank));
    const values = this.entries.map(({ value }) => value);
    if (!sameParts(values, this.values)) this.values = values;
    return this.values;
  };
}

/** Both lists are sorted. */
function merge<Value>(older: Entry<Value>[], newer: Entry<Value>[]): Entry<Value>[] {
  const merged: Entry<Value>[] = [];
  let taken = 0;
  for (const entry of older) {
    if (entry.isOutdated) continue;
    for (let next = newer[taken]; next && byRank(next, entry) <= 0; next = newer[++taken]) merged.push(next);
    merged.push(entry);
  }
  return merged.concat(newer.slice(taken));
}
