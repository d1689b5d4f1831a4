import { BidaError } from "../errors.js";
import type { Write } from "../protocol.js";
import { MAX_OUTBOX_BYTES, MAX_OUTBOX_WRITES } from "../tuning.js";
import { byteLength } from "./check.js";

/** Bounds the outbox. All of it is held in memory, so failed writes count, and so do those still being saved. */
export class Capacity {
  readonly #bytesByKey = new Map<string, number>();
  #bytes = 0;

  /** Counts a new write, or throws `outbox_full`. A repeat takes no room, and so is never refused. */
  admit(key: string, request: Write): void {
    if (!this.#bytesByKey.has(key) && (this.#bytesByKey.size >= MAX_OUTBOX_WRITES || this.#bytes >= MAX_OUTBOX_BYTES)) {
      throw new BidaError("outbox_full", "The outbox is full; wait for the server, or discard failed writes");
    }
    this.note(key, request);
  }

  /** Tells what the outbox now holds under this key, if anything. */
  note(key: string, request: Write | undefined): void {
    const before = this.#bytesByKey.get(key) ?? 0;
    const after = request ? before || byteLength(JSON.stringify(request)) : 0;
    this.#bytes += after - before;
    if (after) this.#bytesByKey.set(key, after);
    else this.#bytesByKey.delete(key);
  }
}
