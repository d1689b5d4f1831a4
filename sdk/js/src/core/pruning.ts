/** Keeps the number of stored messages under a limit. A chat loses its oldest ones, so what is held has no holes. */

import { KEPT_DISCARDS, PRUNED_PER_COMMIT, PRUNE_TO_SHARE } from "../tuning.js";
import { heldCount, updateChat } from "./chats.js";
import type { Draft } from "./draft.js";
import {
  byOrder,
  chatKey,
  CHATS,
  discardKey,
  DISCARDS,
  isLarge,
  messageKey,
  PAGE_MESSAGES,
  savedPos,
  type ChatRecord,
} from "./records.js";
import type { Resident } from "./resident.js";

export interface PruneStep {
  type: "prune";
  chat: string;
  /** The first `seq` to keep. */
  keepFrom: number;
}

/** For each chat on show, how many of its newest messages the app has asked for. Those are never pruned. */
type ShownCounts = ReadonlyMap<string, number>;

export function prune(draft: Draft, { chat, keepFrom }: PruneStep): void {
  const record = draft.get(chatKey(chat));
  if (!record || keepFrom <= record.heldFrom || keepFrom > record.lastSeq + 1) return;
  for (let seq = record.heldFrom; seq < keepFrom; seq++) draft.delete(messageKey(chat, seq));
  updateChat(draft, record, { heldFrom: keepFrom });
}

/** No event keeps a large group's members and their count up to date, so each use loads them again. */
export function markUsed(draft: Draft, chat: string): void {
  const record = draft.get(chatKey(chat));
  const usedPos = savedPos(draft);
  if (record && isLarge(draft, record.memberCount)) updateChat(draft, record, { usedPos, membersLoaded: false });
  else if (record && lastUse(record) < usedPos) updateChat(draft, record, { usedPos });
}

export function outdatedDiscardKeys(resident: Resident): string[] {
  if (resident.count(DISCARDS) <= 2 * KEPT_DISCARDS) return [];
  const outdated = resident.list(DISCARDS).sort(byOrder).slice(0, -KEPT_DISCARDS);
  return outdated.map(({ id }) => discardKey(id));
}

const lastUse = ({ lastPos, usedPos = 0 }: ChatRecord) => Math.max(lastPos, usedPos);

/** Chooses what to prune. */
export class Pruner {
  readonly #resident: Resident;
  readonly #maxStoredMessages: number;
  #storedMessages = 0;
  /** The next step is last. */
  #plan: PruneStep[] = [];

  constructor(resident: Resident, maxStoredMessages: number) {
    this.#resident = resident;
    this.#maxStoredMessages = maxStoredMessages;
    resident.watch(CHATS, (before, after) => {
      this.#storedMessages += (after ? heldCount(after) : 0) - (before ? heldCount(before) : 0);
    });
  }

  /** One commit's worth of steps. Ask again once they are committed. */
  nextSteps(shown: ShownCounts): PruneStep[] {
    if (!this.#plan.length && this.#storedMessages > this.#maxStoredMessages) this.#plan = this.#makePlan(shown);
    const steps: PruneStep[] = [];
    let room = PRUNED_PER_COMMIT;
    while (room > 0) {
      const planned = this.#plan.pop();
      if (!planned) break;
      const record = this.#resident.get(chatKey(planned.chat));
      if (!record) continue;
      const wanted = Math.min(planned.keepFrom, record.lastSeq + 1 - (shown.get(record.chat) ?? 0));
      const count = Math.min(wanted - record.heldFrom, room);
      if (count <= 0) continue;
      steps.push({ ...planned, keepFrom: record.heldFrom + count });
      if (record.heldFrom + count < wanted) this.#plan.push(planned);
      room -= count;
    }
    return steps;
  }

  /** Chats are cut to their newest page, the least recently used first. Only if that is not enough do they lose that too. */
  #makePlan(shown: ShownCounts): PruneStep[] {
    const isShown = ({ chat }: ChatRecord) => Number(shown.has(chat));
    const records = this.#resident
      .list(CHATS)
      .filter(heldCount)
      .sort((a, b) => isShown(a) - isShown(b) || lastUse(a) - lastUse(b));
    const keepFromByChat = new Map<string, number>();
    let excess = this.#storedMessages - Math.floor(this.#maxStoredMessages * PRUNE_TO_SHARE);
    for (const keptMessages of [PAGE_MESSAGES, 0]) {
      for (const { chat, heldFrom, lastSeq } of records) {
        const from = keepFromByChat.get(chat) ?? heldFrom;
        const count = Math.min(lastSeq + 1 - from - (shown.get(chat) ?? keptMessages), excess);
        if (count <= 0) continue;
        keepFromByChat.set(chat, from + count);
        excess -= count;
      }
    }
    return [...keepFromByChat].map(([chat, keepFrom]): PruneStep => ({ type: "prune", chat, keepFrom })).reverse();
  }
}
