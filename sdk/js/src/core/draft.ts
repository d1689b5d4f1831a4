import type { Failure } from "../errors.js";
import type { MessageChange, StoredMessage, WriteResult } from "../protocol.js";
import type { Change } from "../storage/storage.js";
import { META, OUTBOX, type Key, type Meta, type OutboxRecord } from "./records.js";
import type { Resident } from "./resident.js";

/** How a write ended. */
export interface Verdict {
  id: string;
  ok?: WriteResult;
  error?: Failure;
}

/**
 * News for clients that hold messages which the store does not: a page that does not join on to the stored messages,
 * an event that changes one message, or the expiry of all messages up to a `seq`.
 */
export type Sighting =
  | MessageChange
  | { type: "page"; chat: string; messages: StoredMessage[] }
  | { type: "expired"; chat: string; seq: number };

/** `a/b/c` has the prefixes `a/` and `a/b/`. */
function prefixesOf(key: string): string[] {
  const prefixes = [];
  for (let end = key.indexOf("/"); end >= 0; end = key.indexOf("/", end + 1)) prefixes.push(key.slice(0, end + 1));
  return prefixes;
}

/**
 * One local transaction in the making. Reads see its own changes, then the records that were loaded for it, then the
 * resident ones. Nothing else is touched, so a draft whose commit fails is simply forgotten. Every prefix that is passed
 * in ends with a slash.
 */
export class Draft {
  /** To be announced once this is committed. */
  readonly verdicts: Verdict[] = [];
  readonly sightings: Sighting[] = [];
  /** The ids of the uploads that no write needs any more, which the server is then told to erase. */
  readonly abandonedUploads: string[] = [];
  /** Set when it removes content of which the storage must keep no old copy. */
  erases = false;
  readonly #resident: Resident;
  readonly #loaded: ReadonlyMap<string, unknown>;
  readonly #written = new Map<string, unknown>();
  readonly #writtenByPrefix = new Map<string, string[]>();
  readonly #cleared = new Set<string>();

  constructor(resident: Resident, loaded: ReadonlyMap<string, unknown> = new Map()) {
    this.#resident = resident;
    this.#loaded = loaded;
  }

  get meta(): Meta {
    return this.get(META) ?? this.#resident.meta;
  }

  updateMeta(fields: Partial<Meta>): void {
    this.put(META, { ...this.meta, ...fields });
  }

  takeOrder(): number {
    const order = this.meta.nextOrder;
    this.updateMeta({ nextOrder: order + 1 });
    return order;
  }

  get<Value>(key: Key<Value>): Value | undefined {
    if (this.#written.has(key)) return this.#written.get(key) as Value | undefined;
    if (this.#cleared.size && prefixesOf(key).some((prefix) => this.#cleared.has(prefix))) return undefined;
    return (this.#loaded.get(key) as Value | undefined) ?? this.#resident.get(key);
  }

  /** The records under a resident prefix. */
  list<Value>(prefix: Key<Value>): Value[] {
    return this.#current(prefix, this.#resident.keys(prefix));
  }

  /** The sends that have their `ok`, and wait in the outbox for their events. */
  confirmedSends(): OutboxRecord[] {
    return this.#current(OUTBOX, this.#resident.confirmedKeys).filter((record) => record.sent);
  }

  put<Value>(key: Key<Value>, value: Value): void {
    this.#write(key, value);
  }

  delete(key: string): void {
    this.#write(key, undefined);
  }

  clear(prefix: string): void {
    for (const key of this.#writtenByPrefix.get(prefix) ?? []) this.#written.delete(key);
    this.#writtenByPrefix.delete(prefix);
    this.#cleared.add(prefix);
  }

  /** New records are listed in the order in which they were made. */
  changes(): Change[] {
    return [
      ...[...this.#cleared].map((prefix): Change => ({ op: "clear", prefix })),
      ...[...this.#written].map(([key, value]): Change => (value ? { op: "put", key, value } : { op: "delete", key })),
    ];
  }

  #write(key: string, value: unknown): void {
    if (!this.#written.has(key)) this.#index(key);
    else if (!this.#written.get(key)) this.#written.delete(key);
    this.#written.set(key, value);
  }

  #index(key: string): void {
    for (const prefix of prefixesOf(key)) {
      const keys = this.#writtenByPrefix.get(prefix);
      if (keys) keys.push(key);
      else this.#writtenByPrefix.set(prefix, [key]);
    }
  }

  #current<Value>(prefix: Key<Value>, residentKeys: Iterable<string>): Value[] {
    const keys = new Set([...residentKeys, ...(this.#writtenByPrefix.get(prefix) ?? [])]);
    return [...keys].map((key) => this.get<Value>(key)).filter((value) => value !== undefined);
  }
}
