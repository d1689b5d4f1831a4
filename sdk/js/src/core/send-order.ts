import { isUnanswered, outboxKey, type OutboxRecord } from "./records.js";
import { mayOvertake, type Requests } from "./requests.js";
import type { Resident } from "./resident.js";

/** Hands the outbox's writes to the connection in order. An edit that waits holds up only its own chat's later writes, but for those that may overtake. */
export class SendOrder {
  readonly #resident: Resident;
  readonly #requests: Requests;
  readonly #heldIdsByChat = new Map<string, Set<string>>();

  constructor(resident: Resident, requests: Requests) {
    this.#resident = resident;
    this.#requests = requests;
  }

  /** Takes each record that is new or has changed. */
  offer(record: OutboxRecord): void {
    const { request, waits } = record;
    if (!isUnanswered(record)) return;
    const chat = "chat" in request ? request.chat : "";
    const heldIds = this.#heldIdsByChat.get(chat);
    if (heldIds && !mayOvertake(request)) heldIds.add(request.id);
    else if (waits) this.#heldIdsByChat.set(chat, new Set([request.id]));
    else this.#requests.add(request.id, "write", request);
  }

  /** Hands over the writes that need not wait any longer. */
  release(): void {
    for (const [chat, ids] of this.#heldIdsByChat) {
      for (const id of ids) {
        const record = this.#resident.get(outboxKey(id));
        if (record?.waits) break;
        ids.delete(id);
        if (record && isUnanswered(record)) this.#requests.add(id, "write", record.request);
      }
      if (!ids.size) this.#heldIdsByChat.delete(chat);
    }
  }
}
