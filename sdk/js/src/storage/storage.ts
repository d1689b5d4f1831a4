import { BidaError } from "../errors.js";

/** The version of the records that the SDK stores. */
export const FORMAT_VERSION = 2;

/** Keys are ASCII. Values are JSON, and neither side changes one after handing it over. */
export type Change =
  | {
      op: "put";
      key: string;
      value: unknown;
      /** If the key is there already, the whole write must fail with a `ConstraintError`. Only used with `sharedName`. */
      ifAbsent?: boolean;
    }
  | { op: "delete"; key: string }
  | { op: "clear"; prefix: string };

/** The keys that start with `prefix` and, if `before` is given, sort below it. */
export interface KeyRange {
  prefix: string;
  before?: string;
  /** Leaves out this key and those below it. */
  after?: string;
  limit?: number;
}

export type Entry = [key: string, value: unknown];

/**
 * An ordered key-value store that holds one user's state. The built-in ones are plain objects, so
 * `{ ...storage, write: (changes) => ... }` wraps one. Any method may reject.
 */
export interface Storage {
  /**
   * Set when several tabs can open the same data: those with one name share a connection. Such a storage rejects with the
   * code `storage_closed` when the platform has closed it, and `open` is then called again.
   */
  readonly sharedName?: string;
  /** Called first. Rejects with `storage_version` when a newer SDK wrote the data. */
  open(): Promise<void>;
  /** The value of each key, or `undefined` where there is none. */
  get(keys: readonly string[]): Promise<unknown[]>;
  /** In the order of the keys. */
  scan(range: KeyRange): Promise<Entry[]>;
  /** Makes all the changes, in order, or none. Resolves only once they would survive a power cut. */
  write(changes: readonly Change[]): Promise<void>;
  /** Called after a write that erased content. Removes the old copies that the storage still has, such as in a log. */
  scrub?(): Promise<void>;
  /** With `wipe`, also erases everything. */
  close(options?: { wipe?: boolean }): Promise<void>;
}

/** A range as two bounds: `low` is inside it and `high` is not. */
export function boundsOf({ prefix, after, before }: KeyRange): [low: string, high: string] {
  return [after === undefined ? prefix : `${after}\x01`, before ?? `${prefix}\x7f`];
}

export const STORAGE_CLOSED = "storage_closed";

export function newerFormatError(name: string): BidaError {
  return new BidaError(
    "storage_version",
    `${name} was written by a newer Bida SDK; this one reads format ${FORMAT_VERSION}. Upgrade the SDK.`,
  );
}
