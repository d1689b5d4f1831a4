import { signal } from "@preact/signals";
import type { Chat, Message } from "bida";
import { ChevronDown } from "lucide-preact";
import { useCallback, useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { report, useClient, useLive } from "../app/client";
import { DisplayName, peerOf, previewOf } from "../chats/names";
import { t } from "../i18n";
import { Badge } from "../ui/badge";
import { IconButton } from "../ui/controls";
import { indexOfSeq, type Commands } from "./commands";
import { MessageRow } from "./message-row";
import { useHistory } from "./use-history";
import { useRowWindow } from "./use-row-window";

const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (pageVisible.value = !document.hidden));

interface Props {
  chat: Chat;
  messages: readonly Message[];
  commands: Commands;
  /** Each change brings the list to its end. */
  sendCount: number;
}

/** Reads out each message that arrives, and one's own failures. The rows cannot: scrolling adds rows too. */
function Announcer({ latest, loading }: { latest?: Message; loading: boolean }) {
  const nameOf = useContext(DisplayName);
  const atOpening = useRef<{ latestKey?: string }>();
  if (!loading) atOpening.current ??= { latestKey: latest?.key };
  const isNews = latest && atOpening.current && latest.key !== atOpening.current.latestKey;
  return (
    <div class="visually-hidden" aria-live="polite">
      {isNews && !latest.mine && <p key={latest.key}>{`${nameOf(latest.from)}: ${previewOf(latest)}`}</p>}
      {latest?.state === "failed" && <p key={latest.key}>{t().message.status.failed}</p>}
    </div>
  );
}

/** Arrow keys walk the rows; from the list itself they enter at the last row in view. */
function moveFocus(event: KeyboardEvent): void {
  if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
  const scroller = event.currentTarget as HTMLElement;
  const row = (event.target as HTMLElement).closest("li");
  const bottomPx = scroller.scrollTop + scroller.clientHeight;
  const neighbour = event.key === "ArrowUp" ? row?.previousElementSibling : row?.nextElementSibling;
  const next = row ? neighbour : [...scroller.querySelectorAll("li")].findLast((item) => item.offsetTop < bottomPx);
  event.preventDefault();
  (next as HTMLElement | undefined)?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

export function MessageList({ chat, messages, commands, sendCount }: Props) {
  const { user } = useClient();
  const summary = useLive(chat.summary);
  const history = useHistory(chat, messages);
  const view = useRowWindow(messages, history.loadPage);
  const keysHintId = useId();
  const latest = messages.at(-1);
  const unread = summary?.unread ?? 0;

  const [firstUnreadSeq] = useState(summary && unread > 0 ? summary.readSeq + 1 : undefined);
  const reading = view.following && pageVisible.value && latest !== undefined;
  useEffect(() => {
    if (reading && unread > 0) report(chat.markRead());
  }, [reading, unread, latest?.key]);

  useLayoutEffect(view.follow, [sendCount]);

  const [wantedSeq, setWantedSeq] = useState<number>();
  const jumpTo = useCallback((seq: number) => report(history.loadBackTo(seq).then(() => setWantedSeq(seq))), [chat]);
  useLayoutEffect(() => {
    const index = wantedSeq === undefined ? -1 : indexOfSeq(messages, wantedSeq);
    if (index >= 0) view.reveal(index);
    setWantedSeq(undefined);
  }, [wantedSeq]);

  return (
    <div class="message-area">
      <div
        ref={view.scroller}
        class="scroller"
        role="group"
        tabIndex={0}
        aria-label={t().conversation.messages}
        aria-describedby={keysHintId}
        onScroll={view.onScroll}
        onKeyDown={moveFocus}
      >
        <p class={latest ? "list-edge" : "list-edge alone"}>{view.start === 0 && history.caption}</p>
        <ol>
          {view.visible.map((message, offset) => (
            <MessageRow
              key={message.key}
              message={message}
              previous={messages[view.start + offset - 1]}
              quoted={message.replyTo === undefined ? undefined : messages[indexOfSeq(messages, message.replyTo)]}
              inGroup={peerOf(chat.id) === undefined}
              moderated={summary?.owner === user}
              firstUnread={message.seq !== undefined && message.seq === firstUnreadSeq}
              latest={message === latest}
              commands={commands}
              onJump={jumpTo}
            />
          ))}
        </ol>
      </div>
      {!view.following && (
        <div class="to-latest">
          <IconButton icon={ChevronDown} label={t().conversation.toLatest} onClick={view.follow} />
          <Badge count={unread} />
        </div>
      )}
      <p id={keysHintId} hidden>
        {t().conversation.keys}
      </p>
      <Announcer latest={latest} loading={history.loading} />
    </div>
  );
}
