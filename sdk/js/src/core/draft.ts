import type { Failure } from "../errors.js";
import type { WriteResult } from "../protocol.js";
import type { Change } from "../storage/storage.js";
import { META, type Key, type Meta } from "./records.js";
import type { Resident } from "./resident.js";

/** How a write ended. */
export interface Verdict {
  id: string;
  ok?: WriteResult;
  error?: Failure;
}

/**
 * One local transaction in the making. Reads see its own changes, then the records that were loaded for it, then the
 * resident ones. Nothing else is touched, so a draft whose commit fails is simply forgotten.
 */
export class Draft {
  /** To be announced once this is committed. */
  readonly verdicts: Verdict[] = [];
  private readonly written = new Map<string, unknown>();
  private readonly cleared = new Set<string>();

  constructor(
    private readonly resident: Resident,
    private readonly loaded: ReadonlyMap<string, unknown>,
  ) {}

  get meta(): Meta {
    return this.get(META) ?? this.resident.meta;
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
    if (this.written.has(key)) return this.written.get(key) as Value | undefined;
    for (const prefix of this.cleared) if (key.startsWith(prefix)) return undefined;
    return (this.loaded.get(key) as Value | undefined) ?? this.resident.get(key);
  }

  /** The records under a prefix, of those that are resident, loaded or written. */
  entries<Value>(prefix: Key<Value>): [Key<Value>, Value][] {
    const keys = new Set([...this.resident.keys(prefix), ...this.loaded.keys(), ...this.written.keys()]);
    return [...keys].flatMap((key) => {
      const value = key.startsWith(prefix) ? this.get<Value>(key) : undefined;
      return value === undefined ? [] : [[key, value]];
    });
  }

  put<Value>(key: Key<Value>, value: Value): void {
    this.written.set(key, value);
  }

  delete(key: string): void {
    this.written.set(key, undefined);
  }

  clear(prefix: string): void {
    for (const key of this.written.keys()) if (key.startsWith(prefix)) this.written.delete(key);
    this.cleared.add(prefix);
  }

  changes(): Change[] {
    return [
      ...[...this.cleared].map((prefix): Change => ({ op: "clear", prefix })),
      ...[...this.written].map(([key, value]): Change => (value ? { op: "put", key, value } : { op: "delete", key })),
    ];
  }
}
