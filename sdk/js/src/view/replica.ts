import type { Status } from "../api.js";
import type { Sighting } from "../core/draft.js";
import { Resident } from "../core/resident.js";
import { STALLED_AFTER_MS, STARTING, type Moment } from "../engine/port.js";
import type { Settings } from "../engine/settings.js";
import { failureOf, storageError, type Failure } from "../errors.js";
import { isSameJson } from "../json.js";
import { readResident } from "../storage/read.js";
import type { Change } from "../storage/storage.js";
import { Timer } from "../timer.js";
import { TRY_AGAIN_MS } from "../tuning.js";
import { Subscriptions } from "./live.js";
import type { OpenChat } from "./open-chat.js";

export type CommitListener = (changes: readonly Change[], sightings: readonly Sighting[]) => void;

const CLEAR_ALL: Change[] = [{ op: "clear", prefix: "" }];

/**
 * What one client knows of the store. Reads and commits take turns in one queue. A read may already hold a commit that
 * is still queued; applying that again does no harm, since changes carry whole records.
 */
export class Replica {
  readonly resident: Resident;
  readonly subscriptions = new Subscriptions();
  /** The least recently opened first. */
  readonly openChats = new Map<string, OpenChat>();
  /** Each is told of every commit. Events that went unannounced count as a commit that clears everything. */
  readonly onCommit = new Set<CommitListener>();
  moment: Moment = STARTING;
  /** Set from a failed read of the storage until everything has been read again. */
  readError: Failure | undefined;
  /** Set while a read has long kept commits and the engine's status from showing. */
  isStalled = false;
  /** Set from when the cursor is found to have moved unannounced until the open chats have been read again. */
  #hasMissedEvents = false;
  #stopped = false;
  readonly #stallTimer = new Timer();
  readonly #readAgain = new Timer();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly settings: Settings) {
    this.resident = new Resident(settings.user);
  }

  /** Runs `task` after those before it, then tells the subscribers. */
  inTurn<T>(task: () => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(task).finally(() => {
      for (const chat of this.openChats.values()) chat.settle();
      this.subscriptions.notify();
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Resolves once all that is queued now shows. */
  async caughtUp(): Promise<void> {
    await this.#queue;
  }

  /** `inTurn` for a task that reads the storage. A failure shows in the status and is made good, so it need not be awaited. */
  read<T>(task: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      this.#stallTimer.set(STALLED_AFTER_MS, () => {
        this.isStalled = true;
        this.subscriptions.notify();
      });
      try {
        return await task();
      } catch (cause) {
        const error = storageError(cause);
        if (this.#stopped) throw error;
        this.readError = failureOf(error);
        this.#readAgain.set(TRY_AGAIN_MS, () => void this.readEverything());
        throw error;
      } finally {
        this.#stallTimer.clear();
        this.isStalled = false;
      }
    });
  }

  readEverything(): Promise<void> {
    return this.read(async () => {
      const { resident } = this;
      const { cursor } = resident.meta;
      resident.replaceAll(await readResident(this.settings.storage));
      this.#hasMissedEvents ||= !isSameJson(cursor, resident.meta.cursor);
      if (this.#hasMissedEvents) for (const listener of this.onCommit) listener(CLEAR_ALL, []);
      for (const chat of this.openChats.values()) await chat.readAgain(this.#hasMissedEvents);
      this.#hasMissedEvents = false;
      this.readError = undefined;
    });
  }

  stop(status: Status): void {
    this.#stopped = true;
    this.#readAgain.clear();
    this.moment = { ...STARTING, status };
  }

  /** After logging out, nothing of the user stays on show. */
  forgetEverything(): void {
    this.resident.replaceAll([]);
    this.apply(CLEAR_ALL);
  }

  apply(changes: readonly Change[], sightings: readonly Sighting[] = []): void {
    this.resident.apply(changes);
    for (const chat of this.openChats.values()) chat.apply(changes, sightings);
    for (const listener of this.onCommit) listener(changes, sightings);
  }
}
