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
  private readonly pending = new Map<string, Pending>();
  private readonly loads = new Map<string, Promise<unknown>>();

  constructor(
    private readonly requests: Requests,
    private readonly newId: () => string,
  ) {}

  get loadingChats(): boolean {
    for (const { query, question } of this.pending.values()) if (question && query.type === "chats") return true;
    return false;
  }

  /** Resolves with the answer. */
  ask(query: Query, question?: string): Promise<unknown> {
    const id = this.newId();
    this.requests.add(id, question ? "load" : "query", query);
    return new Promise((resolve, reject) => this.pending.set(id, { query, question, resolve, reject }));
  }

  /** Resolves once the answer is in the local store. Joins an equal load that is under way, and need not be awaited. */
  load(query: Query): Promise<unknown> {
    const question = JSON.stringify(query);
    const load = this.loads.get(question) ?? this.ask(query, question);
    this.loads.set(question, load);
    load.catch(() => {});
    return load;
  }

  resolve(id: string, answer?: unknown): void {
    this.take(id)?.resolve(answer);
  }

  reject(id: string, failure: Failure): void {
    this.take(id)?.reject(errorOf(failure));
  }

  rejectAll(failure: Failure): void {
    for (const id of this.pending.keys()) this.reject(id, failure);
  }

  private take(id: string): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    if (pending?.question) this.loads.delete(pending.question);
    return pending;
  }
}
