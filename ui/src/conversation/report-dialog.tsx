import type { BidaError, Chat, Queued } from "bida";
import { useState } from "preact/hooks";
import { Field, Form } from "../controls/controls";
import { Dialog } from "../controls/dialog";
import { useIsMounted } from "../controls/use-is-mounted";
import { useLanguage } from "../i18n";
import { useKit } from "../kit";
import type { NumberedMessage } from "./commands";
import { Excerpt } from "./quote";

interface Props {
  chat: Chat;
  /** Absent once the message is gone. */
  message?: NumberedMessage;
  onClose: () => void;
}

/** Reports a message to the app's staff. Online it waits for the verdict, so that a refusal stands beside the reason. */
export function ReportDialog({ chat, message, onClose }: Props) {
  const { client, report, toast } = useKit();
  const { text: strings, describe } = useLanguage();
  const text = strings.report;
  const [reason, setReason] = useState("");
  const [error, setError] = useState<string>();
  const [isSending, setSending] = useState(false);
  const isMounted = useIsMounted();

  const explain = (failure: BidaError, isQueued: boolean) => {
    if (failure.code === "not_found") return text.gone;
    // The SDK checks the reason's length before it queues the report.
    if (failure.code === "too_large") return isQueued ? text.tooMany : text.tooLong;
    return describe(failure);
  };

  const send = async () => {
    if (!message || isSending) return;
    setSending(true);
    setError(undefined);
    let queued: Queued | undefined;
    try {
      queued = await chat.report(message.seq, reason.trim() || undefined);
      const isOnline = client.status.get().state === "online";
      if (isOnline) await queued.stored;
      toast(isOnline ? text.sent : text.queued);
      if (isMounted()) onClose();
    } catch (failure) {
      // Once the dialog has closed, the refusal stays in the outbox, and a banner tells of it.
      if (!isMounted()) return;
      if (queued) report(client.discard(queued.id));
      setError(explain(failure as BidaError, queued !== undefined));
      setSending(false);
    }
  };

  return (
    <Dialog title={text.question} onClose={onClose}>
      {message && <Excerpt message={message} />}
      <p class="soft">{text.detail}</p>
      <Form onSubmit={send}>
        <Field
          label={text.reason}
          error={message || isSending ? error : text.gone}
          dir="auto"
          autocapitalize="sentences"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
          autofocus
        />
        <div class="button-row">
          <button type="button" class="button" onClick={onClose}>
            {isSending ? strings.common.close : strings.common.cancel}
          </button>
          <button class="button danger" disabled={!message} aria-busy={isSending}>
            {text.send}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
