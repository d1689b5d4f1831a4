/**
 * The files of the outbox's writes. A queued request names its new files by their local ids, and never changes. The record
 * beside it has each file's upload, whose id takes the local one's place in what is sent.
 */

import type { Failure } from "../errors.js";
import { avatarOf, fileOfAvatar } from "../files/ids.js";
import { Sha256 } from "../files/sha256.js";
import { canonical } from "../json.js";
import type { Attachment } from "../protocol.js";
import { MAX_DAMAGED_UPLOADS, MAX_LOST_UPLOADS } from "../tuning.js";
import type { Draft } from "./draft.js";
import {
  compact,
  isUnanswered,
  looseKey,
  looseRecordOf,
  outboxKey,
  type IdentifiedWrite,
  type LocalFile,
  type OutboxRecord,
} from "./records.js";

/** `lost` is for an upload that the server no longer has, and `damaged` for one whose checksum is not the file's. */
export interface UploadNews {
  outcome: "created" | "finished" | "lost" | "damaged";
  upload: string;
}

export interface UploadStep extends UploadNews {
  type: "upload";
  /** The write's id, and the file's local id. */
  id: string;
  file: string;
}

/** The first of a write's files that must still be uploaded before the write can be sent. */
export function nextToUpload(record: OutboxRecord | undefined): LocalFile | undefined {
  return record?.files && isUnanswered(record) ? record.files.find((file) => !file.isUploaded) : undefined;
}

function withFileIds(
  request: IdentifiedWrite,
  files: readonly LocalFile[] = [],
  idOf: (file: LocalFile) => string | undefined,
): IdentifiedWrite {
  const replaced = (id: string) => {
    const local = files.find(({ file }) => file === id);
    return (local && idOf(local)) ?? id;
  };
  if (request.type === "send" && request.files) {
    const entryOf = ({ file, preview, width, height }: Attachment) =>
      compact({ file: replaced(file), preview: preview && replaced(preview), width, height });
    return { ...request, files: request.files.map(entryOf) };
  }
  const avatar = request.type === "profile.set" && fileOfAvatar(request.avatar);
  return avatar ? { ...request, avatar: avatarOf(replaced(avatar)) } : request;
}

/** The request as the server takes it: with the uploads' ids, and without the names and sizes that the server adds itself. */
export const frameOf = ({ request, files }: OutboxRecord) => withFileIds(request, files, ({ upload }) => upload);

/** Is the same for two writes with the same content, though each has saved its files under local ids of its own. */
export function fingerprintOf(request: IdentifiedWrite, files: readonly LocalFile[] | undefined): string {
  const content = withFileIds(request, files, ({ name, type, sha256 }) => canonical([name, type, sha256]));
  return new Sha256().update(new TextEncoder().encode(canonical({ ...content, sentAt: undefined }))).digest();
}

/** From this commit on, the outbox holds these files' bytes. */
export function claimBytes(draft: Draft, files: readonly LocalFile[] = []): void {
  for (const { file } of files) draft.delete(looseKey(file));
}

/** Leaves the bytes to be swept. Erasing a large file in this commit would hold up every other. */
export function releaseBytes(draft: Draft, files: readonly LocalFile[] = []): void {
  for (const file of files) draft.put(looseKey(file.file), looseRecordOf(file));
}

/** A write that the user tries again keeps its uploads, and gets a new set of attempts. */
export const withNewAttempts = (files?: readonly LocalFile[]) => files?.map(({ losses, damages, ...file }) => file);

/** Returns why the write must fail, if its file has been uploaded in vain too often. */
export function noteUpload(draft: Draft, { id, file, outcome, upload }: UploadStep): Failure | undefined {
  const record = draft.get(outboxKey(id));
  const before = record && isUnanswered(record) ? record.files?.find((held) => held.file === file) : undefined;
  if (outcome === "damaged" || (!before && outcome !== "lost")) draft.abandonedUploads.push(upload);
  if (!record || !before) return;

  const after: LocalFile = { ...before, upload: undefined, isUploaded: undefined };
  if (outcome === "created" || outcome === "finished") after.upload = upload;
  if (outcome === "finished") after.isUploaded = true;
  if (outcome === "lost") after.losses = (before.losses ?? 0) + 1;
  if (outcome === "damaged") after.damages = (before.damages ?? 0) + 1;
  draft.put(outboxKey(id), {
    ...record,
    files: record.files?.map((held) => (held === before ? compact(after) : held)),
  });

  const name = JSON.stringify(after.name);
  if (after.damages === MAX_DAMAGED_UPLOADS) {
    return { code: "damaged", message: `${name} had a wrong checksum after each of ${after.damages} uploads` };
  }
  if (after.losses === MAX_LOST_UPLOADS) {
    return { code: "not_found", message: `The server no longer had ${name} after each of ${after.losses} uploads` };
  }
}
