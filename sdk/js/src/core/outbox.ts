/** How writes enter and leave the outbox. Functions that can refuse return the reason. */

import type { Failure } from "../errors.js";
import { isSameJson } from "../json.js";
import type { StoredMessage, WriteResult } from "../protocol.js";
import type { Draft, Verdict } from "./draft.js";
import { endEdit, queueEdit } from "./edits.js";
import { listCreatedGroup } from "./groups.js";
import {
  chatKey,
  compact,
  discardKey,
  DISCARDS,
  editsKey,
  messageKey,
  outboxKey,
  type IdentifiedWrite,
  type Key,
  type LocalFile,
  type OutboxRecord,
} from "./records.js";
import { endsStream, excuseRepeat } from "./stream-ends.js";
import {
  claimBytes,
  fingerprintOf,
  frameOf,
  noteUpload,
  releaseBytes,
  withNewAttempts,
  type UploadStep,
} from "./uploads.js";

type Send = IdentifiedWrite & { type: "send" };

export const DISCARDED: Failure = { code: "discarded", message: "The write was taken out of the outbox" };
export const NOT_IN_OUTBOX: Failure = { code: "not_found", message: "That write is not in the outbox" };
const RECALLED: Failure = { code: "not_found", message: "The message was recalled" };

/** The key of the message that a write is about, which `enqueue` will read. */
export function keyForWrite(request: IdentifiedWrite): Key<StoredMessage> | undefined {
  const seq = request.type === "send" ? request.replyTo : "seq" in request ? request.seq : undefined;
  if (seq !== undefined && "chat" in request && !request.as) return messageKey(request.chat, seq);
}

/** What the app was showing when it made a write. */
export interface Seen {
  /** For an edit, its message's `rev`. */
  shownRev?: number;
  groupName?: string;
}

/** What comes with a write, besides its request. */
export interface Details extends Seen {
  /** The files that were saved for it. They stay loose unless it is queued as a new write. */
  files?: readonly LocalFile[];
}

/** Queuing the same write again changes nothing, and repeats its verdict if it has one. */
export function enqueue(
  draft: Draft,
  request: IdentifiedWrite,
  now: number,
  { shownRev, groupName, files }: Details = {},
): Failure | undefined {
  const { id } = request;
  const queued = draft.get(outboxKey(id));
  const discarded = draft.get(discardKey(id));
  if (discarded) {
    draft.verdicts.push({ id, ok: discarded.ok && { ...discarded.ok, duplicate: true }, error: discarded.error });
  } else if (!queued) {
    const target = keyForWrite(request);
    const pinned = compact({ sentAt: target && draft.get(target)?.at, ...request });
    const fields = pinned.type === "edit" ? queueEdit(draft, pinned, shownRev) : { request: pinned };
    draft.put(outboxKey(id), compact({ ...fields, order: draft.takeOrder(), queuedAt: now, groupName, files }));
    claimBytes(draft, files);
  } else if (!endsStream(request) && !isRepeatOf(queued, request, files)) {
    return { code: "id_conflict", message: "The outbox already holds another request with this id" };
  } else if (queued.sent || queued.error) {
    draft.verdicts.push({ id, ok: queued.sent, error: queued.error });
  }
}

/** Without the fields that `enqueue` fills in. */
const contentOf = (request: IdentifiedWrite) => ({ ...request, sentAt: undefined, baseRev: undefined });

function isRepeatOf(queued: OutboxRecord, request: IdentifiedWrite, files: Details["files"]): boolean {
  if (isSameJson(contentOf(queued.request), contentOf(request))) return true;
  return !!files && fingerprintOf(request, files) === fingerprintOf(queued.request, queued.files);
}

export interface Retry {
  id: string;
  newId: string;
  /** For a failed edit, its message's `rev` as last heard. */
  currentRev?: number;
}

/** A failed write moves to the end under `newId`, since the server remembers refusals. Others keep id and place. */
export function retry(draft: Draft, { id, newId, currentRev }: Retry, now: number): Failure | undefined {
  const record = draft.get(outboxKey(id));
  if (!record) return draft.get(outboxKey(newId)) ? undefined : NOT_IN_OUTBOX;
  if (newId === id) {
    draft.put(outboxKey(id), { ...record, queuedAt: now });
    return enqueue(draft, record.request, now);
  }
  takeOut(draft, record, DISCARDED);
  return enqueue(draft, compact({ ...record.request, id: newId, baseRev: undefined }), now, {
    shownRev: currentRev,
    groupName: record.groupName,
    files: withNewAttempts(record.files),
  });
}

export function discard(draft: Draft, id: string, error = DISCARDED): undefined {
  const record = draft.get(outboxKey(id));
  if (!record) return;
  if (record.request.type === "edit") endEdit(draft, record.request);
  takeOut(draft, record, error);
  if (!record.sent) abandonFiles(draft, record);
  draft.erases = true;
  draft.verdicts.push({ id, error });
}

function abandonFiles(draft: Draft, { files = [] }: OutboxRecord): void {
  releaseBytes(draft, files);
  for (const { upload } of files) if (upload) draft.abandonedUploads.push(upload);
}

/** The server has stored the write, so its files' bytes can leave the device. */
function finishFiles(draft: Draft, { request, files }: OutboxRecord, ok: WriteResult): void {
  if (!files) return;
  const { id } = request;
  releaseBytes(draft, files);
  draft.put(discardKey(id), { id, order: draft.takeOrder(), ok, fingerprint: fingerprintOf(request, files) });
}

/** A server that has gone back to a backup may have lost writes that it had stored. */
export function forgetStoredWrites(draft: Draft): void {
  for (const { id, ok } of draft.list(DISCARDS)) if (ok) draft.delete(discardKey(id));
}

function takeOut(draft: Draft, { request: { id }, error }: OutboxRecord, reason: Failure): void {
  draft.delete(outboxKey(id));
  draft.put(discardKey(id), { id, order: draft.takeOrder(), error: error ?? reason });
}

/** Frees the write's id, unless the write repeats a stored one. */
export function forgetDiscard(draft: Draft, request: IdentifiedWrite, { files }: Details): void {
  const key = discardKey(request.id);
  const record = draft.get(key);
  if (record && (!record.ok || record.fingerprint !== fingerprintOf(request, files))) draft.delete(key);
}

export function settleUpload(draft: Draft, step: UploadStep): void {
  const error = noteUpload(draft, step);
  if (error) settleByAnswer(draft, { id: step.id, error });
}

/** `missingFile` is the file that a refusal names. The server forgets such a refusal, so an own file is uploaded again. */
export function settleByAnswer(draft: Draft, answer: Verdict, missingFile?: string): void {
  const { id } = answer;
  const key = outboxKey(id);
  const record = draft.get(key);
  if (!record) return;
  const lost = missingFile && record.files?.find(({ upload }) => upload === missingFile);
  if (lost) return settleUpload(draft, { type: "upload", id, file: lost.file, outcome: "lost", upload: missingFile });
  const verdict = excuseRepeat(record.request, answer);
  draft.verdicts.push(verdict);
  if (record.request.type === "edit") endEdit(draft, record.request, (verdict.ok as WriteResult<"edit">)?.rev);
  if (verdict.error) return draft.put(key, { ...record, error: verdict.error });
  dropRecalledEdits(draft, record);
  if (record.request.type === "group.create") listCreatedGroup(draft, record.request);
  const sent = verdict.ok as WriteResult<"send">;
  finishFiles(draft, record, sent);
  if (eventWillCome(draft, record, sent)) draft.put(key, { ...record, sent });
  else draft.delete(key);
  // The message may have been recalled ahead of this answer.
  if (record.seenAt) draft.erases = true;
}

/** A recall may overtake edits of its message. The user has given those up, so they end without a failed entry. */
function dropRecalledEdits(draft: Draft, { request, order }: OutboxRecord): void {
  if (request.type !== "recall") return;
  for (const id of draft.get(editsKey(request)) ?? []) {
    if ((draft.get(outboxKey(id))?.order ?? Infinity) < order) discard(draft, id, RECALLED);
  }
}

function eventWillCome(draft: Draft, { request, seenAt }: OutboxRecord, sent: WriteResult<"send">): boolean {
  const { user, admin } = draft.meta;
  if (request.type !== "send" || (request.as ?? user) !== user || seenAt === sent.at) return false;
  // An admin may send to a group without being in it.
  return draft.get(chatKey(sent.chat)) ? !isOldRepeat(draft, sent) : !(admin && sent.chat.startsWith("group:"));
}

/** A low `seq` alone proves nothing: a direct chat starts again at 1 when the other user has been deleted. */
export function isOldRepeat(draft: Draft, { chat, seq, at, duplicate }: WriteResult<"send">): boolean {
  const { lastSeq = 0, last } = draft.get(chatKey(chat)) ?? {};
  return !!duplicate && seq <= lastSeq && at <= (last?.at ?? at);
}

function saidIn({ text, data, replyTo, mentions, files }: Omit<Send, "type" | "id" | "chat">): unknown {
  return [text, data, replyTo, mentions, files?.map(({ file }) => file)];
}

/**
 * One's own message, from an event or a page, proves that its send was stored. If it says something else or is
 * recalled, it may be another device's message under the same id, and only the server's answer can tell.
 */
export function settleByMessage(draft: Draft, chat: string, message: StoredMessage): void {
  const { id, from, seq, at } = message;
  if (from !== draft.meta.user) return;
  const key = outboxKey(id);
  const record = draft.get(key);
  if (!record) return;
  const { request, error, sent } = record;
  if (request.type !== "send" || request.chat !== chat || error || (request.as ?? from) !== from) return;
  if (!sent && (message.recalled || !isSameJson(saidIn(frameOf(record) as Send), saidIn(message)))) {
    return draft.put(key, { ...record, seenAt: at });
  }
  draft.delete(key);
  const ok: WriteResult<"send"> = { id, chat, seq, at };
  if (!sent) finishFiles(draft, record, ok);
  draft.verdicts.push({ id, ok });
}

/** Forgets the confirmed sends whose events will not come. */
export function dropSent(draft: Draft, isPast: (sent: WriteResult<"send">) => boolean = () => true): void {
  for (const { request, sent } of draft.confirmedSends()) if (sent && isPast(sent)) draft.delete(outboxKey(request.id));
}
