import { PAGE_MESSAGES } from "../core/records.js";
import type { BidaError } from "../errors.js";
import type { Query, StoredMessage } from "../protocol.js";
import { MAX_LOADS_WITH_QUOTES } from "../tuning.js";
import { sameParts } from "./live.js";
import type { OpenChat } from "./open-chat.js";
import type { Shown } from "./shown.js";

export type PageQuery = Omit<Query & { type: "history" }, "type" | "chat">;

/**
 * A range of a chat's messages that is wanted in memory. It fetches what it lacks, from the storage first and then from
 * the server, and shows the unbroken run of messages on both sides of its anchor. After a fetch that leaves it short, it
 * tries again only once something has changed.
 */
export class Span {
  /** The range's first and last `seq`. It may reach past the chat's ends. */
  from = 1;
  to = 0;
  /** The run grows backward from this `seq`, and forward from the next. */
  anchor = 0;
  /** The run, and the `seq` of its two ends. While it is empty, `last` is the anchor and `first` is one more. */
  messages: readonly StoredMessage[] = [];
  first = 1;
  last = 0;
  /** The messages of the run that are still being written. */
  streaming: readonly StoredMessage[] = [];
  /** Why the last fetch failed. */
  failure: BidaError | undefined;
  #isFetching = false;
  #runInputs: unknown[] = [];
  #fetchInputs: unknown[] = [];
  readonly #waiters: (() => void)[] = [];

  constructor(
    readonly chat: OpenChat,
    readonly shown: Shown,
  ) {}

  /** A fetch that only repeats a failed one does not count. */
  get loading(): boolean {
    return !this.chat.isRead || (this.#isFetching && !this.failure);
  }

  get lacksOlder(): boolean {
    return this.first > Math.max(this.from, this.chat.record?.firstSeq ?? Infinity);
  }

  get lacksNewer(): boolean {
    return this.last < Math.min(this.to, this.chat.record?.lastSeq ?? 0);
  }

  open(from = this.from, to = this.to, anchor = to): this {
    Object.assign(this, { from, to, anchor });
    this.chat.spans.add(this);
    this.chat.users++;
    this.settle();
    return this;
  }

  close(): void {
    const { chat } = this;
    if (!chat.spans.delete(this)) return;
    chat.users--;
    chat.mayShrink = true;
    if (this.streaming.length) this.shown.tell();
    this.#wakeWaiters();
    void chat.replica.inTurn(() => {});
  }

  /** Resolves once it is not loading, or is closed. */
  async loaded(): Promise<void> {
    if (this.loading && this.chat.spans.has(this)) await new Promise<void>((resolve) => this.#waiters.push(resolve));
  }

  /** Moves the range to suit the chat's record, ahead of the messages that come with that record. */
  aim(_mayHaveRestarted?: boolean): void {}

  settle(): void {
    this.aim();
    this.findRun();
    if (!this.#isFetching && (this.lacksOlder || this.lacksNewer)) this.#fetch();
    if (!this.loading) this.#wakeWaiters();
  }

  protected findRun(): void {
    const { chat, from, to, anchor } = this;
    const inputs = [chat.version, from, to, anchor];
    if (sameParts(inputs, this.#runInputs)) return;
    this.#runInputs = inputs;
    chat.mayShrink = true;
    let first = anchor + 1;
    while (first > from && chat.message(first - 1)) first--;
    const messages: StoredMessage[] = [];
    for (let message; first + messages.length <= to && (message = chat.message(first + messages.length));) {
      messages.push(message);
    }
    const streaming = messages.filter((message) => message.streaming);
    if (!sameParts(streaming, this.streaming)) this.shown.tell();
    Object.assign(this, { messages, streaming, first, last: first + messages.length - 1 });
  }

  /** Whether to ask the server now. A stale record does not yet tell which messages there are. */
  protected mayAsk(): boolean {
    return this.chat.replica.moment.status.state === "online" && !this.chat.record?.stale;
  }

  /** The next page to ask the server for, when `limit` messages are lacking. */
  protected nextPage(limit: number): PageQuery {
    return this.lacksOlder ? { before: this.first, limit } : { after: this.last, limit };
  }

  #fetch(): void {
    const { chat, from, to } = this;
    const { replica, record } = chat;
    const inputs = [chat.version, from, to, record, replica.moment, !this.failure];
    if (!record || sameParts(inputs, this.#fetchInputs)) return;
    const lacking = chat.lacking(from, to);
    const isStored = lacking.some((seq) => seq >= record.heldFrom);
    if (!isStored && !(lacking.length && this.mayAsk())) return;
    this.#fetchInputs = inputs;
    this.#isFetching = true;
    const fetching = isStored
      ? replica.read(() => chat.read(from, to))
      : this.shown.load({ type: "history", chat: chat.id, ...this.nextPage(lacking.length) });
    const finish = (failure?: BidaError) =>
      replica.inTurn(() => {
        this.failure = failure;
        this.#isFetching = false;
      });
    fetching.then(() => finish(), finish);
  }

  #wakeWaiters(): void {
    for (const wake of this.#waiters.splice(0)) wake();
  }
}

/** A page that the app is waiting for. It asks whatever the status is, so that it waits for a connection or fails. */
export class Page extends Span {
  protected override mayAsk(): boolean {
    return !this.failure;
  }
}

/** One message. Quotes that lie in the same block of 50 share a request. */
export class Quote extends Span {
  protected override mayAsk(): boolean {
    return super.mayAsk() && this.shown.loadCount < MAX_LOADS_WITH_QUOTES;
  }

  protected override nextPage(): PageQuery {
    const { anchor } = this;
    const start = anchor - (anchor % PAGE_MESSAGES);
    // The server may have refused the block for a damaged neighbour.
    const seqs = this.failure ? [] : this.chat.lacking(start, start + PAGE_MESSAGES - 1);
    const before = Math.max(anchor, ...seqs) + 1;
    return { before, limit: before - Math.min(anchor, ...seqs) };
  }
}
