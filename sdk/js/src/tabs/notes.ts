import type { Command, Moment, Update } from "../engine/port.js";
import type { Failure } from "../errors.js";

/**
 * A follower's note. A browser may drop the notes that reach a tab while it is suspended, so each side counts what it
 * has sent. `stream` is new whenever the follower starts afresh, and `count` is how many calls it has sent since.
 */
export type FollowerNote = { term: number; stream: string; count: number } & (
  /** Asks for a sign of life. */ { type: "who" } | { type: "call"; id: string; command: Command }
);

export type News =
  | { type: "leader"; hasHandler: boolean; moment?: Moment }
  | { type: "update"; update: Update }
  | { type: "result"; id: string; value?: unknown; failure?: Failure }
  /** A call of this follower's stream never arrived. */
  | { type: "missed"; stream: string };

/**
 * A leader's note. Each leader has a higher `term` than the one before, so that a former one is ignored. `count` is how
 * many notes it has sent, with this one.
 */
export type LeaderNote = { term: number; count: number } & News;

/** What tabs tell each other. `starting` is the answer of a tab that holds the lock, and is not leading yet. */
export type Note = FollowerNote | LeaderNote | { type: "starting" };

/** Followers save their changes to the outbox under this prefix, for whichever tab leads to carry out. */
export const HANDOFFS = "handoff/";

/** The name of a store's Web Lock and of its channel. */
export const lockName = (sharedName: string) => `bida:${sharedName}`;

/** A Web Lock is held until the promise that its callback returns has settled. This one does when `signal` is aborted. */
export const untilAborted = (signal: AbortSignal) =>
  new Promise((resolve) => signal.addEventListener("abort", resolve));
