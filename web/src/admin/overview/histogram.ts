import type { Metrics } from "../api/protocol";

/** The cumulative counts of the histogram `name` in all of `parts`, by ascending upper bound. */
function bucketsOf(name: string, parts: Metrics[]): [bound: number, count: number][] {
  const prefix = `${name}_bucket{le="`;
  const counts = new Map<number, number>();
  for (const [series, count = 0] of parts.flatMap((part) => Object.entries(part))) {
    if (!series.startsWith(prefix)) continue;
    const spelled = series.slice(prefix.length, -'"}'.length);
    const bound = spelled === "+Inf" ? Infinity : Number(spelled);
    counts.set(bound, (counts.get(bound) ?? 0) + count);
  }
  return [...counts].sort(([a], [b]) => a - b);
}

/** Estimates a quantile as Prometheus does, by spreading each bucket's samples evenly. Undefined without samples. */
export function quantileOf(fraction: number, name: string, parts: Metrics[]): number | undefined {
  const buckets = bucketsOf(name, parts);
  const rank = fraction * (buckets.at(-1)?.[1] ?? 0);
  if (rank <= 0) return undefined;
  let [lowerBound, countBelow] = [0, 0];
  for (const [bound, count] of buckets) {
    if (bound === Infinity) break;
    if (count >= rank) return lowerBound + ((bound - lowerBound) * (rank - countBelow)) / (count - countBelow);
    [lowerBound, countBelow] = [bound, count];
  }
  return lowerBound;
}
