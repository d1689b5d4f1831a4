import type { ChatMember, ChatSummary, Message, MessageState, OutboxItem } from "../api.js";
import { chatRecord } from "../core/chats.js";
import { CHAT_FIELDS, otherFields } from "../core/fields.js";
import { detailsOf } from "../core/groups.js";
import { previewed } from "../core/messages.js";
import { profileOf } from "../core/profiles.js";
import {
  BLOCKS,
  chatKey,
  CHATS,
  compact,
  META,
  OUTBOX,
  outboxKey,
  unknownChat,
  type ChatRecord,
  type IdentifiedWrite,
  type OutboxRecord,
} from "../core/records.js";
import { streamKey, type Piece } from "../engine/port.js";
import { isSameJson } from "../json.js";
import type { Member, Profile, StoredMessage, Write } from "../protocol.js";
import { sameParts } from "./live.js";
import { BLOCKING, OutboxIndex, PROFILING, type Outgoing } from "./outbox.js";
import { pendingBlocks, pendingFields, pendingMembers } from "./pending.js";
import type { Replica } from "./replica.js";
import { SortedList, type Listed } from "./sorted-list.js";

/** Lays the outbox over the stored records to make what the app shows. What has not changed keeps its identity. */
export class Presenter {
  readonly index: OutboxIndex;
  /** The text so far of the streams on show, by `streamKey`. It is replaced on each change. */
  pieces: ReadonlyMap<string, Piece> = new Map();
  readonly #replica: Replica;
  readonly #user: string;
  readonly #shownMessages = new WeakMap<object, Message>();
  readonly #shownItems = new WeakMap<OutboxRecord, OutboxItem>();
  readonly #shownSummaries = new Map<string, ChatSummary>();
  readonly #chatList = new SortedList(
    () => new Set([...this.#replica.resident.list(CHATS).map(({ chat }) => chat), ...this.index.chats]),
    (chat) => this.#listedChat(chat),
  );
  readonly #itemList = new SortedList(
    () => this.#replica.resident.list(OUTBOX).map(({ request }) => request.id),
    (id) => this.#listedItem(id),
  );
  readonly #unsentLists = new WeakMap<Outgoing, SortedList<Message>>();

  /** It must be made before the replica has any records. */
  constructor(replica: Replica) {
    this.#replica = replica;
    this.#user = replica.settings.user;
    this.index = new OutboxIndex(replica, (id, chat) => this.#writeChanged(id, chat));
    replica.resident.watch(CHATS, (before, after) => this.#chatChanged(((after ?? before) as ChatRecord).chat));
    replica.resident.watch(META, (before, after) => {
      const changesSummaries = !before?.reload !== !after?.reload || before?.admin !== after?.admin;
      if (changesSummaries) for (const chat of this.index.chats) this.#chatChanged(chat);
    });
  }

  readonly chats = this.#chatList.get;
  readonly outbox = this.#itemList.get;

  summary(chat: string): ChatSummary | undefined {
    const { resident } = this.#replica;
    const stored = resident.get(chatKey(chat));
    const { sends, changes, readSeq, clearedSeq, lastSendUnderWay } = this.index.outgoing(chat);
    const fields = this.#pendingFields(chat);
    const isCreating = fields.pending?.includes("create");
    const record = stored ?? unknownChat(chat);
    const { lastSeq, history, mentions, firstMention = Infinity } = record;
    const isCleared = clearedSeq > 0 && clearedSeq >= lastSeq;
    if ((!record.listed || isCleared) && !sends.size && !isCreating) return;
    const old = this.#shownSummaries.get(chat);
    for (const list of ["pending", "pins", "moderators"] as const) {
      if (sameParts(fields[list], old?.[list])) Object.assign(fields, { [list]: old?.[list] });
    }
    const last = isCleared ? undefined : record.last;
    const unsent = lastSendUnderWay ?? (last ? undefined : [...sends.values()].at(-1));
    // Of several mentions only the first one's place is known, so they stay unless the whole chat is passed.
    const passedSeq = Math.max(readSeq, clearedSeq);
    const hasPassedMentions = passedSeq >= (mentions === 1 ? firstMention : lastSeq);
    const summary = compact({
      chat,
      firstSeq: record.firstSeq,
      lastSeq,
      readSeq: Math.max(record.readSeq, readSeq),
      unread: passedSeq >= lastSeq ? 0 : Math.min(record.unread, clearedSeq ? lastSeq - clearedSeq : Infinity),
      muted: !!record.muted,
      last: unsent ? this.#unsentMessage(unsent) : last && this.#storedMessage(record, last, changes),
      ...detailsOf(record),
      history,
      ...otherFields(record, CHAT_FIELDS),
      ...(hasPassedMentions && { mentions: undefined, firstMention: undefined }),
      ...(!stored && !isCreating && chat.startsWith("group:") && this.#formerGroup(sends)),
      ...fields,
    });
    return reuse(this.#shownSummaries, chat, summary);
  }

  members(chat: string, stored: readonly Member[], shown: readonly ChatMember[]): ChatMember[] {
    const { resident } = this.#replica;
    const shownByUser = new Map(shown.map((member) => [member.user, member]));
    const members = pendingMembers(stored, this.#updates(chat), resident.meta, resident.get(chatKey(chat))?.lastSeq);
    const moderators = new Set(this.#pendingFields(chat).moderators);
    return members.map(({ role, ...member }) =>
      reuse<string, ChatMember>(
        shownByUser,
        member.user,
        moderators.has(member.user) ? { ...member, role: "moderator" } : member,
      ),
    );
  }

  /** The profile that the last queued `profile.set` will make. */
  queuedProfile(): Profile | undefined {
    const write = this.#updates(PROFILING).at(-1);
    return write?.type === "profile.set" ? profileOf(this.#user, write) : undefined;
  }

  showPieces(pieces: ReadonlyMap<string, Piece>): void {
    for (const { chat } of [...this.pieces.values(), ...pieces.values()]) this.#chatChanged(chat);
    this.pieces = pieces;
  }

  blocks(): string[] {
    return pendingBlocks(this.#replica.resident.get(BLOCKS), this.#updates(BLOCKING));
  }

  messages(chat: string, stored: readonly StoredMessage[], withUnsent: boolean): Message[] {
    const record = chatRecord(this.#replica.resident, chat);
    const { sends, changes, clearedSeq } = this.index.outgoing(chat);
    const visible = clearedSeq ? stored.filter(({ seq }) => seq > clearedSeq) : stored;
    const messages = visible.map((message) => this.#storedMessage(record, message, changes));
    if (!sends.size || !withUnsent) return messages;
    const unsent = this.#unsentList(chat).get();
    // A send that repeats a stored message's id is that message.
    const repeatedIds = new Set(stored.flatMap(({ from, id }) => (from === this.#user && sends.has(id) ? id : [])));
    return messages.concat(repeatedIds.size ? unsent.filter(({ id }) => !repeatedIds.has(id)) : unsent);
  }

  #pendingFields(chat: string): Partial<ChatSummary> {
    const { resident } = this.#replica;
    return pendingFields(this.#updates(chat), resident.meta, resident.get(chatKey(chat)));
  }

  #updates(chat: string): Write[] {
    return [...this.index.outgoing(chat).updates.values()].map(({ request }) => request);
  }

  /**
   * For a group that has sends but no record. The user is outside it if it was listed when the oldest was queued, or if
   * the server has said so. Otherwise this device may only have yet to hear of it, as it has during a reload.
   */
  #formerGroup(sends: Outgoing["sends"]): Partial<ChatSummary> {
    const [{ groupName, error } = {} as OutboxRecord] = sends.values();
    const isOutside = (groupName !== undefined || error?.code === "not_found") && !this.#replica.resident.meta.reload;
    return { name: groupName || undefined, outside: isOutside || undefined };
  }

  /** The sends that have their `ok` come first. */
  #unsentList(chat: string): SortedList<Message> {
    const outgoing = this.index.outgoing(chat);
    const present = (id: string): Listed<Message> | undefined => {
      const send = outgoing.sends.get(id);
      return send && { value: this.#unsentMessage(send), rank: [Number(!send.sent), send.order] };
    };
    const list = this.#unsentLists.get(outgoing) ?? new SortedList(() => outgoing.sends.keys(), present);
    this.#unsentLists.set(outgoing, list);
    return list;
  }

  #writeChanged(id: string, chat: string | undefined): void {
    this.#itemList.changed(id);
    if (!chat) return;
    this.#unsentLists.get(this.index.outgoing(chat))?.changed(id);
    this.#chatChanged(chat);
  }

  #chatChanged(chat: string): void {
    this.#chatList.changed(chat);
    const isGone = !this.#replica.resident.get(chatKey(chat)) && !this.index.outgoing(chat).recordCount;
    if (isGone) this.#shownSummaries.delete(chat);
  }

  /** A chat with a send or its creation under way is on top, where that write will put it. */
  #listedChat(chat: string): Listed<ChatSummary> | undefined {
    const summary = this.summary(chat);
    const { lastSendUnderWay, updates } = this.index.outgoing(chat);
    const [creation] = summary?.pending?.includes("create") ? updates.values() : [];
    const order = (lastSendUnderWay ?? creation)?.order ?? 0;
    const lastPos = this.#replica.resident.get(chatKey(chat))?.lastPos ?? Number.MAX_SAFE_INTEGER;
    return summary && { value: summary, rank: [-order, -lastPos] };
  }

  #listedItem(id: string): Listed<OutboxItem> | undefined {
    const record = this.#replica.resident.get(outboxKey(id));
    const item = record && this.#item(record);
    return item && { value: item, rank: [0, record.order] };
  }

  #item(record: OutboxRecord): OutboxItem | undefined {
    const { request, error } = record;
    const state = this.index.stateOf(record);
    if (state === "sent") return;
    return reuse(this.#shownItems, record, compact({ id: request.id, request, state, error }));
  }

  #unsentMessage(record: OutboxRecord): Message {
    const { type, as, sentAt, ...content } = record.request as IdentifiedWrite & { type: "send" } & Pick<
        Message,
        "files"
      >;
    const { sent, error, queuedAt } = record;
    const state = this.index.stateOf(record);
    const message = { ...content, from: this.#user, seq: sent?.seq, at: sent?.at ?? queuedAt };
    return reuse(this.#shownMessages, record, compact({ ...message, key: keyOf(message), mine: true, state, error }));
  }

  #storedMessage(record: ChatRecord, stored: StoredMessage, changesBySeq: Outgoing["changes"]): Message {
    const { chat } = record;
    const mine = stored.from === this.#user;
    const state = mine ? receiptState(record, stored.seq) : "sent";
    const changes = changesBySeq.get(stored.seq);
    const shown = this.#shownMessages.get(stored);
    if (shown?.state === state && !shown.changing && !changes && !stored.streaming) return shown;
    const piece = stored.streaming && this.pieces.get(streamKey({ chat, seq: stored.seq }));
    const current = piece ? { ...stored, text: piece.text } : stored;
    const changed = changes && {
      ...[...changes.values()].reduce((sum, write) => previewed(sum, write, this.#user), current),
      changing: true,
    };
    // With the spread first, V8 gives each object a shape of its own, and reading thousands of them is slow.
    const message: Message = { chat, ...(changed ?? current), key: keyOf(stored), mine, state };
    if (shown && shown.text === message.text && isSameJson(shown, message)) return shown;
    this.#shownMessages.set(stored, message);
    return message;
  }
}

/** Ids hold no control characters, so a line break parts the two. All deleted authors share a name, so their ids may repeat. */
const keyOf = ({ from, id, seq }: Pick<Message, "from" | "id" | "seq">) => `${from}\n${from === "~deleted" ? seq : id}`;

function receiptState({ othersReadSeq, othersDeliveredSeq }: ChatRecord, seq: number): MessageState {
  if (seq <= othersReadSeq) return "read";
  return seq <= othersDeliveredSeq ? "delivered" : "sent";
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
