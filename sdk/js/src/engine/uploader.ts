import { OUTBOX, outboxKey, type OutboxRecord } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { laneOf } from "../core/send-order.js";
import type { Step } from "../core/steps.js";
import { nextToUpload } from "../core/uploads.js";
import { BidaError, failureOf, messageOf } from "../errors.js";
import { Setback } from "../files/http.js";
import { Pace } from "../files/pace.js";
import { Tus } from "../files/tus.js";
import { Upload, type UploadTools } from "../files/upload.js";
import { backoffMs, pause, Turns } from "../files/waits.js";
import { MAX_UPLOAD_REQUESTS, TRY_AGAIN_MS } from "../tuning.js";
import { STARTING } from "./port.js";
import type { Settings } from "./settings.js";
import type { Tokens } from "./tokens.js";

export interface UploaderEvents {
  commit(step: Step): Promise<void>;
  /** `progress` has changed. */
  changed(): void;
}

interface Lane {
  /** The writes that have files to upload, in order. */
  ids: Set<string>;
  /** The upload that is running, or winding down after its abort. */
  current?: { id: string; abort: AbortController };
}

/** Uploads the outbox's files while the client is online. Each lane does one file at a time, and the lanes take turns. */
export class Uploader {
  /** It is replaced on each change. */
  progress = STARTING.uploads;
  readonly #resident: Resident;
  readonly #events: UploaderEvents;
  readonly #tools: UploadTools;
  readonly #lanes = new Map<string, Lane>();
  /** By write, the upload that has begun and not ended. It outlasts a lost connection. */
  readonly #uploads = new Map<string, Upload>();
  /** The uploads that no write needs any more. Those that a restart forgets expire on the server. */
  readonly #unwanted = new Set<string>();
  #terminating: AbortController | undefined;
  #isOnline = false;

  /** It must be made before `resident` has any records. */
  constructor(settings: Settings, tokens: Tokens, resident: Resident, events: UploaderEvents) {
    this.#resident = resident;
    this.#events = events;
    const [tus, turns] = [new Tus(settings, tokens), new Turns(MAX_UPLOAD_REQUESTS)];
    this.#tools = { settings, tus, turns, pace: new Pace(), changed: () => this.#report() };
    resident.watch(OUTBOX, (before, after) => this.#follow(before, after));
  }

  /** A request that outlives its connection has most likely lost its link too, so it is dropped rather than waited for. */
  setOnline(isOnline: boolean): void {
    if (isOnline === this.#isOnline) return;
    this.#isOnline = isOnline;
    if (isOnline) return this.committed([]);
    for (const { current } of this.#lanes.values()) current?.abort.abort();
    this.#terminating?.abort();
  }

  /** Starts what the last commit has made possible. */
  committed(abandonedUploads: readonly string[]): void {
    for (const upload of abandonedUploads) this.#unwanted.add(upload);
    if (this.progress.size > this.#uploads.size) this.#report();
    for (const name of this.#lanes.keys()) this.#advance(name);
    if (this.#isOnline && this.#unwanted.size && !this.#terminating) void this.#terminate();
  }

  /** Ends the wait of this write's upload. */
  hurry(id: string): void {
    const upload = this.#uploads.get(id);
    if (!upload?.waitingFor) return;
    upload.hurry();
    for (const { current } of this.#lanes.values()) if (current?.id === id) current.abort.abort();
  }

  #follow(before: OutboxRecord | undefined, after: OutboxRecord | undefined): void {
    const isSameWrite = before?.order === after?.order;
    if (before && nextToUpload(before) && !(isSameWrite && nextToUpload(after))) this.#remove(before);
    if (!after || !nextToUpload(after)) return;
    const name = laneOf(after.request);
    const lane = this.#lanes.get(name) ?? { ids: new Set<string>() };
    this.#lanes.set(name, lane);
    const { id } = after.request;
    if (!isSameWrite || lane.ids.has(id)) return void lane.ids.add(id);
    // The server has asked for a file again. That write is the lane's first, and all the others wait for it.
    lane.ids = new Set([id, ...lane.ids]);
    lane.current?.abort.abort();
  }

  #remove({ request }: OutboxRecord): void {
    const lane = this.#lanes.get(laneOf(request));
    lane?.ids.delete(request.id);
    if (lane?.current?.id === request.id) lane.current.abort.abort();
    this.#uploads.delete(request.id);
  }

  #advance(name: string): void {
    const lane = this.#lanes.get(name);
    if (!lane || lane.current) return;
    const [id] = lane.ids;
    if (id === undefined) return void this.#lanes.delete(name);
    if (!this.#isOnline) return;
    const abort = new AbortController();
    lane.current = { id, abort };
    void this.#uploadNext(id, abort.signal).then(() => {
      lane.current = undefined;
      this.#advance(name);
    });
  }

  /** Never rejects. */
  async #uploadNext(id: string, signal: AbortSignal): Promise<void> {
    const file = nextToUpload(this.#resident.get(outboxKey(id)));
    if (!file) return;
    const { commit } = this.#events;
    const upload = this.#uploads.get(id) ?? new Upload(this.#tools, file);
    this.#uploads.set(id, upload);
    try {
      await upload.run((news) => commit({ type: "upload", id, file: file.file, ...news }), signal);
    } catch (cause) {
      if (signal.aborted) return;
      const error = cause instanceof BidaError ? failureOf(cause) : { code: "invalid", message: messageOf(cause) };
      await commit({ type: "verdict", verdict: { id, error } }).catch(() =>
        pause(TRY_AGAIN_MS, signal).catch(() => {}),
      );
    }
    this.#uploads.delete(id);
    this.#report();
  }

  /** What a lost connection interrupts is left for the next one. */
  async #terminate(): Promise<void> {
    const { settings, tus, turns } = this.#tools;
    const { signal } = (this.#terminating = new AbortController());
    let failures = 0;
    for (let [upload] = this.#unwanted; upload; [upload] = this.#unwanted) {
      const unwanted = upload;
      const failure = await turns.take(() => tus.terminate(unwanted, signal)).catch((error: unknown) => error);
      if (signal.aborted) break;
      // A conflict, which waits for nothing, says that the upload was sent after all.
      if (failure instanceof Setback && failure.waitingFor) {
        await pause(Math.max(failure.retryAfterMs, backoffMs(settings.timeouts, failures++)), signal).catch(() => {});
      } else {
        this.#unwanted.delete(upload);
      }
    }
    this.#terminating = undefined;
  }

  #report(): void {
    const uploads = [...this.#uploads.values()];
    this.progress = new Map(uploads.map(({ file, sentBytes, waitingFor }) => [file.file, { sentBytes, waitingFor }]));
    this.#events.changed();
  }
}
