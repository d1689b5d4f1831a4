import type { Client, Search, SearchOptions, SearchState } from "../api.js";
import { messagesPrefix } from "../core/records.js";
import { failureOf, type Failure } from "../errors.js";
import { isSameJson } from "../json.js";
import type { SearchResult } from "../protocol.js";
import { Timer } from "../timer.js";
import { MAX_SEARCH_REPEATS, MAX_SEARCH_REQUESTS, SEARCH_AGAIN_MS, SEARCH_RESULTS } from "../tuning.js";
import { sameParts, whileSubscribed } from "./live.js";
import type { CommitListener, Replica } from "./replica.js";

export const UNANSWERED: SearchState = { results: [], loading: true, hasMore: false, behind: false, truncated: false };

/** Tells whether a commit has erased or replaced what a result says. */
type Erasure = (result: SearchResult) => boolean;

/** The results are only in memory. They are never merged into the chats, so events can take them away but not change them. */
export function makeSearch(replica: Replica, client: Client, options: SearchOptions): Search {
  const { limit = SEARCH_RESULTS } = options;
  const timer = new Timer();
  let state = UNANSWERED;
  /** How many times the app has asked for `limit` results. It is 0 while nobody subscribes. */
  let rounds = 0;
  /** How many times it has asked again because the index was behind. */
  let repeats = 0;
  /** A message that was sent after this time is not one that the search misses. */
  let beganAt = 0;
  /** Where the next load goes on. Without it, a load starts from the newest and replaces the results. */
  let next: string | undefined;
  /** What was erased since the latest load began, which its answers may still hold. Each load has its own list. */
  let erasures: Erasure[] | undefined;

  function show(fields: Partial<SearchState>): void {
    const changed = { ...state, ...fields };
    if (!sameParts(changed, state)) state = changed;
    replica.subscriptions.notify();
  }

  async function load(): Promise<void> {
    const own: Erasure[] = (erasures = []);
    let page = next;
    let { results, behind, truncated } = page ? state : UNANSWERED;
    let requestsLeft = MAX_SEARCH_REQUESTS * (page ? 1 : rounds);
    timer.clear();
    try {
      do {
        const elapsedMs = Date.now() - beganAt;
        const answer = await client.query({ ...options, type: "search", page, limit: rounds * limit - results.length });
        if (erasures !== own) return;
        results = [...results, ...answer.results];
        behind ||= !!answer.behind && (answer.behindMs ?? elapsedMs) >= elapsedMs;
        truncated ||= !!answer.truncated;
        page = answer.next;
      } while (page && results.length < rounds * limit && --requestsLeft);
    } catch (error) {
      if (erasures !== own) return;
      erasures = undefined;
      return show({ loading: false, error: failureOf(error as Failure) });
    }
    erasures = undefined;
    next = page;
    if (behind && repeats < MAX_SEARCH_REPEATS) timer.set(SEARCH_AGAIN_MS * 2 ** repeats++, reload);
    results = results.map(
      (found) => state.results.find((old) => old.at === found.at && isSameJson(old, found)) ?? found,
    );
    results = own.reduce(without, sameParts(results, state.results) ? state.results : results);
    show({ results, loading: false, hasMore: !!page, behind, truncated, error: undefined });
  }

  function reload(): void {
    next = undefined;
    void load();
  }

  function refresh(): void {
    repeats = 0;
    beganAt = Date.now();
    if (rounds) reload();
  }

  /** An edited message may still match, and a chat's copy may be dropped with its messages intact, so it also asks again. */
  function without(results: readonly SearchResult[], isErased: Erasure): readonly SearchResult[] {
    if (!results.some(isErased)) return results;
    next = undefined;
    timer.set(SEARCH_AGAIN_MS, refresh);
    return results.filter((result) => !isErased(result));
  }

  const onCommit: CommitListener = (changes, sightings) => {
    const isErased: Erasure = ({ chat, seq }) =>
      changes.some((change) => change.op === "clear" && messagesPrefix(chat).startsWith(change.prefix)) ||
      sightings.some(
        (seen) =>
          seen.chat === chat &&
          (seen.type === "expired"
            ? seq <= seen.seq
            : (seen.type === "edited" || seen.type === "recalled") && seen.seq === seq),
      );
    erasures?.push(isErased);
    const results = without(state.results, isErased);
    // The replica tells the subscribers once its turn has ended.
    if (results !== state.results) state = { ...state, results };
  };

  const counted = whileSubscribed(() => {
    rounds = 1;
    replica.onCommit.add(onCommit);
    refresh();
    const stopWatching = client.status.subscribe((status) => {
      if (status.state === "stopped") timer.clear();
      if (status.state === "online" && state.error) refresh();
    });
    return () => {
      stopWatching();
      replica.onCommit.delete(onCommit);
      timer.clear();
      rounds = 0;
      erasures = undefined;
      state = UNANSWERED;
    };
  });

  return {
    ...replica.subscriptions.live(() => state, counted),
    refresh,
    loadMore() {
      if (state.loading || !state.hasMore) return;
      // A round that has failed is still to be filled.
      if (!state.error) rounds++;
      void load();
      show({ loading: true });
    },
  };
}
