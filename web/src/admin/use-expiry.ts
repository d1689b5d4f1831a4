import { useEffect } from "preact/hooks";
import { query } from "./api/requests";

const CHECK_MS = 5_000;

/**
 * Takes an idle page off the screen once its token has expired. This device's clock may be wrong, so the server is asked,
 * and its refusal ends the session like any other.
 */
export function useExpiry(expiresAtMs: number): void {
  useEffect(() => {
    const timer = setInterval(() => {
      if (Date.now() >= expiresAtMs) query("overview", {}, AbortSignal.timeout(CHECK_MS)).catch(() => undefined);
    }, CHECK_MS);
    return () => clearInterval(timer);
  }, [expiresAtMs]);
}
