/** The support token lasts as long as its tab. It is in no address, and in no storage that other tabs or the chat read. */

import { signal } from "@preact/signals";
import { claimsOf, type Claims } from "../app/claims";
import { Failure, post } from "./api/http";

const STORAGE_KEY = "bida.support-token";

export interface Session extends Claims {
  token: string;
}

function store(token: string | undefined): void {
  try {
    if (token === undefined) sessionStorage.removeItem(STORAGE_KEY);
    else sessionStorage.setItem(STORAGE_KEY, token);
  } catch {
    // Where storage is refused, the session lasts until a reload.
  }
}

function restore(): Session | undefined {
  try {
    const token = sessionStorage.getItem(STORAGE_KEY) ?? "";
    const claims = claimsOf(token);
    return claims && { ...claims, token };
  } catch {
    return undefined;
  }
}

export const session = signal(restore());

/** The code with which the server ended the last session, if it did. */
export const endedBy = signal<string | undefined>(undefined);

export function endSession(code?: string): void {
  store(undefined);
  endedBy.value = code;
  session.value = undefined;
}

/** Rejects with a `Failure`, whose code may also be `not_a_token` or `admin_token`. */
export async function signIn(token: string): Promise<void> {
  const claims = claimsOf(token);
  if (!claims) throw new Failure("not_a_token");
  // The server would take it, but it can do far more than the console needs, and leaves nothing in the audit log.
  if (claims.role === "admin") throw new Failure("admin_token");
  await post(token, "overview", {});
  store(token);
  endedBy.value = undefined;
  session.value = { ...claims, token };
}
