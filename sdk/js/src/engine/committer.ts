import { Draft, type Sighting, type Verdict } from "../core/draft.js";
import { setHandler } from "../core/queue.js";
import type { Resident } from "../core/resident.js";
import { decide, keyForStep, type Outcome, type Step } from "../core/steps.js";
import { failureOf, storageError, type Failure } from "../errors.js";
import type { Change } from "../storage/storage.js";
import { Timer } from "../timer.js";
import { MAX_STEPS_PER_COMMIT, TRY_AGAIN_MS } from "../tuning.js";
import { HANGS, STALLED_AFTER_MS } from "./port.js";
import type { Settings } from "./settings.js";

export interface Commit extends Outcome {
  steps: Step[];
  changes: Change[];
  verdicts: Verdict[];
  sightings: Sighting[];
  abandonedUploads: string[];
}

export interface CommitterEvents {
  committed(commit: Commit): void;
  failed(steps: Step[], failure: Failure): void;
}

/** After a failed save, events come again by themselves and the app is told of its writes. These have no such luck. */
const isSavedAgain = ({ type }: Step) => type === "verdict" || type === "load" || type === "remove";
const needsItsConnection = ({ type }: Step) => ["welcome", "event", "load", "pong"].includes(type);

const hasLasted = (since = Infinity) => performance.now() - since >= STALLED_AFTER_MS;

/** The only writer of the storage's records, but for a new file's chunks. It takes the waiting steps as one transaction: load, decide, write. */
export class Committer {
  readonly #settings: Settings;
  readonly #resident: Resident;
  readonly #events: CommitterEvents;
  #waiting: Step[] = [];
  /** Steps left from earlier transactions. They go first in the next one. */
  #carried: Step[] = [];
  #connection = 0;
  #needsScrub = false;
  #lastFailure: Failure | undefined;
  /** By `performance.now()`: when the transaction under way began, and since when events have failed to be saved. */
  #busySince: number | undefined;
  #failingSince: number | undefined;
  #running: Promise<void> | undefined;
  #current: Promise<void> | undefined;
  readonly #timer = new Timer();

  constructor(settings: Settings, resident: Resident, events: CommitterEvents) {
    this.#settings = settings;
    this.#resident = resident;
    this.#events = events;
  }

  /** Set while saving fails or hangs. */
  get error(): Failure | undefined {
    return hasLasted(this.#busySince) ? HANGS : this.#lastFailure;
  }

  /** Whether the storage has long kept events from being received. */
  get isStalled(): boolean {
    return hasLasted(this.#busySince) || hasLasted(this.#failingSince);
  }

  add(step: Step): void {
    this.#waiting.push(step);
    this.#start();
  }

  /** Drops what the next connection will bring again. */
  connectionEnded(): void {
    this.#connection++;
    this.#waiting = this.#waiting.filter((step) => !needsItsConnection(step));
    this.#carried = this.#carried.filter((step) => !needsItsConnection(step));
  }

  /** Resolves once the transaction that is under way, if any, is over. */
  async finishCurrent(): Promise<void> {
    await this.#current;
  }

  /** Resolves once every step was tried. */
  async close(): Promise<void> {
    await this.#running;
    this.#timer.clear();
  }

  #start(): void {
    // Starting a moment later lets all the steps of one turn share a transaction.
    this.#running ??= Promise.resolve().then(async () => {
      try {
        do await (this.#current = this.#commit());
        while (this.#waiting.length);
      } finally {
        this.#running = undefined;
      }
    });
  }

  async #commit(): Promise<void> {
    const connection = this.#connection;
    const steps = [...this.#carried.splice(0), ...this.#waiting.splice(0, MAX_STEPS_PER_COMMIT)];
    const carry = (left: Step[]) => {
      this.#carried = left.filter((step) => connection === this.#connection || !needsItsConnection(step));
    };
    let commit: Commit;
    try {
      this.#busySince = performance.now();
      commit = await this.#save(steps).finally(() => (this.#busySince = undefined));
    } catch (error) {
      carry(steps.filter(isSavedAgain));
      if (this.#carried.length) this.#timer.set(TRY_AGAIN_MS, () => this.#start());
      if (steps.some(({ type }) => type === "event")) this.#failingSince ??= performance.now();
      this.#lastFailure = failureOf(storageError(error));
      return this.#events.failed(steps, this.#lastFailure);
    }
    if (commit.changes.length) {
      this.#lastFailure = undefined;
      this.#failingSince = undefined;
    }
    carry(commit.held);
    this.#events.committed({ ...commit, acknowledge: commit.acknowledge && connection === this.#connection });
  }

  async #save(steps: Step[]): Promise<Commit> {
    const draft = new Draft(this.#resident, await this.#load(steps));
    const { storage, hasHandler } = this.#settings;
    if (hasHandler !== undefined) setHandler(draft, hasHandler);
    const outcome = decide(draft, steps, Date.now());
    const changes = draft.changes();
    if (changes.length) await storage.write(changes);
    this.#resident.apply(changes);
    this.#needsScrub ||= draft.erases;
    if (this.#needsScrub) await this.#scrub();
    const { verdicts, sightings, abandonedUploads } = draft;
    return { ...outcome, steps, changes, verdicts, sightings, abandonedUploads };
  }

  async #scrub(): Promise<void> {
    try {
      await this.#settings.storage.scrub?.();
      this.#needsScrub = false;
    } catch {
      // The commit stands all the same, and the scrub is tried again after the next one.
    }
  }

  async #load(steps: Step[]): Promise<Map<string, unknown>> {
    const { storage } = this.#settings;
    const keys = [...new Set(steps.flatMap((step) => keyForStep(step) ?? []))];
    const values = keys.length ? await storage.get(keys) : [];
    return new Map(keys.map((key, index) => [key, values[index]]));
  }
}
