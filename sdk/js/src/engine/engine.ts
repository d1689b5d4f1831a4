import type { Status } from "../api.js";
import { Capacity } from "../core/capacity.js";
import {
  byOrder,
  compact,
  isUnanswered,
  OUTBOX,
  outboxKey,
  QUEUE,
  type Key,
  type OutboxRecord,
} from "../core/records.js";
import type { Request } from "../core/requests.js";
import { Resident } from "../core/resident.js";
import type { OutboxCommand, Step } from "../core/steps.js";
import { errorOf, failureOf, type Failure } from "../errors.js";
import type { Query, QueryResult } from "../protocol.js";
import type { Entry } from "../storage/storage.js";
import { Committer, type Commit } from "./committer.js";
import { Connector, type Answer } from "./connector.js";
import { HandlerLoop } from "./handler.js";
import { Interests } from "./interests.js";
import { Loader } from "./loader.js";
import { CLOSED, STARTING, type Command, type Moment, type Port, type Update } from "./port.js";
import { Queries } from "./queries.js";
import type { Settings } from "./settings.js";

const OFFLINE = { code: "offline", message: "This needs the server, which cannot be reached now" };

/** Joins one connection to one storage. There is a single engine for each store, however many tabs show it. */
export class Engine implements Port {
  moment: Moment = STARTING;
  private readonly resident: Resident;
  private readonly connector: Connector;
  private readonly committer: Committer;
  private readonly handler: HandlerLoop;
  private readonly queries: Queries;
  private readonly loader: Loader;
  private readonly interests = new Interests();
  private readonly capacity = new Capacity();
  private readonly callers = new Map<Step, (failure?: Failure) => void>();
  /** This connection's `welcome`, and its `head` once that is saved. */
  private welcome: { step: Step; head?: number } | undefined;
  private watched = "";
  private storageError: Failure | undefined;
  private retry = { attempt: -1, at: 0 };

  /** `records` are the resident ones, as stored. */
  constructor(
    settings: Settings,
    records: readonly Entry[],
    private readonly emit: (update: Update) => void,
  ) {
    this.resident = new Resident(settings.user);
    this.resident.replaceAll(records);
    this.committer = new Committer(settings, this.resident, {
      committed: (commit) => this.committed(commit),
      failed: (steps, error) => this.failed(steps, failureOf(error)),
    });
    this.connector = new Connector(settings, {
      cursor: () => this.committer.finishCurrent().then(() => this.resident.meta.cursor),
      step: (step) => this.arrived(step),
      answer: (request, answer) => this.answered(request, answer),
      ended: () => this.connectionEnded(),
      changed: () => this.announce(),
    });
    this.handler = new HandlerLoop(settings, {
      handled: (key) => this.committer.add({ type: "handled", key }),
      changed: () => this.announce(),
    });
    this.queries = new Queries(this.connector.link.requests, settings.newId);
    this.loader = new Loader(this.resident, this.interests, this.queries);
    for (const record of this.resident.list(OUTBOX).sort(byOrder)) this.offer(record);
    for (const key of this.resident.keys(OUTBOX)) this.recount(key);
    this.connector.drive();
    this.handler.wake();
  }

  async call(command: Command): Promise<unknown> {
    const { connector } = this;
    const { state, reason = CLOSED } = connector.link;
    if (state === "stopped") throw errorOf(reason);
    switch (command.type) {
      case "write":
      case "discard":
        return this.changeOutbox(command);
      case "retry":
        await this.changeOutbox(command);
        return this.hurry(command.id);
      case "query":
        return this.ask(() => this.queries.ask(command.query));
      case "older":
        return this.ask(() => this.loader.loadOlder(command.chat, command.limit));
      case "interest":
        this.interests.set(command.client, command.interest);
        this.loader.startOver();
        return connector.drive(() => this.fetchWanted());
      case "typing":
        return connector.send(command);
      case "reconnect":
        return connector.drive((link, now) => link.connectNow(now));
    }
  }

  /** Finishes the commits that were asked for. */
  async close(): Promise<void> {
    this.handler.close();
    this.connector.drive((link, now) => link.stop(CLOSED, now));
    await this.committer.close();
  }

  private changeOutbox(command: OutboxCommand): Promise<void> {
    if (command.type === "write") this.capacity.admit(outboxKey(command.request.id), command.request);
    this.committer.add(command);
    return new Promise((resolve, reject) =>
      this.callers.set(command, (failure) => (failure ? reject(errorOf(failure)) : resolve())),
    );
  }

  /** A request cannot be repeated on its own connection, where it could overtake others. So it gets a new one. */
  private hurry(id: string): void {
    this.connector.drive((link, now) => {
      if (link.requests.inFlight(id)) link.drop({ code: "timeout", message: "Trying a request again" }, now);
      link.connectNow(now);
    });
  }

  private ask(start: () => Promise<unknown>): Promise<unknown> {
    if (this.connector.link.state === "offline") throw errorOf(OFFLINE);
    const answer = start();
    this.connector.drive();
    return answer;
  }

  private arrived(step: Step): void {
    if (step.type === "welcome") this.welcome = { step };
    this.committer.add(step);
  }

  private answered({ id, kind, frame }: Request, { type, ...fields }: Answer): void {
    const error = type === "error" ? failureOf(fields as Failure) : undefined;
    if (kind === "write") {
      this.committer.add({ type: "verdict", verdict: error ? { id, error } : { id, ok: { ...fields, id } } });
    } else if (error) {
      this.queries.reject(id, error);
    } else if (kind === "load") {
      this.committer.add({ type: "load", id, query: frame as Query, answer: fields as unknown as QueryResult });
    } else {
      this.queries.resolve(id, fields);
    }
  }

  private connectionEnded(): void {
    this.welcome = undefined;
    this.watched = "";
    this.committer.connectionEnded();
    this.queries.rejectAll(OFFLINE);
    this.loader.startOver();
  }

  private committed({ steps, changes, verdicts, reset, refused, loaded, acknowledge }: Commit): void {
    if (changes.length) this.storageError = undefined;
    if (changes.length || verdicts.length) this.emit({ type: "commit", changes, verdicts, reset });
    for (const step of steps) {
      if (step.type === "welcome" && step === this.welcome?.step) this.welcome.head = step.welcome.head;
      this.answerCaller(step, refused.get(step));
    }
    for (const change of changes) if (change.op !== "clear" && change.key.startsWith(OUTBOX)) this.recount(change.key);
    for (const id of loaded) this.queries.resolve(id);
    const written = changes.filter((change) => change.op === "put");
    this.connector.drive((link, now) => {
      if (acknowledge) link.send({ type: "ack", pos: this.resident.meta.cursor?.pos ?? 0 });
      for (const { id } of verdicts) link.settled(id, now);
      for (const { key, value } of written) if (key.startsWith(OUTBOX)) this.offer(value as OutboxRecord);
      this.fetchWanted(written);
    });
    if (written.some(({ key }) => key.startsWith(QUEUE))) this.handler.wake();
  }

  private failed(steps: Step[], failure: Failure): void {
    this.storageError = failure;
    for (const step of steps) this.answerCaller(step, failure);
    this.connector.drive((link, now) => {
      if (this.welcome && steps.includes(this.welcome.step)) link.drop(failure, now);
    });
  }

  private answerCaller(step: Step, failure?: Failure): void {
    if (step.type === "write") this.recount(outboxKey(step.request.id));
    this.callers.get(step)?.(failure);
    this.callers.delete(step);
  }

  private recount(key: Key<OutboxRecord>): void {
    this.capacity.note(key, this.resident.get(key)?.request);
  }

  private offer(record: OutboxRecord): void {
    if (isUnanswered(record)) this.connector.link.requests.add(record.request.id, "write", record.request);
  }

  /** Loads and watches wait until the welcome is saved, since a reset changes what is missing. */
  private fetchWanted(changes?: Commit["changes"]): void {
    if (this.welcome?.head === undefined) return;
    this.loader.load(changes);
    const { link, signals } = this.connector;
    const users = this.interests.users.slice(0, link.limits.watchedUsers).sort();
    if (users.join("\n") === this.watched) return;
    this.watched = users.join("\n");
    signals.keepPresenceOf(users);
    link.send({ type: "watch", users });
  }

  private announce(): void {
    const { typing, presence } = this.connector.signals;
    const status = this.status();
    const old = this.moment;
    const sameStatus = JSON.stringify(status) === JSON.stringify(old.status);
    if (sameStatus && typing === old.typing && presence === old.presence) return;
    this.moment = { status, typing, presence };
    this.emit({ type: "moment", moment: this.moment });
  }

  private status(): Status {
    const { state, reason, attempt, retryAt } = this.connector.link;
    if (this.retry.attempt !== attempt)
      this.retry = { attempt, at: Math.round(Date.now() + retryAt - performance.now()) };
    const { cursor, reload } = this.resident.meta;
    const behind = (cursor?.pos ?? 0) < (this.welcome?.head ?? Infinity);
    return compact({
      state,
      reason,
      retryAt: state === "offline" ? this.retry.at : undefined,
      syncing: state === "online" && (behind || !!reload || this.queries.loadingChats),
      storageError: this.storageError,
      handlerError: this.handler.error,
    });
  }
}
