const MIN_SWEEP_ENTRIES = 256;

/** Gives the same object for the same key for as long as anyone else holds that object. */
export class WeakCache<Value extends object> {
  readonly #entries = new Map<string, WeakRef<Value>>();
  #sweepAt = MIN_SWEEP_ENTRIES;

  get(key: string, make: () => Value): Value {
    const held = this.#entries.get(key)?.deref();
    if (held) return held;
    if (this.#entries.size >= this.#sweepAt) this.#sweep();
    const value = make();
    this.#entries.set(key, new WeakRef(value));
    return value;
  }

  #sweep(): void {
    for (const [key, entry] of this.#entries) if (!entry.deref()) this.#entries.delete(key);
    this.#sweepAt = Math.max(this.#entries.size * 2, MIN_SWEEP_ENTRIES);
  }
}
