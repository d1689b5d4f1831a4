import { membersKey, messageKey, messagesPrefix, PAGE_MESSAGES } from "../core/records.js";
import type { Member, StoredMessage } from "../protocol.js";
import type { Change, Entry, Storage } from "../storage/storage.js";

/** The part of one chat that is in memory: its members, and its stored messages from some `seq` on. */
export class ChatWindow {
  members: readonly Member[] = [];
  /** Differs after any change to the messages. */
  version = 0;
  /** How many reads of pages are under way, the first included. */
  reading = 0;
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

  /** Reads the newest page, or all that it has shown so far again. */
  async read(): Promise<void> {
    const { storage, chat, prefix, floor } = this;
    const [members] = await storage.get([membersKey(chat)]);
    this.members = (members as Member[] | undefined) ?? [];
    const limit = Math.max(PAGE_MESSAGES, floor < Infinity ? this.size : 0);
    const entries = await storage.scan({ prefix, reverse: true, limit });
    this.bySeq = new Map();
    this.addPage(entries, limit);
  }

  /** Reads up to `limit` older messages from the storage, and returns how many there were. */
  async readOlder(limit: number): Promise<number> {
    const { storage, chat, prefix, floor } = this;
    if (!floor) return 0;
    const before = floor < Infinity ? messageKey(chat, floor) : undefined;
    const entries = await storage.scan({ prefix, before, reverse: true, limit });
    this.addPage(entries, limit);
    return entries.length;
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
      }
    }
  }

  private addPage(newestFirst: Entry[], limit: number): void {
    const messages = newestFirst.map(([, message]) => message as StoredMessage).reverse();
    this.floor = messages.length < limit ? 0 : (messages[0]?.seq ?? 0);
    for (const message of messages) this.add(message);
    this.version++;
  }

  private add(message: StoredMessage): void {
    if (message.seq < this.floor) return;
    this.bySeq.set(message.seq, message);
    this.version++;
  }
}
