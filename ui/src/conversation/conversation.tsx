import { isSameReaction, type Chat } from "bida";
import { Paperclip } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Banners } from "../banners/banners";
import { ChatHeader } from "../chats/chat-header";
import { Confirm } from "../controls/dialog";
import { Slot } from "../controls/slot";
import { useIntake } from "../files/use-intake";
import { useText } from "../i18n";
import { isTouchScreen, useKit, useLive } from "../kit";
import { possibleMentions } from "../mentions/labels";
import { locateMentions } from "../mentions/text";
import { ChatSearch } from "../search/chat-search";
import { useCanSearch } from "../search/use-message-search";
import { changeDraft, draftOf, leaveEdit } from "../state/drafts";
import { isLive, type Commands, type NumberedMessage } from "./commands";
import { Composer } from "./composer";
import { KeepNotice } from "./keep-notice";
import { ActionsMenu } from "./message-actions";
import { MessageList, type ListHandle } from "./message-list";
import { ObstacleNotice, useObstacle, useRights } from "./obstacle";
import { PinBar } from "./pin-bar";
import { Excerpt } from "./quote";
import { ReportDialog } from "./report-dialog";
import type { Target } from "./use-reading";

interface Props {
  chat: Chat;
  /** Moves the focus here on opening. */
  takeFocus?: boolean;
  /** A message to go to, which then gets the focus. */
  target?: Target;
  /** It is not part of an inbox, so other chats' troubles are not its concern. */
  isAlone?: boolean;
}

/** A dialog about one message. */
interface Question {
  kind: "menu" | "recall" | "report";
  message: NumberedMessage;
}

export function Conversation({ chat, takeFocus, target, isAlone }: Props) {
  const kit = useKit();
  const { client, notes, emit, report } = kit;
  const { message: text, files } = useText();
  const summary = useLive(chat.summary);
  const obstacle = useObstacle(chat);
  const root = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const list = useRef<ListHandle>(null);
  const [question, setQuestion] = useState<Question>();
  const [composeCount, setComposeCount] = useState(0);
  const canSearch = useCanSearch();
  const [isSearching, setSearching] = useState(false);
  const rights = useRights(chat, obstacle);
  const intake = useIntake(chat, rights.canWrite, () => input.current?.focus());

  const commands = useMemo((): Commands => {
    const compose = (change: Parameters<typeof changeDraft>[2]) => {
      changeDraft(notes, chat.id, change);
      setComposeCount((count) => count + 1);
    };
    return {
      reply({ seq, key }) {
        leaveEdit(notes, chat.id);
        compose({ reply: { seq, key } });
      },
      edit({ seq, key, text = "", data, mentions: users, rev = 0 }) {
        if (draftOf(notes, chat.id).edit?.key === key) return compose({});
        leaveEdit(notes, chat.id);
        const mentions = locateMentions(text, possibleMentions(kit, users));
        compose({ edit: { seq, key, text, mentions, original: text, data, baseRev: rev } });
      },
      recall: (message) => setQuestion({ kind: "recall", message }),
      pin: ({ seq }) => report(chat.pin(seq, true)),
      unpin: ({ seq }) => report(chat.pin(seq, false)),
      report: (message) => setQuestion({ kind: "report", message }),
      showMenu: (message) => setQuestion({ kind: "menu", message }),
      toggleReaction({ seq, reactions = {} }, emoji) {
        const hasReacted = Object.entries(reactions).some(
          ([spelling, users]) => isSameReaction(spelling, emoji) && users.includes(client.user),
        );
        report(chat.react(seq, emoji, !hasReacted));
      },
    };
  }, [chat, kit]);

  // After the render, since the menu that the command came from holds the focus until it has closed.
  useLayoutEffect(() => {
    if (composeCount > 0) input.current?.focus();
  }, [composeCount]);

  useLayoutEffect(() => {
    // On a touch screen, focusing the field would cover the chat with the keyboard.
    const field = isTouchScreen() ? null : input.current;
    if (takeFocus && !target) (field ?? root.current)?.focus();
  }, [takeFocus]);

  useLayoutEffect(() => {
    emit("bida-open", { chat: chat.id });
    return () => emit("bida-close", { chat: chat.id });
  }, []);

  // A question follows its message's edits, and ends if that is gone. A report stays open, to say why it cannot be made.
  const subject = useLive(question && chat.message(question.message.seq)) ?? question?.message;
  const isKept = subject && isLive(subject) && subject.seq >= (summary?.firstSeq ?? Infinity);
  const asked = isKept && subject.key === question?.message.key ? subject : undefined;
  const endQuestion = () => setQuestion((now) => (now === question ? undefined : now));
  useEffect(() => {
    if (!asked && question?.kind !== "report") endQuestion();
  }, [asked]);

  const editLast = () => {
    const last = list.current?.lastEditable();
    if (last) commands.edit(last);
  };

  const closeSearch = () => {
    setSearching(false);
    root.current?.querySelector<HTMLElement>(".to-search")?.focus();
  };
  const search = canSearch ? { isOpen: isSearching, toggle: () => setSearching(!isSearching) } : undefined;
  const jumpTo = (seq: number) => list.current?.jumpTo(seq);

  return (
    <div ref={root} class="conversation" tabIndex={-1} {...intake.handlers}>
      <Slot name="header">
        <ChatHeader chat={chat} search={search} />
      </Slot>
      <Banners chat={isAlone ? chat.id : undefined} />
      <div class="conversation-body">
        {search?.isOpen && <ChatSearch chat={chat.id} onJump={jumpTo} onClose={closeSearch} />}
        <div class="thread">
          <KeepNotice keepMs={summary?.keepMs} />
          <PinBar chat={chat} onJump={jumpTo} />
          <MessageList chat={chat} rights={rights} commands={commands} handle={list} target={target} />
          {obstacle ? (
            <ObstacleNotice chat={chat} obstacle={obstacle} />
          ) : (
            <Composer
              chat={chat}
              input={input}
              recentAuthors={() => list.current?.recentAuthors() ?? []}
              onEditLast={editLast}
              onSend={() => list.current?.goToEnd()}
            />
          )}
        </div>
      </div>
      {intake.isDragging && (
        <p class="drop-hint">
          <Paperclip />
          {files.drop}
        </p>
      )}
      {asked && question?.kind === "menu" && (
        <ActionsMenu
          message={asked}
          pinned={Boolean(summary?.pins?.includes(asked.seq))}
          rights={rights}
          commands={commands}
          onClose={endQuestion}
        />
      )}
      {question?.kind === "report" && <ReportDialog chat={chat} message={asked} onClose={endQuestion} />}
      {asked && question?.kind === "recall" && (
        <Confirm
          question={text.recallQuestion}
          detail={text.recallDetail}
          action={text.recall}
          onConfirm={() => report(chat.recall(asked.seq))}
          onClose={endQuestion}
        >
          <Excerpt message={asked} />
        </Confirm>
      )}
    </div>
  );
}
