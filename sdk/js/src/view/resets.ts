import { byOrder, RESETS, type ResetRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import type { ResetReason } from "../protocol.js";

export type ResetListener = (reason: ResetReason) => unknown;

/** Tells the app of the resets in the store. Each stays there until the listeners of some client have finished with it. */
export class Resets {
  readonly #resident: Resident;
  readonly #finished: (reset: ResetRecord) => void;
  readonly #listeners = new Set<ResetListener>();
  readonly #toldOrders = new Map<ResetReason, number>();

  constructor(resident: Resident, finished: (reset: ResetRecord) => void) {
    this.#resident = resident;
    this.#finished = finished;
  }

  listen(listener: ResetListener): () => void {
    this.#listeners.add(listener);
    queueMicrotask(() => this.tell());
    return () => void this.#listeners.delete(listener);
  }

  tell(): void {
    if (!this.#listeners.size) return;
    for (const reset of this.#resident.list(RESETS).sort(byOrder)) {
      if (this.#toldOrders.get(reset.reason) === reset.order) continue;
      this.#toldOrders.set(reset.reason, reset.order);
      const calls = [...this.#listeners].map(async (listener) => listener(reset.reason));
      Promise.all(calls).then(() => this.#finished(reset), console.error);
    }
  }
}
