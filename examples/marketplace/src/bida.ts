import { setTimeout as sleep } from "node:timers/promises";
import type { components, paths } from "../generated/api.js";
import { BIDA_URL } from "./settings.js";
import { chatToken } from "./tokens.js";

export type Schemas = components["schemas"];
type Post<Body> = { post: { requestBody: { content: { "application/json": Body } } } };
type Bodies = { [Path in keyof paths]: paths[Path] extends Post<infer Body> ? Body : never };

const ATTEMPTS = 6;
const TIMEOUT_MS = 10_000;

/** Makes a write as the shop. Asking again is safe, since the body keeps its `id`. */
export async function write<Path extends keyof Bodies>(path: Path, body: Bodies[Path]): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (attempt > 0) await sleep(500 * 2 ** attempt);
    const response = await fetch(BIDA_URL + path, {
      method: "POST",
      headers: { authorization: `Bearer ${await chatToken("shop", { role: "admin" })}` },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => undefined);
    if (response?.ok) return;
    if (response && response.status < 500) throw new Error(`Bida refused ${path}: ${await response.text()}`);
  }
  throw new Error(`Bida did not answer ${path}`);
}
