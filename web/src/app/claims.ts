export interface Claims {
  user: string;
  role?: string;
  expiresAtMs: number;
}

/** What a JWT says of itself, or undefined if it is none or names no user. Only the server can tell whether it is true. */
export function claimsOf(token: string): Claims | undefined {
  if (!/^[\w.-]+$/.test(token)) return undefined;
  try {
    const [, payload = ""] = token.split(".");
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const json = new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    const { sub, role, exp = 0 } = JSON.parse(json) as { sub?: string | number; role?: string; exp?: number };
    return sub == null ? undefined : { user: String(sub), role, expiresAtMs: exp * 1000 };
  } catch {
    return undefined;
  }
}
