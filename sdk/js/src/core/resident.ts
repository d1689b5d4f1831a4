import { DEFAULT_LIMITS } from "../protocol.js";
import { FORMAT_VERSION, type Change, type Entry } from "../storage/storage.js";
import {
  BLOCKS,
  byOrder,
  CHATS,
  DISCARDS,
  EARLY_RECALLS,
  EDITS,
  META,
  OUTBOX,
  PROFILES,
  RECHECKS,
  RESETS,
  REVS,
  type Key,
  type Meta,
  type OutboxRecord,
} from "./records.js";

/** The records that are kept in memory whole. The others are read when they are needed. */
export const RESIDENT_PREFIXES = [
  META,
  BLOCKS,
  CHATS,
  PROFILES,
  OUTBOX,
  DISCARDS,
  EDITS,
  REVS,
  RESETS,
  RECHECKS,
  EARLY_RECALLS,
] as string[];

/** Is told of one record's change. `before` is absent for a new record, and `after` for a deleted one. */
type Watcher<Value> = (before: Value | undefined, after: Value | undefined, key: string) => void;

interface Table {
  records: Map<string, unknown>;
  watchers: Watcher<never>[];
}

/** A copy of the resident records, kept current by applying each commit's changes. */
export class Resident {
  /** The keys of the outbox's records that have `sent`. */
  readonly confirmedKeys = new Set<string>();
  readonly #tables = new Map<string, Table>(
    RESIDENT_PREFIXES.map((prefix) => [prefix, { records: new Map(), watchers: [] }]),
  );
  readonly #newMeta: Meta;

  constructor(user: string) {
    this.#newMeta = { user, format: FORMAT_VERSION, nextOrder: 1, limits: DEFAULT_LIMITS };
    this.watch(OUTBOX, (_, record, key) => {
      if (record?.sent) this.confirmedKeys.add(key);
      else this.confirmedKeys.delete(key);
    });
  }

  get meta(): Meta {
    return this.get(META) ?? this.#newMeta;
  }

  get<Value>(key: Key<Value>): Value | undefined {
    return this.#tableOf(key)?.records.get(key) as Value | undefined;
  }

  keys(prefix: string): Iterable<string> {
    return this.#tableOf(prefix)?.records.keys() ?? [];
  }

  list<Value>(prefix: Key<Value>): Value[] {
    return [...(this.#tableOf(prefix)?.records.values() ?? [])] as Value[];
  }

  count(prefix: string): number {
    return this.#tableOf(prefix)?.records.size ?? 0;
  }

  /** Lets an index follow the records under a prefix from now on, at a cost for each change and not for each record. */
  watch<Value>(prefix: Key<Value>, watcher: Watcher<Value>): void {
    this.#tableOf(prefix)?.watchers.push(watcher);
  }

  /** Watchers see the outbox's records in their order. */
  replaceAll(entries: readonly Entry[]): void {
    const outbox = entries.filter(([key]) => key.startsWith(OUTBOX)) as [string, OutboxRecord][];
    outbox.sort(([, a], [, b]) => byOrder(a, b));
    const ordered = [...entries.filter(([key]) => !key.startsWith(OUTBOX)), ...outbox];
    this.apply(RESIDENT_PREFIXES.map((prefix) => ({ op: "clear", prefix })));
    this.apply(ordered.map(([key, value]) => ({ op: "put", key, value })));
  }

  apply(changes: readonly Change[]): void {
    for (const change of changes) {
      const table = this.#tableOf(change.op === "clear" ? change.prefix : change.key);
      if (!table) continue;
      if (change.op === "put") set(table, change.key, change.value);
      else if (change.op === "delete") set(table, change.key, undefined);
      else for (const key of table.records.keys()) set(table, key, undefined);
    }
  }

  #tableOf(key: string): Table | undefined {
    return this.#tables.get(key.slice(0, key.indexOf("/") + 1));
  }
}

function set({ records, watchers }: Table, key: string, value: unknown): void {
  const before = records.get(key);
  if (before === value) return;
  if (value === undefined) records.delete(key);
  else records.set(key, value);
  for (const watcher of watchers) watcher(before as never, value as never, key);
}
