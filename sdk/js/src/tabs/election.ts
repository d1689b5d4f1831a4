import { Timer } from "../timer.js";
import { ASK_LEADER_EVERY_MS, MAX_UNANSWERED_ASKS, STAND_AGAIN_MS } from "../tuning.js";
import { untilAborted } from "./notes.js";

export interface Candidate {
  /** Runs while this tab holds the lock. `term` is aborted when it must stop, and may be aborted to give the lock up. */
  lead(term: AbortController): void;
  /** Asks the lock's holder for a sign of life. */
  ask(): void;
}

/** Waits for a store's Web Lock, and steals it from a holder that has gone silent, as a suspended tab does. */
export class Election {
  holdsLock = false;
  readonly #name: string;
  readonly #candidate: Candidate;
  #candidacy: AbortController | undefined;
  #unanswered = 0;
  readonly #askTimer = new Timer();
  readonly #standTimer = new Timer();

  constructor(name: string, candidate: Candidate) {
    this.#name = name;
    this.#candidate = candidate;
  }

  /** Queues for the lock, or takes it at once with `steal`. */
  stand({ steal = false } = {}): void {
    this.withdraw();
    const candidacy = (this.#candidacy = new AbortController());
    const { signal } = candidacy;
    const over = untilAborted(signal);
    signal.addEventListener("abort", () => {
      this.holdsLock = false;
      if (this.#candidacy === candidacy) this.#standTimer.set(STAND_AGAIN_MS, () => this.stand());
    });
    const hold = () => {
      if (signal.aborted) return;
      this.holdsLock = true;
      this.#candidate.lead(candidacy);
      return over;
    };
    // The request rejects when the lock is stolen.
    navigator.locks.request(this.#name, steal ? { steal } : { signal }, hold).catch(() => candidacy.abort());
    this.#unanswered = 0;
    this.#watchHolder();
  }

  /** Gives up the lock, or the place in its queue. */
  withdraw(): void {
    const candidacy = this.#candidacy;
    this.#candidacy = undefined;
    candidacy?.abort();
    this.#askTimer.clear();
    this.#standTimer.clear();
  }

  get isStanding(): boolean {
    return !!this.#candidacy;
  }

  heardHolder(): void {
    this.#unanswered = 0;
  }

  #watchHolder(): void {
    if (this.holdsLock) return;
    if (this.#unanswered++ >= MAX_UNANSWERED_ASKS) return this.stand({ steal: true });
    this.#candidate.ask();
    this.#askTimer.set(ASK_LEADER_EVERY_MS, () => this.#watchHolder());
  }
}
