import type { ChatSummary, Message, MessageState, OutboxItem } from "../api.js";
import { unknownChat } from "../core/chats.js";
import { edited, erased, reacted } from "../core/messages.js";
import {
  byOrder,
  chatKey,
  CHATS,
  compact,
  isUnanswered,
  OUTBOX,
  type ChatRecord,
  type OutboxRecord,
} from "../core/records.js";
import type { StoredMessage, Write } from "../protocol.js";
import { Timer } from "../timer.js";
import { memo, sameParts } from "./live.js";
import type { Replica } from "./replica.js";

/** A chat's part of the outbox. */
interface Outgoing {
  /** Confirmed ones first, as they come first in the chat. */
  sends: OutboxRecord[];
  /** The edits, recalls and reactions under way, by `seq`. */
  changes: Map<number, Write[]>;
  readSeq: number;
}

const NOTHING_OUTGOING: Outgoing = { sends: [], changes: new Map(), readSeq: 0 };

/** Lays the outbox over the stored records to make what the app shows. What has not changed keeps its identity. */
export class Presenter {
  private readonly user: string;
  private readonly shownMessages = new WeakMap<object, Message>();
  private readonly shownItems = new WeakMap<OutboxRecord, OutboxItem>();
  private readonly shownSummaries = new Map<string, ChatSummary>();
  private readonly timer = new Timer();
  /** Counts the moments at which a write became unconfirmed. */
  private timeouts = 0;
  private closed = false;

  constructor(private readonly replica: Replica) {
    this.user = replica.settings.user;
  }

  /** Differs whenever the outbox, or the state of something in it, does. */
  readonly outboxVersion = () => `${this.replica.resident.version(OUTBOX)} ${this.timeouts}`;

  /** The outbox in order, with each record's state as of now. */
  private readonly states = memo(
    () => [this.outboxVersion()],
    () => this.judgeOutbox(),
  );

  private readonly outgoingByChat = memo(
    () => [this.states()],
    () => groupByChat(this.states().keys(), this.user),
  );

  readonly outbox = memo(
    () => [this.states()],
    () => [...this.states()].flatMap(([record, state]) => (state === "sent" ? [] : this.item(record, state))),
  );

  readonly chats = memo(
    () => [this.replica.resident.version(CHATS), this.states()],
    () => this.listChats(),
  );

  close(): void {
    this.closed = true;
    this.timer.clear();
  }

  summary(chat: string): ChatSummary | undefined {
    const stored = this.replica.resident.get(chatKey(chat));
    const { sends, changes, readSeq } = this.outgoing(chat);
    if (!stored?.listed && !sends.length) return void this.shownSummaries.delete(chat);
    const record = stored ?? unknownChat(chat);
    const { lastSeq, name, data, owner, history } = record;
    const unsent = this.sendUnderWay(chat) ?? (record.last ? undefined : sends.at(-1));
    const summary = compact({
      chat,
      lastSeq,
      readSeq: Math.max(record.readSeq, readSeq),
      unread: readSeq >= lastSeq ? 0 : record.unread,
      muted: !!record.muted,
      last: unsent ? this.unsentMessage(chat, unsent) : record.last && this.storedMessage(record, record.last, changes),
      name,
      data,
      owner,
      history,
    });
    return reuse(this.shownSummaries, chat, summary);
  }

  messages(chat: string, stored: StoredMessage[]): Message[] {
    const record = this.replica.resident.get(chatKey(chat)) ?? unknownChat(chat);
    const { sends, changes } = this.outgoing(chat);
    const messages = stored.map((message) => this.storedMessage(record, message, changes));
    // A send that repeats a stored message's id is that message.
    const unsent = new Map(sends.map((send) => [send.request.id, send]));
    if (unsent.size) for (const { from, id } of stored) if (from === this.user) unsent.delete(id);
    return messages.concat([...unsent.values()].map((send) => this.unsentMessage(chat, send)));
  }

  private outgoing(chat: string): Outgoing {
    return this.outgoingByChat().get(chat) ?? NOTHING_OUTGOING;
  }

  private sendUnderWay(chat: string): OutboxRecord | undefined {
    return this.outgoing(chat).sends.findLast((send) => !send.error && !send.seenAt);
  }

  /** Chats with a send under way are on top, where that send will put them. */
  private listChats(): ChatSummary[] {
    const { resident } = this.replica;
    const ids = new Set([...resident.list(CHATS).map(({ chat }) => chat), ...this.outgoingByChat().keys()]);
    const ranked = [...ids].map((chat) => ({
      chat,
      order: this.sendUnderWay(chat)?.order ?? 0,
      pos: resident.get(chatKey(chat))?.lastPos ?? Number.MAX_SAFE_INTEGER,
    }));
    return ranked.sort((a, b) => b.order - a.order || b.pos - a.pos).flatMap(({ chat }) => this.summary(chat) ?? []);
  }

  private judgeOutbox(): Map<OutboxRecord, OutboxItem["state"] | "sent"> {
    const { resident, settings, subscriptions } = this.replica;
    const now = Date.now();
    let nextTimeoutMs = Infinity;
    const stateOf = (record: OutboxRecord) => {
      if (!isUnanswered(record)) return record.error ? "failed" : "sent";
      const leftMs = record.queuedAt + settings.timeouts.requestMs - now;
      if (leftMs <= 0) return "unconfirmed";
      nextTimeoutMs = Math.min(nextTimeoutMs, leftMs);
      return "pending";
    };
    const records = resident.list(OUTBOX).sort(byOrder);
    const states = new Map(records.map((record) => [record, stateOf(record)] as const));
    this.timer.set(this.closed ? Infinity : nextTimeoutMs, () => {
      this.timeouts++;
      subscriptions.notify();
    });
    return states;
  }

  private item(record: OutboxRecord, state: OutboxItem["state"]): OutboxItem {
    const { request, error } = record;
    return reuse(this.shownItems, record, compact({ id: request.id, request, state, error }));
  }

  private unsentMessage(chat: string, record: OutboxRecord): Message {
    const { id, text, data, replyTo, system } = record.request as Write & { type: "send"; id: string };
    const { sent, error, queuedAt } = record;
    const state = this.states().get(record) ?? "pending";
    const content = { id, text, data, replyTo, system, from: this.user, seq: sent?.seq, at: sent?.at ?? queuedAt };
    return reuse(
      this.shownMessages,
      record,
      compact({ ...content, key: keyOf(content), chat, mine: true, state, error }),
    );
  }

  private storedMessage(record: ChatRecord, stored: StoredMessage, changesBySeq: Outgoing["changes"]): Message {
    const { chat } = record;
    const mine = stored.from === this.user;
    const state = mine ? receiptState(record, stored.seq) : "sent";
    const changes = changesBySeq.get(stored.seq);
    const shown = this.shownMessages.get(stored);
    if (shown?.state === state && !shown.changing && !changes) return shown;
    const changed = changes && {
      ...changes.reduce((sum, write) => preview(sum, write, this.user), stored),
      changing: true,
    };
    // With the spread first, V8 gives each object a shape of its own, and reading thousands of them is slow.
    const message: Message = { key: keyOf(stored), chat, mine, state, ...(changed ?? stored) };
    if (shown && JSON.stringify(shown) === JSON.stringify(message)) return shown;
    this.shownMessages.set(stored, message);
    return message;
  }
}

/** Ids hold no control characters, so a line break parts the two. */
const keyOf = ({ from, id }: { from: string; id: string }) => `${from}\n${id}`;

function receiptState({ othersReadSeq, othersDeliveredSeq }: ChatRecord, seq: number): MessageState {
  if (seq <= othersReadSeq) return "read";
  return seq <= othersDeliveredSeq ? "delivered" : "sent";
}

function preview(message: StoredMessage, write: Write, user: string): StoredMessage {
  if (write.type === "edit") return edited(message, write, (message.rev ?? 0) + 1);
  return write.type === "react" ? reacted(message, user, write.emoji, write.on) : erased(message);
}

/** Returns what was shown for `key` before if `next` is no different, and else remembers `next`. */
function reuse<Key, Value>(
  shown: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  next: Value,
): Value {
  const old = shown.get(key);
  if (old && sameParts(old, next)) return old;
  shown.set(key, next);
  return next;
}

function groupByChat(records: Iterable<OutboxRecord>, user: string): Map<string, Outgoing> {
  const byChat = new Map<string, Outgoing>();
  for (const record of records) {
    const { request } = record;
    if (!("chat" in request) || (request.as ?? user) !== user) continue;
    const outgoing: Outgoing = byChat.get(request.chat) ?? { sends: [], changes: new Map(), readSeq: 0 };
    byChat.set(request.chat, outgoing);
    if (request.type === "send") outgoing.sends.push(record);
    else if (record.error || !("seq" in request)) continue;
    else if (request.type === "read") outgoing.readSeq = Math.max(outgoing.readSeq, request.seq);
    else outgoing.changes.set(request.seq, [...(outgoing.changes.get(request.seq) ?? []), request]);
  }
  for (const { sends } of byChat.values()) sends.sort((a, b) => Number(!a.sent) - Number(!b.sent));
  return byChat;
}
