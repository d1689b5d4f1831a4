const REQUEST_TIMEOUT_MS = 20_000;
/** Someone is watching the page, so past this much waiting they are told that the server is busy. */
const PATIENCE_MS = 30_000;
const LEAST_WAIT_MS = 1_000;

/** The server's `error` or `bye`, or else the code `unreachable` or `busy`. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message = "",
    /** The token is of no more use. */
    readonly endsSession = false,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): error is Failure {
  return error instanceof Failure && error.code === code;
}

async function send(token: string, type: string, body: string): Promise<Response> {
  try {
    const headers = { Authorization: `Bearer ${token}` };
    return await fetch(`/v1/${type}`, {
      method: "POST",
      headers,
      body,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
  } catch {
    throw new Failure("unreachable");
  }
}

async function answerOf<Answer>(response: Response): Promise<Answer> {
  // What is not JSON was cut short, or is a proxy's page of errors.
  const frame = (await response.json().catch(() => undefined)) as { code?: string; message?: string } | undefined;
  if (frame && response.ok) return frame as Answer;
  if (!frame?.code) throw new Failure("unreachable");
  throw new Failure(frame.code, frame.message, response.status === 401);
}

/**
 * Makes one request, and rejects with a `Failure`. After a 429 or a 503 it waits for `Retry-After` and sends the same body,
 * so a write keeps its id. `signal` stops the repeats.
 */
export async function post<Answer>(token: string, type: string, fields: object, signal?: AbortSignal): Promise<Answer> {
  const body = JSON.stringify(fields);
  let waitedMs = 0;
  for (;;) {
    signal?.throwIfAborted();
    const response = await send(token, type, body);
    if (response.status !== 429 && response.status !== 503) return answerOf(response);
    const waitMs = Math.max(LEAST_WAIT_MS, Number(response.headers.get("Retry-After")) * 1000 || 0);
    waitedMs += waitMs;
    if (waitedMs > PATIENCE_MS) throw new Failure("busy");
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}
