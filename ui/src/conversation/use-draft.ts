import { useMemo } from "preact/hooks";
import { useKit, useLive } from "../kit";
import { draftOf } from "../state/drafts";
import type { Draft } from "../state/notes";

export function useDraft(chat: string): Draft {
  const { notes } = useKit();
  return useLive(useMemo(() => notes.live(() => draftOf(notes, chat)), [notes, chat]));
}
