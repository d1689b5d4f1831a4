import type { Options } from "../api.js";
import { Timer } from "../timer.js";
import { MIN_RENEW_GAP_MS, RENEW_AHEAD_MS, SHARED_TOKEN_CALL_MS } from "../tuning.js";

/** By this device's clock. A token that cannot be read is left for the server to judge. */
function remainingMs(token: string): number {
  try {
    const payload = (token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/");
    return (JSON.parse(atob(payload)) as { exp: number }).exp * 1000 - Date.now();
  } catch {
    return Infinity;
  }
}

/** Holds the app's token, and asks for the next in time. */
export class Tokens {
  readonly #source: Options["token"];
  #token: string | undefined;
  #shared: { token: Promise<string>; until: number } | undefined;
  readonly #timer = new Timer();
  #renewed: ((token: string) => void) | undefined;

  constructor(source: Options["token"]) {
    this.#source = source;
  }

  get renewable(): boolean {
    return typeof this.#source === "function";
  }

  async current(): Promise<string> {
    return this.#token && remainingMs(this.#token) > 0 ? this.#token : this.#ask();
  }

  /** Like `current`, and requests that begin together share one call to the app. */
  forRequest(): Promise<string> {
    return this.#share(() => this.current());
  }

  forget(): void {
    this.#token = undefined;
  }

  /** The server has refused this token for an HTTP request. Asks for the next, unless that has happened already. */
  async replace(refused: string): Promise<void> {
    if (this.#token === refused) await this.#share(() => this.#renew().then(() => this.current()));
  }

  /** Passes each new token to `renewed`, until called without one. */
  keepFresh(renewed?: (token: string) => void): void {
    this.#renewed = renewed;
    this.#planRenewal();
  }

  #share(ask: () => Promise<string>): Promise<string> {
    if (this.#shared && performance.now() < this.#shared.until) return this.#shared.token;
    const token = ask().finally(() => {
      if (this.#shared?.token === token) this.#shared = undefined;
    });
    this.#shared = { token, until: performance.now() + SHARED_TOKEN_CALL_MS };
    return token;
  }

  #planRenewal(): void {
    const leftMs = this.#renewed && this.renewable && this.#token ? remainingMs(this.#token) : 0;
    if (!(leftMs > 0)) return this.#timer.clear();
    this.#timer.set(Math.max(leftMs - RENEW_AHEAD_MS, leftMs / 2, MIN_RENEW_GAP_MS), () => void this.#renew());
  }

  async #renew(): Promise<void> {
    const old = this.#token;
    // After a failure the old token still works, and the next try comes before it expires.
    const token = await this.#ask().catch(() => old);
    if (token && token !== old) this.#renewed?.(token);
    this.#planRenewal();
  }

  async #ask(): Promise<string> {
    const token = typeof this.#source === "function" ? await this.#source() : this.#source;
    if (typeof token !== "string" || !token.trim()) throw new Error("token() must return a token as a string");
    return (this.#token = token.trim());
  }
}
