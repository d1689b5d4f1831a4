import { DEFAULT_LIMITS } from "../protocol.js";
import type { Change, Entry } from "../storage/storage.js";
import { BLOCKS, CHATS, META, OUTBOX, type Key, type Meta } from "./records.js";

/** The records that are kept in memory whole. The others are read when they are needed. */
export const RESIDENT_PREFIXES: readonly string[] = [META, BLOCKS, CHATS, OUTBOX];

interface Table {
  records: Map<string, unknown>;
  version: number;
}

/** A copy of the resident records, kept current by applying each commit's changes. */
export class Resident {
  private readonly tables = new Map<string, Table>(
    RESIDENT_PREFIXES.map((prefix) => [prefix, { records: new Map(), version: 0 }]),
  );
  private readonly newMeta: Meta;

  constructor(user: string) {
    this.newMeta = { user, nextOrder: 1, limits: DEFAULT_LIMITS };
  }

  get meta(): Meta {
    return this.get(META) ?? this.newMeta;
  }

  get<Value>(key: Key<Value>): Value | undefined {
    return this.tableOf(key)?.records.get(key) as Value | undefined;
  }

  keys(prefix: string): Iterable<string> {
    return this.tableOf(prefix)?.records.keys() ?? [];
  }

  list<Value>(prefix: Key<Value>): Value[] {
    return [...(this.tableOf(prefix)?.records.values() ?? [])] as Value[];
  }

  /** Differs after any change under that prefix. */
  version(prefix: string): number | undefined {
    return this.tableOf(prefix)?.version;
  }

  replaceAll(entries: readonly Entry[]): void {
    this.apply(RESIDENT_PREFIXES.map((prefix) => ({ op: "clear", prefix })));
    this.apply(entries.map(([key, value]) => ({ op: "put", key, value })));
  }

  apply(changes: readonly Change[]): void {
    for (const change of changes) {
      const table = this.tableOf(change.op === "clear" ? change.prefix : change.key);
      if (!table) continue;
      table.version++;
      if (change.op === "put") table.records.set(change.key, change.value);
      else if (change.op === "delete") table.records.delete(change.key);
      else table.records.clear();
    }
  }

  private tableOf(key: string): Table | undefined {
    return this.tables.get(key.slice(0, key.indexOf("/") + 1));
  }
}
