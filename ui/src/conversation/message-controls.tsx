import type { Message } from "bida";
import { useLanguage, useText } from "../i18n";
import { useKit } from "../kit";
import type { Commands, NumberedMessage } from "./commands";

interface ReactionsProps {
  message: NumberedMessage;
  tabIndex: number;
  /** Absent where the reader may not react. */
  commands?: Commands;
}

export function Reactions({ message, tabIndex, commands }: ReactionsProps) {
  const { client, nameOf } = useKit();
  const text = useText().message;
  const reactions = Object.entries(message.reactions ?? {});
  if (reactions.length === 0) return null;
  return (
    <div class="reactions">
      {reactions.map(([emoji, users]) => {
        const names = text.reactedBy(users.map(nameOf));
        return (
          <button
            key={emoji}
            type="button"
            class="reaction one-line"
            tabIndex={tabIndex}
            aria-pressed={users.includes(client.user)}
            title={names}
            disabled={!commands}
            onClick={() => commands?.toggleReaction(message, emoji)}
          >
            <bdi class="emoji">{emoji}</bdi> {users.length} <span class="visually-hidden">{names}</span>
          </button>
        );
      })}
    </div>
  );
}

/** What the user can do about a message that is not through. Only the latest says why it waits, since all wait alike. */
export function Trouble({ message, latest }: { message: Message; latest: boolean }) {
  const { client, report, toast } = useKit();
  const { text, describe } = useLanguage();
  const { id, state, error } = message;
  const isFailed = state === "failed";
  const canRetry = isFailed || (state === "unconfirmed" && latest);
  const cancel = () => report(client.discard(id).then(() => toast(text.message.cancelled)));
  return (
    <div class="trouble">
      {isFailed && <span class="error-text">{describe(error)}</span>}
      {!isFailed && canRetry && <span class="soft">{text.message.unconfirmedDetail}</span>}
      {canRetry && (
        <button type="button" class="link-button" onClick={() => report(client.retry(id))}>
          {text.common.retry}
        </button>
      )}
      <button type="button" class="link-button" onClick={isFailed ? () => report(client.discard(id)) : cancel}>
        {isFailed ? text.message.discard : text.message.cancel}
      </button>
    </div>
  );
}
