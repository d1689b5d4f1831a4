import type { ChatSummary } from "bida";
import { BellOff, Search } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useClient, useLive } from "../app/client";
import { chatLink } from "../app/route";
import { StatusMark } from "../conversation/status-mark";
import { t } from "../i18n";
import { formatRecent } from "../i18n/time";
import { Avatar } from "../ui/avatar";
import { Badge } from "../ui/badge";
import { peerOf, previewOf, titleOf } from "./names";
import { usePresence } from "./use-presence";

/** A connection may watch only so many users, so presence is shown for the top of the list. */
const WATCHED_CHATS = 50;

function Preview({ summary }: { summary: ChatSummary }) {
  const { last, chat } = summary;
  const typists = useLive(useClient().chat(chat).typing);
  if (typists.length > 0) return <span class="lively">{t().conversation.typing}</span>;
  if (!last) return null;
  const named = peerOf(chat) === undefined && !last.system;
  return (
    <>
      {named && (
        <>
          <bdi>{last.mine ? t().common.you : last.from}</bdi>:{" "}
        </>
      )}
      <bdi>{previewOf(last)}</bdi>
    </>
  );
}

function ChatRow({ summary, current, watched }: { summary: ChatSummary; current: boolean; watched: boolean }) {
  const { chat, last, unread, muted } = summary;
  const peer = peerOf(chat);
  const online = usePresence(watched ? peer : undefined);
  const title = titleOf(chat, summary, useClient().user);
  return (
    <li>
      <a class="chat-link" href={chatLink(chat)} aria-current={current ? "page" : undefined}>
        <Avatar name={peer ?? title} group={peer === undefined} online={online} />
        <span class="grow">
          <span class="row">
            <span class="chat-name grow one-line">
              <bdi>{title}</bdi>
            </span>
            {last && last.seq === undefined && <StatusMark state={last.state} />}
            {last && <time>{formatRecent(last.at)}</time>}
          </span>
          <span class="row soft">
            <span class="chat-preview grow one-line">
              <Preview summary={summary} />
            </span>
            {muted && <BellOff role="img" aria-label={t().chats.muted} />}
            <Badge count={unread} muted={muted} />
          </span>
        </span>
      </a>
    </li>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as HTMLElement).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}

export function ChatList({ current }: { current?: string }) {
  const client = useClient();
  const chats = useLive(client.chats);
  const { syncing } = useLive(client.status);
  const [query, setQuery] = useState("");
  const text = t().chats;
  const wanted = query.trim().toLowerCase();
  const shown = chats.filter((summary) => titleOf(summary.chat, summary, client.user).toLowerCase().includes(wanted));

  // Closing a chat puts the focus back on its row.
  const list = useRef<HTMLUListElement>(null);
  const previous = useRef(current);
  useLayoutEffect(() => {
    if (current === undefined && previous.current !== undefined) {
      list.current?.querySelector<HTMLElement>(`a[href="${chatLink(previous.current)}"]`)?.focus();
    }
    previous.current = current;
  }, [current]);

  if (chats.length === 0) {
    return (
      <div class="placeholder">
        {syncing ? (
          <p>{t().common.loading}</p>
        ) : (
          <>
            <h2>{text.empty}</h2>
            <p>{text.emptyDetail}</p>
          </>
        )}
      </div>
    );
  }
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
      {shown.length === 0 && (
        <p class="list-edge" role="status">
          {text.noMatch}
        </p>
      )}
      <ul ref={list} class="chat-list" onKeyDown={moveFocus}>
        {shown.map((summary, index) => (
          <ChatRow
            key={summary.chat}
            summary={summary}
            current={summary.chat === current}
            watched={index < WATCHED_CHATS}
          />
        ))}
      </ul>
    </>
  );
}
