import { byteLength } from "../core/check.js";
import { BidaError, invalid } from "../errors.js";

/** A stream's text so far. It stays within the size of a message, and never ends in half of a character. */
export class StreamText {
  value = "";
  bytes = 0;
  readonly #maxBytes: number;
  /** The first half of a surrogate pair, which waits for the next piece. */
  #half = "";

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Of a piece that is too long, it keeps what fits and throws `too_large`. */
  add(piece: string): void {
    if (typeof piece !== "string") throw invalid("Each piece of a stream must be a string");
    const joined = this.#half + piece;
    this.#half = /[\ud800-\udbff]$/.exec(joined)?.[0] ?? "";
    const whole = this.#half ? joined.slice(0, -1) : joined;
    if (this.#append(whole)) return;
    for (const character of whole) if (!this.#append(character)) break;
    throw new BidaError("too_large", "The stream's text is over the limit of a message");
  }

  /** No second half will come. */
  finish(): void {
    if (!this.#half) return;
    this.#half = "";
    this.add("\ufffd");
  }

  #append(text: string): boolean {
    const bytes = this.bytes + byteLength(text);
    if (bytes > this.#maxBytes) return false;
    this.bytes = bytes;
    this.value += text;
    return true;
  }
}
