import type { DownloadOptions } from "../api.js";
import { CHUNK_BYTES, type LocalFile } from "../core/records.js";
import { Tokens } from "../engine/tokens.js";
import { BidaError, errorOf, messageOf, type Failure } from "../errors.js";
import { BYTES_ARE_GONE, readBytes } from "../files/chunks.js";
import { download, type FileHead } from "../files/download.js";
import { inlineType, isLocalId } from "../files/ids.js";
import { pause, throwIfAborted } from "../files/waits.js";
import { BLOB_PART_BYTES, CHUNKS_PER_WRITE } from "../tuning.js";
import type { LocalFiles } from "./local-files.js";
import type { Replica } from "./replica.js";

function blobOf(parts: (Uint8Array | Blob)[], type?: string): Blob {
  try {
    return new Blob(parts as BlobPart[], { type });
  } catch (cause) {
    const message = `This platform cannot make a Blob of bytes (${messageOf(cause)}). Use files.read instead.`;
    throw new BidaError("unsupported", message, { cause });
  }
}

/** Reads a file from the outbox or from the server, and verifies it. Each tab does this itself, with its own token. */
export class VerifyingReader {
  readonly #replica: Replica;
  readonly #locals: LocalFiles;
  readonly #tokens: Tokens;
  readonly #reads = new Set<AbortController>();

  constructor(replica: Replica, locals: LocalFiles) {
    this.#replica = replica;
    this.#locals = locals;
    this.#tokens = new Tokens(replica.settings.token);
  }

  /** Throws at the end if the checksum is wrong. */
  async *read(
    file: string,
    options: DownloadOptions = {},
    onHead?: (head: FileHead) => void,
  ): AsyncGenerator<Uint8Array> {
    const hash = this.#replica.settings.codec.newHash();
    let head: FileHead | undefined;
    let receivedBytes = 0;
    throwIfAborted(options.signal);
    const read = new AbortController();
    const abort = () => read.abort(options.signal?.reason);
    options.signal?.addEventListener("abort", abort);
    this.#reads.add(read);
    const pieces = this.#pieces(file, read.signal, (known) => {
      head ??= known;
      onHead?.(head);
    });
    try {
      for (let next = await pieces.next(); !next.done; next = await pieces.next()) {
        this.#throwIfStopped();
        hash.update(next.value);
        receivedBytes += next.value.length;
        options.onProgress?.({ receivedBytes, totalBytes: head?.size || receivedBytes });
        yield next.value;
      }
    } finally {
      this.#reads.delete(read);
      options.signal?.removeEventListener("abort", abort);
      await pieces.return(undefined);
    }
    if (hash.digest("hex") !== head?.sha256) throw new BidaError("damaged", "The file's checksum is wrong");
  }

  /** Ends the reads that are under way. */
  stop(reason: Failure): void {
    for (const read of this.#reads) read.abort(errorOf(reason));
  }

  /** The pieces go into blobs as they come, which a browser may keep on its disk. */
  async blob(file: string, options?: DownloadOptions): Promise<Blob> {
    let type = "";
    const blobs: Blob[] = [];
    const waiting: Uint8Array[] = [];
    let waitingBytes = 0;
    const pieces = this.read(file, options, (head) => (type = inlineType(head.type)));
    try {
      for (let next = await pieces.next(); !next.done; next = await pieces.next()) {
        waiting.push(next.value);
        waitingBytes += next.value.length;
        if (waitingBytes < BLOB_PART_BYTES) continue;
        blobs.push(blobOf(waiting.splice(0)));
        waitingBytes = 0;
      }
    } finally {
      await pieces.return(undefined);
    }
    return blobOf([...blobs, ...waiting], type);
  }

  /** If a local file's write is stored meanwhile, its bytes leave the device, and the rest comes from the server. */
  async *#pieces(file: string, signal: AbortSignal, onHead: (head: FileHead) => void) {
    const { settings } = this.#replica;
    this.#throwIfStopped();
    const local = this.#locals.held(file);
    let start = 0;
    if (local) {
      onHead(local);
      for (let index = 1; start < local.size; index++) {
        // With a storage in memory or in SQLite, nothing else would give the event loop a turn.
        if (index % CHUNKS_PER_WRITE === 0 && !settings.storage.sharedName) await pause(0);
        throwIfAborted(signal);
        const bytes = await this.#chunkAt(local, start);
        if (!bytes) break;
        start += bytes.length;
        yield bytes;
      }
      if (start === local.size) return;
    }
    const isOffline = () => this.#replica.moment.status.state === "offline";
    const wanted = { file: isLocalId(file) ? this.#locals.uploadOf(file) : file, start, signal, onHead, isOffline };
    yield* download(settings, this.#tokens, wanted);
  }

  async #chunkAt(file: LocalFile, start: number): Promise<Uint8Array | undefined> {
    try {
      return await readBytes(this.#replica.settings, file, start, Math.min(start + CHUNK_BYTES, file.size));
    } catch (error) {
      if ((error as BidaError).code !== BYTES_ARE_GONE) throw error;
      await this.#replica.caughtUp();
    }
  }

  #throwIfStopped(): void {
    const { state, reason } = this.#replica.moment.status;
    if (state === "stopped" && reason) throw errorOf(reason);
  }
}
