import type { ChatSummary } from "bida";
import { AtSign, BellOff } from "lucide-preact";
import { useContext } from "preact/hooks";
import { Badge } from "../controls/badge";
import { useOnScreen } from "../controls/use-on-screen";
import { StatusMark } from "../conversation/status-mark";
import { useDraft } from "../conversation/use-draft";
import { useLostFiles } from "../files/use-lost-files";
import { useLanguage, useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { usePerson } from "../people/use-people";
import { trayOf } from "../state/tray";
import { ChatAvatar } from "./chat-avatar";
import { PendingChange } from "./chat-header";
import { excerptOf, peerOf, previewOf, previewWithFiles, titleOf } from "./names";
import { NavigationContext } from "./navigation";
import { writersOf } from "./roles";
import { usePresence } from "./use-presence";
import { useReader } from "./use-title";

/** A connection may watch only so many users, so presence is shown for the top of the list. */
const WATCHED_CHATS = 50;

interface Props {
  summary: ChatSummary;
  current: boolean;
  /** A message in it was refused, which the user may not have seen. */
  hasRefusal: boolean;
  /** Its place in the list. */
  index: number;
}

function Preview({ summary, current, isOnScreen }: Pick<Props, "summary" | "current"> & { isOnScreen: boolean }) {
  const { last, chat, pending } = summary;
  const { client } = useKit();
  const text = useText();
  const typists = useLive(client.chat(chat).typing);
  const draft = useDraft(chat);
  const author = usePerson(peerOf(chat) === undefined && !last?.system ? last?.from : undefined, isOnScreen);
  const chosen = useLive(trayOf(client, chat)).attachments.map((attachment) => attachment.chosen);
  const typed = draft.edit?.text || draft.text;
  const unfinished = chosen.length > 0 ? previewWithFiles(typed, chosen, text) : excerptOf(typed);
  if (pending?.length) return <PendingChange pending={pending} />;
  if (typists.length > 0) return <span class="lively">{text.conversation.typing}</span>;
  if (unfinished && !current) {
    return (
      <>
        <span class="lively">{text.chats.draft}</span> <bdi>{unfinished}</bdi>
      </>
    );
  }
  if (!last) return null;
  return (
    <>
      {author && (
        <>
          <bdi>{last.mine ? text.common.you : author.name}</bdi>:{" "}
        </>
      )}
      {last.streaming ? <span class="lively">{text.message.streaming}</span> : <bdi>{previewOf(last, text)}</bdi>}
    </>
  );
}

export function ChatRow({ summary, current, hasRefusal, index }: Props) {
  const { chat, last, unread, muted, mentions } = summary;
  const { failure } = useLive(trayOf(useKit().client, chat));
  const lostFiles = useLostFiles(chat);
  const hasUnsent = hasRefusal || failure !== undefined || lostFiles !== undefined;
  const { text, formatRecent } = useLanguage();
  const navigation = useContext(NavigationContext);
  const peer = peerOf(chat);
  const [row, isOnScreen] = useOnScreen(index);
  const reader = useReader(peer !== undefined && isOnScreen ? [peer] : []);
  const online = usePresence(index < WATCHED_CHATS ? peer : undefined);
  const title = titleOf(chat, summary.name, reader);
  return (
    <li ref={row}>
      <button
        type="button"
        class="chat-link"
        data-chat={chat}
        aria-current={current || undefined}
        onClick={() => navigation?.open(chat)}
      >
        <ChatAvatar
          title={title}
          peer={peer === undefined ? undefined : reader.personOf(peer)}
          isChannel={writersOf(summary) !== "all"}
          online={online}
        />
        <span class="grow">
          <span class="row">
            <span class="chat-name grow one-line">
              <bdi>{title}</bdi>
            </span>
            {hasUnsent && <StatusMark state="failed" worded />}
            {!hasUnsent && last && last.seq === undefined && <StatusMark state={last.state} />}
            {!hasUnsent && last?.changing && <StatusMark state="pending" />}
            {last && <time>{formatRecent(last.at)}</time>}
          </span>
          <span class="row soft">
            <span class="chat-preview grow one-line">
              <Preview summary={summary} current={current} isOnScreen={isOnScreen} />
            </span>
            {muted && <BellOff role="img" aria-label={text.chats.muted} />}
            {Boolean(mentions) && (
              <span class="mention-mark" role="img" aria-label={text.chats.mentions(mentions ?? 0)}>
                <AtSign />
              </span>
            )}
            <Badge count={unread} muted={muted} />
          </span>
        </span>
      </button>
    </li>
  );
}
