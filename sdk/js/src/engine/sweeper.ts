import { chunkKey, LOOSE, looseKey, type LooseRecord } from "../core/records.js";
import type { Step } from "../core/steps.js";
import { Timer } from "../timer.js";
import { CHUNKS_PER_WRITE, TRY_AGAIN_MS } from "../tuning.js";
import type { Settings } from "./settings.js";

/**
 * Erases the bytes that no write holds: those of a write that has left the outbox, and those that a crash has kept from
 * getting one. It takes a few chunks in each commit, and the mark that says they are loose goes last.
 */
export class Sweeper {
  readonly #settings: Settings;
  readonly #commit: (step: Step) => Promise<void>;
  readonly #timer = new Timer();
  #running: Promise<void> | undefined;
  #mayHaveMore = false;
  #isOwed = false;
  #closed = false;

  constructor(settings: Settings, commit: (step: Step) => Promise<void>) {
    this.#settings = settings;
    this.#commit = commit;
  }

  /** Resolves once all that is loose now has been erased, or that has failed. */
  sweep(): Promise<void> {
    this.#mayHaveMore = true;
    return (this.#running ??= Promise.resolve().then(() => this.#run()));
  }

  /** A commit has released bytes. They are erased before `close` resolves. */
  released(): void {
    this.#isOwed = true;
    void this.sweep();
  }

  async close(): Promise<void> {
    if (this.#isOwed) await this.#running;
    this.#closed = true;
    this.#timer.clear();
  }

  async #run(): Promise<void> {
    try {
      while (this.#mayHaveMore && !this.#closed) {
        this.#mayHaveMore = false;
        const marks = await this.#settings.storage.scan({ prefix: LOOSE });
        for (const [, mark] of marks) await this.#erase(mark as LooseRecord);
      }
      this.#isOwed = false;
    } catch {
      if (!this.#closed) this.#timer.set(TRY_AGAIN_MS, () => void this.sweep());
    }
    this.#running = undefined;
  }

  async #erase({ file, chunks }: LooseRecord): Promise<void> {
    const { storage, saves } = this.#settings;
    if (this.#closed || (await saves.isUnderWay(file))) return;
    // Its write may have been committed since the scan.
    const [isStillLoose] = await storage.get([looseKey(file)]);
    if (!isStillLoose) return;
    for (let first = 0; !this.#closed; first += CHUNKS_PER_WRITE) {
      const count = Math.min(CHUNKS_PER_WRITE, chunks - first);
      const keys = Array.from({ length: count }, (_, index) => chunkKey(file, first + index));
      if (first + count === chunks)
        return this.#commit({ type: "remove", keys: [...keys, looseKey(file)], erases: true });
      await this.#commit({ type: "remove", keys });
    }
  }
}
