import type { MessageFile } from "bida";
import { CircleStop, Download } from "lucide-preact";
import { IconButton } from "../controls/controls";
import { useLanguage } from "../i18n";
import { FileIcon, FileName } from "./file-label";
import { useDownload } from "./use-download";

/** A file's name and size, and the button that saves it. */
export function FileRow({ file, tabIndex }: { file: MessageFile; tabIndex?: number }) {
  const { text, formatBytes } = useLanguage();
  const { receivedBytes, label, toggle } = useDownload(file);
  const size = formatBytes(file.size);
  const amount = receivedBytes === undefined ? size : text.files.amount(formatBytes(receivedBytes), size);
  return (
    <div class="file-row row">
      <FileIcon file={file} />
      <span class="grow">
        <FileName file={file} />
        <span class="hint one-line">{amount}</span>
      </span>
      <IconButton
        icon={receivedBytes === undefined ? Download : CircleStop}
        label={label}
        tabIndex={tabIndex}
        onClick={toggle}
      />
    </div>
  );
}
