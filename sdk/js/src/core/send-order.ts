import type { Write } from "../protocol.js";
import { isUnanswered, outboxKey, type OutboxRecord } from "./records.js";
import { mayOvertake, type Requests } from "./requests.js";
import type { Resident } from "./resident.js";
import { frameOf, nextToUpload } from "./uploads.js";

/** Writes in one lane keep their order while one of them waits. Each chat is a lane, and so is the user's profile. */
export function laneOf(request: Write): string {
  return "chat" in request ? request.chat : request.type === "profile.set" ? request.type : "";
}

/**
 * Hands the outbox's writes to the connection in order. An edit that waits for its base, or a write with files of its own,
 * holds up only its lane's later writes, but for those that may overtake. The write with files does so until it has its
 * verdict, since the server may yet ask for one of them again.
 */
export class SendOrder {
  readonly #resident: Resident;
  readonly #requests: Requests;
  readonly #heldIdsByLane = new Map<string, Set<string>>();
  /** The `files` of the writes that were handed over. A record gets a new list whenever one of its uploads changes. */
  readonly #handedFiles = new WeakSet<object>();

  constructor(resident: Resident, requests: Requests) {
    this.#resident = resident;
    this.#requests = requests;
  }

  /** Takes each record that is new or has changed. Call `release` afterwards. */
  offer(record: OutboxRecord): void {
    const { request, waits, files } = record;
    if (!isUnanswered(record)) return;
    const lane = laneOf(request);
    const heldIds = this.#heldIdsByLane.get(lane);
    if (heldIds && !mayOvertake(request)) heldIds.add(request.id);
    else if (waits || files) this.#heldIdsByLane.set(lane, new Set([request.id]));
    else this.#hand(record);
  }

  /** The write has left the outbox. Another that takes its id must not take its place. */
  forget({ request }: OutboxRecord): void {
    this.#heldIdsByLane.get(laneOf(request))?.delete(request.id);
  }

  /** Hands over the writes that need not wait any longer. */
  release(): void {
    for (const [lane, ids] of this.#heldIdsByLane) {
      for (const id of ids) {
        const record = this.#resident.get(outboxKey(id));
        if (record && isUnanswered(record)) {
          if (record.waits || nextToUpload(record)) break;
          this.#hand(record);
          if (record.files) break;
        }
        ids.delete(id);
      }
      if (!ids.size) this.#heldIdsByLane.delete(lane);
    }
  }

  #hand(record: OutboxRecord): void {
    const { request, files } = record;
    // Its answer may be waiting to be saved, and the connection has then forgotten that it was sent.
    if (files && this.#handedFiles.has(files)) return;
    if (files) this.#handedFiles.add(files);
    this.#requests.add(request.id, "write", frameOf(record));
  }
}
