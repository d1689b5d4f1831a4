/** Splits a write as the app gives it into a request of plain JSON, with local ids, and the bytes that those stand for. */

import type { KnownFile, NewFile } from "../api.js";
import { checkSize, checkText, wellFormed } from "../core/check.js";
import { CHUNK_BYTES, type LocalFile } from "../core/records.js";
import { BidaError, invalid, messageOf } from "../errors.js";
import type { Limits, Write } from "../protocol.js";
import { CHUNKS_PER_WRITE } from "../tuning.js";
import type { Source } from "./chunks.js";
import { avatarOf, DEFAULT_NAME, DEFAULT_TYPE, fileOfAvatar, isLocalId, localId } from "./ids.js";
import { pause } from "./waits.js";

type Content = NewFile["content"];

export interface AttachTools {
  limits: Limits;
  newId(): string;
  locals: { held(file: string): LocalFile | undefined; uploadOf(file: string): string };
  reader: { read(file: string): AsyncIterator<Uint8Array> };
}

// Neither uses `instanceof`, which fails for a value from another frame.
const isBytes = (value: unknown): value is Uint8Array => ArrayBuffer.isView(value);
const isBlob = (value: unknown): value is Blob =>
  typeof (value as Blob | undefined)?.size === "number" && typeof (value as Blob).slice === "function";

async function* piecesOfBytes({ buffer, byteOffset, byteLength }: Uint8Array): AsyncGenerator<Uint8Array> {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  const pieceBytes = CHUNK_BYTES * CHUNKS_PER_WRITE;
  for (let start = 0; start < bytes.length; start += pieceBytes) {
    // With a storage in memory, nothing else would give the event loop a turn.
    if (start) await pause(0);
    yield bytes.subarray(start, start + pieceBytes);
  }
}

async function* piecesOfBlob(blob: Blob, name: string): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < blob.size; start += CHUNK_BYTES) {
    const buffer = await blob
      .slice(start, start + CHUNK_BYTES)
      .arrayBuffer()
      .catch((cause: unknown) => {
        throw new BidaError("invalid", `${JSON.stringify(name)} cannot be read (${messageOf(cause)})`, { cause });
      });
    yield new Uint8Array(buffer);
  }
}

function bytesOf(content: Content, name: string): Pick<Source, "size" | "pieces"> {
  if (isBytes(content)) return { size: content.byteLength, pieces: () => piecesOfBytes(content) };
  if (!isBlob(content)) throw invalid("A file's content must be a Blob or a Uint8Array");
  if (!content.arrayBuffer) {
    throw new BidaError("unsupported", "This platform lacks Blob.arrayBuffer. Pass the file as a Uint8Array.");
  }
  return { size: content.size, pieces: () => piecesOfBlob(content, name) };
}

/** Throws a `BidaError` for a file that the server would refuse. The rest of the request is left to `checkWrite`. */
export function attach<Request extends Write>(given: Request, tools: AttachTools) {
  const { limits } = tools;
  const sources: Source[] = [];

  function add(source: Omit<Source, "file">): Source {
    if (!limits.fileBytes) throw new BidaError("too_large", "This server takes no files");
    checkSize(JSON.stringify(source.name), source.size, limits.fileBytes);
    const added = { ...source, file: localId(tools.newId()) };
    sources.push(added);
    return added;
  }

  function addNew({ content, ...labels }: NewFile): Source {
    const own = content as Partial<File> | undefined;
    const name = wellFormed(checkText("A file's name", labels.name || own?.name || DEFAULT_NAME, limits.fileNameBytes));
    const type = wellFormed(checkText("A file's type", labels.type || own?.type || DEFAULT_TYPE, limits.fileTypeBytes));
    return add({ name, type, ...bytesOf(content, name) });
  }

  /** The id of a preview or an avatar, which has a lower limit. */
  function picture(what: string, file: string): string {
    checkSize(what, sources.find((source) => source.file === file)?.size ?? 0, limits.previewBytes);
    return file;
  }

  /** Another write's file gets a copy of its own, since that write may yet be discarded. */
  function known(id: string): string {
    if (typeof id !== "string" || !isLocalId(id)) return id;
    const held = tools.locals.held(id);
    if (!held) return tools.locals.uploadOf(id);
    const { name, type, size } = held;
    return add({ name, type, size, pieces: () => tools.reader.read(id) }).file;
  }

  function entryOf(item: Content | NewFile | KnownFile): KnownFile {
    if (isBlob(item) || isBytes(item)) return entryOf({ content: item });
    if (typeof item !== "object" || !item) throw invalid("Each of files must be a Blob, { content } or { file }");
    if (!("content" in item)) {
      return { ...item, file: known(item.file), preview: item.preview && picture("A preview", known(item.preview)) };
    }
    const { file, name, type, size } = addNew(item);
    const preview = item.preview && picture("A preview", addNew({ content: item.preview }).file);
    return { file, name, type, size, preview, width: item.width, height: item.height };
  }

  function avatarFor(avatar: string | Content | NewFile): unknown {
    if (typeof avatar === "object") {
      return avatarOf(
        picture("An avatar", addNew(isBlob(avatar) || isBytes(avatar) ? { content: avatar } : avatar).file),
      );
    }
    const file = fileOfAvatar(avatar);
    return file ? avatarOf(picture("An avatar", known(file))) : avatar;
  }

  const write: Write = given;
  let request = given;
  if (write.type === "send" && Array.isArray(write.files)) request = { ...given, files: write.files.map(entryOf) };
  if (write.type === "profile.set" && write.avatar) request = { ...given, avatar: avatarFor(write.avatar) };
  return { request, sources };
}
