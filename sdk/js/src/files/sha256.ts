/** SHA-256 that takes its input in pieces. Web Crypto hashes only a whole buffer, and only in a secure context. */

export interface Hash {
  update(bytes: Uint8Array): unknown;
  /** Ends the hash. */
  digest(encoding: "hex"): string;
}

const BLOCK_BYTES = 64;
const ROUNDS = 64;

function firstPrimes(count: number): number[] {
  const primes: number[] = [];
  for (let number = 2; primes.length < count; number++) {
    if (primes.every((prime) => number % prime)) primes.push(number);
  }
  return primes;
}

/** The standard's constants are the first 32 bits of the fractions of the primes' roots. */
const fractionBits = (root: number) => (root % 1) * 2 ** 32;
const INITIAL_STATE = Int32Array.from(firstPrimes(8), (prime) => fractionBits(Math.sqrt(prime)));
const ROUND_CONSTANTS = Int32Array.from(firstPrimes(ROUNDS), (prime) => fractionBits(Math.cbrt(prime)));

const rotate = (word: number, bits: number) => (word >>> bits) | (word << (32 - bits));

export class Sha256 implements Hash {
  readonly #state = INITIAL_STATE.slice();
  readonly #schedule = new Int32Array(ROUNDS);
  /** Holds the bytes that do not fill a block yet. */
  readonly #block = new Uint8Array(BLOCK_BYTES);
  #length = 0;

  update(bytes: Uint8Array): this {
    const held = this.#length % BLOCK_BYTES;
    this.#length += bytes.length;
    const head = bytes.subarray(0, held && BLOCK_BYTES - held);
    this.#block.set(head, held);
    if (held + head.length === BLOCK_BYTES) this.#compress(this.#block);
    const end = bytes.length - ((bytes.length - head.length) % BLOCK_BYTES);
    this.#compress(bytes.subarray(head.length, end));
    this.#block.set(bytes.subarray(end));
    return this;
  }

  digest(): string {
    const bits = this.#length * 8;
    // The padding is a set bit, zeros, and the length in the last 8 bytes of a block.
    const padding = new Uint8Array(BLOCK_BYTES - ((this.#length + 8) % BLOCK_BYTES) + 8);
    const view = new DataView(padding.buffer);
    padding[0] = 0x80;
    view.setUint32(padding.length - 8, bits / 2 ** 32);
    view.setUint32(padding.length - 4, bits);
    this.update(padding);
    return Array.from(this.#state, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
  }

  /** `blocks` is a whole number of blocks. */
  #compress(blocks: Uint8Array): void {
    const view = new DataView(blocks.buffer, blocks.byteOffset, blocks.length);
    for (let start = 0; start < blocks.length; start += BLOCK_BYTES) {
      expand(view, start, this.#schedule);
      mix(this.#schedule, this.#state);
    }
  }
}

function expand(view: DataView, start: number, words: Int32Array): void {
  for (let index = 0; index < 16; index++) words[index] = view.getInt32(start + index * 4);
  for (let index = 16; index < ROUNDS; index++) {
    const early = words[index - 15]!;
    const late = words[index - 2]!;
    const sigma0 = rotate(early, 7) ^ rotate(early, 18) ^ (early >>> 3);
    const sigma1 = rotate(late, 17) ^ rotate(late, 19) ^ (late >>> 10);
    words[index] = (words[index - 16]! + sigma0 + words[index - 7]! + sigma1) | 0;
  }
}

/** The variables have the names that FIPS 180-4 gives them. */
function mix(words: Int32Array, state: Int32Array): void {
  let a = state[0]!;
  let b = state[1]!;
  let c = state[2]!;
  let d = state[3]!;
  let e = state[4]!;
  let f = state[5]!;
  let g = state[6]!;
  let h = state[7]!;
  for (let round = 0; round < ROUNDS; round++) {
    const choice = (e & f) ^ (~e & g);
    const majority = (a & b) ^ (a & c) ^ (b & c);
    const t1 =
      (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + ROUND_CONSTANTS[round]! + words[round]!) | 0;
    const t2 = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + t1) | 0;
    d = c;
    c = b;
    b = a;
    a = (t1 + t2) | 0;
  }
  state[0]! += a;
  state[1]! += b;
  state[2]! += c;
  state[3]! += d;
  state[4]! += e;
  state[5]! += f;
  state[6]! += g;
  state[7]! += h;
}
