import { createHmac } from "node:crypto";

/** The secret that test servers get unless a test chooses another. */
export const TEST_SECRET = "a secret for tests only, 32 bytes or more";

export interface TokenOptions {
  admin?: boolean;
  support?: boolean;
  /** Negative for a token that has already expired. */
  ttlSeconds?: number;
  secret?: string;
  /** Added to the usual claims, or replacing them; `undefined` leaves one out. */
  claims?: Record<string, unknown>;
  algorithm?: "HS256" | "HS384" | "HS512" | "none";
  /** Added to the usual header, or replacing its fields. */
  header?: Record<string, unknown>;
}

/** Signs a token as an app's back end would, without any of Bida's code. */
export function makeToken(user: string | number, options: TokenOptions = {}): string {
  const { admin = false, support = false, ttlSeconds = 3600, secret = TEST_SECRET, algorithm = "HS256" } = options;
  const iat = Date.now() / 1000;
  const exp = Math.ceil(iat) + ttlSeconds;
  const role = admin ? "admin" : support ? "support" : undefined;
  const claims = { sub: user, aud: "bida", iat, exp, role, ...options.claims };
  const signed = [{ alg: algorithm, typ: "JWT", ...options.header }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  if (algorithm === "none") return `${signed}.`;
  return `${signed}.${createHmac(algorithm.replace("HS", "sha"), secret).update(signed).digest("base64url")}`;
}
