import { Draft, type Verdict } from "../core/draft.js";
import { keyErasedBy } from "../core/events.js";
import { messageKey, QUEUE, type QueueRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { decide, keyForStep, type Outcome, type Step } from "../core/steps.js";
import { storageError, type BidaError } from "../errors.js";
import { readAll } from "../storage/read.js";
import type { Change } from "../storage/storage.js";
import { Timer } from "../timer.js";
import type { Settings } from "./settings.js";

const SAVE_AGAIN_MS = 1000;

export interface Commit extends Outcome {
  steps: Step[];
  changes: Change[];
  verdicts: Verdict[];
}

export interface CommitterEvents {
  committed(commit: Commit): void;
  failed(steps: Step[], error: BidaError): void;
}

/** After a failed save, events come again by themselves and the app is told of its writes. These have no such luck. */
const isSavedAgain = ({ type }: Step) => type === "verdict" || type === "load" || type === "handled";
const needsItsConnection = ({ type }: Step) => ["welcome", "event", "load", "pong"].includes(type);

/** The storage's only writer. It takes all waiting steps as one transaction: load, decide, write. */
export class Committer {
  private waiting: Step[] = [];
  /** Steps left from earlier transactions. They go first in the next one. */
  private carried: Step[] = [];
  private connection = 0;
  private running: Promise<void> | undefined;
  private current: Promise<void> | undefined;
  private readonly timer = new Timer();

  constructor(
    private readonly settings: Settings,
    private readonly resident: Resident,
    private readonly events: CommitterEvents,
  ) {}

  add(step: Step): void {
    this.waiting.push(step);
    this.start();
  }

  /** Drops what the next connection will bring again. */
  connectionEnded(): void {
    this.connection++;
    this.waiting = this.waiting.filter((step) => !needsItsConnection(step));
    this.carried = this.carried.filter((step) => !needsItsConnection(step));
  }

  /** Resolves once the transaction that is under way, if any, is over. */
  async finishCurrent(): Promise<void> {
    await this.current;
  }

  /** Resolves once every step was tried. */
  async close(): Promise<void> {
    await this.running;
    this.timer.clear();
  }

  private start(): void {
    // Starting a moment later lets all the steps of one turn share a transaction.
    this.running ??= Promise.resolve().then(async () => {
      try {
        do await (this.current = this.commit());
        while (this.waiting.length);
      } finally {
        this.running = undefined;
      }
    });
  }

  private async commit(): Promise<void> {
    const { connection } = this;
    const steps = [...this.carried.splice(0), ...this.waiting.splice(0)];
    const carry = (left: Step[]) => {
      this.carried = left.filter((step) => connection === this.connection || !needsItsConnection(step));
    };
    let commit: Commit;
    try {
      commit = await this.save(steps);
    } catch (error) {
      carry(steps.filter(isSavedAgain));
      if (this.carried.length) this.timer.set(SAVE_AGAIN_MS, () => this.start());
      return this.events.failed(steps, storageError(error));
    }
    carry(commit.held);
    this.events.committed({ ...commit, acknowledge: commit.acknowledge && connection === this.connection });
  }

  private async save(steps: Step[]): Promise<Commit> {
    const draft = new Draft(this.resident, await this.load(steps));
    const outcome = decide(draft, steps, { now: Date.now(), hasHandler: !!this.settings.onMessage });
    const changes = draft.changes();
    if (changes.length) await this.settings.storage.write(changes);
    this.resident.apply(changes);
    return { ...outcome, steps, changes, verdicts: draft.verdicts };
  }

  private async load(steps: Step[]): Promise<Map<string, unknown>> {
    const { storage } = this.settings;
    const keys = [...new Set(steps.flatMap((step) => keyForStep(step) ?? []))];
    const values = keys.length ? await storage.get(keys) : [];
    const loaded = new Map(keys.map((key, index) => [key, values[index]]));
    const erased = new Set(steps.flatMap((step) => (step.type === "event" && keyErasedBy(step.event)) || []));
    if (!erased.size) return loaded;
    for await (const [key, value] of readAll(storage, QUEUE)) {
      const { chat, seq } = value as QueueRecord;
      if (erased.has(messageKey(chat, seq))) loaded.set(key, value);
    }
    return loaded;
  }
}
