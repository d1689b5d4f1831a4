import type { Chat } from "bida";
import { ChevronsUpDown, Pin } from "lucide-preact";
import { useState } from "preact/hooks";
import { previewOf } from "../chats/names";
import { IconButton } from "../controls/controls";
import { useText } from "../i18n";
import { useLive } from "../kit";
import { usePerson } from "../people/use-people";

/** Shows one pinned message at a time, beginning with the one pinned last. Only that one is loaded. */
export function PinBar({ chat, onJump }: { chat: Chat; onJump: (seq: number) => void }) {
  const text = useText();
  const pins = useLive(chat.summary)?.pins?.toReversed() ?? [];
  // A new pin is shown at once, whatever the reader had stepped to.
  const [step, setStep] = useState<{ seq: number; newest?: number }>();
  const index = step && step.newest === pins[0] ? Math.max(0, pins.indexOf(step.seq)) : 0;
  const seq = pins[index];
  const message = useLive(seq === undefined ? undefined : chat.message(seq));
  const author = usePerson(message?.system ? undefined : message?.from);
  if (seq === undefined) return null;

  const goToNext = () => {
    const next = pins[(index + 1) % pins.length] ?? seq;
    setStep({ seq: next, newest: pins[0] });
    onJump(next);
  };
  return (
    <div class="pin-bar row" role="group" aria-label={text.pins.title}>
      <button type="button" class="row grow" onClick={() => onJump(seq)}>
        <Pin />
        <span class="grow">
          <strong class="one-line">{text.pins.position(index + 1, pins.length)}</strong>
          <span class="pin-preview one-line">
            {author && (
              <>
                <bdi>{message?.mine ? text.common.you : author.name}</bdi>:{" "}
              </>
            )}
            <bdi>{message ? previewOf(message, text) : text.message.earlier}</bdi>
          </span>
        </span>
      </button>
      {pins.length > 1 && <IconButton icon={ChevronsUpDown} label={text.pins.next} onClick={goToNext} />}
    </div>
  );
}
