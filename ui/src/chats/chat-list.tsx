import { ChevronDown, ChevronRight } from "lucide-preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Placeholder } from "../controls/placeholder";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { moveFocus } from "../search/move-focus";
import { Results } from "../search/results";
import { NOTHING_TYPED, SearchField } from "../search/search-field";
import { useCanSearch } from "../search/use-message-search";
import { ChatRow } from "./chat-row";
import { NavigationContext } from "./navigation";
import { useCleared } from "./use-cleared";
import { useSearch } from "./use-search";
import { useSteadyOrder } from "./use-steady-order";

/** Rows are rendered this many at a time, as the user scrolls. */
const STEP_ROWS = 100;
const EDGE_PX = 600;

function NoChats() {
  const { client } = useKit();
  const text = useText();
  const { state, syncing, reason } = useLive(client.status);
  const isLoading = syncing || (state === "connecting" && !reason);
  const detail = useLive(client.directChats) === "none" ? text.chats.waitDetail : text.chats.emptyDetail;
  if (!isLoading) return <Placeholder title={text.chats.empty} detail={detail} />;
  return (
    <div class="placeholder">
      <p>{text.common.loading}</p>
    </div>
  );
}

/** With `takeFocus`, closing a chat puts the focus back on its row, or on the search result that led to it. */
export function ChatList({ current, takeFocus }: { current?: string; takeFocus: boolean }) {
  const { chats: text, search } = useText();
  const navigation = useContext(NavigationContext);
  const { client } = useKit();
  const chats = useLive(client.chats);
  const outbox = useLive(client.outbox);
  const withRefusals = new Set(
    outbox.flatMap(({ state, request }) => (state === "failed" && request.type === "send" ? request.chat : [])),
  );
  const [typed, setTyped] = useState(NOTHING_TYPED);
  const canSearch = useCanSearch();
  const [rowCount, setRowCount] = useState(STEP_ROWS);
  const { ordered, hold, release } = useSteadyOrder(useSearch(chats, typed.text));
  const cleared = useCleared(chats);
  const foundCleared = useSearch(cleared, typed.text);
  const [isUnfolded, setUnfolded] = useState(false);
  const isSearching = typed.text.trim() !== "";

  const list = useRef<HTMLDivElement>(null);
  const closed = useRef<string>();
  useLayoutEffect(() => {
    if (current !== undefined) closed.current = current;
    else if (takeFocus && closed.current !== undefined) {
      const result = list.current?.querySelector<HTMLElement>(".result[aria-current]");
      const row = list.current?.querySelector<HTMLElement>(`[data-chat="${CSS.escape(closed.current)}"]`);
      (result ?? row ?? list.current?.closest("section"))?.focus();
      closed.current = undefined;
    }
  }, [current, takeFocus]);

  const showMore = ({ currentTarget }: Event) => {
    const { scrollHeight, scrollTop, clientHeight } = currentTarget as HTMLElement;
    if (scrollHeight - scrollTop - clientHeight < EDGE_PX && rowCount < ordered.length)
      setRowCount(rowCount + STEP_ROWS);
  };

  if (chats.length === 0 && cleared.length === 0) return <NoChats />;
  return (
    <div ref={list} class="chat-finder" onKeyDown={moveFocus}>
      <SearchField label={canSearch ? search.everywhere : text.search} typed={typed} onType={setTyped} />
      {chats.length === 0 && !isSearching && <NoChats />}
      {isSearching && !canSearch && ordered.length === 0 && foundCleared.length === 0 && (
        <p class="list-edge" role="status">
          {text.noMatch}
        </p>
      )}
      <ul class="chat-list" onScroll={showMore} onPointerMove={hold} onPointerDown={hold} onMouseLeave={release}>
        {ordered.slice(0, rowCount).map((summary, index) => (
          <ChatRow
            key={summary.chat}
            summary={summary}
            current={summary.chat === current}
            hasRefusal={withRefusals.has(summary.chat)}
            index={index}
          />
        ))}
      </ul>
      {foundCleared.length > 0 && (
        <div class="cleared-chats">
          {isSearching ? (
            <p class="cleared-title">{text.cleared}</p>
          ) : (
            <button
              type="button"
              class="cleared-title"
              aria-expanded={isUnfolded}
              onClick={() => setUnfolded(!isUnfolded)}
            >
              {isUnfolded ? <ChevronDown /> : <ChevronRight />}
              {text.cleared}
            </button>
          )}
          {(isSearching || isUnfolded) && (
            <ul class="chat-list" aria-label={text.cleared}>
              {foundCleared.map((summary, index) => (
                <ChatRow
                  key={summary.chat}
                  summary={summary}
                  current={summary.chat === current}
                  hasRefusal={false}
                  index={index}
                />
              ))}
            </ul>
          )}
        </div>
      )}
      {canSearch && typed.query !== "" && (
        <div class="found-messages">
          <h2>{search.messages}</h2>
          <Results query={typed.query} openChat={current} onChoose={({ chat, seq }) => navigation?.open(chat, seq)} />
        </div>
      )}
    </div>
  );
}
