import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { query } from "../api/requests";
import { advance, NO_OVERVIEW, type Overview } from "./readings";

const POLL_MS = 2_000;
/** An answer that is this late is shown as a failure, though it is still waited for. */
const LATE_MS = 5_000;

/** It outlasts the page, so that the charts are still there after a look at another. */
const overview = signal(NO_OVERVIEW);

/** Polls while the component is shown and its tab is visible. `isStale` says that the server is not answering. */
export function useOverview(): Overview & { isStale: boolean } {
  const [isStale, setStale] = useState(false);
  useEffect(() => {
    const mounted = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    const ask = async () => {
      const late = setTimeout(() => setStale(true), LATE_MS);
      try {
        const { nodes } = await query("overview", {}, mounted.signal);
        if (!mounted.signal.aborted) overview.value = advance(overview.peek(), nodes);
        setStale(false);
      } catch {
        setStale(true);
      }
      clearTimeout(late);
    };
    const poll = async () => {
      if (!document.hidden) await ask();
      if (!mounted.signal.aborted) timer = setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      mounted.abort();
      clearTimeout(timer);
    };
  }, []);
  return { ...overview.value, isStale };
}
