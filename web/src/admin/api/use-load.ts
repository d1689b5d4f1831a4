import { useEffect, useState } from "preact/hooks";

export type Loaded<Value> =
  { state: "loading" } | { state: "failed"; error: unknown; retry(): void } | { state: "done"; value: Value };

/** Loads once, when the component appears. To load something else, give the component another `key`. */
export function useLoad<Value>(load: (signal: AbortSignal) => Promise<Value>): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ state: "loading" });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const mounted = new AbortController();
    const retry = () => {
      setLoaded({ state: "loading" });
      setAttempt(attempt + 1);
    };
    load(mounted.signal).then(
      (value) => setLoaded({ state: "done", value }),
      (error: unknown) => setLoaded({ state: "failed", error, retry }),
    );
    return () => mounted.abort();
  }, [attempt]);
  return loaded;
}
