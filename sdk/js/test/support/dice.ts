export const SEEDS = process.env.SEED ? process.env.SEED.split(",").map(Number) : [1, 2, 3, 4];

/** The Park-Miller generator. */
export function dice(seed: number) {
  let state = seed * 7919;
  const below = (bound: number) => (state = (state * 48271) % 2147483647) % bound;
  return { below, pick: <T>(items: T[]) => items[below(items.length)] };
}
