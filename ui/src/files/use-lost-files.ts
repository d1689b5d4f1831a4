import { useMemo } from "preact/hooks";
import { useKit, useLive } from "../kit";

/** The files of a chat that never reached the outbox, because the page that was saving them closed. */
export function useLostFiles(chat: string) {
  const { notes } = useKit();
  return useLive(useMemo(() => notes.live(() => notes.get("lostFiles", chat)), [notes, chat]));
}
