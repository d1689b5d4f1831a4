import type { Chat } from "bida";
import { ArrowUp, Check, Pencil, Reply, X } from "lucide-preact";
import type { RefObject } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { useClient } from "../app/client";
import { DisplayName, previewOf } from "../chats/names";
import { describeError, t } from "../i18n";
import { IconButton } from "../ui/controls";
import type { NumberedMessage } from "./commands";
import { draftOf, keepDraft } from "./drafts";

/** Safari ends a composition before the keydown of the Enter that ended it, and marks that key only with this code. */
const IME_KEY_CODE = 229;

/** The stored message that the text being typed answers or replaces. */
export interface Intent {
  kind: "reply" | "edit";
  message: NumberedMessage;
}

interface Props {
  chat: Chat;
  input: RefObject<HTMLTextAreaElement>;
  intent?: Intent;
  onIntent: (intent: Intent | undefined) => void;
  onEditLast: () => void;
  onSend: () => void;
}

function IntentBar({ intent: { kind, message }, onCancel }: { intent: Intent; onCancel: () => void }) {
  const nameOf = useContext(DisplayName);
  return (
    <div class="composer-context row">
      {kind === "edit" ? <Pencil /> : <Reply />}
      <div class="grow">
        <strong class="one-line">
          {kind === "edit" ? t().composer.editing : t().composer.replyingTo(nameOf(message.from))}
        </strong>
        <span class="one-line soft">
          <bdi>{previewOf(message)}</bdi>
        </span>
      </div>
      <IconButton icon={X} label={t().common.cancel} onClick={onCancel} />
    </div>
  );
}

export function Composer({ chat, input, intent, onIntent, onEditLast, onSend }: Props) {
  const { user } = useClient();
  const [draft, setDraft] = useState(() => draftOf(user, chat.id));
  const [revision, setRevision] = useState("");
  const [error, setError] = useState<string>();
  const edited = intent?.kind === "edit" ? intent.message : undefined;
  const text = edited ? revision : draft;

  useLayoutEffect(() => setRevision(edited?.text ?? ""), [edited?.key]);
  useLayoutEffect(() => keepDraft(user, chat.id, draft), [draft]);
  useLayoutEffect(() => {
    if (!input.current) return;
    input.current.style.height = "auto";
    input.current.style.height = `${input.current.scrollHeight}px`;
  }, [text]);

  const send = async () => {
    // The field empties at once, so that what is typed next is a new message. A refusal puts the text back.
    setDraft("");
    onIntent(undefined);
    onSend();
    chat.setTyping(false);
    await chat.send({ text: draft.trimEnd(), replyTo: intent?.message.seq }).catch((failure: unknown) => {
      setDraft((typedSince) => draft + typedSince);
      onIntent(intent);
      throw failure;
    });
  };
  const saveEdit = async ({ seq, rev = 0, text: before, data }: NumberedMessage) => {
    // This is the message as it was when the editing began, so an edit that has arrived since is not overwritten.
    if (revision !== before) await chat.edit(seq, { text: revision.trimEnd(), data, baseRev: rev });
    onIntent(undefined);
  };
  const submit = () => {
    if (text.trim() === "") return;
    setError(undefined);
    input.current?.focus();
    (edited ? saveEdit(edited) : send()).catch((failure: unknown) => setError(describeError(failure)));
  };

  const onInput = (value: string) => {
    setError(undefined);
    if (edited) return setRevision(value);
    setDraft(value);
    chat.setTyping(value !== "");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.key === "Enter" && !event.shiftKey) submit();
    else if (event.key === "Escape" && intent) onIntent(undefined);
    else if (event.key === "ArrowUp" && text === "" && !intent) onEditLast();
    else return;
    event.preventDefault();
  };

  return (
    <div class="composer">
      {error && (
        <p class="error-text" role="alert">
          {error}
        </p>
      )}
      <div class="composer-box">
        {intent && <IntentBar intent={intent} onCancel={() => onIntent(undefined)} />}
        <div class="composer-line">
          <textarea
            ref={input}
            rows={1}
            dir="auto"
            enterkeyhint="send"
            aria-label={t().composer.label}
            placeholder={t().composer.placeholder}
            value={text}
            onInput={(event) => onInput(event.currentTarget.value)}
            onKeyDown={onKeyDown}
          />
          <IconButton
            class="icon-button send"
            icon={edited ? Check : ArrowUp}
            label={edited ? t().common.save : t().composer.send}
            disabled={text.trim() === ""}
            onClick={submit}
          />
        </div>
      </div>
    </div>
  );
}
