import type { StoredMessage } from "bida";
import { Avatar, tintOf } from "bida-ui/controls/avatar.tsx";
import { useLanguage } from "bida-ui/i18n/index.ts";
import type { ComponentChildren } from "preact";
import { t } from "../i18n";
import { formats } from "../i18n/formats";
import { named } from "../people/profiles";
import { UserLink } from "../people/user-link";
import { linkTo } from "../route";
import type { ChatRef } from "./chat-ref";
import { MessageContent } from "./content";
import { MessageFiles } from "./files";

interface Props {
  chatRef: ChatRef;
  message: StoredMessage;
  isHighlighted?: boolean;
  /** Its buttons. */
  children?: ComponentChildren;
}

function Reactions({ reactions }: { reactions: Record<string, string[]> }) {
  return (
    <ul class="reactions">
      {Object.entries(reactions).map(([emoji, users]) => (
        <li key={emoji} class="reaction" title={users.join(", ")}>
          <bdi class="emoji">{emoji}</bdi> {users.length}
        </li>
      ))}
    </ul>
  );
}

/** A message in the kit's bubble, always with its author's id and its `seq`. */
export function Message({ chatRef, message, isHighlighted, children }: Props) {
  const { seq, at, from, replyTo, files, reactions, rev, recalled, system, streaming, interrupted } = message;
  const { text: kit, formatClock } = useLanguage();
  const linkAt = (target: number) => linkTo({ page: "chat", ...chatRef, seq: target });
  return (
    <div class={`message first ${recalled ? "recalled" : ""} ${isHighlighted ? "highlighted" : ""}`}>
      <Avatar {...named(from)} size="small" />
      <div class="message-body">
        <div class="bubble">
          <p class={`author ${tintOf(from)}`}>
            <UserLink user={from} />
          </p>
          {replyTo !== undefined && (
            <a class="quote" href={linkAt(replyTo)}>
              {t().chat.replyTo(replyTo)}
            </a>
          )}
          {files && <MessageFiles files={files} />}
          {recalled ? <span class="text">{kit.message.recalled}</span> : <MessageContent content={message} />}
          <span class="meta">
            {system && <span>{kit.search.notice}</span>}
            {streaming && <span>{kit.message.streaming}</span>}
            {interrupted && <span class="interrupted">{kit.message.interrupted}</span>}
            {Boolean(rev) && <span>{kit.message.edited}</span>}
            <span>#{seq}</span>
            <time dateTime={new Date(at).toISOString()} title={formats().moment(at)}>
              {formatClock(at)}
            </time>
          </span>
        </div>
        {reactions && <Reactions reactions={reactions} />}
      </div>
      {children && <div class="message-tools">{children}</div>}
    </div>
  );
}
