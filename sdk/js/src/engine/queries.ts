import type { Requests } from "../core/requests.js";
import { errorOf, type Failure } from "../errors.js";
import type { Query } from "../protocol.js";

interface Pending {
  query: Query;
  /** What tells one load from another. The app's own queries have none. */
  question?: string;
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

/** The queries that are not finished, and who waits for them. They all end with their connection. */
export class Queries {
  /** How many loads of `chats` are under way. */
  chatLoads = 0;
  readonly #requests: Requests;
  readonly #newId: () => string;
  readonly #pending = new Map<string, Pending>();
  readonly #loads = new Map<string, Promise<unknown>>();
  /** The loads that the server has refused lately. Asking again at once would only spin. */
  readonly #refusals = new Map<string, Failure>();

  constructor(requests: Requests, newId: () => string) {
    this.#requests = requests;
    this.#newId = newId;
  }

  /** Resolves with the answer. */
  ask(query: Query, question?: string): Promise<unknown> {
    const id = this.#newId();
    if (question && query.type === "chats") this.chatLoads++;
    this.#requests.add(id, question ? "load" : "query", query);
    return new Promise((resolve, reject) => this.#pending.set(id, { query, question, resolve, reject }));
  }

  /** Resolves once the answer is in the local store. Joins an equal load that is under way, and need not be awaited. */
  load(query: Query): Promise<unknown> {
    const question = JSON.stringify(query);
    const refusal = this.#refusals.get(question);
    const load = refusal ? Promise.reject(errorOf(refusal)) : (this.#loads.get(question) ?? this.ask(query, question));
    if (!refusal) this.#loads.set(question, load);
    load.catch(() => {});
    return load;
  }

  resolve(id: string, answer?: unknown): void {
    this.#take(id)?.resolve(answer);
  }

  refuse(id: string, failure: Failure): void {
    const pending = this.#take(id);
    if (pending?.question) this.#refusals.set(pending.question, failure);
    pending?.reject(errorOf(failure));
  }

  isRefused(query: Query): boolean {
    return this.#refusals.has(JSON.stringify(query));
  }

  forgetRefusals(): void {
    this.#refusals.clear();
  }

  rejectAll(failure: Failure): void {
    for (const id of this.#pending.keys()) this.#take(id)?.reject(errorOf(failure));
    this.forgetRefusals();
  }

  #take(id: string): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (!pending?.question) return pending;
    this.#loads.delete(pending.question);
    if (pending.query.type === "chats") this.chatLoads--;
    return pending;
  }
}
