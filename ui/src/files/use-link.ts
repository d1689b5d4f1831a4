import type { Client } from "bida";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../kit";

/** The wait before each new try. The first is at once, since the usual cause is a link that has expired. */
const RETRY_DELAYS_MS = [0, 500, 2_000, 5_000];
/** A failure this long after the last one has another cause, such as the expiry of the next link. */
const UNRELATED_AFTER_MS = 30_000;

export interface Link {
  /** A new object for each try, even if the address is the same. The last one stays until the next has come. */
  source?: { url: string; attempt: number };
  /** It has given up until `retry`, or until the client connects again. */
  hasFailed: boolean;
  /** Reports that the address did not load. */
  onError(): void;
  retry(): void;
}

/** An address for an `<img>` or a player. It is asked for only while there is a `file`, and again after a failure. */
export function useLink(client: Client | undefined, file: string | undefined): Link {
  const isOnline = useLive(file === undefined ? undefined : client?.status)?.state === "online";
  const [source, setSource] = useState<Link["source"]>();
  const [attempt, setAttempt] = useState({ number: 0, delayMs: 0 });
  const [hasFailed, setFailed] = useState(false);
  const failures = useRef({ count: 0, lastAtMs: -Infinity });

  const tryAfter = (delayMs: number) => setAttempt(({ number }) => ({ number: number + 1, delayMs }));
  const onError = () => {
    const { count, lastAtMs } = failures.current;
    const earlier = performance.now() - lastAtMs < UNRELATED_AFTER_MS ? count : 0;
    failures.current = { count: earlier + 1, lastAtMs: performance.now() };
    const delayMs = RETRY_DELAYS_MS[earlier];
    if (delayMs === undefined) setFailed(true);
    else tryAfter(delayMs);
  };
  const retry = () => {
    failures.current.count = 0;
    setFailed(false);
    tryAfter(0);
  };

  useEffect(() => {
    if (file === undefined || !client) return undefined;
    let isCurrent = true;
    const ask = () =>
      client.files.link(file).then(
        ({ url }) => {
          if (!isCurrent) return;
          setSource({ url, attempt: attempt.number });
          setFailed(false);
        },
        () => isCurrent && (client.status.get().state === "online" ? onError() : setFailed(true)),
      );
    const timer = setTimeout(ask, attempt.delayMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [client, file, attempt]);

  useEffect(() => {
    if (isOnline && hasFailed) retry();
  }, [isOnline]);

  return { source, hasFailed, onError, retry };
}
