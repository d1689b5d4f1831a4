import type { ChatSummary, Message, MessageState, OutboxItem } from "../api.js";
import { unknownChat } from "../core/chats.js";
import { edited, erased, reactedInAnySpelling } from "../core/messages.js";
import { byOrder, chatKey, CHATS, compact, OUTBOX, type ChatRecord, type OutboxRecord } from "../core/records.js";
import type { StoredMessage, Write } from "../protocol.js";
import { ChatList, type ListedChat } from "./chat-list.js";
import { memo, sameParts } from "./live.js";
import { OutboxIndex, type Outgoing } from "./outbox.js";
import type { Replica } from "./replica.js";

/** Lays the outbox over the stored records to make what the app shows. What has not changed keeps its identity. */
export class Presenter {
  private readonly user: string;
  private readonly index: OutboxIndex;
  private readonly shownMessages = new WeakMap<object, Message>();
  private readonly shownItems = new WeakMap<OutboxRecord, OutboxItem>();
  private readonly shownSummaries = new Map<string, ChatSummary>();
  private readonly chatList = new ChatList(
    () => new Set([...this.replica.resident.list(CHATS).map(({ chat }) => chat), ...this.index.chats]),
    (chat) => this.listed(chat),
  );

  /** It must be made before the replica has any records. */
  constructor(private readonly replica: Replica) {
    this.user = replica.settings.user;
    this.index = new OutboxIndex(replica, (chat) => this.chatChanged(chat));
    replica.resident.watch(CHATS, (before, after) => this.chatChanged(((after ?? before) as ChatRecord).chat));
  }

  readonly chats = this.chatList.get;

  readonly outbox = memo(
    () => [this.index.version],
    () => {
      const records = this.replica.resident.list(OUTBOX).sort(byOrder);
      return records.flatMap((record) => this.item(record) ?? []);
    },
  );

  /** Differs whenever the chat's part of the outbox, or the state of something in it, does. */
  outboxVersion(chat: string): number {
    return this.index.outgoing(chat).version;
  }

  close(): void {
    this.index.close();
  }

  summary(chat: string): ChatSummary | undefined {
    const stored = this.replica.resident.get(chatKey(chat));
    const { sends, changes, readSeq, lastSendUnderWay } = this.index.outgoing(chat);
    if (!stored?.listed && !sends.size) return;
    const record = stored ?? unknownChat(chat);
    const { lastSeq, name, data, owner, history } = record;
    const unsent = lastSendUnderWay ?? (record.last ? undefined : [...sends.values()].at(-1));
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
    const { sends, changes } = this.index.outgoing(chat);
    const messages = stored.map((message) => this.storedMessage(record, message, changes));
    // A send that repeats a stored message's id is that message.
    const unsent = new Map(sends);
    if (unsent.size) for (const { from, id } of stored) if (from === this.user) unsent.delete(id);
    const confirmedFirst = [...unsent.values()].sort((a, b) => Number(!a.sent) - Number(!b.sent));
    return messages.concat(confirmedFirst.map((send) => this.unsentMessage(chat, send)));
  }

  private chatChanged(chat: string): void {
    this.chatList.changed(chat);
    const isGone = !this.replica.resident.get(chatKey(chat)) && !this.index.outgoing(chat).recordCount;
    if (isGone) this.shownSummaries.delete(chat);
  }

  private listed(chat: string): ListedChat | undefined {
    const summary = this.summary(chat);
    const order = this.index.outgoing(chat).lastSendUnderWay?.order ?? 0;
    const lastPos = this.replica.resident.get(chatKey(chat))?.lastPos ?? Number.MAX_SAFE_INTEGER;
    return summary && { summary, order, lastPos };
  }

  private item(record: OutboxRecord): OutboxItem | undefined {
    const { request, error } = record;
    const state = this.index.stateOf(record);
    if (state === "sent") return;
    const shown = this.shownItems.get(record);
    if (shown?.state === state) return shown;
    return reuse(this.shownItems, record, compact({ id: request.id, request, state, error }));
  }

  private unsentMessage(chat: string, record: OutboxRecord): Message {
    const { id, text, data, replyTo, system } = record.request as Write & { type: "send"; id: string };
    const { sent, error, queuedAt } = record;
    const state = this.index.stateOf(record);
    const shown = this.shownMessages.get(record);
    if (shown?.state === state) return shown;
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
      ...[...changes.values()].reduce((sum, write) => preview(sum, write, this.user), stored),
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
  return write.type === "react" ? reactedInAnySpelling(message, user, write.emoji, write.on) : erased(message);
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
