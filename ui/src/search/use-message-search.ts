import type { Client, OutboxItem, Search, SearchResult, SearchState } from "bida";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useKit, useLive } from "../kit";

/** A search begins once the user has stopped typing for this long. */
const PAUSE_MS = 250;

export interface Found extends SearchState, Pick<Search, "loadMore" | "refresh"> {
  /** The text that these results are for. */
  query: string;
}

/** Whether the server has search. Its limits arrive with a connection, so this follows the status. */
export function useCanSearch(): boolean {
  const { client } = useKit();
  useLive(client.status);
  return client.limits.searchBytes > 0;
}

export function isTooLong(query: string, client: Client): boolean {
  return new TextEncoder().encode(query).length > client.limits.searchBytes;
}

/** The chat shows a queued recall, edit or clear at once, so the results must not wait for the server either. */
function isErasedBy({ request, state }: OutboxItem, { chat, seq }: SearchResult): boolean {
  if (state === "failed" || !("chat" in request) || request.chat !== chat) return false;
  if (request.type === "clear") return seq <= request.seq;
  return (request.type === "recall" || request.type === "edit") && seq === request.seq;
}

/**
 * The messages that match what the user is typing, or undefined before the first answer. The results of the last query
 * stay, and go on following erasures, until those of the next have come. `isStale` is set meanwhile.
 */
export function useMessageSearch(query: string, chat?: string): { found?: Found; isStale: boolean } {
  const { client } = useKit();
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(query), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);

  const latest = useMemo(
    () => (settled ? { query: settled, search: client.search({ text: settled, chat }) } : undefined),
    [settled, chat],
  );
  const shown = useRef<typeof latest>();
  if (useLive(latest?.search)?.loading === false) shown.current = latest;
  const state = useLive(shown.current?.search);
  const outbox = useLive(client.outbox);
  if (!shown.current || !state) return { isStale: true };

  const { loadMore, refresh } = shown.current.search;
  const results = state.results.filter((result) => !outbox.some((item) => isErasedBy(item, result)));
  const found = { ...state, results, query: shown.current.query, loadMore, refresh };
  return { found, isStale: found.query !== query };
}
