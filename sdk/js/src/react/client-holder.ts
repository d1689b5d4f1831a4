import type { Client, Live, Options } from "../api.js";
import { messageOf, type Failure } from "../errors.js";

/** What a provider has to offer. Both fields are absent while its client is being opened. */
export interface Held {
  client?: Client;
  /** Why there will be no client. */
  failure?: Failure;
}

export type Identity = Pick<Options, "url" | "user">;

/** The props that may change without a new client. */
export interface Sources {
  token: Options["token"];
  open(options: Options): Promise<Client>;
}

export const OPENING: Held = {};

/**
 * For each user, the end of the clients that are closing. A storage such as SQLite allows one open client, and React
 * mounts again without waiting: in StrictMode, for a new `key`, or in another provider on the next screen.
 */
const closings = new Map<string, Promise<unknown>>();

function noteClosing(user: string, closing: Promise<unknown>): void {
  const all = Promise.allSettled([closings.get(user), closing]).then(() => {
    if (closings.get(user) === all) closings.delete(user);
  });
  closings.set(user, all);
}

/** The client of one user on one server. Making a holder has no side effect, so React may make one and drop it. */
export class ClientHolder implements Live<Held> {
  private held = OPENING;
  private readonly listeners = new Set<(held: Held) => void>();

  constructor(
    private readonly identity: Identity,
    private sources: Sources,
  ) {}

  readonly get = (): Held => this.held;

  readonly subscribe = (listener: (held: Held) => void) => {
    this.listeners.add(listener);
    listener(this.held);
    return () => void this.listeners.delete(listener);
  };

  setSources(sources: Sources): void {
    this.sources = sources;
  }

  /** Opens a client, and returns how to close it. It can be called again after that. */
  start(): () => void {
    let isWanted = true;
    // This waits at least for a microtask, so StrictMode's trial mount opens nothing.
    const opening = Promise.resolve(closings.get(this.identity.user)).then(() => (isWanted ? this.open() : undefined));
    opening.then(
      (client) => isWanted && this.hold({ client }),
      (error: unknown) => isWanted && this.hold({ failure: describe(error) }),
    );
    return () => {
      isWanted = false;
      const closing = opening.then((client) => client?.close());
      noteClosing(this.identity.user, closing);
      this.hold(OPENING);
    };
  }

  private open(): Promise<Client> {
    const latestToken = () => {
      const { token } = this.sources;
      return typeof token === "function" ? token() : token;
    };
    return this.sources.open({ ...this.identity, token: latestToken });
  }

  private hold(held: Held): void {
    this.held = held;
    for (const listener of this.listeners) listener(held);
  }
}

/** An app's own `open` may throw anything. */
function describe(error: unknown): Failure {
  const code = (error as Partial<Failure> | undefined)?.code;
  return { code: typeof code === "string" ? code : "open_failed", message: messageOf(error) };
}
