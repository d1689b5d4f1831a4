import { Engine } from "../engine/engine.js";
import { CLOSED, LOGGED_OUT, STARTING, type Command, type Moment, type Port, type Update } from "../engine/port.js";
import type { Settings } from "../engine/settings.js";
import { BidaError, errorOf, failureOf, storageError, type Failure } from "../errors.js";
import { readResident } from "../storage/read.js";

/** Each leader has a higher `term` than the one before, so that late words from a former one are ignored. */
type Note =
  | { type: "who" }
  | { type: "leader"; term: number; moment: Moment }
  | { type: "update"; term: number; update: Update }
  | { type: "call"; term: number; id: string; command: Command }
  | { type: "result"; term: number; id: string; value?: unknown; failure?: Failure }
  | { type: "wiped" };

interface Call {
  command: Command;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * One engine for all the tabs that use a storage. The tab that holds a Web Lock runs it and is the only writer. The
 * others send it their commands, and repeat the unanswered ones, in order, to the tab that takes over.
 */
export class SharedPort implements Port {
  private readonly channel: BroadcastChannel;
  private readonly calls = new Map<string, Call>();
  private readonly closing = new AbortController();
  private readonly leadership: Promise<void>;
  private engine: Engine | undefined;
  private term = 0;
  private channelOpen = true;

  constructor(
    private readonly settings: Settings,
    private readonly emit: (update: Update) => void,
  ) {
    if (!globalThis.navigator?.locks) {
      throw new BidaError(
        "storage_unavailable",
        "Tabs can share a store only on https or localhost, which have Web Locks. Use https, or memoryStorage().",
      );
    }
    const name = `bida:${settings.storage.sharedName}`;
    this.channel = new BroadcastChannel(name);
    this.channel.onmessage = ({ data }) => this.hear(data as Note);
    this.post({ type: "who" });
    this.leadership = navigator.locks
      .request(name, { signal: this.closing.signal }, () => this.lead())
      .then(
        () => {},
        (error: unknown) => this.stop(storageError(error)),
      );
  }

  call(command: Command): Promise<unknown> {
    if (this.engine) return this.engine.call(command);
    return new Promise((resolve, reject) => {
      const id = this.settings.newId();
      this.calls.set(id, { command, resolve, reject });
      this.post({ type: "call", term: this.term, id, command });
    });
  }

  announceWipe(): void {
    const channel = new BroadcastChannel(this.channel.name);
    channel.postMessage({ type: "wiped" } satisfies Note);
    channel.close();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.leadership;
    this.channelOpen = false;
    this.channel.close();
    for (const call of this.calls.values()) call.reject(errorOf(CLOSED));
  }

  /** Holds the lock until this port is closed and its last commit is over. */
  private async lead(): Promise<void> {
    const { signal } = this.closing;
    const records = await readResident(this.settings.storage);
    if (signal.aborted) return;
    const term = (this.term = Math.max(Date.now(), this.term + 1));
    this.post({ type: "leader", term, moment: STARTING });
    this.handOver(STARTING);
    const engine = new Engine(this.settings, records, (update) => {
      this.emit(update);
      // What stops this tab, such as its token, need not stop the one that takes over.
      if (update.type !== "moment" || update.moment.status.state !== "stopped")
        this.post({ type: "update", term, update });
    });
    this.engine = engine;
    for (const { command, resolve, reject } of this.calls.values()) engine.call(command).then(resolve, reject);
    this.calls.clear();
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    await engine.close();
  }

  private hear(note: Note): void {
    if (note.type === "wiped") return this.stop(LOGGED_OUT);
    if (this.engine) return this.serve(this.engine, note);
    if (note.type === "leader" && note.term > this.term) {
      const term = (this.term = note.term);
      this.handOver(note.moment);
      for (const [id, { command }] of this.calls) this.post({ type: "call", term, id, command });
    } else if (note.type === "update" && note.term === this.term) {
      this.emit(note.update);
    } else if (note.type === "result" && note.term === this.term) {
      const call = this.calls.get(note.id);
      this.calls.delete(note.id);
      if (note.failure) call?.reject(errorOf(note.failure));
      else call?.resolve(note.value);
    }
  }

  /** A leader that has stopped refuses nothing: the caller will ask the next one. */
  private serve(engine: Engine, note: Note): void {
    const { term } = this;
    if (hasStopped(engine)) return;
    if (note.type === "who") this.post({ type: "leader", term, moment: engine.moment });
    if (note.type !== "call" || note.term !== term) return;
    const { id } = note;
    engine.call(note.command).then(
      (value) => this.post({ type: "result", term, id, value }),
      (error: Failure) => hasStopped(engine) || this.post({ type: "result", term, id, failure: failureOf(error) }),
    );
  }

  private handOver(moment: Moment): void {
    this.emit({ type: "handover" });
    this.emit({ type: "moment", moment });
  }

  private stop(reason: Failure): void {
    if (this.closing.signal.aborted) return;
    const status = { state: "stopped", reason: failureOf(reason), syncing: false } as const;
    this.emit({ type: "moment", moment: { ...STARTING, status } });
  }

  private post(note: Note): void {
    if (this.channelOpen) this.channel.postMessage(note);
  }
}

function hasStopped(engine: Engine): boolean {
  return engine.moment.status.state === "stopped";
}
