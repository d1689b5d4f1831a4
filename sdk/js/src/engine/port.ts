/** How a client talks to the engine, which may be in another tab. So all of this is plain data. */

import type { Status } from "../api.js";
import type { Verdict } from "../core/draft.js";
import type { Typist } from "../core/signals.js";
import type { OutboxCommand } from "../core/steps.js";
import type { Query, ResetReason } from "../protocol.js";
import type { Change } from "../storage/storage.js";

/** What one client is showing, and so wants kept loaded or watched. */
export interface Interest {
  chats: string[];
  users: string[];
  blocks: boolean;
}

/** Each is safe to repeat, as happens when another tab takes over. */
export type Command =
  | OutboxCommand
  | { type: "query"; query: Query }
  | { type: "older"; chat: string; limit: number }
  | { type: "interest"; client: string; interest?: Interest }
  | { type: "typing"; chat: string; on: boolean }
  | { type: "reconnect" };

/** The state that is not stored. */
export interface Moment {
  status: Status;
  typing: readonly Typist[];
  presence: ReadonlyMap<string, boolean>;
}

export type Update =
  | { type: "commit"; changes: Change[]; verdicts: Verdict[]; reset?: ResetReason }
  | { type: "moment"; moment: Moment }
  /** Another engine has taken over, and commits may have gone unannounced. */
  | { type: "handover" };

export interface Port {
  /** Settles after the updates that the command caused were given out. Rejects with a `BidaError`. */
  call(command: Command): Promise<unknown>;
  close(): Promise<void>;
  /** Stops the other tabs, since the storage is about to be erased. It works on a closed port too. */
  announceWipe?(): void;
}

export const STARTING: Moment = { status: { state: "connecting", syncing: false }, typing: [], presence: new Map() };

export const LOGGED_OUT = { code: "logged_out", message: "Another tab has logged out" };
export const CLOSED = { code: "closed", message: "The client is closed" };
