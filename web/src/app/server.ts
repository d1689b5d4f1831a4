import { storedSignal } from "./stored-signal";

const REQUEST_TIMEOUT_MS = 10_000;

/** The server answered, and said no. Any other failure means that it could not be reached. */
export class Refusal extends Error {
  constructor(readonly code: string) {
    super(`The server answered ${code}`);
  }
}

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  const body = (await response.json()) as T & { code?: string };
  if (!response.ok) throw new Refusal(body.code ?? String(response.status));
  return body;
}

/** Whether the server runs with --demo: the last answer, so that it is known offline too. Null until the first. */
export const isDemo = storedSignal<boolean | null>("bida.demo", null);

export async function loadServerInfo(): Promise<void> {
  try {
    isDemo.value = (await call<{ demo: boolean }>("/v1/info")).demo;
  } catch {
    isDemo.value ??= false;
  }
}

export async function fetchDemoToken(user: string): Promise<string> {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ user }) };
  try {
    return (await call<{ token: string }>("/v1/demo/token", request)).token;
  } catch (error) {
    // The server may have been restarted without --demo.
    if (error instanceof Refusal) await loadServerInfo();
    throw error;
  }
}

/** Makes the cheapest query there is, so that a bad token is refused before anything is stored for it. */
export async function verifyToken(token: string): Promise<void> {
  await call("/v1/unread", { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: "{}" });
}
