import { numberIn, recheckKey, RECHECKS, type QueueRecord, type RecheckRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import type { Step } from "../core/steps.js";
import { errorOf, type Failure } from "../errors.js";
import type { Query, QueryResult } from "../protocol.js";
import type { Storage } from "../storage/storage.js";
import { Timer } from "../timer.js";
import { RECHECK_PAGE_MESSAGES, TRY_AGAIN_MS } from "../tuning.js";
import { CLOSED } from "./port.js";

export interface RecheckerCalls {
  ask(query: Query): Promise<unknown>;
  commit(step: Step): Promise<void>;
}

type Waiting = [key: string, message: QueueRecord];

/** Compares the messages that wait for the handler with the server's history, and erases those that the server has. */
export class Rechecker {
  readonly #storage: Storage;
  readonly #resident: Resident;
  readonly #calls: RecheckerCalls;
  #running = false;
  #closed = false;
  readonly #timer = new Timer();

  constructor(storage: Storage, resident: Resident, calls: RecheckerCalls) {
    this.#storage = storage;
    this.#resident = resident;
    this.#calls = calls;
  }

  wake(): void {
    if (!this.#running && !this.#closed && this.#resident.count(RECHECKS)) void this.#run();
  }

  close(): void {
    this.#closed = true;
    this.#timer.clear();
  }

  async #run(): Promise<void> {
    this.#running = true;
    try {
      while (this.#resident.count(RECHECKS)) {
        const rechecks = this.#resident.list(RECHECKS);
        for (const recheck of rechecks) await this.#recheck(recheck);
        await this.#commit({ type: "remove", keys: rechecks.map(({ order }) => recheckKey(order)) });
      }
      this.#running = false;
    } catch {
      // The connection or the storage has failed, which the status shows.
      if (!this.#closed) this.#timer.set(TRY_AGAIN_MS, () => void this.#run());
    }
  }

  async #recheck({ prefix, order, expired }: RecheckRecord): Promise<void> {
    let after: string | undefined;
    for (;;) {
      const page = (await this.#storage.scan({ prefix, after, limit: RECHECK_PAGE_MESSAGES })) as Waiting[];
      if (!page.length) return;
      const waiting = page.filter(([key]) => numberIn(key) < order);
      const [first] = waiting;
      if (expired) await this.#erase(waiting.filter(([, { seq }]) => seq <= expired));
      const covered = first && !expired ? await this.#compare(first[1], waiting) : page;
      after = covered.at(-1)?.[0];
    }
  }

  /** Asks for one page of history from `first` on, and returns the waiting messages that it covers. */
  async #compare({ chat, seq }: QueueRecord, waiting: Waiting[]): Promise<Waiting[]> {
    const upTo = (lastSeq: number) => waiting.filter(([, message]) => message.chat === chat && message.seq <= lastSeq);
    let history = await this.#historyFrom(chat, seq, RECHECK_PAGE_MESSAGES);
    if (history === "damaged") history = await this.#historyFrom(chat, seq, 1);
    // Where the server cannot tell, the handler gets the message as it came.
    if (history === "damaged") return upTo(seq);
    if (history === "not_found") return upTo(Infinity);
    const covered = upTo(history.more ? (history.messages.at(-1)?.seq ?? seq) : Infinity);
    const storedBySeq = new Map(history.messages.map((message) => [message.seq, message]));
    const erased = covered.filter(([, message]) => {
      const stored = storedBySeq.get(message.seq);
      // Only deleting a user takes messages out of a direct chat. A group also hides those from before one last joined.
      return stored?.id === message.id ? stored.recalled : chat.startsWith("user:");
    });
    await this.#erase(erased);
    return covered;
  }

  async #erase(erased: Waiting[]): Promise<void> {
    if (erased.length) await this.#commit({ type: "remove", keys: erased.map(([key]) => key), erases: true });
  }

  /** Resolves with the code of a refusal that asking again will not change. */
  async #historyFrom(
    chat: string,
    seq: number,
    limit: number,
  ): Promise<QueryResult<"history"> | "not_found" | "damaged"> {
    try {
      return (await this.#calls.ask({ type: "history", chat, after: seq - 1, limit })) as QueryResult<"history">;
    } catch (error) {
      const { code } = error as Failure;
      if (code === "not_found" || code === "damaged") return code;
      throw error;
    }
  }

  async #commit(step: Step): Promise<void> {
    if (this.#closed) throw errorOf(CLOSED);
    await this.#calls.commit(step);
  }
}
