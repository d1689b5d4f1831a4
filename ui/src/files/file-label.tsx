import type { MessageFile } from "bida";
import { File, Film, Image, Music } from "lucide-preact";
import { useText } from "../i18n";
import { kindOf } from "./kinds";
import { partsOfName } from "./names";

const ICONS = { picture: Image, video: Film, audio: Music, file: File };

export function FileIcon({ file }: { file: Pick<MessageFile, "type"> }) {
  const Icon = ICONS[kindOf(file)];
  return (
    <span class="file-icon">
      <Icon />
    </span>
  );
}

/** A name that is too long loses its middle, so that the extension, which says what the file is, stays in view. */
export function FileName({ file }: { file: Pick<MessageFile, "name"> }) {
  const { stem, extension } = partsOfName(file, useText());
  return (
    <span class="file-name" dir="ltr" title={stem + extension}>
      <bdi class="one-line">{stem}</bdi>
      {extension}
    </span>
  );
}
