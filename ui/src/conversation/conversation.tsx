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
import { changeDraft, draftOf, leaveEdit } from "../state/drafts";
import { isLive, type Commands, type NumberedMessage } from "./commands";
import { Composer } from "./composer";
import { ActionsMenu } from "./message-actions";
import { MessageList, type ListHandle } from "./message-list";
import { ObstacleNotice, useObstacle, useRights } from "./obstacle";
import { PinBar } from "./pin-bar";
import { Excerpt } from "./quote";

interface Props {
  chat: Chat;
  /** Moves the focus here on opening. */
  takeFocus?: boolean;
  /** It is not part of an inbox, so other chats' troubles are not its concern. */
  isAlone?: boolean;
}

/** A dialog about one message. */
interface Question {
  kind: "menu" | "recall";
  message: NumberedMessage;
}

export function Conversation({ chat, takeFocus, isAlone }: Props) {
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
    if (takeFocus) (field ?? root.current)?.focus();
  }, [takeFocus]);

  useLayoutEffect(() => {
    emit("bida-open", { chat: chat.id });
    return () => emit("bida-close", { chat: chat.id });
  }, []);

  // A question follows its message's edits, and ends if that is recalled.
  const subject = useLive(question && chat.message(question.message.seq)) ?? question?.message;
  const asked = subject && isLive(subject) && subject.key === question?.message.key ? subject : undefined;
  const endQuestion = () => setQuestion((now) => (now === question ? undefined : now));
  useEffect(() => {
    if (!asked) endQuestion();
  }, [asked]);

  const editLast = () => {
    const last = list.current?.lastEditable();
    if (last) commands.edit(last);
  };

  return (
    <div ref={root} class="conversation" tabIndex={-1} {...intake.handlers}>
      <Slot name="header">
        <ChatHeader chat={chat} />
      </Slot>
      <Banners chat={isAlone ? chat.id : undefined} />
      <PinBar chat={chat} onJump={(seq) => list.current?.jumpTo(seq)} />
      <MessageList chat={chat} rights={rights} commands={commands} handle={list} />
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
