import type { Chat } from "bida";
import { useRef, useState } from "preact/hooks";
import { useKit } from "../kit";
import { draftOf } from "../state/drafts";
import { trayOf } from "../state/tray";

function hasFiles(transfer: DataTransfer | null): transfer is DataTransfer {
  return Boolean(transfer?.types.includes("Files"));
}

/** Office programs copy a picture of the selection beside its text. A browser may copy a picture's address beside it. */
function isCopiedText(transfer: DataTransfer): boolean {
  return transfer.types.includes("text/html") && !/^(https?:\S+)?$/.test(transfer.getData("text/plain").trim());
}

/** The handlers with which a conversation takes files that are dropped on it or pasted into it. */
export function useIntake(chat: Chat, canWrite: boolean, onTaken: () => void) {
  const { client, notes } = useKit();
  const [isDragging, setDragging] = useState(false);
  // A drag enters the next element before it leaves the last.
  const entered = useRef<EventTarget | null>(null);

  const take = (transfer: DataTransfer) => {
    const tray = trayOf(client, chat.id);
    if (draftOf(notes, chat.id).edit) return tray.refuse("editing");
    const files: File[] = [];
    const folders: File[] = [];
    for (const item of transfer.items) {
      const file = item.getAsFile();
      if (file) (item.webkitGetAsEntry()?.isDirectory ? folders : files).push(file);
    }
    tray.add(files, folders);
    onTaken();
  };

  const onDragOver = (event: DragEvent) => {
    if (!hasFiles(event.dataTransfer)) return;
    // Even where it is not taken, since the browser would leave the page to show the file.
    event.preventDefault();
    event.dataTransfer.dropEffect = canWrite ? "copy" : "none";
    entered.current = event.target;
    setDragging(canWrite && client.limits.fileBytes > 0);
  };

  const handlers = {
    onDragEnter: onDragOver,
    onDragOver,
    onDragLeave(event: DragEvent) {
      if (event.target === entered.current) setDragging(false);
    },
    onDrop(event: DragEvent) {
      setDragging(false);
      if (!hasFiles(event.dataTransfer)) return;
      event.preventDefault();
      if (canWrite) take(event.dataTransfer);
    },
    onPaste(event: ClipboardEvent) {
      const { clipboardData, target } = event;
      // A dialog's field and a host's card keep what is pasted into them.
      const isOurs = (event.currentTarget as Node).contains(target as Node) && !(target as Element).closest("dialog");
      if (!canWrite || !isOurs || !hasFiles(clipboardData) || isCopiedText(clipboardData)) return;
      event.preventDefault();
      take(clipboardData);
    },
  };
  return { isDragging, handlers };
}
