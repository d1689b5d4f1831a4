/**
 * The `baseRev` of edits. An edit that is made on top of a queued one cannot know its base, since the earlier one may be
 * refused while another device's edit takes that very `rev`. So it waits, and takes its base from the earlier one's verdict.
 */

import { MAX_CONFIRMED_EDITS } from "../tuning.js";
import type { Draft } from "./draft.js";
import { compact, editsKey, messageKey, outboxKey, REVS, type Edit, type OutboxRecord } from "./records.js";

/** `shownRev` is the `rev` of the message as the app has it, if it has. */
export function queueEdit(draft: Draft, edit: Edit, shownRev?: number): Pick<OutboxRecord, "request" | "waits"> {
  const key = editsKey(edit);
  const earlierIds = draft.get(key) ?? [];
  draft.put(key, [...earlierIds, edit.id]);
  const confirmed = draft.get(REVS)?.filter((other) => other.key === key) ?? [];
  // The server takes a repeat with another `baseRev` for a different request.
  const original = confirmed.find(({ id }) => id === edit.id);
  if (original) return { request: compact({ ...edit, baseRev: original.baseRev }) };

  const heldRev = shownRev ?? (edit.as ? 0 : (draft.get(messageKey(edit.chat, edit.seq))?.rev ?? 0));
  const knownRev = Math.max(heldRev, ...confirmed.map(({ rev }) => rev));
  const [firstId] = earlierIds;
  if (!firstId) return { request: { ...edit, baseRev: edit.baseRev ?? knownRev } };

  const firstBase = (draft.get(outboxKey(firstId))?.request as Edit).baseRev ?? knownRev;
  // Each queued edit shows as one more `rev`. A lower `baseRev` tells that its author has not seen them all.
  const { baseRev: seenRev = Infinity } = edit;
  const request = { ...edit, baseRev: Math.min(seenRev, firstBase) };
  return seenRev >= firstBase + earlierIds.length ? { request, waits: true } : { request };
}

/** The edit has its verdict or was discarded. `storedRev` is from its `ok`. */
export function endEdit(draft: Draft, edit: Edit, storedRev?: number): void {
  const key = editsKey(edit);
  const ids = draft.get(key) ?? [];
  const laterIds = ids.filter((id) => id !== edit.id);
  if (laterIds.length) draft.put(key, laterIds);
  else draft.delete(key);

  if (storedRev) {
    const { id, chat, baseRev } = edit;
    const others = (draft.get(REVS) ?? []).filter((confirmed) => confirmed.id !== id);
    draft.put(REVS, [...others, compact({ id, chat, key, baseRev, rev: storedRev })].slice(-MAX_CONFIRMED_EDITS));
  }

  const [firstId, nextId] = ids;
  const next = firstId === edit.id && nextId ? draft.get(outboxKey(nextId)) : undefined;
  if (!next?.waits) return;
  const { waits, ...record } = next;
  const request = next.request as Edit;
  const baseRev = storedRev ?? edit.baseRev ?? request.baseRev;
  draft.put(outboxKey(request.id), { ...record, request: { ...request, baseRev } });
}

/** The chat may start again, with other messages under the same numbers. */
export function forgetRevs(draft: Draft, chat: string): void {
  const revs = draft.get(REVS) ?? [];
  const others = revs.filter((confirmed) => confirmed.chat !== chat);
  if (others.length < revs.length) draft.put(REVS, others);
}
