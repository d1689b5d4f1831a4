import type { Write } from "bida";
import { PencilOff } from "lucide-preact";
import { previewOf } from "../chats/names";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";

/** An edit that lost to another one. It stays in the outbox, with its text, until the user has chosen between the two. */
export function ConflictBanner({ id, edit }: { id: string; edit: Write & { type: "edit" } }) {
  const { client, report } = useKit();
  const strings = useText();
  const current = useLive(client.chat(edit.chat).message(edit.seq));
  const text = strings.conflict;
  return (
    <div class="banner severe conflict">
      <PencilOff />
      <div>
        <p>{text.summary}</p>
        <dl>
          {current && (
            <>
              <dt>{text.current}</dt>
              <dd dir="auto">{previewOf(current, strings)}</dd>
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
