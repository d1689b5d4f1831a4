import type { Chat } from "bida";
import { useState } from "preact/hooks";
import { Choice } from "../controls/controls";
import { Confirm } from "../controls/dialog";
import { useLanguage } from "../i18n";
import { DAY_MS } from "../i18n/time";
import { useKit } from "../kit";

const OFFERED_MS = [0, DAY_MS, 7 * DAY_MS, 90 * DAY_MS];

/** How long a group keeps its messages. A shorter time erases some at once, so it asks first. */
export function KeepChoice({ chat, keepMs = 0 }: { chat: Chat; keepMs?: number }) {
  const { report } = useKit();
  const { text: strings, formatDuration } = useLanguage();
  const text = strings.details;
  const [askedMs, setAskedMs] = useState<number>();
  // The app may have set a time that is not on offer.
  const times = [...new Set([...OFFERED_MS, keepMs])].sort((a, b) => a - b);
  const options = Object.fromEntries(times.map((ms) => [ms, ms ? formatDuration(ms) : text.keepOff]));
  const choose = (ms: number) => {
    const isShorter = ms > 0 && (keepMs === 0 || ms < keepMs);
    if (isShorter) setAskedMs(ms);
    else report(chat.keep(ms));
  };
  return (
    <div class="field">
      <span class="section-title">{text.keep}</span>
      <Choice label={text.keep} options={options} value={String(keepMs)} onChange={(ms) => choose(Number(ms))} />
      <p class="hint">{text.keepHint}</p>
      {askedMs !== undefined && (
        <Confirm
          question={text.keepQuestion(formatDuration(askedMs))}
          detail={text.keepDetail}
          action={text.confirm}
          onConfirm={() => report(chat.keep(askedMs))}
          onClose={() => setAskedMs(undefined)}
        />
      )}
    </div>
  );
}
