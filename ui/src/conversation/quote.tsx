import type { Message } from "bida";
import { previewOf } from "../chats/names";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { usePerson } from "../people/use-people";

function Author({ message }: { message?: Message }) {
  const author = usePerson(message?.from);
  const text = useText();
  return (
    <strong class="one-line">
      <bdi>{message?.mine ? text.common.you : (author?.name ?? "…")}</bdi>
    </strong>
  );
}

/** Shows which message a question is about. */
export function Excerpt({ message }: { message: Message }) {
  return (
    <blockquote class="quote excerpt">
      <Author message={message} />
      <p dir="auto">{previewOf(message, useText())}</p>
    </blockquote>
  );
}

interface Props {
  chat: string;
  seq: number;
  /** The message, if the list has it. Otherwise it is fetched. */
  loaded?: Message;
  tabIndex: number;
  onClick: () => void;
}

/** The message that a reply answers. It has two lines even before that is known, so that nothing moves when it is. */
export function Quote({ chat, seq, loaded, tabIndex, onClick }: Props) {
  const { client } = useKit();
  const text = useText();
  const fetched = useLive(loaded ? undefined : client.chat(chat).message(seq));
  const message = loaded ?? fetched;
  const summary = useLive(message ? undefined : client.chat(chat).summary);
  // It has expired, or the reader has cleared it or joined after it.
  const isGone = summary !== undefined && seq < summary.firstSeq;
  const standIn = isGone ? text.message.unavailable : text.message.earlier;
  return (
    <button type="button" class={isGone ? "quote gone" : "quote"} tabIndex={tabIndex} onClick={onClick}>
      {isGone ? <strong class="one-line">{text.message.earlier}</strong> : <Author message={message} />}
      <span class="one-line">
        <bdi>{message ? previewOf(message, text) : standIn}</bdi>
      </span>
    </button>
  );
}
