/** Why something failed: a code for programs and a message for people. */
export interface Failure {
  code: string;
  message: string;
}

/**
 * What the SDK's promises reject with. `code` is the server's (`invalid`, `too_large`, `forbidden`,
 * `not_found`, `banned`, ...) or the SDK's own: `storage_full`, `storage_unavailable`,
 * `storage_locked`, `storage_version`, `wrong_user`, `outbox_full`, `offline`, `unsupported`,
 * `file_lost`, `discarded` or `closed`.
 */
export class BidaError extends Error implements Failure {
  override readonly name = "BidaError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const invalid = (message: string) => new BidaError("invalid", message);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Names what a `Storage` threw. */
export function storageError(cause: unknown): BidaError {
  if (cause instanceof BidaError) return cause;
  const { name, code } = (cause ?? {}) as { name?: string; code?: unknown };
  const [kind, summary] =
    name === "QuotaExceededError" || code === "SQLITE_FULL"
      ? ["storage_full", "Local storage is full; free some space"]
      : ["storage_unavailable", "Local storage is unavailable"];
  return new BidaError(kind, `${summary} (${messageOf(cause)})`, { cause });
}

/** The part of an error that can be stored or passed to another tab. */
export function failureOf({ code, message }: Failure): Failure {
  return { code, message };
}

export function errorOf({ code, message }: Failure): BidaError {
  return new BidaError(code, message);
}
