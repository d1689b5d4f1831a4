import type { Chat } from "bida";
import type { RefObject } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { searchAt, withPick, type Mention } from "./text";
import { useCandidates, type Candidate } from "./use-candidates";

interface Options {
  chat: Chat;
  input: RefObject<HTMLTextAreaElement>;
  text: string;
  mentions: readonly Mention[];
  recentAuthors: () => string[];
  onComplete: (text: string, mentions: Mention[]) => void;
}

/** Completes `@name` in a text field. The focus stays in the field, which names the active option. */
export function useCompletion({ chat, input, text, mentions, recentAuthors, onComplete }: Options) {
  const listId = useId();
  /** It is known only once the user has acted in the field, so a draft that comes back opens no list. */
  const [caret, setCaret] = useState<{ index: number; text: string }>();
  const [dismissedAt, setDismissedAt] = useState<number>();
  const [choice, setChoice] = useState<{ user: string; query?: string }>();
  const isComposing = useRef(false);

  const typed = caret?.text === text ? searchAt(text, caret.index, mentions) : undefined;
  const search = typed?.start === dismissedAt ? undefined : typed;
  useEffect(() => {
    if (!typed) setDismissedAt(undefined);
  }, [typed?.start]);
  const candidates = useCandidates(chat, search?.query, recentAuthors);
  const chosenIndex = candidates.findIndex(({ user }) => user === choice?.user && choice.query === search?.query);
  const activeIndex = Math.max(0, chosenIndex);
  const active = candidates[activeIndex];

  const trackCaret = () => {
    const { value = "", selectionStart, selectionEnd = 0 } = input.current ?? {};
    setCaret(selectionStart === selectionEnd ? { index: selectionEnd, text: value } : undefined);
  };

  const pick = ({ user, label: usual }: Candidate) => {
    const field = input.current;
    if (!field) return;
    // An input method would put its half-written word back afterwards. Losing the focus makes it finish first.
    if (isComposing.current) field.blur();
    field.focus();
    const { value, selectionEnd } = field;
    const start = searchAt(value, selectionEnd, mentions)?.start;
    if (start === undefined) return;
    // The second of two people with one name is written by id, so that deleting either leaves no doubt who remains.
    const label = mentions.some((other) => other.label === usual && other.user !== user) ? user : usual;
    const end = value.charAt(selectionEnd) === " " ? selectionEnd + 1 : selectionEnd;
    field.setRangeText(`@${label} `, start, end, "end");
    onComplete(field.value, withPick(field.value, mentions, { user, label }));
    setCaret(undefined);
  };

  /** Returns whether the key was the list's. */
  const onKeyDown = ({ key, shiftKey, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean => {
    if (!search || !active || shiftKey || ctrlKey || metaKey || altKey) return false;
    if (key === "ArrowDown" || key === "ArrowUp") {
      const next = candidates.at((activeIndex + (key === "ArrowDown" ? 1 : -1)) % candidates.length) ?? active;
      setChoice({ user: next.user, query: search.query });
    } else if (key === "Enter" || key === "Tab") pick(active);
    else if (key === "Escape") setDismissedAt(search.start);
    else return false;
    return true;
  };

  return {
    listId,
    candidates,
    activeIndex,
    pick,
    trackCaret,
    onKeyDown,
    /** HTML allows a `textarea` no role of `combobox`, so it has that pattern's attributes as the text box that it is. */
    fieldProps: {
      "aria-autocomplete": "list" as const,
      "aria-haspopup": "listbox" as const,
      "aria-controls": active && listId,
      "aria-activedescendant": active && `${listId}-${activeIndex}`,
      onKeyUp: trackCaret,
      onBlur: () => setCaret(undefined),
      // Preact knows these two only in lower case.
      oncompositionstart: () => (isComposing.current = true),
      oncompositionend: () => (isComposing.current = false),
    },
  };
}

export type Completion = ReturnType<typeof useCompletion>;
