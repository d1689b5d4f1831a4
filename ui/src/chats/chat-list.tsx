import { Search } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Placeholder } from "../controls/placeholder";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { ChatRow } from "./chat-row";
import { titleOf } from "./names";
import { useSteadyOrder } from "./use-steady-order";
import { useReader } from "./use-title";

/** A connection may watch only so many users, so presence is shown for the top of the list. */
const WATCHED_CHATS = 50;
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
  if (!isLoading) return <Placeholder title={text.chats.empty} detail={text.chats.emptyDetail} />;
  return (
    <div class="placeholder">
      <p>{text.common.loading}</p>
    </div>
  );
}

/** With `takeFocus`, closing a chat puts the focus back on its row. */
export function ChatList({ current, takeFocus }: { current?: string; takeFocus: boolean }) {
  const reader = useReader();
  const text = reader.text.chats;
  const { client } = useKit();
  const chats = useLive(client.chats);
  const outbox = useLive(client.outbox);
  const withRefusals = new Set(
    outbox.flatMap(({ state, request }) => (state === "failed" && request.type === "send" ? request.chat : [])),
  );
  const [query, setQuery] = useState("");
  const [rowCount, setRowCount] = useState(STEP_ROWS);
  const wanted = query.trim().toLowerCase();
  const matches = wanted
    ? chats.filter(({ chat, name }) => titleOf(chat, name, reader).toLowerCase().includes(wanted))
    : chats;
  const { ordered, hold, release } = useSteadyOrder(matches);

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

  if (chats.length === 0) return <NoChats />;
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
      {ordered.length === 0 && (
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
            watched={index < WATCHED_CHATS}
          />
        ))}
      </ul>
    </>
  );
}
