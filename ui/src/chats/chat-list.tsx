import { ChevronDown, ChevronRight, Search } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Placeholder } from "../controls/placeholder";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { ChatRow } from "./chat-row";
import { useCleared } from "./use-cleared";
import { useSearch } from "./use-search";
import { useSteadyOrder } from "./use-steady-order";

/** Rows are rendered this many at a time, as the user scrolls. */
const STEP_ROWS = 100;
const EDGE_PX = 600;

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as HTMLElement).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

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

/** With `takeFocus`, closing a chat puts the focus back on its row. */
export function ChatList({ current, takeFocus }: { current?: string; takeFocus: boolean }) {
  const text = useText().chats;
  const { client } = useKit();
  const chats = useLive(client.chats);
  const outbox = useLive(client.outbox);
  const withRefusals = new Set(
    outbox.flatMap(({ state, request }) => (state === "failed" && request.type === "send" ? request.chat : [])),
  );
  const [query, setQuery] = useState("");
  const [rowCount, setRowCount] = useState(STEP_ROWS);
  const { ordered, hold, release } = useSteadyOrder(useSearch(chats, query));
  const cleared = useCleared(chats);
  const foundCleared = useSearch(cleared, query);
  const [isUnfolded, setUnfolded] = useState(false);
  const isSearching = query.trim() !== "";

  const list = useRef<HTMLUListElement>(null);
  const closed = useRef<string>();
  useLayoutEffect(() => {
    if (current !== undefined) closed.current = current;
    else if (takeFocus && closed.current !== undefined) {
      const row = list.current?.querySelector<HTMLElement>(`[data-chat="${CSS.escape(closed.current)}"]`);
      (row ?? list.current?.closest("section"))?.focus();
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
    <>
      <label class="search">
        <Search />
        <input
          type="search"
          class="grow"
          aria-label={text.search}
          placeholder={text.search}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </label>
      {chats.length === 0 && !isSearching && <NoChats />}
      {isSearching && ordered.length === 0 && foundCleared.length === 0 && (
        <p class="list-edge" role="status">
          {text.noMatch}
        </p>
      )}
      <ul
        ref={list}
        class="chat-list"
        onKeyDown={moveFocus}
        onScroll={showMore}
        onPointerMove={hold}
        onPointerDown={hold}
        onMouseLeave={release}
      >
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
            <ul class="chat-list" aria-label={text.cleared} onKeyDown={moveFocus}>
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
    </>
  );
}
