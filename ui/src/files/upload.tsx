import type { Message, UploadProgress } from "bida";
import { X } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { IconButton } from "../controls/controls";
import { useCancel } from "../conversation/message-controls";
import { useLanguage } from "../i18n";
import { useKit, useLive } from "../kit";

/** How far a message's files have come, while it is on its way. */
export function useUpload({ id, files, seq, state }: Message): UploadProgress | undefined {
  const { client } = useKit();
  const isOnItsWay = Boolean(files?.length) && seq === undefined && state !== "failed";
  return useLive(useMemo(() => (isOnItsWay ? client.files.progress(id) : undefined), [id, isOnItsWay]));
}

/** It shares the line of the message's time, so the bubble keeps its height when the upload ends. */
export function UploadBar({ message, upload }: { message: Message; upload: UploadProgress }) {
  const { text, formatBytes } = useLanguage();
  const cancel = useCancel(message);
  const { sentBytes, totalBytes } = upload;
  const percent = totalBytes > 0 ? Math.floor((100 * sentBytes) / totalBytes) : 0;
  const amount = text.files.amount(formatBytes(sentBytes), formatBytes(totalBytes));
  return (
    <span class="upload grow" title={amount}>
      <IconButton icon={X} label={text.message.cancel} onClick={cancel} />
      <progress max={100} value={percent} aria-label={text.files.uploading} aria-valuetext={amount} />
      <span aria-hidden="true">{percent}%</span>
    </span>
  );
}
