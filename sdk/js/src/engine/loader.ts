import { loadsForChat, loadsForUser } from "../core/loads.js";
import { chatKey, CHATS, type ChatRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import type { Change } from "../storage/storage.js";
import type { Interests } from "./interests.js";
import type { Queries } from "./queries.js";

/** Asks for whatever the local store lacks. What is lacking is itself stored, so nothing here has to outlive a crash. */
export class Loader {
  /** Until the next pass over all chats, only those that change are looked at. */
  private needsFullPass = true;

  constructor(
    private readonly resident: Resident,
    private readonly interests: Interests,
    private readonly queries: Queries,
  ) {}

  /** The loads under way were lost, or more is wanted now. */
  startOver(): void {
    this.needsFullPass = true;
  }

  load(changes: readonly Change[] = []): void {
    const { resident, interests, queries } = this;
    for (const query of loadsForUser(resident, interests.blocks)) void queries.load(query);
    // A reload brings most stale chats by itself.
    if (resident.meta.reload) return this.startOver();
    const changed = changes.flatMap((change) =>
      change.op === "put" && change.key.startsWith(CHATS) ? (change.value as ChatRecord) : [],
    );
    for (const record of this.needsFullPass ? resident.list(CHATS) : changed) {
      for (const query of loadsForChat(record, interests.chats.has(record.chat))) void queries.load(query);
    }
    this.needsFullPass = false;
  }

  /** The page before the oldest message held, if there is one. */
  async loadOlder(chat: string, limit: number): Promise<void> {
    const record = this.resident.get(chatKey(chat));
    if (!record || record.heldFrom <= record.firstSeq) return;
    await this.queries.load({ type: "history", chat, before: record.heldFrom, limit });
  }
}
