import { SignJWT } from "jose";
import { BIDA_SECRET } from "./settings.js";

export function chatToken(user: string, claims: { role?: "admin" } = {}): Promise<string> {
  return new SignJWT(claims)
    .setProtectedHeader({ alg: "HS256" })
    .setSubject(user)
    .setAudience("bida")
    .setIssuedAt()
    .setExpirationTime("1h")
    .sign(new TextEncoder().encode(BIDA_SECRET));
}
