/** `setTimeout` fires at once when asked for more than this. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** At most one pending call: setting it again replaces the earlier one. */
export class Timer {
  #handle: ReturnType<typeof setTimeout> | undefined;

  set(delayMs: number, callback: () => void): void {
    this.clear();
    if (delayMs < Infinity)
      this.#handle = setTimeout(callback, Math.min(Math.max(Math.ceil(delayMs), 0), MAX_DELAY_MS));
  }

  clear(): void {
    clearTimeout(this.#handle);
  }
}
