import type { IncomingMessage } from "./api.js";

const COUNTER_SPAN = 0x1000;
let lastMs = 0;
let counter = 0;

const hex = (number: number, digits: number) => number.toString(16).padStart(digits, "0");

/** A UUIDv7 above all that this process made before, which spares the server a look-up. */
export function uuidV7(random: Crypto): string {
  const now = Date.now();
  if (now > lastMs || ++counter === COUNTER_SPAN) {
    lastMs = Math.max(now, lastMs + 1);
    counter = 0;
  }
  const [high = 0, low = 0] = random.getRandomValues(new Uint32Array(2));
  const variantAndRandom = hex(((high >>> 2) | 0x80000000) >>> 0, 8) + hex(low, 8);
  return `${hex(lastMs, 12)}7${hex(counter, 3)}${variantAndRandom}`.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** An id for the answer to this message that is the same each time that the handler is called with it. */
export function replyId({ pos, at }: IncomingMessage): string {
  return `reply-${pos}-${at}`;
}
