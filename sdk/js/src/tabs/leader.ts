import { Draft } from "../core/draft.js";
import { EDITS, META, OUTBOX, resetKey } from "../core/records.js";
import { Resident } from "../core/resident.js";
import type { OutboxCommand } from "../core/steps.js";
import { Engine } from "../engine/engine.js";
import { changesOutbox, type Command, type Update } from "../engine/port.js";
import type { Settings } from "../engine/settings.js";
import { failureOf, type Failure } from "../errors.js";
import { readResident } from "../storage/read.js";
import type { Entry, Storage } from "../storage/storage.js";
import { upgradeRecords } from "../storage/upgrade.js";
import { Timer } from "../timer.js";
import { COLLECT_EVERY_MS } from "../tuning.js";
import { HANDOFFS, type FollowerNote, type LeaderNote, type News } from "./notes.js";

/** What a new leader starts from. */
export interface Inheritance {
  records: Entry[];
  handoffs: Entry[];
}

/** `remembered` is what this tab last knew of the store. */
export async function readInheritance(storage: Storage, remembered: Resident): Promise<Inheritance> {
  const [meta] = await storage.get([META]);
  if (!meta && remembered.get(META)) await restore(storage, remembered);
  const records = await upgradeRecords(storage, await readResident(storage));
  return { records, handoffs: await storage.scan({ prefix: HANDOFFS }) };
}

/** The browser has cleared the store. The cursor and the outbox are put back, and the server has the rest. */
async function restore(storage: Storage, remembered: Resident): Promise<void> {
  const { meta } = remembered;
  const draft = new Draft(new Resident(meta.user));
  draft.updateMeta({ ...meta, reload: {} });
  for (const key of [...remembered.keys(OUTBOX), ...remembered.keys(EDITS)]) draft.put(key, remembered.get(key));
  // Messages that waited for the handler are gone.
  if (meta.hasHandler) draft.put(resetKey("expired"), { reason: "expired", order: draft.takeOrder() });
  await storage.write(draft.changes());
}

export interface Audience {
  /** To this tab's client. */
  emit(update: Update): void;
  /** To the other tabs. */
  post(note: LeaderNote): void;
  /** Stops this tab if another has logged out. A leader that slept through that and has nothing to save would not notice. */
  noticeWipe(): void;
}

/** Runs the engine for one term, and serves the other tabs. */
export class Leader {
  readonly #settings: Settings;
  readonly #audience: Audience;
  readonly #engine: Engine;
  readonly #timer = new Timer();
  readonly #callCountsByStream = new Map<string, number>();
  #noteCount = 0;
  #isOver = false;

  /** `settings.storage` is fenced for this term. */
  constructor(
    settings: Settings,
    readonly term: number,
    { records, handoffs }: Inheritance,
    audience: Audience,
  ) {
    this.#settings = settings;
    this.#audience = audience;
    this.#engine = new Engine(settings, records, (update) => this.#announce(update));
    // These are older than any command that is still to be delivered.
    void this.#carryOut(handoffs);
  }

  get hasStopped(): boolean {
    return this.#isOver || this.#engine.moment.status.state === "stopped";
  }

  /** A command that its tab has saved counts as done even if this commit fails, since it will be collected later. */
  async call(command: Command): Promise<unknown> {
    try {
      return await this.#engine.call(command);
    } catch (error) {
      const isSaved = changesOutbox(command) && command.handoff;
      if (!isSaved || !(error as Failure).code.startsWith("storage_")) throw error;
    }
  }

  /** A leader that has stopped refuses nothing: the caller will ask the next one. */
  serve(note: FollowerNote): void {
    if (this.hasStopped) return;
    if (note.type === "who") this.introduce({ withMoment: note.term !== this.term });
    if (note.term !== this.term) return;
    const { stream, count } = note;
    const expectedCount = (this.#callCountsByStream.get(stream) ?? 0) + (note.type === "call" ? 1 : 0);
    if (count !== expectedCount) return this.#post({ type: "missed", stream });
    if (note.type !== "call") return;
    this.#callCountsByStream.set(stream, count);
    const { id } = note;
    this.call(note.command).then(
      (value) => this.#post({ type: "result", id, value }),
      (error: Failure) => this.hasStopped || this.#post({ type: "result", id, failure: failureOf(error) }),
    );
  }

  introduce({ withMoment = true } = {}): void {
    const moment = withMoment ? this.#engine.moment : undefined;
    this.#post({ type: "leader", hasHandler: !!this.#settings.onMessage, moment });
  }

  /** Finishes and announces the commits that were asked for. */
  close(): Promise<void> {
    this.#timer.clear();
    return this.#engine.close();
  }

  /** Stops at once, and announces nothing more. */
  abandon(): void {
    this.#isOver = true;
    void this.close();
  }

  #announce(update: Update): void {
    if (this.#isOver) return;
    this.#audience.emit(update);
    // What stops this tab, such as its token, need not stop the one that takes over.
    const isStop = update.type === "moment" && update.moment.status.state === "stopped";
    if (!isStop) this.#post({ type: "update", update });
  }

  #post(news: News): void {
    this.#audience.post({ ...news, term: this.term, count: ++this.#noteCount });
  }

  /** A command whose tab is still there is carried out again when that tab asks, which changes nothing. */
  async #carryOut(handoffs: Entry[]): Promise<void> {
    if (this.hasStopped) return;
    await Promise.allSettled(handoffs.map(([, command]) => this.#engine.commit(command as OutboxCommand)));
    if (this.hasStopped) return;
    this.#timer.set(COLLECT_EVERY_MS, () => void this.#collect());
  }

  async #collect(): Promise<void> {
    this.#audience.noticeWipe();
    // A tab that closes may also leave the first part of a file.
    this.#engine.call({ type: "sweep" }).catch(() => {});
    await this.#carryOut(await this.#settings.storage.scan({ prefix: HANDOFFS }).catch(() => []));
  }
}
