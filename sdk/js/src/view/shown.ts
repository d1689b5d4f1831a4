import { streamKey, type Piece, type StreamRef } from "../engine/port.js";
import type { Query } from "../protocol.js";
import { MAX_IDLE_CHATS } from "../tuning.js";
import { OpenChat } from "./open-chat.js";
import type { OutboxIndex } from "./outbox.js";
import type { Presenter } from "./presenter.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { Tail } from "./window.js";

/** Keeps track of what the app is looking at, and tells the engine. */
export class Shown {
  readonly index: OutboxIndex;
  /** How many of this client's loads are under way. */
  loadCount = 0;
  readonly #replica: Replica;
  readonly #session: Session;
  readonly #presenter: Presenter;
  /** For each user, how many subscribe to their presence and to their profile. */
  readonly #subscribers = { presence: new Map<string, number>(), profile: new Map<string, number>() };
  #streamKeys = new Set<string>();
  #blocks = false;
  #telling = false;

  constructor(replica: Replica, session: Session, presenter: Presenter) {
    this.#replica = replica;
    this.#session = session;
    this.#presenter = presenter;
    this.index = presenter.index;
    session.onPiece = (piece) => this.#takePiece(piece);
  }

  /** Opens the chat if need be. */
  open(id: string): OpenChat {
    const { openChats } = this.#replica;
    const known = openChats.get(id);
    if (known) return known;
    const idle = [...openChats.values()].filter(({ users }) => !users);
    for (const other of idle.slice(0, -MAX_IDLE_CHATS)) openChats.delete(other.id);
    const chat = new OpenChat(id, this.#replica);
    openChats.set(id, chat);
    void this.#replica.read(() => chat.readMembers().finally(() => (chat.isRead = true)));
    this.tell();
    return chat;
  }

  /** The window behind `chat.messages`, which lasts as long as its chat is open. */
  tail(id: string): Tail {
    const chat = this.open(id);
    if (!chat.tail) {
      chat.tail = new Tail(chat, this).openAt(undefined);
      // It does not keep the chat open by itself.
      chat.users--;
    }
    return chat.tail;
  }

  /** Resolves once the replica shows the answer, and so every event up to the answer's `head`. */
  load(query: Query): Promise<unknown> {
    this.loadCount++;
    return this.#session.call({ type: "load", query }).finally(() => this.loadCount--);
  }

  /** Counts a subscriber to a user's presence or profile who comes (1) or leaves (-1). */
  watch(what: "presence" | "profile", user: string, change: number): void {
    const counts = this.#subscribers[what];
    const total = (counts.get(user) ?? 0) + change;
    if (total > 0) counts.set(user, total);
    else counts.delete(user);
    this.tell();
  }

  showBlocks(): void {
    if (!this.#blocks) this.tell();
    this.#blocks = true;
  }

  /** Tells the engine once for all the changes of one render. */
  tell(): void {
    if (this.#telling) return;
    this.#telling = true;
    queueMicrotask(() => {
      this.#telling = false;
      const chats = [...this.#replica.openChats].map(([chat, { asked }]): [string, number] => [chat, asked]);
      const { presence, profile } = this.#subscribers;
      const streams = this.#streams();
      this.#keepPiecesOf(streams);
      this.#session.show({
        chats,
        users: [...presence.keys()],
        profiles: [...profile.keys()],
        streams,
        blocks: this.#blocks,
      });
    });
  }

  /** The streaming messages that someone subscribes to, the newest first. */
  #streams(): StreamRef[] {
    const streams = [...this.#replica.openChats.values()].flatMap(({ id, spans, tail, tailReaders }) =>
      [...spans]
        .flatMap((span) => (span !== tail || tailReaders ? span.streaming : []))
        .map(({ seq, at }) => ({ chat: id, seq, at })),
    );
    return streams.sort((a, b) => b.at - a.at || b.seq - a.seq).map(({ chat, seq }) => ({ chat, seq }));
  }

  #keepPiecesOf(streams: StreamRef[]): void {
    this.#streamKeys = new Set(streams.map(streamKey));
    const { pieces } = this.#presenter;
    const kept = [...pieces].filter(([key]) => this.#streamKeys.has(key));
    if (kept.length === pieces.size) return;
    this.#presenter.showPieces(new Map(kept));
    this.#replica.subscriptions.notify();
  }

  /** Every tab hears of the pieces that any tab shows. */
  #takePiece(piece: Piece): void {
    const key = streamKey(piece);
    if (this.#streamKeys.has(key)) this.#presenter.showPieces(new Map(this.#presenter.pieces).set(key, piece));
  }
}
