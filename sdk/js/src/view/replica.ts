import type { Status } from "../api.js";
import { Resident } from "../core/resident.js";
import { STALLED_AFTER_MS, STARTING, type Moment } from "../engine/port.js";
import type { Settings } from "../engine/settings.js";
import { failureOf, storageError, type Failure } from "../errors.js";
import { readResident } from "../storage/read.js";
import type { Change } from "../storage/storage.js";
import { Timer } from "../timer.js";
import { Subscriptions } from "./live.js";
import type { ChatWindow } from "./window.js";

const READ_AGAIN_MS = 1000;

/**
 * What one client knows of the store. Reads and commits take turns in one queue. A read may already hold a commit that
 * is still queued; applying that again does no harm, since changes carry whole records.
 */
export class Replica {
  readonly resident: Resident;
  readonly subscriptions = new Subscriptions();
  /** The least recently opened first. */
  readonly windows = new Map<string, ChatWindow>();
  moment: Moment = STARTING;
  /** Set from a failed read of the storage until everything has been read again. */
  readError: Failure | undefined;
  /** Set while a read has long kept commits and the engine's status from showing. */
  isStalled = false;
  private stopped = false;
  private readonly stallTimer = new Timer();
  private readonly readAgain = new Timer();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly settings: Settings) {
    this.resident = new Resident(settings.user);
  }

  /** Runs `task` after those before it, then tells the subscribers. */
  inTurn<T>(task: () => T | Promise<T>): Promise<T> {
    const result = this.queue.then(task).finally(() => this.subscriptions.notify());
    this.queue = result.catch(() => {});
    return result;
  }

  /** Resolves once all that is queued now shows. */
  async caughtUp(): Promise<void> {
    await this.queue;
  }

  /** `inTurn` for a task that reads the storage. A failure shows in the status and is made good, so it need not be awaited. */
  read<T>(task: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      this.stallTimer.set(STALLED_AFTER_MS, () => {
        this.isStalled = true;
        this.subscriptions.notify();
      });
      try {
        return await task();
      } catch (cause) {
        const error = storageError(cause);
        if (this.stopped) throw error;
        this.readError = failureOf(error);
        this.readAgain.set(READ_AGAIN_MS, () => void this.readEverything());
        throw error;
      } finally {
        this.stallTimer.clear();
        this.isStalled = false;
      }
    });
  }

  readEverything(): Promise<void> {
    return this.read(async () => {
      this.resident.replaceAll(await readResident(this.settings.storage));
      for (const window of this.windows.values()) await window.read();
      this.readError = undefined;
    });
  }

  stop(status: Status): void {
    this.stopped = true;
    this.readAgain.clear();
    this.moment = { ...STARTING, status };
  }

  /** After logging out, nothing of the user stays on show. */
  forgetEverything(): void {
    this.resident.replaceAll([]);
    this.apply([{ op: "clear", prefix: "" }]);
  }

  apply(changes: readonly Change[]): void {
    this.resident.apply(changes);
    for (const window of this.windows.values()) window.apply(changes);
  }
}
