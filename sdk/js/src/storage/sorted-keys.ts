import { lowerBound } from "../lower-bound.js";
import { MAX_RUN_KEYS } from "../tuning.js";

/** Strings in order. They are kept in short runs, so that a change moves few of them however many there are. */
export class SortedKeys {
  /** None is empty. */
  readonly #runs: string[][] = [];

  /** The key must be absent. */
  add(key: string): void {
    const { runIndex, run, index } = this.#locate(key);
    if (!run.length) this.#runs.push(run);
    run.splice(index, 0, key);
    if (run.length > MAX_RUN_KEYS) this.#runs.splice(runIndex + 1, 0, run.splice(MAX_RUN_KEYS / 2));
  }

  /** The key must be present. */
  delete(key: string): void {
    const { runIndex, run, index } = this.#locate(key);
    run.splice(index, 1);
    if (!run.length) this.#runs.splice(runIndex, 1);
  }

  /** From `low` on, and below `high`. */
  between(low: string, high: string, limit = Infinity): string[] {
    const found: string[] = [];
    let { runIndex, index } = this.#locate(low);
    for (let run = this.#runs[runIndex]; run; run = this.#runs[++runIndex]) {
      for (; index < run.length; index++) {
        const key = run[index] as string;
        if (key >= high || found.length >= limit) return found;
        found.push(key);
      }
      index = 0;
    }
    return found;
  }

  /** Where the key is, or would go. */
  #locate(key: string) {
    const firstToReach = lowerBound(this.#runs, (run) => (run.at(-1) as string) < key);
    const runIndex = Math.max(Math.min(firstToReach, this.#runs.length - 1), 0);
    const run = this.#runs[runIndex] ?? [];
    return { runIndex, run, index: lowerBound(run, (other) => other < key) };
  }
}
