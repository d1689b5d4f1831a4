import type { Write } from "bida";
import { PencilOff } from "lucide-preact";
import { previewOf } from "../chats/names";
import { indexOfSeq } from "../conversation/commands";
import { t } from "../i18n";
import { report, useClient, useLive } from "./client";

/** An edit that lost to another one. It stays in the outbox, with its text, until the user has chosen between the two. */
export function ConflictBanner({ id, edit }: { id: string; edit: Write & { type: "edit" } }) {
  const client = useClient();
  const messages = useLive(client.chat(edit.chat).messages);
  const current = messages[indexOfSeq(messages, edit.seq)];
  const text = t().conflict;
  return (
    <div class="banner severe conflict">
      <PencilOff />
      <div>
        <p>{text.summary}</p>
        <dl>
          {current && (
            <>
              <dt>{text.current}</dt>
              <dd dir="auto">{previewOf(current)}</dd>
            </>
          )}
          <dt>{text.mine}</dt>
          <dd dir="auto">{edit.text}</dd>
        </dl>
        <button type="button" class="link-button" onClick={() => report(client.retry(id))}>
          {text.overwrite}
        </button>
        <button type="button" class="link-button" onClick={() => report(client.discard(id))}>
          {text.discard}
        </button>
      </div>
    </div>
  );
}
