import type { SearchResult } from "bida";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLanguage } from "../i18n";
import { useKit, useLive } from "../kit";
import { ResultRow } from "./result-row";
import { isTooLong, useMessageSearch, type Found } from "./use-message-search";

/** More results are loaded when the user scrolls this near to the end of the list. */
const EDGE_PX = 200;
/** The index is behind for a moment after every message, which is not worth a note. */
const BEHIND_NOTE_AFTER_MS = 1500;

interface Props {
  /** It is not blank. */
  query: string;
  /** Searches this chat alone. */
  chat?: string;
  /** A result stays marked as chosen until this is another chat. */
  openChat?: string;
  onChoose: (result: SearchResult) => void;
}

type Place = Pick<SearchResult, "chat" | "seq">;

const keyOf = ({ chat, seq }: Place) => `${seq} ${chat}`;

function useHasLasted(isSo: boolean, delayMs: number): boolean {
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    if (!isSo) return setLasted(false);
    const timer = setTimeout(() => setLasted(true), delayMs);
    return () => clearTimeout(timer);
  }, [isSo]);
  return isSo && hasLasted;
}

/** Says what was found, and why that may not be all. A screen reader hears each change of it. */
function Summary({ found, isStale }: { found?: Found; isStale: boolean }) {
  const { client } = useKit();
  const { text: strings, describe } = useLanguage();
  const text = strings.search;
  const { state, reason } = useLive(client.status);
  const isCutOff = state !== "online" && reason !== undefined;
  const { results = [], error, behind = false, truncated, hasMore = false } = found ?? {};
  const isLate = useHasLasted(behind, BEHIND_NOTE_AFTER_MS);

  const outcome = () => {
    if (isCutOff && (error || isStale)) return <p>{text.offline}</p>;
    if (!found) return <p>{text.searching}</p>;
    if (error) return <p class="error-text">{text.failed(describe(error))}</p>;
    if (results.length > 0) return <p class="visually-hidden">{text.count(results.length, hasMore)}</p>;
    if (behind && !isLate) return <p>{text.searching}</p>;
    return <p>{hasMore ? text.noneSoFar : text.none}</p>;
  };
  return (
    <div class="search-notes">
      <div role="status">
        {outcome()}
        {truncated && <p>{text.truncated}</p>}
        {isLate && !error && <p>{text.behind}</p>}
      </div>
      {(error ?? isLate) && !isCutOff && (
        <button type="button" class="link-button" onClick={found?.refresh}>
          {text.again}
        </button>
      )}
    </div>
  );
}

function ResultList({ query, chat, openChat, onChoose }: Props) {
  const { text } = useLanguage();
  const { found, isStale } = useMessageSearch(query, chat);
  const [chosen, setChosen] = useState<Place>();
  useLayoutEffect(() => {
    if (openChat !== undefined) setChosen((now) => (now?.chat === openChat ? now : undefined));
  }, [openChat]);
  const chosenKey = chosen && keyOf(chosen);
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [found?.query]);
  const results = found?.results ?? [];
  const tabStop = results.find((result) => keyOf(result) === chosenKey) ?? results[0];

  const onScroll = ({ currentTarget }: Event) => {
    const { scrollHeight, scrollTop, clientHeight } = currentTarget as HTMLElement;
    if (scrollTop > 0 && scrollHeight - scrollTop - clientHeight < EDGE_PX && !found?.error) found?.loadMore();
  };
  const choose = (result: SearchResult) => {
    setChosen({ chat: result.chat, seq: result.seq });
    onChoose(result);
  };

  return (
    <>
      <Summary found={found} isStale={isStale} />
      <div ref={scroller} class="results" tabIndex={-1} aria-busy={isStale} onScroll={onScroll}>
        <ul aria-label={text.search.results}>
          {results.map((result) => (
            <ResultRow
              key={keyOf(result)}
              result={result}
              query={found?.query ?? query}
              namesChat={chat === undefined}
              isChosen={keyOf(result) === chosenKey}
              isTabStop={result === tabStop}
              onChoose={() => choose(result)}
            />
          ))}
        </ul>
        {found?.hasMore && (
          <button type="button" class="link-button more-results" onClick={found.loadMore}>
            {found.loading ? text.search.searching : text.search.more}
          </button>
        )}
      </div>
    </>
  );
}

/** The messages that match `query`, the newest first. */
export function Results(props: Props) {
  const { client } = useKit();
  const { text } = useLanguage();
  if (!isTooLong(props.query, client)) return <ResultList {...props} />;
  return (
    <p class="search-notes" role="alert">
      {text.search.tooLong}
    </p>
  );
}
