import type { Message } from "bida";
import { useContext, useMemo, useState } from "preact/hooks";
import { DisplayName, previewOf } from "../chats/names";
import { t } from "../i18n";
import { formatClock, formatDay, isSameDay } from "../i18n/time";
import { Avatar, tintOf } from "../ui/avatar";
import { isLive, type Commands } from "./commands";
import { Actions, Reactions, Trouble } from "./message-controls";
import { StatusMark } from "./status-mark";

/** One author's messages within this time of each other are drawn as one run. */
const RUN_GAP_MS = 5 * 60_000;

interface Props {
  message: Message;
  previous?: Message;
  /** The message that this one answers, when it is loaded. */
  quoted?: Message;
  inGroup: boolean;
  /** The reader owns the group, and so may recall anyone's message. */
  moderated: boolean;
  firstUnread: boolean;
  latest: boolean;
  commands: Commands;
  onJump: (seq: number) => void;
}

function classNames(flags: Record<string, boolean | undefined>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

function Content({ message }: { message: Message }) {
  if (message.recalled) return <span class="text">{t().message.recalled}</span>;
  return (
    <>
      {message.data && (
        <details class="data">
          <summary>{t().message.data}</summary>
          <pre>{JSON.stringify(message.data, null, 2)}</pre>
        </details>
      )}
      <span class="text" dir="auto">
        {message.text}
      </span>
    </>
  );
}

function Quote({ quoted, tabIndex, onClick }: { quoted?: Message; tabIndex: number; onClick: () => void }) {
  const nameOf = useContext(DisplayName);
  return (
    <button type="button" class="quote" tabIndex={tabIndex} onClick={onClick}>
      {quoted && (
        <strong class="one-line">
          <bdi>{nameOf(quoted.from)}</bdi>
        </strong>
      )}
      <span class="one-line">
        <bdi>{quoted ? previewOf(quoted) : t().message.earlier}</bdi>
      </span>
    </button>
  );
}

function Meta({ message, latest }: { message: Message; latest: boolean }) {
  const { state } = message;
  return (
    <span class="meta">
      {Boolean(message.rev) && <span>{t().message.edited}</span>}
      <time dateTime={new Date(message.at).toISOString()}>{formatClock(message.at)}</time>
      {message.mine && !message.recalled && (
        <StatusMark
          state={message.changing ? "pending" : state}
          worded={latest || state === "unconfirmed" || state === "failed"}
        />
      )}
    </span>
  );
}

/** One message, with the dividers above it. Its buttons join the tab order only while it has the focus. */
function Row(props: Props) {
  const { message, previous, inGroup, commands } = props;
  const { from, mine, system, recalled, replyTo } = message;
  const nameOf = useContext(DisplayName);
  const [hovered, setHovered] = useState(false);
  const [focused, setFocused] = useState(false);

  const newDay = !previous || !isSameDay(previous.at, message.at);
  const first = newDay || previous.from !== from || previous.system || message.at - previous.at > RUN_GAP_MS;
  const indented = inGroup && !mine && !system;
  const tabIndex = focused ? 0 : -1;
  const onFocusOut = ({ currentTarget, relatedTarget }: FocusEvent) =>
    setFocused((currentTarget as Node).contains(relatedTarget as Node | null));

  return (
    <li class="message-row" tabIndex={-1} onFocusIn={() => setFocused(true)} onFocusOut={onFocusOut}>
      {newDay && <p class="divider">{formatDay(message.at)}</p>}
      {props.firstUnread && <p class="divider unread">{t().conversation.newMessages}</p>}
      <div
        class={classNames({ message: true, mine, first, indented, system, recalled })}
        data-anchor={message.key}
        data-state={message.state}
      >
        {indented && first && <Avatar name={from} size="small" />}
        <div
          class="message-body"
          onPointerEnter={({ pointerType }) => setHovered(pointerType === "mouse")}
          onPointerLeave={() => setHovered(false)}
        >
          <div class="bubble">
            <p class={indented && first ? `author one-line ${tintOf(from)}` : "visually-hidden"}>
              <bdi>{mine ? t().common.you : nameOf(from)}</bdi>
            </p>
            {replyTo !== undefined && (
              <Quote quoted={props.quoted} tabIndex={tabIndex} onClick={() => props.onJump(replyTo)} />
            )}
            <Content message={message} />
            <Meta message={message} latest={props.latest} />
          </div>
          {isLive(message) && (hovered || focused) && (
            <Actions message={message} moderated={props.moderated} commands={commands} />
          )}
          {isLive(message) && <Reactions message={message} tabIndex={tabIndex} commands={commands} />}
          {(message.state === "failed" || (message.state === "unconfirmed" && props.latest)) && (
            <Trouble message={message} />
          )}
        </div>
      </div>
    </li>
  );
}

/** Renders only when a prop has changed, so that moving the window costs only the rows that enter it. */
export function MessageRow(props: Props) {
  return useMemo(() => <Row {...props} />, Object.values(props));
}
