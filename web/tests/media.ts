import { readFileSync } from "node:fs";

/** The bytes of one of the files in the folder `media`. */
export function media(name: string): Buffer<ArrayBuffer> {
  return readFileSync(new URL(`media/${name}`, import.meta.url));
}

/** The location of those files, in each of the forms in which they have it. */
const TRACES = {
  place: Buffer.from("Hidden Cove"),
  decimal: Buffer.from("48.858"),
  // The fractions 48/1 and 51/1. Without their outer zeros they look the same in both byte orders.
  degrees: Buffer.from("30000000010000003300000001", "hex"),
};

export function tracesOfLocation(bytes: Buffer): string[] {
  return Object.entries(TRACES).flatMap(([form, trace]) => (bytes.includes(trace) ? form : []));
}
