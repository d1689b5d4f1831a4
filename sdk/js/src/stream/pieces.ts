/** Sends the text so far of a client's streams. A piece that fails is skipped, since the next one has its text too. */

import type { Client } from "../api.js";
import type { Failure } from "../errors.js";
import { Timer } from "../timer.js";
import { MAX_PIECES_PER_SECOND, PIECE_COST_BYTES, PIECE_EVERY_MS, PIECES_SHARE } from "../tuning.js";
import type { StreamText } from "./text.js";

/** Whether the app's check has said no. The server gives this one reason itself, when the check has not answered. */
export const isRejection = ({ code, message }: Failure) =>
  code === "rejected" && message !== "the app could not check this";

/** Spaces out the pieces of all of a client's streams, in the order in which they ask. */
export class PieceBudget {
  #freeAt = 0;

  /** Returns how many milliseconds the caller must wait for its turn. A rate limit of 0 is none. */
  reserve(textBytes: number, requestsPerSecond: number): number {
    const now = performance.now();
    const turnAt = Math.max(this.#freeAt, now);
    const cost = 1 + Math.floor(textBytes / PIECE_COST_BYTES);
    this.#freeAt =
      turnAt + (1000 * cost) / Math.min(requestsPerSecond * PIECES_SHARE || Infinity, MAX_PIECES_PER_SECOND);
    return turnAt - now;
  }
}

/** The pieces of one stream. One request is under way at a time. */
export class Pieces {
  /** The text of the last piece that the server has taken. */
  accepted = "";
  #hasNews: boolean;
  /** Set from when a piece asks for its turn until the pause after its answer is over. */
  #isBusy = false;
  #isOver = false;
  readonly #timer = new Timer();

  /** `refused` is told if the message is gone, the user may no longer write, or the app's check rejects the text. */
  constructor(
    readonly client: Client,
    readonly budget: PieceBudget,
    readonly message: { chat: string; seq: number },
    readonly text: StreamText,
    readonly refused: (failure: Failure) => void,
  ) {
    this.#hasNews = !!text.value;
    this.#plan(0);
  }

  /** The followers lack some of the text. */
  changed(): void {
    this.#hasNews = true;
    if (!this.#isBusy && !this.#isOver) this.#takeTurn();
  }

  stop(): void {
    this.#isOver = true;
    this.#timer.clear();
  }

  /** Without news the last piece is repeated, so that the server knows that the writer lives. */
  #plan(silentMs: number): void {
    this.#isBusy = false;
    if (this.#hasNews) this.#takeTurn();
    else this.#timer.set(this.client.limits.streamTimeoutMs / 3 - silentMs, () => this.#takeTurn());
  }

  #takeTurn(): void {
    this.#isBusy = true;
    this.#timer.set(
      this.budget.reserve(this.text.bytes, this.client.limits.requestsPerSecond),
      () => void this.#send(),
    );
  }

  async #send(): Promise<void> {
    const sentAt = performance.now();
    this.#hasNews = false;
    const text = this.text.value;
    await this.client.query({ type: "stream", ...this.message, text }).then(
      () => (this.accepted = text),
      (failure: Failure) => {
        // After a timeout the message takes no more pieces, but it still takes the closing edit.
        if (failure.code === "conflict") this.stop();
        if (failure.code === "not_found" || failure.code === "forbidden" || isRejection(failure)) this.refused(failure);
      },
    );
    if (this.#isOver) return;
    this.#timer.set(sentAt + PIECE_EVERY_MS - performance.now(), () => this.#plan(performance.now() - sentAt));
  }
}
