import { changesOutbox, CLOSED, type Command } from "../engine/port.js";
import { errorOf, storageError, type Failure } from "../errors.js";
import type { Change, Storage } from "../storage/storage.js";
import { HANDOFFS } from "./notes.js";

export interface Call {
  id: string;
  command: Command;
  /** Whether the command is in the storage, where a leader will find it even if this tab closes. */
  isSaved?: boolean;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export interface Route {
  /** Whether this tab leads, and so commits its commands itself. */
  isDirect(): boolean;
  deliver(call: Call): void;
}

/** A tab's unanswered commands. They reach the leader in order, and a follower first saves those that change the outbox. */
export class Calls {
  readonly #storage: Storage;
  readonly #route: Route;
  readonly #unanswered = new Map<string, Call>();
  #undelivered: Call[] = [];
  #delivering: Promise<void> | undefined;
  #repeats = 0;

  constructor(storage: Storage, route: Route) {
    this.#storage = storage;
    this.#route = route;
  }

  /** Ids must rise, since saved commands are carried out in their order. */
  add(id: string, command: Command): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const call = { id, command, resolve, reject };
      this.#unanswered.set(id, call);
      this.#undelivered.push(call);
      this.#start();
    });
  }

  /** Returns the call, which then counts as answered. */
  take(id: string): Call | undefined {
    const call = this.#unanswered.get(id);
    this.#unanswered.delete(id);
    return call;
  }

  /** The leader has changed or gone. */
  repeat(): void {
    this.#repeats++;
    this.#undelivered = [...this.#unanswered.values()];
    this.#start();
  }

  async delivered(): Promise<void> {
    await this.#delivering;
  }

  /** No answer will come. What is saved will be carried out all the same. */
  abandon(reason: Failure = CLOSED): void {
    for (const call of this.#unanswered.values()) {
      if (call.isSaved) call.resolve(undefined);
      else call.reject(errorOf(reason));
    }
    this.#unanswered.clear();
  }

  #start(): void {
    // Starting a moment later lets all the commands of one turn share a transaction.
    this.#delivering ??= Promise.resolve().then(async () => {
      while (this.#undelivered.length) {
        const repeats = this.#repeats;
        const batch = this.#undelivered.splice(0).filter(({ id }) => this.#unanswered.has(id));
        if (!this.#route.isDirect()) await this.#save(batch);
        if (repeats !== this.#repeats) continue;
        for (const call of batch) if (this.#unanswered.has(call.id)) this.#route.deliver(call);
      }
      this.#delivering = undefined;
    });
  }

  async #save(batch: Call[]): Promise<void> {
    const unsaved = batch.filter((call) => changesOutbox(call.command) && !call.isSaved);
    if (!unsaved.length) return;
    const changes = unsaved.map((call): Change => {
      const key = HANDOFFS + call.id;
      call.command = { ...call.command, handoff: key } as Command;
      return { op: "put", key, value: call.command };
    });
    try {
      await this.#storage.write(changes);
      for (const call of unsaved) call.isSaved = true;
    } catch (error) {
      for (const { id } of unsaved) this.take(id)?.reject(storageError(error));
    }
  }
}
