import type { Queued } from "../api.js";
import type { Verdict } from "../core/draft.js";
import { DISCARDED } from "../core/outbox.js";
import type { IdentifiedWrite } from "../core/records.js";
import type { OutboxCommand } from "../core/steps.js";
import { Engine } from "../engine/engine.js";
import { CLOSED, LOGGED_OUT, STARTING, type Command, type Interest, type Port, type Update } from "../engine/port.js";
import { BidaError, errorOf, storageError, type Failure } from "../errors.js";
import type { ResetReason, WriteResult } from "../protocol.js";
import type { Entry } from "../storage/storage.js";
import { SharedPort } from "../tabs/shared.js";
import { callListener } from "./live.js";
import type { Replica } from "./replica.js";

/** Someone's wait for a write's verdict. */
interface Awaited {
  request: IdentifiedWrite;
  inOutbox: boolean;
  stored: Promise<WriteResult>;
  resolve(ok: WriteResult): void;
  reject(error: BidaError): void;
}

/** One client's dealings with the engine: commands out, and updates into its replica. */
export class Session {
  readonly resetListeners = new Set<(reason: ResetReason) => void>();
  private readonly id: string;
  private readonly awaited = new Map<string, Awaited>();
  private readonly port: Port;
  private interest: Interest | undefined;
  private stopReason: Failure | undefined;
  private stopping: Promise<void> | undefined;

  /** `records` are the resident ones, as stored. */
  constructor(
    private readonly replica: Replica,
    records: readonly Entry[],
  ) {
    const { settings } = replica;
    this.id = settings.newId();
    const take = (update: Update) => this.take(update);
    replica.resident.replaceAll(records);
    this.port = settings.storage.sharedName ? new SharedPort(settings, take) : new Engine(settings, records, take);
  }

  /** Settles once the replica shows what the command did. */
  async call(command: Command): Promise<unknown> {
    if (this.stopReason) throw errorOf(this.stopReason);
    const result = await this.port.call(command);
    await this.replica.caughtUp();
    return result;
  }

  /** For commands whose failure shows in the status, or does not matter. */
  tell(command: Command): void {
    this.call(command).catch(() => {});
  }

  show(interest: Interest | undefined): void {
    this.interest = interest;
    this.tell({ type: "interest", client: this.id, interest });
  }

  /** Runs a command that puts `request` in the outbox. */
  async queue(request: IdentifiedWrite, command: OutboxCommand): Promise<Queued> {
    const { id } = request;
    const earlier = this.awaited.get(id);
    const awaited = earlier ?? this.awaitVerdict(request);
    try {
      await this.call(command);
    } catch (error) {
      if (!earlier) this.awaited.delete(id);
      throw error;
    }
    awaited.inOutbox = true;
    return { id, stored: awaited.stored };
  }

  async discard(id: string): Promise<void> {
    const awaited = this.awaited.get(id);
    // A handover meanwhile must not queue it again, and may swallow its verdict.
    if (awaited) awaited.inOutbox = false;
    await this.call({ type: "discard", id }).catch((error: unknown) => {
      if (awaited) awaited.inOutbox = true;
      throw error;
    });
    if (this.awaited.get(id) === awaited) this.settle({ id, error: DISCARDED });
  }

  /** Leaves the engine, and closes it if it runs here. The replica can still be read. */
  stop(reason: Failure = CLOSED, wipe = false): Promise<void> {
    if (wipe) this.port.announceWipe?.();
    if (this.stopping) return this.stopping;
    this.show(undefined);
    this.stopReason = reason;
    const { replica } = this;
    this.stopping = this.port.close().then(() =>
      replica.inTurn(() => {
        replica.moment = { ...STARTING, status: { state: "stopped", reason, syncing: false } };
        if (reason.code === LOGGED_OUT.code) replica.forgetEverything();
        const error = new BidaError("closed", `No verdict came before the client stopped (${reason.message})`);
        for (const { reject } of this.awaited.values()) reject(error);
        this.awaited.clear();
      }),
    );
    return this.stopping;
  }

  async closeStorage(wipe: boolean): Promise<void> {
    try {
      await this.replica.settings.storage.close({ wipe });
    } catch (error) {
      throw storageError(error);
    }
  }

  private awaitVerdict(request: IdentifiedWrite): Awaited {
    const awaited = { request, inOutbox: false } as Awaited;
    awaited.stored = new Promise((resolve, reject) => Object.assign(awaited, { resolve, reject }));
    // A refusal also shows in the outbox, so an app need not wait for it here.
    awaited.stored.catch(() => {});
    this.awaited.set(request.id, awaited);
    return awaited;
  }

  private take(update: Update): void {
    const { replica } = this;
    if (update.type === "handover") return this.resume();
    void replica.inTurn(() => {
      if (update.type === "commit") {
        replica.apply(update.changes);
        for (const verdict of update.verdicts) this.settle(verdict);
        if (update.reset) for (const listener of this.resetListeners) callListener(listener, update.reset);
      } else if (update.moment.status.state === "stopped") {
        void this.stop(update.moment.status.reason);
      } else if (!this.stopReason) {
        replica.moment = update.moment;
      }
    });
  }

  private settle({ id, ok, error }: Verdict): void {
    const awaited = this.awaited.get(id);
    this.awaited.delete(id);
    if (error) awaited?.reject(errorOf(error));
    else if (ok) awaited?.resolve(ok);
  }

  /** The last engine may have gone between a commit and its announcement. Asking again gets the same verdicts. */
  private resume(): void {
    void this.replica.readEverything();
    void this.replica.inTurn(() => {
      this.show(this.interest);
      for (const { request, inOutbox } of this.awaited.values()) if (inOutbox) this.tell({ type: "write", request });
    });
  }
}
