import { FIRST_PART_BYTES, MAX_PART_BYTES, MIN_PART_BYTES, PART_MS } from "../tuning.js";

/**
 * Chooses how many bytes one request carries. `fetch` does not tell how far a request's body has come, so progress shows,
 * and a stall is noticed, only between requests. Each is therefore sized to take a few seconds at the link's speed.
 */
export class Pace {
  partBytes = FIRST_PART_BYTES;
  #maxPartBytes = MAX_PART_BYTES;

  /** Where the part that begins at `offset` ends. No part crosses the end of one of the server's objects. */
  endOfPart(offset: number, size: number): number {
    return Math.min(offset + this.partBytes, offset - (offset % MAX_PART_BYTES) + MAX_PART_BYTES, size);
  }

  /** A short part's time is mostly the round trip, which says little about the speed. */
  sent(bytes: number, tookMs: number): void {
    if (bytes < this.partBytes / 2 && tookMs < PART_MS) return;
    this.#set(Math.min((bytes * PART_MS) / Math.max(tookMs, 1), this.partBytes * 4));
  }

  failed(): void {
    this.#set(this.partBytes / 2);
  }

  /** A reverse proxy has refused a body of this size. Returns whether a smaller one is worth trying. */
  refused(bytes: number): boolean {
    this.#maxPartBytes = Math.max(Math.min(this.#maxPartBytes, bytes / 2), MIN_PART_BYTES);
    this.#set(this.partBytes);
    return bytes > MIN_PART_BYTES;
  }

  #set(bytes: number): void {
    this.partBytes = Math.floor(Math.max(Math.min(bytes, this.#maxPartBytes), MIN_PART_BYTES));
  }
}
