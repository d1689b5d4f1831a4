import type { Message } from "bida";
import { CircleSlash, Pin } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { previewOf } from "../chats/names";
import { Avatar, tintOf } from "../controls/avatar";
import { Pending } from "../controls/pending";
import { MessageFiles, widthPxOf } from "../files/message-files";
import { UploadBar, useUpload } from "../files/upload";
import type { Viewed } from "../files/viewer";
import { useLanguage, useText } from "../i18n";
import { isSameDay } from "../i18n/time";
import { useKit } from "../kit";
import { nameWithId } from "../people/person";
import { usePerson } from "../people/use-people";
import { isLive, type Commands, type Rights } from "./commands";
import { DataCard } from "./data-card";
import { Actions } from "./message-actions";
import { Reactions, Trouble } from "./message-controls";
import { MessageText } from "./message-text";
import { Quote } from "./quote";
import { StatusMark } from "./status-mark";

/** One author's messages within this time of each other are drawn as one run. */
const RUN_GAP_MS = 5 * 60_000;
/** What a bubble adds to the width of its files. */
const BUBBLE_RIM_PX = 10;

interface Props {
  message: Message;
  previous?: Message;
  /** The message that this one answers, when it is loaded. */
  quoted?: Message;
  inGroup: boolean;
  rights: Rights;
  pinned: boolean;
  firstUnread: boolean;
  latest: boolean;
  /** The reader has come here from a reply, a pin or a search result, or back to a reply. */
  highlighted: boolean;
  /** An unsent message is waiting for a connection, rather than on its way. */
  waiting: boolean;
  commands: Commands;
  onFollow: (reply: Message, seq: number) => void;
  onView: (viewed: Viewed) => void;
}

function classNames(flags: Record<string, boolean | undefined>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

function Content({ message }: { message: Message }) {
  const text = useText();
  if (message.recalled) return <span class="text">{previewOf(message, text)}</span>;
  return (
    <>
      {message.data && <DataCard message={message} />}
      <MessageText message={message} />
      {message.streaming && (
        <span class="writing">
          <span class={message.text ? "visually-hidden" : "soft"}>{text.message.streaming}</span>
        </span>
      )}
    </>
  );
}

/** It ends the bubble, so `data-seq` on it tells when the whole of a message has been on screen. */
function Meta({ message, pinned, latest }: Pick<Props, "message" | "pinned" | "latest">) {
  const { text, formatClock } = useLanguage();
  const { state, changing } = message;
  return (
    <span class="meta" data-seq={message.seq}>
      {message.interrupted && !message.recalled && (
        <span class="interrupted">
          <CircleSlash />
          {text.message.interrupted}
        </span>
      )}
      {pinned && !message.recalled && <Pin class="pin-mark" role="img" aria-label={text.message.pinned} />}
      {Boolean(message.rev) && !message.recalled && <span>{text.message.edited}</span>}
      <time dateTime={new Date(message.at).toISOString()}>{formatClock(message.at)}</time>
      {changing && <Pending />}
      {message.mine && !message.recalled && !changing && (
        <StatusMark state={state} worded={latest || state === "unconfirmed" || state === "failed"} />
      )}
    </span>
  );
}

/** One message, with the dividers above it. Its buttons join the tab order only while it has the focus. */
function Row(props: Props) {
  const { message, previous, inGroup, rights, highlighted, commands } = props;
  const { from, mine, system, recalled, replyTo, state } = message;
  const { client } = useKit();
  const author = usePerson(from, !mine);
  const upload = useUpload(message);
  const { text, formatDay } = useLanguage();
  const [hovered, setHovered] = useState(false);
  const [focused, setFocused] = useState(false);
  const isTouched = useRef(false);

  const newDay = !previous || !isSameDay(previous.at, message.at);
  const first = newDay || previous.from !== from || previous.system || message.at - previous.at > RUN_GAP_MS;
  const indented = inGroup && !mine && !system;
  const actionable = rights.isMember && isLive(message) ? message : undefined;
  const addressed = !mine && !recalled && message.mentions?.includes(client.user);
  const files = !recalled && message.files?.length ? message.files : undefined;
  const waitingFor = upload && (props.waiting ? "connection" : upload.waitingFor);
  const isStuck = state === "failed" || state === "unconfirmed" || (state === "pending" && props.waiting && !upload);
  const meta = <Meta message={message} pinned={props.pinned} latest={props.latest} />;
  const tabIndex = focused ? 0 : -1;
  const onFocusOut = ({ currentTarget, relatedTarget }: FocusEvent) =>
    setFocused((currentTarget as Node).contains(relatedTarget as Node | null));
  const onBubbleClick = ({ target }: MouseEvent) => {
    const isOnControl = (target as Element).closest("a, button, pre, audio, video, [slot]");
    if (actionable && isTouched.current && !isOnControl) commands.showMenu(actionable);
  };

  return (
    <li class="message-row" tabIndex={-1} onFocusIn={() => setFocused(true)} onFocusOut={onFocusOut}>
      {newDay && <p class="divider">{formatDay(message.at)}</p>}
      {props.firstUnread && <p class="divider unread">{text.conversation.newMessages}</p>}
      <div
        class={classNames({ message: true, mine, first, indented, system, recalled, highlighted, addressed })}
        data-anchor={message.key}
        data-state={state}
        onPointerEnter={({ pointerType }) => setHovered(pointerType === "mouse")}
        onPointerLeave={() => setHovered(false)}
      >
        {indented && first && <Avatar {...author} size="small" />}
        <div class="message-body">
          <div
            class="bubble"
            style={files && { width: widthPxOf(files) + BUBBLE_RIM_PX }}
            aria-busy={message.streaming}
            onPointerDown={({ pointerType }) => (isTouched.current = pointerType === "touch")}
            onClick={onBubbleClick}
          >
            <p
              class={indented && first ? `author one-line ${tintOf(from)}` : "visually-hidden"}
              title={nameWithId(author)}
            >
              <bdi>{mine ? text.common.you : author.name}</bdi>
            </p>
            {replyTo !== undefined && !recalled && (
              <Quote
                chat={message.chat}
                seq={replyTo}
                loaded={props.quoted}
                tabIndex={tabIndex}
                onClick={() => props.onFollow(message, replyTo)}
              />
            )}
            {files && (
              <MessageFiles
                files={files}
                tabIndex={tabIndex}
                onView={(index) => props.onView({ messageKey: message.key, index })}
              />
            )}
            <Content message={message} />
            {files ? (
              <div class="file-footer">
                {upload && !isStuck && <UploadBar message={message} upload={upload} />}
                {meta}
              </div>
            ) : (
              meta
            )}
          </div>
          {actionable && (hovered || focused) && (
            <Actions message={actionable} pinned={props.pinned} rights={rights} commands={commands} />
          )}
          {isLive(message) && <Reactions message={message} tabIndex={tabIndex} commands={actionable && commands} />}
          {waitingFor && !isStuck && (
            <p class="trouble soft" role="status">
              {text.files.waiting[waitingFor]}
            </p>
          )}
          {isStuck && <Trouble message={message} latest={props.latest} />}
        </div>
      </div>
    </li>
  );
}

/** Renders only when a prop has changed, so that moving the window costs only the rows that enter it. */
export function MessageRow(props: Props) {
  return useMemo(() => <Row {...props} />, Object.values(props));
}
