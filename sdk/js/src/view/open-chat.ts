import type { Sighting } from "../core/draft.js";
import { changedBy } from "../core/messages.js";
import { chatKey, membersKey, messageKey, messagesPrefix, PAGE_MESSAGES, type ChatRecord } from "../core/records.js";
import { isSameJson } from "../json.js";
import type { Member, StoredMessage } from "../protocol.js";
import type { Change } from "../storage/storage.js";
import type { Replica } from "./replica.js";
import type { Span } from "./span.js";
import type { Tail } from "./window.js";

/**
 * The part of one chat that is in memory: its members, and the messages that its spans cover. Each message is as the
 * replica's cursor has it, whether it came from the storage or only from the server.
 */
export class OpenChat {
  members: readonly Member[] = [];
  /** False until the members have been read. */
  isRead = false;
  /** Differs after any change to the messages. */
  version = 0;
  /** How many subscribers and spans keep this chat from being closed. */
  users = 0;
  /** How many of the newest messages must not be pruned. */
  asked = PAGE_MESSAGES;
  /** Set when a span has moved or closed, so that some messages may no longer be covered. */
  mayShrink = false;
  tail: Tail | undefined;
  /** How many subscribe to the tail's messages. Unlike the other spans, the tail outlives its subscribers. */
  tailReaders = 0;
  readonly spans = new Set<Span>();
  readonly #bySeq = new Map<number, StoredMessage>();

  constructor(
    readonly id: string,
    readonly replica: Replica,
  ) {}

  get record(): ChatRecord | undefined {
    return this.replica.resident.get(chatKey(this.id));
  }

  message(seq: number): StoredMessage | undefined {
    return this.#bySeq.get(seq);
  }

  /** The messages from `from` to `to` that exist and are covered, but are not in memory. */
  lacking(from: number, to: number): number[] {
    return this.#covered(from, to).filter((seq) => !this.#bySeq.has(seq));
  }

  /** Reads the lacking messages that are stored. It must run in the replica's turn. */
  async read(from: number, to: number): Promise<void> {
    const seqs = this.lacking(Math.max(from, this.record?.heldFrom ?? 0), to);
    for (const message of await this.#stored(seqs)) this.#put(message);
  }

  async readMembers(): Promise<void> {
    const [members = []] = await this.replica.settings.storage.get([membersKey(this.id)]);
    this.members = members as Member[];
  }

  /** Commits may have gone unannounced. If they held events, the messages that are not stored can no longer be trusted. */
  async readAgain(hasMissedEvents: boolean): Promise<void> {
    for (const span of this.spans) span.aim(true);
    await this.readMembers();
    const stored = await this.#stored(this.#covered(this.record?.heldFrom ?? 0, Infinity));
    if (hasMissedEvents || !this.record) {
      const storedSeqs = new Set(stored.map(({ seq }) => seq));
      this.#keepOnly((seq) => storedSeqs.has(seq));
      this.version++;
    }
    for (const message of stored) this.#put(message);
  }

  /** Takes a commit that the resident records already show. A pruned message stays, and follows the sightings. */
  apply(changes: readonly Change[], sightings: readonly Sighting[]): void {
    const prefix = messagesPrefix(this.id);
    const members = membersKey(this.id);
    const clears = (key: string) => changes.some((change) => change.op === "clear" && key.startsWith(change.prefix));
    const isCleared = clears(prefix);
    for (const span of this.spans) span.aim(isCleared);
    if (clears(members)) this.members = [];
    if (isCleared) {
      this.#bySeq.clear();
      this.version++;
    } else {
      for (const sighting of sightings) if (sighting.chat === this.id) this.#see(sighting);
    }
    for (const change of changes) {
      if (change.op === "clear") continue;
      const value = change.op === "put" ? change.value : undefined;
      if (change.key === members) this.members = (value ?? []) as Member[];
      else if (value && change.key.startsWith(prefix)) this.#put(value as StoredMessage);
    }
  }

  /** Brings the spans up to date, and forgets the messages that none of them covers. */
  settle(): void {
    for (const span of this.spans) span.settle();
    if (this.mayShrink) this.#keepOnly((seq) => this.#isCovered(seq));
    this.mayShrink = false;
  }

  #see(sighting: Sighting): void {
    if (sighting.type === "page") return sighting.messages.forEach((message) => this.#put(message));
    if (sighting.type === "expired") {
      this.version++;
      return this.#keepOnly((seq) => seq > sighting.seq);
    }
    const message = this.message(sighting.seq);
    if (message) this.#put(changedBy(sighting, message));
  }

  #put(message: StoredMessage): void {
    const old = this.message(message.seq);
    if (old ? isSameJson(old, message) : !this.#isCovered(message.seq)) return;
    this.#bySeq.set(message.seq, message);
    this.version++;
  }

  #keepOnly(isKept: (seq: number) => boolean): void {
    for (const seq of this.#bySeq.keys()) if (!isKept(seq)) this.#bySeq.delete(seq);
  }

  #isCovered(seq: number): boolean {
    for (const { from, to } of this.spans) if (from <= seq && seq <= to) return true;
    return false;
  }

  #covered(low: number, high: number): number[] {
    const { firstSeq = 1, lastSeq = 0 } = this.record ?? {};
    const seqs = new Set<number>();
    for (const { from, to } of this.spans) {
      for (let seq = Math.max(from, low, firstSeq); seq <= Math.min(to, high, lastSeq); seq++) seqs.add(seq);
    }
    return [...seqs];
  }

  async #stored(seqs: number[]): Promise<StoredMessage[]> {
    const keys = seqs.map((seq) => messageKey(this.id, seq));
    return keys.length ? ((await this.replica.settings.storage.get(keys)).filter(Boolean) as StoredMessage[]) : [];
  }
}
