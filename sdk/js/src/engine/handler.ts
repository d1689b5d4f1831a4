import { numberIn, QUEUE, RECHECKS, unhandledKey, type QueueRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { messageOf, type Failure } from "../errors.js";
import { Timer } from "../timer.js";
import { SAVE_HANDLED_EVERY_MS } from "../tuning.js";
import type { Settings } from "./settings.js";

export interface HandlerEvents {
  /** These records may leave the queue. Until they have, a crash repeats their calls. Resolves once that was tried. */
  handled(keys: string[]): Promise<unknown>;
  changed(): void;
}

/** Calls the app's message handler for each record of its durable queue, apart from the saving and acknowledging. */
export class HandlerLoop {
  /** Why the last call failed. */
  error: Failure | undefined;
  readonly #settings: Settings;
  readonly #resident: Resident;
  readonly #events: HandlerEvents;
  #lastHandledKey: string | undefined;
  #unsavedKeys: string[] = [];
  #savedAt = 0;
  #failures = 0;
  #running = false;
  #mayHaveMore = false;
  #closed = false;
  readonly #timer = new Timer();

  constructor(settings: Settings, resident: Resident, events: HandlerEvents) {
    this.#settings = settings;
    this.#resident = resident;
    this.#events = events;
  }

  /** The queue may have grown, or its next message may be free to go. */
  wake(): void {
    this.#mayHaveMore = true;
    if (!this.#running && this.#settings.onMessage) void this.#run();
  }

  /** Does not wait for a call under way, since that call may be the one that is closing the client. */
  close(): void {
    this.#closed = true;
    this.#timer.clear();
    void this.#saveProgress();
  }

  async #run(): Promise<void> {
    this.#running = true;
    try {
      while (this.#mayHaveMore && !this.#closed) await this.#handleNext();
      this.#running = false;
    } catch (error) {
      if (this.#closed) return;
      const { minBackoffMs, maxBackoffMs } = this.#settings.timeouts;
      this.#mayHaveMore = true;
      this.#timer.set(Math.min(minBackoffMs * 2 ** this.#failures++, maxBackoffMs), () => void this.#run());
      this.#report({ code: "handler", message: messageOf(error) });
    }
    void this.#saveProgress();
  }

  /** Reads one record at a time, so that a recall reaches those that are still waiting. */
  async #handleNext(): Promise<void> {
    const { storage, user, onMessage } = this.#settings;
    this.#mayHaveMore = false;
    const [entry] = await storage.scan({ prefix: QUEUE, after: this.#lastHandledKey, limit: 1 });
    if (!entry || this.#closed) return;
    const [key, place] = entry as [string, QueueRecord];
    const order = numberIn(key);
    const copyKey = unhandledKey(place.chat, place.seq, order);
    if (this.#resident.list(RECHECKS).some((check) => order < check.order && copyKey.startsWith(check.prefix))) return;
    const [message = place] = (await storage.get([copyKey])) as (QueueRecord | undefined)[];
    if (this.#closed) return;
    await onMessage?.({ ...message, mine: message.from === user });
    if (this.#closed) return;
    this.#lastHandledKey = key;
    this.#mayHaveMore = true;
    this.#failures = 0;
    this.#unsavedKeys.push(key, copyKey);
    if (this.error) this.#report(undefined);
    // SQLite's reads never give the event loop a turn, so without this wait a long queue would block it to the end.
    if (performance.now() - this.#savedAt >= SAVE_HANDLED_EVERY_MS) await this.#saveProgress();
  }

  async #saveProgress(): Promise<void> {
    if (this.#unsavedKeys.length) await this.#events.handled(this.#unsavedKeys.splice(0));
    this.#savedAt = performance.now();
  }

  #report(error: Failure | undefined): void {
    this.error = error;
    this.#events.changed();
  }
}
