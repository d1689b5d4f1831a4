import { isSameReaction, type Chat } from "bida";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { report, useClient, useLive } from "../app/client";
import { peerOf } from "../chats/names";
import { t } from "../i18n";
import { Confirm } from "../ui/dialog";
import { canEdit, indexOfSeq, type Commands, type NumberedMessage } from "./commands";
import { Composer, type Intent } from "./composer";
import { MessageList } from "./message-list";

interface Props {
  chat: Chat;
  /** Moves the focus here on opening. */
  takeFocus?: boolean;
  /** The header. */
  children: ComponentChildren;
}

/** Why the user cannot write here, if so. */
function useWritingBar(chat: Chat): ComponentChildren {
  const client = useClient();
  const peer = peerOf(chat.id);
  const summary = useLive(chat.summary);
  const blocks = useLive(client.blocks);
  const { state, syncing } = useLive(client.status);
  if (peer === undefined) return !summary && state === "online" && !syncing && <p>{t().conversation.notMember}</p>;
  return (
    blocks.includes(peer) && (
      <>
        <p>{t().conversation.blockedByYou(peer)}</p>
        <button type="button" class="link-button" onClick={() => report(client.block(peer, false))}>
          {t().details.unblock}
        </button>
      </>
    )
  );
}

export function Conversation({ chat, takeFocus, children }: Props) {
  const { user } = useClient();
  const messages = useLive(chat.messages);
  const bar = useWritingBar(chat);
  const root = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const [intent, setIntent] = useState<Intent>();
  const [recalling, setRecalling] = useState<NumberedMessage>();
  const [sendCount, setSendCount] = useState(0);

  const commands = useMemo((): Commands => {
    const compose = (kind: Intent["kind"]) => (message: NumberedMessage) => {
      setIntent({ kind, message });
      input.current?.focus();
    };
    return {
      reply: compose("reply"),
      edit: compose("edit"),
      recall: setRecalling,
      toggleReaction({ seq, reactions = {} }, emoji) {
        const reacted = Object.entries(reactions).some(
          ([spelling, users]) => isSameReaction(spelling, emoji) && users.includes(user),
        );
        report(chat.react(seq, emoji, !reacted));
      },
    };
  }, [chat, user]);

  useEffect(() => {
    // On a touch screen, focusing the field would cover the chat with the keyboard.
    const field = matchMedia("(pointer: coarse)").matches ? null : input.current;
    if (takeFocus) (field ?? root.current?.querySelector("h2"))?.focus();
  }, []);

  // After a recall or a reset, the message that was being answered or edited is no longer there.
  const target = intent && messages[indexOfSeq(messages, intent.message.seq)];
  const targetIsGone = intent !== undefined && (target?.key !== intent.message.key || target.recalled);
  const editLast = () => {
    const last = messages.findLast(canEdit);
    if (last) commands.edit(last);
  };

  return (
    <div ref={root} class="conversation">
      {children}
      <MessageList chat={chat} messages={messages} commands={commands} sendCount={sendCount} />
      {bar ? (
        <div class="composer-notice row">{bar}</div>
      ) : (
        <Composer
          chat={chat}
          input={input}
          intent={targetIsGone ? undefined : intent}
          onIntent={setIntent}
          onEditLast={editLast}
          onSend={() => setSendCount(sendCount + 1)}
        />
      )}
      {recalling && (
        <Confirm
          question={t().message.recallQuestion}
          detail={t().message.recallDetail}
          action={t().message.recall}
          onConfirm={() => report(chat.recall(recalling.seq))}
          onClose={() => setRecalling(undefined)}
        />
      )}
    </div>
  );
}
