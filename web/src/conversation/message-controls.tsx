import type { Message } from "bida";
import { Pencil, Reply, SmilePlus, Trash2 } from "lucide-preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { report, useClient } from "../app/client";
import { DisplayName } from "../chats/names";
import { describeError, t } from "../i18n";
import { IconButton } from "../ui/controls";
import { canEdit, type Commands, type NumberedMessage } from "./commands";

const QUICK_REACTIONS = ["👍", "❤️", "😂", "🎉", "😮", "🙏"];

/** Focuses the row before a control inside it goes away, so that a keyboard user keeps their place. */
function focusRow(event: Event): void {
  (event.currentTarget as HTMLElement).closest("li")?.focus({ preventScroll: true });
}

function EmojiChoices({ onPick }: { onPick: (emoji?: string) => void }) {
  const first = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => first.current?.focus(), []);
  const finish = (event: Event, emoji?: string) => {
    focusRow(event);
    onPick(emoji);
  };
  return (
    <>
      {QUICK_REACTIONS.map((emoji, index) => (
        <button
          key={emoji}
          ref={index === 0 ? first : null}
          type="button"
          class="icon-button emoji"
          onClick={(event) => finish(event, emoji)}
          onKeyDown={(event) => event.key === "Escape" && finish(event)}
        >
          {emoji}
        </button>
      ))}
    </>
  );
}

export function Actions({
  message,
  moderated,
  commands,
}: {
  message: NumberedMessage;
  moderated: boolean;
  commands: Commands;
}) {
  const [reacting, setReacting] = useState(false);
  const text = t().message;
  const thenRun = (action: () => void) => (event: Event) => {
    focusRow(event);
    action();
  };
  const pick = (emoji?: string) => {
    setReacting(false);
    if (emoji) commands.toggleReaction(message, emoji);
  };
  return (
    <div class="actions-rail">
      <div class="actions" role="group" aria-label={text.actions}>
        {reacting ? (
          <EmojiChoices onPick={pick} />
        ) : (
          <>
            <IconButton icon={SmilePlus} label={text.react} onClick={thenRun(() => setReacting(true))} />
            <IconButton icon={Reply} label={text.reply} onClick={() => commands.reply(message)} />
            {canEdit(message) && <IconButton icon={Pencil} label={text.edit} onClick={() => commands.edit(message)} />}
            {(message.mine || moderated) && (
              <IconButton icon={Trash2} label={text.recall} onClick={thenRun(() => commands.recall(message))} />
            )}
          </>
        )}
      </div>
    </div>
  );
}

export function Reactions({
  message,
  tabIndex,
  commands,
}: {
  message: NumberedMessage;
  tabIndex: number;
  commands: Commands;
}) {
  const me = useClient().user;
  const nameOf = useContext(DisplayName);
  const reactions = Object.entries(message.reactions ?? {});
  if (reactions.length === 0) return null;
  return (
    <div class="reactions">
      {reactions.map(([emoji, users]) => {
        const names = t().message.reactedBy(users.map(nameOf));
        return (
          <button
            key={emoji}
            type="button"
            class="reaction one-line"
            tabIndex={tabIndex}
            aria-pressed={users.includes(me)}
            title={names}
            onClick={() => commands.toggleReaction(message, emoji)}
          >
            <bdi class="emoji">{emoji}</bdi> {users.length} <span class="visually-hidden">{names}</span>
          </button>
        );
      })}
    </div>
  );
}

/** Why a message is not through, and what the user can do about it. */
export function Trouble({ message }: { message: Message }) {
  const client = useClient();
  const failed = message.state === "failed";
  return (
    <div class="trouble">
      <span class={failed ? "error-text" : "soft"}>
        {failed ? describeError(message.error) : t().message.unconfirmedDetail}
      </span>
      <button type="button" class="link-button" onClick={() => report(client.retry(message.id))}>
        {t().common.retry}
      </button>
      {failed && (
        <button type="button" class="link-button" onClick={() => report(client.discard(message.id))}>
          {t().message.discard}
        </button>
      )}
    </div>
  );
}
