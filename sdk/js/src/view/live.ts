import type { Live } from "../api.js";

/** Whether two values are the same, or lists or objects of the same things. */
export function sameParts(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, index) => item === b[index]);
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  return sameParts(Object.keys(a), Object.keys(b)) && sameParts(Object.values(a), Object.values(b));
}

/** A function that computes its value only when one of `inputs` has changed, and keeps an equal value's identity. */
export function memo<T>(inputs: () => unknown[], compute: () => T): () => T {
  let seen: unknown[] | undefined;
  let value: T;
  return () => {
    const current = inputs();
    if (!sameParts(current, seen)) {
      const next = compute();
      if (!sameParts(next, value)) value = next;
      seen = current;
    }
    return value;
  };
}

/** A function that computes its value each time, and keeps an equal value's identity. */
export function steady<T>(compute: () => T): () => T {
  let calls = 0;
  return memo(() => [calls++], compute);
}

/**
 * Counts subscribers. It calls `start` for the first, and what that returns once the last has left. A subscriber that
 * leaves and returns at once, as under React's StrictMode, stops nothing.
 */
export function whileSubscribed(start: () => () => void): (change: number) => void {
  let subscribers = 0;
  let stop: (() => void) | undefined;
  return (change) => {
    subscribers += change;
    stop ??= start();
    queueMicrotask(() => {
      if (subscribers) return;
      stop?.();
      stop = undefined;
    });
  };
}

/** One listener's exception is the app's to see, but must not keep the others or the SDK from going on. */
function callListener<T>(listener: (value: T) => void, value: T): void {
  try {
    listener(value);
  } catch (error) {
    console.error(error);
  }
}

/** The subscriptions of one client. A value that nobody reads or subscribes to is never computed. */
export class Subscriptions {
  readonly #checks = new Set<() => void>();

  /** `counted` is told 1 for each new subscriber and -1 for each that leaves. */
  live<T>(get: () => T, counted?: (change: 1 | -1) => void): Live<T> {
    const subscribe = (listener: (value: T) => void) => {
      counted?.(1);
      let last = get();
      const check = () => {
        const value = get();
        if (value !== last) callListener(listener, (last = value));
      };
      this.#checks.add(check);
      callListener(listener, last);
      return () => {
        if (this.#checks.delete(check)) counted?.(-1);
      };
    };
    return { get, subscribe };
  }

  /** Calls the listeners whose values have changed. */
  notify(): void {
    for (const check of this.#checks) check();
  }
}
