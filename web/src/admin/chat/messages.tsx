import type { StoredMessage } from "bida";
import { Banner } from "bida-ui/controls/banner.tsx";
import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { useLanguage } from "bida-ui/i18n/index.ts";
import { isSameDay } from "bida-ui/i18n/time.ts";
import { DELETED_USER } from "bida-ui/people/person.ts";
import { ArrowDown, ArrowUp, Info, MessagesSquare, Route as TraceIcon } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasCode } from "../api/http";
import type { HistoryOk } from "../api/protocol";
import { query } from "../api/requests";
import { useLoad } from "../api/use-load";
import { t } from "../i18n";
import { Awaited } from "../parts/states";
import { linkTo, type Place } from "../route";
import type { ChatRef } from "./chat-ref";
import { Message } from "./message";
import { RecallAction } from "./recall-action";

interface Props {
  chatRef: ChatRef;
  place: Place;
}

function Row({ chatRef, message, isTarget }: { chatRef: ChatRef; message: StoredMessage; isTarget: boolean }) {
  const text = t().trace;
  const [wasRecalled, setRecalled] = useState(false);
  const { seq, at, from, id } = message;
  const shown = wasRecalled ? { seq, at, from, id, recalled: true } : message;
  return (
    <Message chatRef={chatRef} message={shown} isHighlighted={isTarget}>
      {from !== DELETED_USER && (
        <a class="icon-button" href={linkTo({ page: "trace", from, id })} title={text.action} aria-label={text.action}>
          <TraceIcon />
        </a>
      )}
      {!shown.recalled && (
        <RecallAction class="icon-button" chatRef={chatRef} message={message} onDone={() => setRecalled(true)} />
      )}
    </Message>
  );
}

function HistoryPage({ chatRef, place, history }: Props & { history: HistoryOk }) {
  const text = t().chat;
  const { formatDay } = useLanguage();
  const list = useRef<HTMLOListElement>(null);
  const { messages, more, moreAfter = false } = history;
  const [first, last] = [messages[0], messages.at(-1)];
  const target = messages.findIndex(({ seq }) => seq === place.seq);
  const isForward = place.seq === undefined && place.before === undefined && place.after !== undefined;
  const hasOlder = isForward ? first?.seq !== 1 : more;
  const hasNewer = isForward ? more : moreAfter || (place.seq === undefined && place.before !== undefined);
  const linkAt = (next: Place) => linkTo({ page: "chat", ...chatRef, ...next });

  // Reading goes on at the message asked for, or at the end of this page that touches the one before.
  useLayoutEffect(() => {
    const rows = [...(list.current?.children ?? [])] as HTMLElement[];
    const start = place.seq === undefined ? rows.at(isForward ? 0 : -1) : rows[target];
    if (!start) scrollTo(0, 0);
    start?.scrollIntoView({ block: "center" });
    start?.focus({ preventScroll: true });
  }, []);

  const toNewest = (
    <a class="button" href={linkAt({})}>
      {text.newest}
    </a>
  );
  if (!first || !last) {
    const isPaging = place.before !== undefined || place.after !== undefined;
    return (
      <Placeholder icon={MessagesSquare} {...text.empty}>
        {isPaging && toNewest}
      </Placeholder>
    );
  }
  return (
    <>
      {place.seq !== undefined && target < 0 && <Banner icon={Info}>{text.missing(place.seq)}</Banner>}
      <div class="list-end">
        {hasOlder ? (
          <a class="button" href={linkAt({ before: first.seq })}>
            <ArrowUp />
            {text.older}
          </a>
        ) : (
          <p class="hint">{first.seq === 1 ? text.start : text.expired}</p>
        )}
      </div>
      <ol ref={list} class="messages">
        {messages.map((message, index) => (
          <li key={message.seq} class="message-row" tabIndex={-1}>
            {!isSameDay(messages[index - 1]?.at ?? NaN, message.at) && <p class="divider">{formatDay(message.at)}</p>}
            <Row chatRef={chatRef} message={message} isTarget={index === target} />
          </li>
        ))}
      </ol>
      {hasNewer && (
        <div class="list-end">
          <a class="button" href={linkAt({ after: last.seq })}>
            <ArrowDown />
            {text.newer}
          </a>
          {toNewest}
        </div>
      )}
    </>
  );
}

/** One page of a chat's history, with what its users have cleared. Each page has its own address. */
export function Messages({ chatRef, place }: Props) {
  const { seq, before, after } = place;
  const bounds = seq === undefined ? { before, after } : { around: seq };
  const loaded = useLoad((signal) => query("history", { ...chatRef, ...bounds, whole: true }, signal));
  if (loaded.state === "failed" && hasCode(loaded.error, "not_found")) {
    return <Placeholder icon={MessagesSquare} {...t().chat.unknown} />;
  }
  return (
    <Awaited loaded={loaded}>{(history) => <HistoryPage chatRef={chatRef} place={place} history={history} />}</Awaited>
  );
}
