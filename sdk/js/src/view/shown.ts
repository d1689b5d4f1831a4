import type { Query } from "../protocol.js";
import { MAX_IDLE_CHATS } from "../tuning.js";
import { OpenChat } from "./open-chat.js";
import type { OutboxIndex } from "./outbox.js";
import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { Tail } from "./window.js";

/** Keeps track of what the app is looking at, and tells the engine. */
export class Shown {
  /** How many of this client's loads are under way. */
  loadCount = 0;
  readonly #replica: Replica;
  readonly #session: Session;
  readonly #userSubscribers = new Map<string, number>();
  #blocks = false;
  #telling = false;

  constructor(
    replica: Replica,
    session: Session,
    readonly index: OutboxIndex,
  ) {
    this.#replica = replica;
    this.#session = session;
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

  /** Counts a subscriber to a user's presence who comes (1) or leaves (-1). */
  watch(user: string, change: number): void {
    const total = (this.#userSubscribers.get(user) ?? 0) + change;
    if (total > 0) this.#userSubscribers.set(user, total);
    else this.#userSubscribers.delete(user);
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
      this.#session.show({ chats, users: [...this.#userSubscribers.keys()], blocks: this.#blocks });
    });
  }
}
