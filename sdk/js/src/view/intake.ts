import { DISCARDED } from "../core/outbox.js";
import type { IdentifiedWrite, LocalFile } from "../core/records.js";
import { mayOvertake } from "../core/requests.js";
import { laneOf } from "../core/send-order.js";
import type { Settings } from "../engine/settings.js";
import { errorOf, type Failure } from "../errors.js";
import { saveFile, type Source } from "../files/chunks.js";
import { throwIfAborted, Turns, unlessAborted } from "../files/waits.js";
import { MAX_SAVING_FILES } from "../tuning.js";
import type { Session } from "./session.js";

type Queue<Result> = (files?: LocalFile[]) => Promise<Result>;

/** A write that has yet to be passed to the engine. */
interface Arrival {
  id: string;
  abort: AbortController;
  /** Why it was aborted. */
  failure?: Failure;
}

/** Saves a write's files ahead of the write. The lane's later writes wait for that, so they keep the order of the calls. */
export class Intake {
  readonly #settings: Settings;
  readonly #session: Session;
  readonly #turns = new Turns(MAX_SAVING_FILES);
  /** For each lane that is held up, when all of its writes so far will be in the outbox or refused. */
  readonly #lanes = new Map<string, Promise<unknown>>();
  readonly #arrivals = new Set<Arrival>();

  constructor(settings: Settings, session: Session) {
    this.#settings = settings;
    this.#session = session;
  }

  /** Calls `queue` once the sources are saved, or at once if there is nothing to wait for. */
  add<Result>(request: IdentifiedWrite, sources: Source[], queue: Queue<Result>): Promise<Result> {
    const lane = laneOf(request);
    const ahead = mayOvertake(request) ? undefined : this.#lanes.get(lane);
    if (!sources.length && !ahead) return queue();
    const queued = this.#saveAndQueue({ id: request.id, abort: new AbortController() }, ahead, sources, queue);
    const end = Promise.allSettled([ahead, queued]).then(() => {
      if (this.#lanes.get(lane) === end) this.#lanes.delete(lane);
    });
    this.#lanes.set(lane, end);
    return queued;
  }

  /** Gives up the write with this id, if it has not reached the engine. */
  discard(id: string): void {
    for (const arrival of this.#arrivals) if (arrival.id === id) abort(arrival, DISCARDED);
  }

  stop(reason: Failure): void {
    for (const arrival of this.#arrivals) abort(arrival, reason);
  }

  async #saveAndQueue<Result>(
    arrival: Arrival,
    ahead: Promise<unknown> | undefined,
    sources: Source[],
    queue: Queue<Result>,
  ): Promise<Result> {
    const { signal } = arrival.abort;
    const save = async () => {
      this.#session.throwIfStopped();
      const files: LocalFile[] = [];
      for (const source of sources) files.push(await saveFile(this.#settings, source, this.#turns, signal));
      throwIfAborted(signal);
      this.#arrivals.delete(arrival);
      return queue(files.length ? files : undefined);
    };
    // The bytes stay loose if the write is refused, or only repeats another.
    const sweep = async () => sources.length && this.#session.call({ type: "sweep" }).catch(() => {});
    this.#arrivals.add(arrival);
    try {
      if (ahead) await unlessAborted(signal, ahead);
      const ids = sources.map(({ file }) => file);
      const result = await this.#settings.saves.protect(ids, save);
      void sweep();
      return result;
    } catch (error) {
      this.#arrivals.delete(arrival);
      await sweep();
      throw arrival.failure ? errorOf(arrival.failure) : error;
    }
  }
}

function abort(arrival: Arrival, failure: Failure): void {
  arrival.failure = failure;
  arrival.abort.abort();
}
