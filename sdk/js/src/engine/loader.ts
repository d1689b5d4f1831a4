import { BLOCKS, chatKey, CHATS, isLarge, PAGE_MEMBERS } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { MAX_CHAT_LOADS, RELOAD_PAST_CHATS, RELOAD_PAST_SHARE } from "../tuning.js";
import type { Interests } from "./interests.js";
import type { Queries } from "./queries.js";

/** Asks for whatever the local store lacks. What is lacking is itself stored, so nothing here has to outlive a crash. */
export class Loader {
  readonly #resident: Resident;
  readonly #interests: Interests;
  readonly #queries: Queries;
  readonly #startReload: () => void;
  readonly #stale = new Set<string>();
  /** The stale chats that have not been asked for on this connection since they last changed. */
  #unasked = new Set<string>();
  /** How many chats have become stale since the last reload began. A chat that a reload misses does not cause another. */
  #newlyStale = 0;
  /** The groups on show without a record that have been looked for on this connection. The user may have cleared them. */
  readonly #sought = new Set<string>();

  constructor(resident: Resident, interests: Interests, queries: Queries, startReload: () => void) {
    this.#resident = resident;
    this.#interests = interests;
    this.#queries = queries;
    this.#startReload = startReload;
    resident.watch(CHATS, (before, after) => {
      if (before && !after) this.#sought.delete(before.chat);
      if (after?.stale) {
        if (!before?.stale) this.#newlyStale++;
        this.#stale.add(after.chat);
        this.#unasked.add(after.chat);
      } else if (before?.stale) {
        this.#stale.delete(before.chat);
        this.#unasked.delete(before.chat);
      }
    });
  }

  get isLoadingChats(): boolean {
    return !!this.#resident.meta.reload || this.#unasked.size > 0 || this.#queries.chatLoads > 0;
  }

  /** The loads under way were lost. */
  connectionEnded(): void {
    this.#unasked = new Set(this.#stale);
    this.#sought.clear();
  }

  load(): void {
    const { reload } = this.#resident.meta;
    if (reload) void this.#queries.load({ type: "chats", ...reload });
    if (this.#interests.blocks && !this.#resident.get(BLOCKS)) void this.#queries.load({ type: "blocks" });
    for (const chat of this.#interests.chats.keys()) {
      const record = this.#resident.get(chatKey(chat));
      if (record?.stale) void this.#queries.load({ type: "chats", chat });
      else if (record && !record.membersLoaded) {
        const limit = isLarge(this.#resident, record.memberCount) ? PAGE_MEMBERS : undefined;
        void this.#queries.load({ type: "members", chat, limit });
      } else if (!record && !reload && chat.startsWith("group:") && !this.#sought.has(chat)) {
        this.#sought.add(chat);
        void this.#queries.load({ type: "chats", chat, unlisted: true });
      }
    }
    // A reload brings most stale chats by itself, unless the server refuses its page.
    if (!reload || this.#queries.isRefused({ type: "chats", ...reload })) this.#loadStaleChats();
  }

  #loadStaleChats(): void {
    const unasked = this.#unasked;
    const threshold = Math.max(RELOAD_PAST_CHATS, this.#resident.count(CHATS) * RELOAD_PAST_SHARE);
    if (Math.min(this.#newlyStale, unasked.size) > threshold) {
      this.#newlyStale = 0;
      this.#startReload();
    }
    for (const chat of unasked) {
      if (this.#queries.chatLoads >= MAX_CHAT_LOADS) return;
      unasked.delete(chat);
      void this.#queries.load({ type: "chats", chat });
    }
  }
}
