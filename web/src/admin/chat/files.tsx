import type { MessageFile } from "bida";
import { IconButton } from "bida-ui/controls/controls.tsx";
import { FileIcon, FileName } from "bida-ui/files/file-label.tsx";
import { kindOf } from "bida-ui/files/kinds.ts";
import { nameOf } from "bida-ui/files/names.ts";
import { useLanguage } from "bida-ui/i18n/index.ts";
import { Download, Eye, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { query } from "../api/requests";
import { Action } from "../parts/action";
import { FileViewer } from "./file-viewer";

async function download(file: string): Promise<void> {
  const { url } = await query("file.link", { file });
  Object.assign(document.createElement("a"), { href: `${url}&download=1`, download: "" }).click();
}

function FileRow({ file }: { file: MessageFile }) {
  const { text, formatBytes } = useLanguage();
  const [isOpen, setOpen] = useState(false);
  const kind = kindOf(file);
  const name = nameOf(file, text);
  const open = () => setOpen(true);
  return (
    <div class="file-row row">
      <FileIcon file={file} />
      <span class="grow">
        <FileName file={file} />
        <span class="hint one-line">{formatBytes(file.size)}</span>
      </span>
      {kind === "picture" && <IconButton icon={Eye} label={text.files.view(name)} onClick={open} />}
      {(kind === "video" || kind === "audio") && (
        <IconButton icon={Play} label={text.files.playName(name)} onClick={open} />
      )}
      <Action class="icon-button" icon={Download} label={text.files.download(name)} act={() => download(file.file)} />
      {isOpen && <FileViewer file={file} onClose={() => setOpen(false)} />}
    </div>
  );
}

/** No file loads until it is asked for. It may be distressing, and each look at one is an entry in the audit log. */
export function MessageFiles({ files }: { files: MessageFile[] }) {
  return (
    <div class="files">
      {files.map((file) => (
        <FileRow key={file.file} file={file} />
      ))}
    </div>
  );
}
