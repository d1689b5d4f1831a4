import type { ChatSummary } from "bida";
import { BellOff } from "lucide-preact";
import { useContext } from "preact/hooks";
import { Avatar } from "../controls/avatar";
import { Badge } from "../controls/badge";
import { StatusMark } from "../conversation/status-mark";
import { useDraft } from "../conversation/use-draft";
import { useLanguage, useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { PendingChange } from "./chat-header";
import { excerptOf, peerOf, previewOf, titleOf } from "./names";
import { NavigationContext } from "./navigation";
import { usePresence } from "./use-presence";
import { useReader } from "./use-title";

interface Props {
  summary: ChatSummary;
  current: boolean;
  /** A message in it was refused, which the user may not have seen. */
  hasRefusal: boolean;
  /** Whether to show if the other user is online. */
  watched: boolean;
}

function Preview({ summary: { last, chat, pending }, current }: Pick<Props, "summary" | "current">) {
  const { client, nameOf } = useKit();
  const text = useText();
  const typists = useLive(client.chat(chat).typing);
  const draft = useDraft(chat);
  const unfinished = current ? undefined : draft.edit?.text || draft.text;
  if (pending?.length) return <PendingChange pending={pending} />;
  if (typists.length > 0) return <span class="lively">{text.conversation.typing}</span>;
  if (unfinished) {
    return (
      <>
        <span class="lively">{text.chats.draft}</span> <bdi>{excerptOf(unfinished)}</bdi>
      </>
    );
  }
  if (!last) return null;
  const isNamed = peerOf(chat) === undefined && !last.system;
  return (
    <>
      {isNamed && (
        <>
          <bdi>{last.mine ? text.common.you : nameOf(last.from)}</bdi>:{" "}
        </>
      )}
      <bdi>{previewOf(last, text)}</bdi>
    </>
  );
}

export function ChatRow({ summary, current, hasRefusal, watched }: Props) {
  const { chat, last, unread, muted } = summary;
  const { text, formatRecent } = useLanguage();
  const reader = useReader();
  const navigation = useContext(NavigationContext);
  const peer = peerOf(chat);
  const online = usePresence(watched ? peer : undefined);
  const title = titleOf(chat, summary.name, reader);
  return (
    <li>
      <button
        type="button"
        class="chat-link"
        data-chat={chat}
        aria-current={current || undefined}
        onClick={() => navigation?.open(chat)}
      >
        <Avatar name={peer === undefined ? title : reader.nameOf(peer)} group={peer === undefined} online={online} />
        <span class="grow">
          <span class="row">
            <span class="chat-name grow one-line">
              <bdi>{title}</bdi>
            </span>
            {hasRefusal && <StatusMark state="failed" worded />}
            {!hasRefusal && last && last.seq === undefined && <StatusMark state={last.state} />}
            {!hasRefusal && last?.changing && <StatusMark state="pending" />}
            {last && <time>{formatRecent(last.at)}</time>}
          </span>
          <span class="row soft">
            <span class="chat-preview grow one-line">
              <Preview summary={summary} current={current} />
            </span>
            {muted && <BellOff role="img" aria-label={text.chats.muted} />}
            <Badge count={unread} muted={muted} />
          </span>
        </span>
      </button>
    </li>
  );
}
