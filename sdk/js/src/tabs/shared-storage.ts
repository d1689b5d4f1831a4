import { LOGGED_OUT } from "../engine/port.js";
import { BidaError, type Failure } from "../errors.js";
import { STORAGE_CLOSED, type Change, type Entry, type KeyRange, type Storage } from "../storage/storage.js";
import { LEAVE_WITHIN_MS } from "../tuning.js";
import { lockName, untilAborted } from "./notes.js";
import { beginTerm, fence, isFenced } from "./terms.js";

/** What a wipe leaves in the store for a tab that was suspended, and may not have heard it announced. */
const LAST_WIPE = "wipe/";

interface Wipe {
  id: string;
  reason: Failure;
}

const isClosed = (error: unknown) => (error as Failure | undefined)?.code === STORAGE_CLOSED;

/** One tab's use of a storage that others use too. It opens the storage again whenever the browser has closed it. */
export class SharedStorage implements Storage {
  readonly sharedName: string;
  /** Called when another tab is about to erase the store. */
  onWipe: (reason: Failure) => void = () => {};
  readonly #inner: Storage;
  /** The name of a lock that every tab with the store open shares, and of the channel on which a wipe is announced. */
  readonly #usersName: string;
  #channel: BroadcastChannel | undefined;
  #use: AbortController | undefined;
  #reopening: Promise<void> | undefined;
  #reopenings = 0;
  #wipeBeforeOpening: Wipe | undefined;
  #wipeReason: Failure = LOGGED_OUT;

  constructor(inner: Storage) {
    this.#inner = inner;
    this.sharedName = inner.sharedName as string;
    this.#usersName = `users of ${lockName(this.sharedName)}`;
  }

  async open(): Promise<void> {
    await this.#inner.open();
    try {
      await this.join();
      [this.#wipeBeforeOpening] = (await this.#inner.get([LAST_WIPE])) as (Wipe | undefined)[];
    } catch (error) {
      this.leave();
      await this.#inner.close();
      throw error;
    }
    this.#channel = new BroadcastChannel(this.#usersName);
    this.#channel.onmessage = ({ data }) => this.onWipe(data as Failure);
  }

  get(keys: readonly string[]): Promise<unknown[]> {
    return this.#whileOpen(() => this.#inner.get(keys));
  }

  scan(range: KeyRange): Promise<Entry[]> {
    return this.#whileOpen(() => this.#inner.scan(range));
  }

  write(changes: readonly Change[]): Promise<void> {
    return this.#whileOpen(() => this.#inner.write(changes));
  }

  async close({ wipe = false } = {}): Promise<void> {
    this.#channel?.close();
    this.#channel = undefined;
    await this.#reopening?.catch(() => {});
    try {
      await this.#inner.close();
    } finally {
      this.leave();
    }
    if (wipe) await this.#erase();
  }

  /** Stops the other tabs. It works on a closed storage too. */
  announceWipe(reason: Failure): void {
    this.#wipeReason = reason;
    const channel = this.#channel ?? new BroadcastChannel(this.#usersName);
    channel.postMessage(reason);
    if (channel !== this.#channel) channel.close();
  }

  /** Calls `onWipe` if the store has been erased since this tab opened it, and returns whether it has. */
  async noticeWipe(): Promise<boolean> {
    const [wipe] = (await this.get([LAST_WIPE])) as (Wipe | undefined)[];
    if (!wipe || wipe.id === this.#wipeBeforeOpening?.id) return false;
    this.onWipe(wipe.reason);
    return true;
  }

  /** Counts this tab among the store's users. */
  async join(): Promise<void> {
    if (!globalThis.navigator?.locks) {
      throw new BidaError(
        "storage_unavailable",
        "Tabs share a store through Web Locks, which need https or localhost, and Safari 15.4. Or use memoryStorage().",
      );
    }
    this.leave();
    const { signal } = (this.#use = new AbortController());
    const left = untilAborted(signal);
    await new Promise((resolve, reject) => {
      const hold = () => {
        resolve(undefined);
        return left;
      };
      navigator.locks.request(this.#usersName, { mode: "shared", signal }, hold).catch(reject);
    });
  }

  leave(): void {
    this.#use?.abort();
  }

  /**
   * The storage for the leader of one term. It never opens again, since the store may then hold something else than the
   * leader remembers. It calls `ended` instead, as it does when another tab has begun a later term.
   */
  forTerm(term: number, ended: () => void): Storage {
    const reopenings = this.#reopenings;
    const guarded = async <Result>(action: () => Promise<Result>) => {
      try {
        if (reopenings !== this.#reopenings) throw new BidaError(STORAGE_CLOSED, "The storage was opened again");
        return await action();
      } catch (error) {
        if (isClosed(error) || isFenced(error)) ended();
        throw error;
      }
    };
    return {
      open: async () => {},
      get: (keys) => guarded(() => this.#inner.get(keys)),
      scan: (range) => guarded(() => this.#inner.scan(range)),
      write: (changes) => guarded(() => this.#inner.write([...fence(term), ...changes])),
      scrub: () => guarded(async () => this.#inner.scrub?.()),
      close: async () => {},
    };
  }

  async #whileOpen<Result>(action: () => Promise<Result>): Promise<Result> {
    const reopenings = this.#reopenings;
    try {
      await this.#reopening;
      return await action();
    } catch (error) {
      if (!isClosed(error) || !this.#channel) throw error;
    }
    if (reopenings === this.#reopenings) {
      this.#reopenings++;
      this.#reopening = this.#inner.open().finally(() => (this.#reopening = undefined));
    }
    await this.#reopening;
    return action().catch((cause: unknown) => {
      throw isClosed(cause) ? new BidaError("storage_unavailable", (cause as Error).message, { cause }) : cause;
    });
  }

  /** Deleting a database waits for every tab to close it, and blocks new ones meanwhile. A suspended tab cannot close it. */
  async #erase(): Promise<void> {
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), LEAVE_WITHIN_MS);
    try {
      await navigator.locks.request(this.#usersName, { signal: patience.signal }, () =>
        this.#inner.close({ wipe: true }),
      );
    } catch (error) {
      if (!patience.signal.aborted) throw error;
      await this.#inner.open();
      const wipe: Wipe = { id: crypto.randomUUID(), reason: this.#wipeReason };
      await beginTerm(this.#inner, { replaceAll: [{ op: "put", key: LAST_WIPE, value: wipe }] }).finally(() =>
        this.#inner.close(),
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
