/**
 * A tab whose Web Lock is stolen keeps running, so the lock alone cannot make it the only writer. Each leader first
 * records that the term before its own has ended, and every write checks in its own transaction that its term has not.
 */

import type { Change, Storage } from "../storage/storage.js";

const TERMS = "term/";
const CURRENT = `${TERMS}current`;
const ENDED = `${TERMS}ended/`;
/** A tab that wakes after more changes of leader than this has only the loss of its lock to stop it. */
const MAX_ENDED_TERMS = 1000;

const markEnded = (term: number): Change => ({ op: "put", key: ENDED + term, value: true, ifAbsent: true });

/** Ends the current term and returns the next. With `replaceAll`, the same transaction leaves no other record but those. */
export async function beginTerm(storage: Storage, { replaceAll }: { replaceAll?: Change[] } = {}): Promise<number> {
  const records = new Map(await storage.scan({ prefix: TERMS }));
  const previous = (records.get(CURRENT) as number | undefined) ?? 0;
  // The clock keeps terms rising even when the browser has cleared the store.
  const term = Math.max(previous + 1, Date.now());
  records.delete(CURRENT);
  const endedKeys = [...records.keys()];
  const changes: Change[] = [markEnded(previous)];
  if (replaceAll) {
    changes.push({ op: "clear", prefix: "" }, markEnded(previous), ...replaceAll);
    for (const key of endedKeys) changes.push({ op: "put", key, value: true });
  }
  for (const key of endedKeys.slice(0, -MAX_ENDED_TERMS)) changes.push({ op: "delete", key });
  await storage.write([...changes, { op: "put", key: CURRENT, value: term }]);
  return term;
}

/** Changes that leave no trace, but make their write fail if the term has ended. */
export function fence(term: number): Change[] {
  return [markEnded(term), { op: "delete", key: ENDED + term }];
}

export function isFenced(error: unknown): boolean {
  return (error as Error | undefined)?.name === "ConstraintError";
}
