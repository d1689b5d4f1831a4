import type { OutboxItem } from "../api.js";
import { isUnanswered, OUTBOX, outboxKey, type OutboxRecord } from "../core/records.js";
import { mayOvertake } from "../core/requests.js";
import { laneOf } from "../core/send-order.js";
import { nextToUpload } from "../core/uploads.js";
import type { Write } from "../protocol.js";
import { Timer } from "../timer.js";
import { MAX_EXPIRED_AT_ONCE } from "../tuning.js";
import type { Replica } from "./replica.js";

/** Records by id, and the one that ranks highest. They mostly leave lowest first, so it is seldom searched for. */
class Ranked {
  readonly #rank: (record: OutboxRecord) => number;
  readonly #records = new Map<string, OutboxRecord>();
  #known: OutboxRecord | undefined;

  constructor(rank: (record: OutboxRecord) => number) {
    this.#rank = rank;
  }

  get highest(): OutboxRecord | undefined {
    if (!this.#known) for (const record of this.#records.values()) this.#consider(record);
    return this.#known;
  }

  add(record: OutboxRecord): void {
    this.#records.set(record.request.id, record);
    if (this.#known) this.#consider(record);
  }

  delete(id: string): void {
    this.#records.delete(id);
    if (this.#known?.request.id === id) this.#known = undefined;
  }

  #consider(record: OutboxRecord): void {
    if (!this.#known || this.#rank(record) > this.#rank(this.#known)) this.#known = record;
  }
}

const seqOf = (record?: OutboxRecord) => (record && "seq" in record.request ? record.request.seq : 0);

/** The blocks and unblocks are indexed as if they were a chat of this name. */
export const BLOCKING = "blocking";
/** And so are the changes of one's own profile. */
export const PROFILING = "profiling";

/** A chat's part of the outbox. */
export class Outgoing {
  /** Differs after any change to these records or their states. */
  version = 0;
  recordCount = 0;
  /** By id, in order. */
  readonly sends = new Map<string, OutboxRecord>();
  /** The edits, recalls and reactions under way, by `seq` and then by id. */
  readonly changes = new Map<number, Map<string, Write>>();
  /** The writes under way that are about the whole chat, such as a mute, a pin or a change of members. By id, in order. */
  readonly updates = new Map<string, OutboxRecord>();
  readonly #sendsUnderWay = new Ranked(({ order }) => order);
  readonly #reads = new Ranked(seqOf);
  readonly #clears = new Ranked(seqOf);

  get lastSendUnderWay(): OutboxRecord | undefined {
    return this.#sendsUnderWay.highest;
  }

  get readSeq(): number {
    return seqOf(this.#reads.highest);
  }

  /** The last of the messages that a queued `clear` hides, or 0. */
  get clearedSeq(): number {
    return seqOf(this.#clears.highest);
  }

  /** Adds a record, or replaces it in its place. A write that fits none of the parts shows only in `bida.outbox`. */
  set(record: OutboxRecord): void {
    const { request, error, seenAt } = record;
    if (request.type === "send") {
      this.sends.set(request.id, record);
      this.#sendsUnderWay.delete(request.id);
      if (!error && !seenAt) this.#sendsUnderWay.add(record);
    } else if (error) {
      this.delete(record);
    } else if (request.type === "read") {
      this.#reads.add(record);
    } else if (request.type === "edit" || request.type === "recall" || request.type === "react") {
      this.changes.set(
        request.seq,
        (this.changes.get(request.seq) ?? new Map<string, Write>()).set(request.id, request),
      );
    } else if (request.type === "pin" || request.type === "clear" || !("seq" in request)) {
      if (request.type === "clear") this.#clears.add(record);
      this.updates.set(request.id, record);
    }
  }

  delete(record: OutboxRecord): void {
    const { id } = record.request;
    const changes = this.changes.get(seqOf(record));
    for (const part of [this.sends, this.#sendsUnderWay, this.#reads, this.#clears, this.updates, changes])
      part?.delete(id);
    if (!changes?.size) this.changes.delete(seqOf(record));
  }
}

const NOTHING_OUTGOING = new Outgoing();

/** The outbox by chat, and each write's state. Keeping it current costs the same for each change, however long the outbox is. */
export class OutboxIndex {
  readonly #replica: Replica;
  readonly #changed: (id: string, chat: string | undefined) => void;
  #changeCount = 0;
  readonly #byChat = new Map<string, Outgoing>();
  /** When each pending write becomes unconfirmed, by `performance.now()`. The oldest is first. */
  readonly #pending = new Map<string, { chat?: string; deadline: number }>();
  /**
   * By lane, the writes that are uploading or wait behind an upload, in order. They have not been sent, so they stay pending,
   * and their clocks start when they may go.
   */
  readonly #unsent = new Map<string, Map<string, OutboxRecord>>();
  /** The ids of the confirmed writes that still show. */
  readonly #lingering = new Set<string>();
  readonly #timer = new Timer();
  #closed = false;

  constructor(replica: Replica, changed: (id: string, chat: string | undefined) => void) {
    this.#replica = replica;
    this.#changed = changed;
    replica.resident.watch(OUTBOX, (before, after) => {
      const isUpdate = before?.order === after?.order;
      if (before && !isUpdate) this.#remove(before);
      if (after) this.#set(after, isUpdate ? before : undefined);
    });
  }

  get chats(): Iterable<string> {
    return this.#byChat.keys();
  }

  outgoing(chat: string): Outgoing {
    return this.#byChat.get(chat) ?? NOTHING_OUTGOING;
  }

  stateOf(record: OutboxRecord): OutboxItem["state"] | "sent" {
    if (!isUnanswered(record)) return record.error ? "failed" : "sent";
    const { request } = record;
    const isPending = this.#pending.has(request.id) || this.#unsent.get(laneOf(request))?.has(request.id);
    return isPending ? "pending" : "unconfirmed";
  }

  /**
   * A write's `ok` comes ahead of its event. If the write is one of a chat's `updates`, it goes on showing until the
   * promise that `caughtUp` returns for it has settled.
   */
  linger(id: string, caughtUp: (write: Write, chat: string) => Promise<unknown> | undefined): void {
    const record = this.#replica.resident.get(outboxKey(id));
    const chat = record && this.#chatOf(record);
    if (!chat || !this.outgoing(chat).updates.has(id)) return;
    const waiting = caughtUp(record.request, chat);
    if (!waiting) return;
    const end = () => this.#replica.inTurn(() => this.#lingering.delete(id) && this.#remove(record));
    this.#lingering.add(id);
    waiting.then(end, end);
  }

  close(): void {
    this.#closed = true;
    this.#timer.clear();
  }

  /** The chat in which a write shows. */
  #chatOf({ request }: OutboxRecord): string | undefined {
    const { user } = this.#replica.settings;
    if ((request.as ?? user) !== user) return;
    if (request.type === "block") return BLOCKING;
    if (request.type === "profile.set") return PROFILING;
    if (request.type === "group.create") return `group:${request.group}`;
    if ("chat" in request) return request.chat;
  }

  #set(record: OutboxRecord, replaced: OutboxRecord | undefined): void {
    const chat = this.#chatOf(record);
    if (!isUnanswered(record)) this.#stopClock(record);
    else if (this.#waitsForUpload(record, !replaced)) this.#holdClock(record);
    else if (record.queuedAt !== replaced?.queuedAt) this.#startClock(record, chat);
    const wasLingering = !replaced && this.#lingering.delete(record.request.id);
    if (chat) {
      const outgoing = this.#byChat.get(chat) ?? new Outgoing();
      this.#byChat.set(chat, outgoing);
      outgoing.set(record);
      if (!replaced && !wasLingering) outgoing.recordCount++;
    }
    this.#touch(record.request.id, chat);
  }

  #remove(record: OutboxRecord): void {
    const chat = this.#chatOf(record);
    this.#stopClock(record);
    if (chat && !this.#lingering.has(record.request.id)) {
      const outgoing = this.outgoing(chat);
      outgoing.delete(record);
      outgoing.recordCount--;
      if (!outgoing.recordCount) this.#byChat.delete(chat);
    }
    this.#touch(record.request.id, chat);
  }

  #touch(id: string, chat: string | undefined): void {
    const outgoing = chat && this.#byChat.get(chat);
    if (outgoing) outgoing.version = ++this.#changeCount;
    this.#changed(id, chat);
  }

  #waitsForUpload(record: OutboxRecord, isNew: boolean): boolean {
    const { request } = record;
    const unsent = this.#unsent.get(laneOf(request));
    return !!nextToUpload(record) || (!!unsent && (isNew ? !mayOvertake(request) : unsent.has(request.id)));
  }

  #holdClock(record: OutboxRecord): void {
    const { request } = record;
    const lane = laneOf(request);
    this.#pending.delete(request.id);
    this.#unsent.set(lane, (this.#unsent.get(lane) ?? new Map<string, OutboxRecord>()).set(request.id, record));
    this.#startHeldClocks(lane);
  }

  #stopClock({ request }: OutboxRecord): void {
    const lane = laneOf(request);
    this.#pending.delete(request.id);
    if (this.#unsent.get(lane)?.delete(request.id)) this.#startHeldClocks(lane);
  }

  #startHeldClocks(lane: string): void {
    const unsent = this.#unsent.get(lane);
    for (const [id, record] of unsent ?? []) {
      if (nextToUpload(record)) return;
      unsent?.delete(id);
      this.#startClock({ ...record, queuedAt: Date.now() }, this.#chatOf(record));
    }
    this.#unsent.delete(lane);
  }

  /** The wall clock is read only once, since it may be set back. */
  #startClock({ request, queuedAt }: OutboxRecord, chat: string | undefined): void {
    const leftMs = this.#replica.settings.timeouts.requestMs - Math.max(Date.now() - queuedAt, 0);
    this.#pending.delete(request.id);
    if (leftMs <= 0) return;
    this.#pending.set(request.id, { chat, deadline: performance.now() + leftMs });
    if (this.#pending.size === 1) this.#expireIn(leftMs);
  }

  #expireIn(delayMs: number): void {
    if (!this.#closed) this.#timer.set(delayMs, () => this.#expire());
  }

  #expire(): void {
    const now = performance.now();
    let room = MAX_EXPIRED_AT_ONCE;
    for (const [id, { chat, deadline }] of this.#pending) {
      if (deadline > now || !room--) {
        this.#expireIn(deadline - now);
        break;
      }
      this.#pending.delete(id);
      this.#touch(id, chat);
    }
    this.#replica.subscriptions.notify();
  }
}
