import type { Timeouts } from "../api.js";
import { Timer } from "../timer.js";

/** React Native's signals have no `reason`. */
export const reasonOf = (signal: AbortSignal): unknown => signal.reason ?? new Error("Aborted");

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw reasonOf(signal);
}

/** Settles as `work` does, or rejects as soon as `signal` is aborted. */
export function unlessAborted<Result>(signal: AbortSignal | undefined, work: Promise<Result>): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(reasonOf(signal));
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  const timer = new Timer();
  return unlessAborted(signal, new Promise<void>((resolve) => timer.set(delayMs, resolve))).finally(() =>
    timer.clear(),
  );
}

/** The jittered wait after a failure that has followed `failures` others. */
export function backoffMs({ minBackoffMs, maxBackoffMs }: Timeouts, failures: number): number {
  return (Math.min(minBackoffMs * 2 ** failures, maxBackoffMs) * (1 + Math.random())) / 2;
}

/** Runs a limited number of tasks at a time, and the others in the order in which they came. */
export class Turns {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(limit: number) {
    this.#free = limit;
  }

  async take<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#free) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    }
  }
}
