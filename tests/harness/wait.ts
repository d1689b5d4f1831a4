import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** An upper bound that a saturated machine still meets. Only a failing test waits this long. */
export const WAIT_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 10;

export interface WaitOptions {
  /** Names the condition in the error. A function is called only on a timeout. */
  what?: string | (() => string);
  timeoutMs?: number;
}

type Falsy = undefined | null | false | 0 | "";

/** Calls `probe` until it gives something truthy, and returns that. An exception from `probe` ends the wait. */
export async function waitFor<T>(probe: () => T | Falsy | Promise<T | Falsy>, options: WaitOptions = {}): Promise<T> {
  const { what = String(probe), timeoutMs = WAIT_TIMEOUT_MS } = options;
  const deadlineMs = performance.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (performance.now() > deadlineMs) throw timedOut(what, timeoutMs);
    await sleep(POLL_INTERVAL_MS);
  }
}

/** Like `waitFor` without polling, for state whose owner calls `notify` on each change. */
export class Changes {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const check of [...this.waiters]) check();
  }

  async until<T>(probe: () => T | Falsy, options: WaitOptions = {}): Promise<T> {
    const { what = String(probe), timeoutMs = WAIT_TIMEOUT_MS } = options;
    let timer: NodeJS.Timeout | undefined;
    let check = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        timer = setTimeout(() => reject(timedOut(what, timeoutMs)), timeoutMs);
        check = () => {
          try {
            const value = probe();
            if (!value) return;
            resolve(value);
          } catch (error) {
            reject(error);
          }
          this.waiters.delete(check);
        };
        this.waiters.add(check);
        check();
      });
    } finally {
      clearTimeout(timer);
      this.waiters.delete(check);
    }
  }
}

function timedOut(what: string | (() => string), timeoutMs: number): Error {
  return new Error(`Waited ${timeoutMs} ms for ${typeof what === "string" ? what : what()}`);
}
