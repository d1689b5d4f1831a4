import { META } from "../core/records.js";
import type { Resident } from "../core/resident.js";
import { LOGGED_OUT, STARTING, type Command, type Moment, type Port, type Update } from "../engine/port.js";
import type { Settings } from "../engine/settings.js";
import { errorOf, failureOf, storageError, type Failure } from "../errors.js";
import { Calls, type Call } from "./calls.js";
import { Election } from "./election.js";
import { Leader, readInheritance, type Audience } from "./leader.js";
import { lockName, type LeaderNote, type Note } from "./notes.js";
import type { SharedStorage } from "./shared-storage.js";
import { beginTerm, isFenced } from "./terms.js";

/** The term of a tab that knows no leader. */
const NO_TERM = 0;

/**
 * One engine for all the tabs that use a storage. The tab that holds a Web Lock leads: it runs the engine and announces
 * its commits. The others follow: they send it their commands, and repeat the unanswered ones to the tab that takes over.
 */
export class SharedPort implements Port {
  readonly #settings: Settings;
  readonly #storage: SharedStorage;
  readonly #remembered: Resident;
  readonly #emit: (update: Update) => void;
  readonly #channel: BroadcastChannel;
  readonly #calls: Calls;
  readonly #election: Election;
  readonly #closing = new AbortController();
  #leader: Leader | undefined;
  #term = NO_TERM;
  /** How far this tab and the leader of that term have got with their notes to each other. */
  #stream = "";
  #callCount = 0;
  #heardCount = 0;
  #channelOpen = true;

  /** `remembered` is this tab's copy of the resident records. */
  constructor(settings: Settings, storage: SharedStorage, remembered: Resident, emit: (update: Update) => void) {
    this.#settings = settings;
    this.#storage = storage;
    this.#remembered = remembered;
    this.#emit = emit;
    const name = lockName(storage.sharedName);
    this.#channel = new BroadcastChannel(name);
    this.#channel.onmessage = ({ data }) => this.#hear(data as Note);
    this.#calls = new Calls(storage, { isDirect: () => !!this.#leader, deliver: (call) => this.#deliver(call) });
    this.#election = new Election(name, {
      lead: (tenure) => void this.#lead(tenure),
      ask: () => this.#ask(),
    });
    this.#election.stand();
    this.#followPage();
  }

  call(command: Command): Promise<unknown> {
    return this.#calls.add(this.#settings.newId(), command);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    if (!this.#leader) this.#election.withdraw();
    await this.#calls.delivered();
    await this.#leader?.close();
    this.#election.withdraw();
    await this.#calls.delivered();
    this.#channelOpen = false;
    this.#channel.close();
    this.#calls.abandon();
  }

  /** A page that the browser puts aside hands over at once. It must hold no lock to enter the back-forward cache. */
  #followPage(): void {
    const options = { signal: this.#closing.signal };
    let isCached = false;
    const stepAside = () => {
      this.#election.withdraw();
      this.#forgetLeader();
    };
    const hide = () => {
      isCached = true;
      stepAside();
      this.#storage.leave();
    };
    const show = async () => {
      if (!isCached) return;
      isCached = false;
      if (await this.#missedWipe()) this.#storage.onWipe(LOGGED_OUT);
      else this.#standAgain();
    };
    globalThis.document?.addEventListener("freeze", stepAside, options);
    globalThis.document?.addEventListener("resume", () => isCached || this.#standAgain(), options);
    globalThis.addEventListener?.("pagehide", hide, options);
    globalThis.addEventListener?.("pageshow", () => void show(), options);
  }

  #standAgain(): void {
    if (!this.#closing.signal.aborted && !this.#election.isStanding) this.#election.stand();
  }

  /** A page in the back-forward cache may not hear that another has logged out. */
  async #missedWipe(): Promise<boolean> {
    try {
      await this.#storage.join();
      const [meta] = await this.#storage.get([META]);
      return !meta && !!this.#remembered.get(META);
    } catch {
      // Leading reports what is wrong with the storage.
      return false;
    }
  }

  /** Leads until `tenure` is aborted: by the loss of the lock, of the term or of the storage. */
  async #lead(tenure: AbortController): Promise<void> {
    const { signal } = tenure;
    if (this.#term !== NO_TERM) this.#forgetLeader();
    try {
      await this.#storage.noticeWipe();
      if (signal.aborted) return;
      const term = await beginTerm(this.#storage);
      const storage = this.#storage.forTerm(term, () => tenure.abort());
      const inheritance = await readInheritance(storage, this.#remembered);
      if (signal.aborted) return;
      this.#follow(term, STARTING);
      const audience: Audience = {
        emit: this.#emit,
        post: (note) => this.#post(note),
        noticeWipe: () => void this.#storage.noticeWipe().catch(() => {}),
      };
      const leader = (this.#leader = new Leader({ ...this.#settings, storage }, term, inheritance, audience));
      leader.introduce();
      signal.addEventListener("abort", () => {
        leader.abandon();
        this.#leader = undefined;
        this.#forgetLeader();
      });
    } catch (error) {
      await this.#calls.delivered();
      if (!signal.aborted && !isFenced(error)) this.#cannotLead(failureOf(storageError(error)));
      tenure.abort();
    }
  }

  #cannotLead(failure: Failure): void {
    const status =
      failure.code === "storage_version"
        ? ({ state: "stopped", reason: failure, syncing: false } as const)
        : { ...STARTING.status, storageError: failure };
    this.#emit({ type: "moment", moment: { ...STARTING, status } });
    this.#calls.abandon(failure);
  }

  #follow(term: number, moment: Moment): void {
    this.#term = term;
    this.#stream = this.#settings.newId();
    this.#callCount = 0;
    this.#emit({ type: "handover" });
    this.#emit({ type: "moment", moment });
    this.#calls.repeat();
  }

  #forgetLeader(): void {
    this.#term = NO_TERM;
    this.#emit({ type: "moment", moment: STARTING });
    this.#calls.repeat();
  }

  #deliver({ id, command, isSaved }: Call): void {
    const leader = this.#leader;
    const term = this.#term;
    const stream = this.#stream;
    if (!leader) return this.#post({ type: "call", term, stream, count: ++this.#callCount, id, command });
    leader.call(command).then(
      (value) => this.#calls.take(id)?.resolve(value),
      (error: unknown) => {
        const isLeftToNextLeader = leader !== this.#leader || (leader.hasStopped && isSaved);
        if (!isLeftToNextLeader) this.#calls.take(id)?.reject(error);
      },
    );
  }

  #hear(note: Note): void {
    if (note.type === "who" || note.type === "call") {
      if (this.#leader) this.#leader.serve(note);
      else if (this.#election.holdsLock && note.type === "who") this.#post({ type: "starting" });
    } else if (this.#election.isStanding && !this.#election.holdsLock) {
      if (note.type === "starting") this.#hearSuccessor();
      else this.#hearLeader(note);
    }
  }

  /** The lock has changed hands, so what the last leader said of its connection no longer holds. */
  #hearSuccessor(): void {
    this.#election.heardHolder();
    if (this.#term !== NO_TERM) this.#forgetLeader();
  }

  #hearLeader(note: LeaderNote): void {
    if (note.type === "leader" && note.moment && note.term > this.#term) {
      this.#heardCount = note.count - 1;
      this.#follow(note.term, note.moment);
    }
    if (note.term !== this.#term) return;
    this.#election.heardHolder();
    this.#heardCount++;
    if (note.count !== this.#heardCount || (note.type === "missed" && note.stream === this.#stream)) {
      // Following anew reads the store again, and repeats the unanswered calls.
      this.#forgetLeader();
      this.#ask();
    } else if (note.type === "update") {
      this.#emit(note.update);
    } else if (note.type === "result") {
      const call = this.#calls.take(note.id);
      if (note.failure) call?.reject(errorOf(note.failure));
      else call?.resolve(note.value);
    } else if (note.type === "leader" && this.#settings.onMessage && !note.hasHandler) {
      // Only the leader's handler is called.
      this.#election.stand({ steal: true });
    }
  }

  #ask(): void {
    this.#post({ type: "who", term: this.#term, stream: this.#stream, count: this.#callCount });
  }

  #post(note: Note): void {
    if (this.#channelOpen) this.#channel.postMessage(note);
  }
}
