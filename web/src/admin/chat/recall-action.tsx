import type { StoredMessage } from "bida";
import { excerptOf, previewWithFiles } from "bida-ui/chats/names.ts";
import { useText } from "bida-ui/i18n/index.ts";
import { nameWithId } from "bida-ui/people/person.ts";
import { Trash2 } from "lucide-preact";
import { write } from "../api/requests";
import { t } from "../i18n";
import { Action } from "../parts/action";
import { named } from "../people/profiles";
import { asAuthor, type ChatRef } from "./chat-ref";

interface Props {
  chatRef: ChatRef;
  message: StoredMessage;
  class: string;
  onDone: () => void;
}

export function RecallAction({ chatRef, message, class: kind, onDone }: Props) {
  const kit = useText();
  const text = t().recall;
  const { seq, at, from, files } = message;
  const act = async () => {
    await write("recall", { ...asAuthor(chatRef, from), seq, sentAt: at });
    onDone();
    return text.done;
  };
  const about = (
    <blockquote class="quote excerpt">
      <strong>{nameWithId(named(from))}</strong>
      <p>{files ? previewWithFiles(message.text, files, kit) : excerptOf(message.text ?? kit.message.data)}</p>
    </blockquote>
  );
  const confirm = { question: kit.message.recallQuestion, detail: text.detail, action: kit.message.recall, about };
  return <Action icon={Trash2} label={text.label} class={kind} confirm={confirm} act={act} />;
}
