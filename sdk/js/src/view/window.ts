import {
  chatKey,
  membersKey,
  messageKey,
  messagesPrefix,
  numberIn,
  PAGE_MESSAGES,
  type ChatRecord,
} from "../core/records.js";
import type { Member, StoredMessage } from "../protocol.js";
import type { Change, Storage } from "../storage/storage.js";

/** How many messages may arrive on top of those that the app has asked for, before the oldest leave memory. */
const MAX_ARRIVED_MESSAGES = 1000;

/** The part of one chat that is in memory: its members, and its stored messages from some `seq` on. */
export class ChatWindow {
  members: readonly Member[] = [];
  /** Differs after any change to the messages. */
  version = 0;
  /** How many reads of pages are under way, the first included. */
  reading = 0;
  /** How many of the newest messages the app has asked for. */
  asked = PAGE_MESSAGES;
  private bySeq = new Map<number, StoredMessage>();
  /** Stored messages below this are not in memory. 0 when there are none such, and infinite before the first read. */
  private floor = Infinity;
  private readonly prefix: string;

  constructor(
    private readonly storage: Storage,
    private readonly chat: string,
  ) {
    this.prefix = messagesPrefix(chat);
  }

  /** Oldest first. */
  messages(): StoredMessage[] {
    return [...this.bySeq.values()].sort((a, b) => a.seq - b.seq);
  }

  get size(): number {
    return this.bySeq.size;
  }

  message(seq: number): StoredMessage | undefined {
    return this.bySeq.get(seq);
  }

  /** Reads the newest page, or all that it has shown so far again. */
  async read(): Promise<void> {
    const { storage, chat } = this;
    const [members, record] = await storage.get([membersKey(chat), chatKey(chat)]);
    const count = Math.max(PAGE_MESSAGES, this.size);
    const page = await this.readPage(((record as ChatRecord | undefined)?.lastSeq ?? 0) + 1, count, { andNewer: true });
    this.members = (members as Member[] | undefined) ?? [];
    this.bySeq = new Map();
    this.addPage(page, count);
  }

  /** Reads up to `count` older messages from the storage, and returns how many there were. */
  async readOlder(count: number): Promise<number> {
    if (this.floor === Infinity) await this.read();
    if (!this.floor) return 0;
    const page = await this.readPage(this.floor, count);
    this.addPage(page, count);
    return page.length;
  }

  apply(changes: readonly Change[]): void {
    const members = membersKey(this.chat);
    for (const change of changes) {
      if (change.op === "clear") {
        if (members.startsWith(change.prefix)) this.members = [];
        if (!this.prefix.startsWith(change.prefix)) continue;
        this.bySeq.clear();
        this.floor = 0;
        this.version++;
      } else if (change.key === members) {
        this.members = change.op === "put" ? (change.value as Member[]) : [];
      } else if (change.op === "put" && change.key.startsWith(this.prefix)) {
        this.add(change.value as StoredMessage);
      } else if (change.key.startsWith(this.prefix) && this.bySeq.delete(numberIn(change.key))) {
        this.version++;
      }
    }
    this.trim();
  }

  /** The stored ones among the `count` messages before `endSeq`. */
  private async readPage(endSeq: number, count: number, { andNewer = false } = {}): Promise<StoredMessage[]> {
    const { storage, chat, prefix } = this;
    const after = messageKey(chat, Math.max(endSeq - count - 1, 0));
    const entries = await storage.scan({ prefix, after, before: andNewer ? undefined : messageKey(chat, endSeq) });
    return entries.map(([, message]) => message as StoredMessage);
  }

  private trim(): void {
    const excess = this.size - this.asked - MAX_ARRIVED_MESSAGES;
    if (excess <= 0) return;
    for (const { seq } of this.messages().slice(0, excess)) {
      this.bySeq.delete(seq);
      this.floor = seq + 1;
    }
  }

  private addPage(messages: StoredMessage[], count: number): void {
    this.floor = messages.length < count ? 0 : (messages[0]?.seq ?? 0);
    for (const message of messages) this.add(message);
    this.version++;
  }

  private add(message: StoredMessage): void {
    if (message.seq < this.floor) return;
    this.bySeq.set(message.seq, message);
    this.version++;
  }
}
