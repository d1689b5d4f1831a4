const BEAT_MS = 2000;
/** More than a busy event loop makes a timer late. */
const SLEEP_MS = 5000;

/**
 * Beats every few seconds, and tells whether the wall clock has jumped since the last beat. That is the one sign of a
 * sleep that every platform gives: timers and `performance.now()` may stand still through it. Returns how to stop.
 */
export function startHeartbeat(beat: (hasSlept: boolean) => void): () => void {
  let lastBeatAt = Date.now();
  const interval = setInterval(() => {
    const driftMs = Date.now() - lastBeatAt - BEAT_MS;
    lastBeatAt = Date.now();
    beat(Math.abs(driftMs) > SLEEP_MS);
  }, BEAT_MS);
  return () => clearInterval(interval);
}
