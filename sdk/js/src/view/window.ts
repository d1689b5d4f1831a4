import { checkWhole } from "../core/check.js";
import { PAGE_MESSAGES, type ChatRecord } from "../core/records.js";
import { OFFLINE } from "../engine/port.js";
import { MAX_ARRIVED_MESSAGES, MAX_WINDOW_MESSAGES } from "../tuning.js";
import { Page, Span, type PageQuery } from "./span.js";

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

/** A span that finds its own range: a page around its target, which then grows by paging and at the chat's end. */
export class Window extends Span {
  /** Where it opens: at this `seq`, or else at the end. */
  target: number | undefined;
  /** Whether it may open at the nearest stored messages when the target cannot be had. */
  mayOpenNearby = false;
  hasOlder = false;
  hasNewer = false;
  /** How many pages the app is waiting for. */
  pagings = 0;
  protected capacity = MAX_WINDOW_MESSAGES;
  /** Set from when the client was seen offline until it is online. Its further attempts do not count as loading. */
  protected wasOffline = false;
  /** Until it has shown a message, its range follows the chat's record. */
  #isPlaced = false;
  #hasAsked = false;
  /** How far it may slide in one commit to keep the user's unsent messages in view. */
  #slack = 0;

  /** Where a new window must open to show the same. */
  get place(): number | undefined {
    if (!this.#isPlaced) return this.target;
    return this.hasNewer ? this.anchor : undefined;
  }

  /** Whether the chat has messages, and the one that it was opened for is not on show. */
  get lacksTarget(): boolean {
    const isShown = this.target === undefined ? this.messages.length : this.chat.message(this.anchor);
    return !isShown && (this.hasOlder || this.hasNewer);
  }

  override get loading(): boolean {
    const { record, replica } = this.chat;
    const awaitsEntry =
      record?.stale && replica.moment.status.state === "online" && (this.lacksOlder || !this.messages.length);
    return super.loading || !!awaitsEntry || (this.#isCatchingUp && !this.failure && (!record || this.lacksTarget));
  }

  get #isCatchingUp(): boolean {
    const { state, syncing } = this.chat.replica.moment.status;
    return syncing || (state === "connecting" && !this.wasOffline);
  }

  openAt(target: number | undefined): this {
    this.target = target;
    return this.open(1, 0, this.chat.record?.lastSeq);
  }

  override aim(mayHaveRestarted?: boolean): void {
    const { record, replica } = this.chat;
    const { state } = replica.moment.status;
    if (state !== "connecting") this.wasOffline = state !== "online";
    // The status tells of a lost connection, and the next one gets a fresh try.
    if (state !== "online" || this.failure?.code === OFFLINE.code) this.failure = undefined;
    // When its oldest messages expire, it stays where it is with the others.
    if (record && this.#isPlaced && !mayHaveRestarted && this.to >= record.firstSeq) {
      this.from = Math.max(this.from, record.firstSeq);
      this.anchor = Math.max(this.anchor, record.firstSeq - 1);
    }
    const { anchor } = this;
    if (!record || anchor < record.firstSeq - 1 || (mayHaveRestarted && anchor > record.lastSeq)) {
      this.target = this.place;
      this.#isPlaced = false;
      this.anchor = 0;
    }
    if (!record) return;
    if (!this.#isPlaced) this.#findPlace(record);
    this.follow(record);
  }

  /** Adds up to `count` messages at one end. */
  async page(count: number, isOlder: boolean): Promise<void> {
    const { chat } = this;
    const { replica } = chat;
    const page = new Page(chat, this.shown);
    const size = Math.min(checkWhole("count", count, 1), this.capacity);
    this.pagings++;
    chat.users++;
    replica.subscriptions.notify();
    await (this.messages.length || this.capacity === Infinity ? replica.caughtUp() : this.loaded());
    const { first, last } = this;
    await (isOlder ? page.open(first - size, first - 1) : page.open(last + 1, last + size, last)).loaded();
    await replica.inTurn(() => {
      // Paging the other way may meanwhile have dropped the end that this page joins.
      if (page.messages.length && page.from <= this.to + 1 && page.to >= this.from - 1) this.#join(page, isOlder);
      page.close();
      this.pagings--;
      chat.users--;
    });
    if (page.failure && !page.messages.length) throw page.failure;
  }

  /** At the chat's end it makes room for new messages. Once full, it moves on only for the user's own. */
  protected follow({ lastSeq }: ChatRecord): void {
    if (lastSeq > this.to && lastSeq <= this.to + this.#slack) this.from = lastSeq + 1 - this.capacity;
    else if (lastSeq > this.to) return;
    this.to = this.from + this.capacity - 1;
  }

  protected override findRun(): void {
    super.findRun();
    const { record, id } = this.chat;
    const { sends, lastSendUnderWay, clearedSeq } = this.shown.index.outgoing(id);
    this.hasOlder = !!record && this.first > Math.max(record.firstSeq, clearedSeq + 1);
    this.hasNewer = !!record && this.last < record.lastSeq;
    this.#isPlaced ||= this.messages.length > 0;
    const isAtEnd = this.#isPlaced && !this.hasNewer;
    // New messages then join on even while the older ones are being loaded again.
    if (isAtEnd) this.anchor = this.last;
    this.#slack = isAtEnd && lastSendUnderWay ? Math.min(sends.size + PAGE_MESSAGES, MAX_WINDOW_MESSAGES) : 0;
  }

  protected override nextPage(limit: number): PageQuery {
    const isFirst = !this.#hasAsked && this.lacksOlder && this.lacksNewer;
    this.#hasAsked = true;
    return isFirst ? { around: this.anchor, limit: PAGE_MESSAGES } : super.nextPage(limit);
  }

  #findPlace({ firstSeq, lastSeq, heldFrom }: ChatRecord): void {
    const { target } = this;
    if (target === undefined) {
      // Messages that have come since it opened are all shown, however many they are.
      this.anchor = clamp(this.anchor, heldFrom - 1, lastSeq);
      this.from = clamp(lastSeq + 1 - PAGE_MESSAGES, firstSeq, this.anchor + 1);
      this.to = this.from + this.capacity - 1;
      return;
    }
    const mustOpenNearby = this.mayOpenNearby && (this.wasOffline || this.failure) && target < heldFrom;
    const low = mustOpenNearby && heldFrom <= lastSeq ? heldFrom : firstSeq;
    const high = this.#isCatchingUp ? Math.max(lastSeq, target) : lastSeq;
    this.anchor = clamp(target, low, high);
    this.from = Math.max(Math.min(this.anchor - PAGE_MESSAGES / 2, high + 1 - PAGE_MESSAGES), low);
    this.to = this.from + PAGE_MESSAGES - 1;
  }

  #join(page: Page, isOlder: boolean): void {
    if (isOlder) {
      this.from = Math.min(this.from, page.first);
      this.to = Math.min(this.to, this.from + this.capacity - 1);
    } else {
      this.to = Math.max(this.to, page.last);
      this.from = Math.max(this.from, this.to + 1 - this.capacity);
    }
    this.anchor = clamp(page.anchor, this.from, this.to);
    this.#slack = 0;
  }
}

/** The window behind `chat.messages`. It never leaves the chat's end, and does not wait for a connection. */
export class Tail extends Window {
  protected override capacity = Infinity;
  protected override wasOffline = true;

  override get place(): undefined {
    return undefined;
  }

  /** What the app has asked for is kept from being pruned. */
  async loadOlder(count: number): Promise<void> {
    const ask = (messages: number) => {
      this.chat.asked = Math.max(messages, PAGE_MESSAGES);
      this.shown.tell();
    };
    ask(Math.max(this.chat.asked, (this.messages.length || PAGE_MESSAGES) + checkWhole("count", count, 1)));
    await this.page(count, true).finally(() => this.pagings || ask(this.messages.length));
  }

  protected override follow({ lastSeq }: ChatRecord): void {
    this.from = Math.max(this.from, lastSeq + 1 - this.chat.asked - MAX_ARRIVED_MESSAGES);
  }

  protected override findRun(): void {
    this.anchor = this.chat.record?.lastSeq ?? 0;
    super.findRun();
  }
}
