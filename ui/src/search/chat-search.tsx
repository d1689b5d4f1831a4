import { X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isComposingKey } from "../controls/composing";
import { IconButton } from "../controls/controls";
import { useText } from "../i18n";
import { moveFocus } from "./move-focus";
import { Results } from "./results";
import { NOTHING_TYPED, SearchField } from "./search-field";

interface Props {
  chat: string;
  onJump: (seq: number) => void;
  onClose: () => void;
}

/** Searches the open chat. It stays open beside or above the messages, so that the user can try one result after another. */
export function ChatSearch({ chat, onJump, onClose }: Props) {
  const text = useText().search;
  const [typed, setTyped] = useState(NOTHING_TYPED);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || isComposingKey(event)) return moveFocus(event);
    event.preventDefault();
    onClose();
  };
  return (
    <div class="chat-search" role="search" aria-label={text.inChat} tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="row">
        <SearchField label={text.inChat} typed={typed} input={input} onType={setTyped} />
        <IconButton icon={X} label={text.close} onClick={onClose} />
      </div>
      {typed.query !== "" && <Results query={typed.query} chat={chat} onChoose={({ seq }) => onJump(seq)} />}
    </div>
  );
}
