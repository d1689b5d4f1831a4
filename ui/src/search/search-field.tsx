import { Search } from "lucide-preact";
import type { Ref } from "preact";
import { useRef } from "preact/hooks";

export interface Typed {
  /** All that is in the field. */
  text: string;
  /** What to ask the server. It stays as it was while an input method is composing, since pinyin is not what the user seeks. */
  query: string;
}

export const NOTHING_TYPED: Typed = { text: "", query: "" };

/**
 * A Korean input method keeps the last syllable in composition, although it is final. So do Android's keyboards with a Latin
 * word, and they put no pinyin into the field.
 */
const isSoughtAsComposed = (text: string) => /^$|[가-힣]$/.test(text) || navigator.userAgent.includes("Android");

interface Props {
  label: string;
  typed: Typed;
  input?: Ref<HTMLInputElement>;
  onType: (typed: Typed) => void;
}

export function SearchField({ label, typed, input, onType }: Props) {
  const isComposing = useRef(false);
  const tell = ({ currentTarget }: Event) => {
    const text = (currentTarget as HTMLInputElement).value;
    onType({ text, query: isComposing.current && !isSoughtAsComposed(text) ? typed.query : text.trim() });
  };
  // Preact knows these two only in lower case.
  const composition = {
    oncompositionstart: () => (isComposing.current = true),
    oncompositionend(event: Event) {
      isComposing.current = false;
      tell(event);
    },
  };
  return (
    <label class="search">
      <Search />
      <input
        ref={input}
        type="search"
        class="grow"
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        autocapitalize="none"
        autocorrect="off"
        spellcheck={false}
        value={typed.text}
        onInput={tell}
        {...composition}
      />
    </label>
  );
}
