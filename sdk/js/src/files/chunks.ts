/**
 * A file's bytes in the store. They are records of base64 like any others, so every `Storage` can keep them, and no value
 * is large. A tab writes them itself, ahead of the write that will hold them.
 */

import { CHUNK_BYTES, chunkKey, looseKey, looseRecordOf, type LocalFile } from "../core/records.js";
import type { Settings } from "../engine/settings.js";
import { BidaError, invalid, storageError } from "../errors.js";
import type { Change } from "../storage/storage.js";
import { CHUNKS_PER_WRITE } from "../tuning.js";
import { throwIfAborted, type Turns } from "./waits.js";

/** A file that is not saved yet. */
export interface Source extends Pick<LocalFile, "file" | "name" | "type" | "size"> {
  /** Its bytes, in pieces of any length. */
  pieces(): AsyncIterator<Uint8Array>;
}

export const BYTES_ARE_GONE = "file_lost";

type Store = Pick<Settings, "storage" | "codec">;

/** Returns a function that gives the next `length` bytes of the pieces, or fewer at their end. */
function readerOf(pieces: AsyncIterator<Uint8Array>): (length: number) => Promise<Uint8Array> {
  let rest: Uint8Array = new Uint8Array();
  return async (length) => {
    const bytes = new Uint8Array(length);
    let filled = 0;
    while (filled < length) {
      if (!rest.length) {
        const next = await pieces.next();
        if (next.done) break;
        rest = next.value;
      }
      const taken = rest.subarray(0, length - filled);
      bytes.set(taken, filled);
      filled += taken.length;
      rest = rest.subarray(taken.length);
    }
    return bytes.subarray(0, filled);
  };
}

/** Resolves once all of the bytes are durable. They are marked as loose, so they are swept unless a write claims them. */
export async function saveFile(store: Store, source: Source, turns: Turns, signal: AbortSignal): Promise<LocalFile> {
  const { pieces, ...facts } = source;
  const { file, name, size } = facts;
  const loose = looseRecordOf(facts);
  const hash = store.codec.newHash();
  const iterator = pieces();
  const read = readerOf(iterator);
  const changed = () => invalid(`${JSON.stringify(name)} changed while it was being saved`);

  async function saveFrom(first: number): Promise<void> {
    const changes: Change[] = [{ op: "put", key: looseKey(file), value: loose }];
    for (let index = first; index < Math.min(first + CHUNKS_PER_WRITE, loose.chunks); index++) {
      const length = Math.min(CHUNK_BYTES, size - index * CHUNK_BYTES);
      const bytes = await read(length);
      if (bytes.length < length) throw changed();
      hash.update(bytes);
      changes.push({ op: "put", key: chunkKey(file, index), value: store.codec.toBase64(bytes) });
    }
    throwIfAborted(signal);
    try {
      await store.storage.write(changes);
    } catch (error) {
      throw storageError(error);
    }
  }

  try {
    for (let first = 0; first < loose.chunks; first += CHUNKS_PER_WRITE) await turns.take(() => saveFrom(first));
    if ((await read(1)).length) throw changed();
  } finally {
    await iterator.return?.();
  }
  return { ...facts, sha256: hash.digest("hex") };
}

/** The bytes from `start` up to `end`, which must be within the file. Rejects with `BYTES_ARE_GONE` if any are missing. */
export async function readBytes({ storage, codec }: Store, file: LocalFile, start: number, end: number) {
  const bytes = new Uint8Array(end - start);
  for (let offset = start; offset < end;) {
    const key = chunkKey(file.file, Math.floor(offset / CHUNK_BYTES));
    const [text] = await storage.get([key]).catch((error: unknown) => {
      throw storageError(error);
    });
    const skipped = offset % CHUNK_BYTES;
    const piece = typeof text === "string" && codec.fromBase64(text).subarray(skipped, skipped + end - offset);
    if (!piece || !piece.length) {
      throw new BidaError(BYTES_ARE_GONE, `The bytes of ${JSON.stringify(file.name)} are no longer on this device`);
    }
    bytes.set(piece, offset - start);
    offset += piece.length;
  }
  return bytes;
}
