import type { UploadProgress } from "../api.js";
import type { LocalFile } from "../core/records.js";
import type { UploadNews } from "../core/uploads.js";
import type { Settings } from "../engine/settings.js";
import { BidaError } from "../errors.js";
import { readBytes } from "./chunks.js";
import { Refusal, Setback } from "./http.js";
import type { Pace } from "./pace.js";
import type { Standing, Tus } from "./tus.js";
import { backoffMs, pause, throwIfAborted, type Turns } from "./waits.js";

/** What all of an engine's uploads share. */
export interface UploadTools {
  settings: Settings;
  tus: Tus;
  pace: Pace;
  /** A turn is one request, so a small file gets in between the parts of large ones. */
  turns: Turns;
  /** `sentBytes` or `waitingFor` of some upload has changed. */
  changed(): void;
}

/** Brings one file's bytes from the store to the server. */
export class Upload {
  sentBytes = 0;
  waitingFor: UploadProgress["waitingFor"];
  readonly #tools: UploadTools;
  readonly file: LocalFile;
  #upload: string | undefined;
  #savedUpload: string | undefined;
  #hasTriedCreating = false;
  /** It is unknown after any request that has failed, since the server may have stored a part of it. */
  #standing: Standing | undefined;
  /** How many setbacks there have been since the last byte was stored. */
  #failures = 0;
  /** By `performance.now()`, the end of the wait that the server has asked for. */
  #notBefore = 0;

  constructor(tools: UploadTools, file: LocalFile) {
    this.#tools = tools;
    this.file = file;
    this.#upload = this.#savedUpload = file.upload;
  }

  /**
   * Resolves once `save` has been told how the upload ended. Rejects with a final refusal, or when `signal` is aborted, after
   * which it can be run again.
   */
  async run(save: (news: UploadNews) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { settings, turns } = this.#tools;
    this.#standing = undefined;
    let waitMs = this.#notBefore - performance.now();
    for (;;) {
      if (waitMs > 0) await pause(waitMs, signal);
      waitMs = 0;
      try {
        const news = await turns.take(() => this.#advance(signal));
        if (news) await save(news);
        if (news && news.outcome !== "created") return;
        this.#savedUpload = this.#upload;
      } catch (error) {
        throwIfAborted(signal);
        const isStorages = error instanceof BidaError && error.code.startsWith("storage_");
        if (!(error instanceof Setback) && !isStorages) throw error;
        const { waitingFor, retryAfterMs = 0 } = error as Partial<Setback>;
        this.#standing = undefined;
        this.#notBefore = performance.now() + retryAfterMs;
        waitMs = Math.max(retryAfterMs, backoffMs(settings.timeouts, this.#failures++));
        this.#show(this.sentBytes, waitingFor);
      }
    }
  }

  /** The user has asked for a new try now. */
  hurry(): void {
    this.#notBefore = 0;
    this.#failures = 0;
  }

  /** Makes one request, and returns what the outbox must then be told. */
  async #advance(signal: AbortSignal): Promise<UploadNews | undefined> {
    throwIfAborted(signal);
    const { size, sha256 } = this.file;
    try {
      this.#standing = await this.#request(signal);
    } catch (error) {
      const isLost = error instanceof Refusal && error.status === 404;
      if (isLost && this.#upload) return { outcome: "lost", upload: this.#upload };
      throw error;
    }
    const { upload, offset, sha256: storedSha256 } = this.#standing;
    // That a `HEAD` is answered does not show that bytes get through again.
    const hasMoved = offset > this.sentBytes || upload !== this.#upload;
    this.#upload = upload;
    if (hasMoved) this.#failures = 0;
    this.#show(Math.min(offset, size), hasMoved ? undefined : this.waitingFor);
    if (offset < size) return upload === this.#savedUpload ? undefined : { outcome: "created", upload };
    if (!storedSha256)
      throw new BidaError("damaged", "The server's answer lacks Bida-Sha256. A proxy must pass it on.");
    return { outcome: storedSha256 === sha256 ? "finished" : "damaged", upload };
  }

  async #request(signal: AbortSignal): Promise<Standing> {
    const { tus, pace } = this.#tools;
    const file = this.file;
    const upload = this.#upload;
    if (!upload) {
      // Only the first try carries the bytes. A cut loses such an upload's id, so on a bad link it might never get through.
      const carriesBytes = file.size > 0 && file.size <= pace.partBytes && !this.#hasTriedCreating;
      this.#hasTriedCreating = true;
      if (!carriesBytes) return tus.create(file, undefined, signal);
      return this.#sendPart(0, file.size, (body) => tus.create(file, body, signal));
    }
    if (!this.#standing) return tus.standing(upload, signal);
    const { offset } = this.#standing;
    return this.#sendPart(offset, pace.endOfPart(offset, file.size), (body) =>
      tus.append(upload, offset, body, signal),
    );
  }

  async #sendPart(start: number, end: number, send: (body: Uint8Array) => Promise<Standing>): Promise<Standing> {
    const { settings, pace } = this.#tools;
    const body = await readBytes(settings, this.file, start, end);
    const startedAt = performance.now();
    try {
      const standing = await send(body);
      pace.sent(body.length, performance.now() - startedAt);
      return standing;
    } catch (error) {
      if (error instanceof Setback && error.waitingFor === "network") pace.failed();
      const isProxysLimit = error instanceof Refusal && error.status === 413 && !error.isBidas;
      throw isProxysLimit && pace.refused(body.length) ? new Setback(error) : error;
    }
  }

  #show(sentBytes: number, waitingFor: UploadProgress["waitingFor"]): void {
    this.sentBytes = sentBytes;
    this.waitingFor = waitingFor;
    this.#tools.changed();
  }
}
