import type { Replica } from "./replica.js";
import type { Session } from "./session.js";
import { ChatWindow } from "./window.js";

/** How many chats stay in memory after their last subscriber has left. */
const MAX_IDLE_WINDOWS = 16;

function count(counts: Map<string, number>, key: string, change: number): void {
  const total = (counts.get(key) ?? 0) + change;
  if (total > 0) counts.set(key, total);
  else counts.delete(key);
}

/** Keeps track of what the app is looking at, and tells the engine. */
export class Shown {
  private readonly chatSubscribers = new Map<string, number>();
  private readonly userSubscribers = new Map<string, number>();
  private blocks = false;
  private telling = false;

  constructor(
    private readonly replica: Replica,
    private readonly session: Session,
  ) {}

  /** Opens the chat's window if need be. */
  window(chat: string): ChatWindow {
    const { windows, settings } = this.replica;
    const open = windows.get(chat);
    if (open) return open;
    const idle = [...windows.keys()].filter((other) => !this.chatSubscribers.has(other));
    for (const other of idle.slice(0, -MAX_IDLE_WINDOWS)) windows.delete(other);
    const window = new ChatWindow(settings.storage, chat);
    windows.set(chat, window);
    window.reading++;
    void this.replica.read(() => window.read().finally(() => window.reading--));
    this.tell();
    return window;
  }

  countChatSubscriber(chat: string, change: number): void {
    count(this.chatSubscribers, chat, change);
  }

  countUserSubscriber(user: string, change: number): void {
    count(this.userSubscribers, user, change);
    this.tell();
  }

  showBlocks(): void {
    if (!this.blocks) this.tell();
    this.blocks = true;
  }

  /** Tells the engine once for all the changes of one render. */
  tell(): void {
    if (this.telling) return;
    this.telling = true;
    queueMicrotask(() => {
      this.telling = false;
      const chats = [...this.replica.windows].map(([chat, { asked }]): [string, number] => [chat, asked]);
      this.session.show({ chats, users: [...this.userSubscribers.keys()], blocks: this.blocks });
    });
  }
}
