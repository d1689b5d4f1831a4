/** How writes enter and leave the outbox. Functions that can refuse return the reason. */

import type { Failure } from "../errors.js";
import type { StoredMessage, WriteResult } from "../protocol.js";
import type { Draft, Verdict } from "./draft.js";
import { chatKey, compact, messageKey, OUTBOX, outboxKey, type IdentifiedWrite, type Key } from "./records.js";

export const DISCARDED: Failure = { code: "discarded", message: "The write was taken out of the outbox" };

/** The key of the message that a write is about, which `enqueue` will read. */
export function keyForWrite(request: IdentifiedWrite): Key<StoredMessage> | undefined {
  const seq = request.type === "send" ? request.replyTo : "seq" in request ? request.seq : undefined;
  if (seq !== undefined && "chat" in request && !request.as) return messageKey(request.chat, seq);
}

/** Queuing the same write again changes nothing, and repeats its verdict if it has one. */
export function enqueue(draft: Draft, request: IdentifiedWrite, now: number): Failure | undefined {
  const { id } = request;
  const queued = draft.get(outboxKey(id));
  if (!queued) {
    const target = keyForWrite(request);
    const pinned = compact({ sentAt: target && draft.get(target)?.at, ...request });
    draft.put(outboxKey(id), { request: pinned, order: draft.takeOrder(), queuedAt: now });
  } else if (contentOf(queued.request) !== contentOf(request)) {
    return { code: "id_conflict", message: "The outbox already holds another request with this id" };
  } else if (queued.sent || queued.error) {
    draft.verdicts.push({ id, ok: queued.sent, error: queued.error });
  }
}

function contentOf(request: IdentifiedWrite): string {
  const fields = Object.entries(request).filter(([name]) => name !== "sentAt");
  return JSON.stringify(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A failed write moves to the end under `newId`, since the server remembers refusals. Others keep id and place. */
export function retry(draft: Draft, id: string, newId: string, now: number): Failure | undefined {
  const record = draft.get(outboxKey(id));
  if (!record) {
    return draft.get(outboxKey(newId)) ? undefined : { code: "not_found", message: "That write is not in the outbox" };
  }
  if (newId === id) {
    draft.put(outboxKey(id), { ...record, queuedAt: now });
    return enqueue(draft, record.request, now);
  }
  draft.delete(outboxKey(id));
  return enqueue(draft, { ...record.request, id: newId }, now);
}

export function discard(draft: Draft, id: string): undefined {
  if (!draft.get(outboxKey(id))) return;
  draft.delete(outboxKey(id));
  draft.verdicts.push({ id, error: DISCARDED });
}

export function settleByAnswer(draft: Draft, verdict: Verdict): void {
  const key = outboxKey(verdict.id);
  const record = draft.get(key);
  if (!record) return;
  draft.verdicts.push(verdict);
  if (verdict.error) return draft.put(key, { ...record, error: verdict.error });
  const sent = verdict.ok as WriteResult<"send">;
  if (eventWillCome(draft, record.request, sent)) draft.put(key, { ...record, sent });
  else draft.delete(key);
}

function eventWillCome(draft: Draft, request: IdentifiedWrite, { chat, seq }: WriteResult<"send">): boolean {
  const { user, admin } = draft.meta;
  if (request.type !== "send" || (request.as ?? user) !== user) return false;
  const record = draft.get(chatKey(chat));
  // An admin may send to a group without being in it.
  return record ? seq > record.lastSeq : !(admin && chat.startsWith("group:"));
}

/** One's own message, from an event or a page, proves that its send was stored. */
export function settleByMessage(draft: Draft, chat: string, { id, from, seq, at }: StoredMessage): void {
  if (from !== draft.meta.user) return;
  const { request, error } = draft.get(outboxKey(id)) ?? {};
  if (request?.type !== "send" || request.chat !== chat || error || (request.as ?? from) !== from) return;
  draft.delete(outboxKey(id));
  const ok: WriteResult<"send"> = { id, chat, seq, at };
  draft.verdicts.push({ id, ok });
}

/** Forgets the confirmed sends whose events will not come. */
export function dropSent(draft: Draft, isPast: (sent: WriteResult<"send">) => boolean = () => true): void {
  for (const [key, { sent }] of draft.entries(OUTBOX)) if (sent && isPast(sent)) draft.delete(key);
}
