import { MapPin, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../controls/controls";
import { useLanguage } from "../i18n";
import { useLive } from "../kit";
import type { Attachment, Tray } from "../state/tray";
import { FileIcon, FileName } from "./file-label";
import { kindOf } from "./kinds";
import { nameOf } from "./names";
import type { Prepared } from "./prepare";
import { useObjectUrl } from "./use-object-url";

function Item({ attachment: { chosen, preparing }, onRemove }: { attachment: Attachment; onRemove: () => void }) {
  const { text, formatBytes } = useLanguage();
  const [prepared, setPrepared] = useState<Prepared>();
  // The tray itself reports a file that cannot be read.
  useEffect(() => void preparing.then(setPrepared, () => {}), [preparing]);
  const file = prepared?.file;
  const thumbnail = useObjectUrl(file?.preview ?? (file && kindOf(file) === "picture" ? file.content : undefined));
  const item = useRef<HTMLLIElement>(null);
  // The tray scrolls, and the user must see this warning before they send.
  useLayoutEffect(() => {
    if (prepared?.mayHaveLocation) item.current?.parentElement?.scrollTo(0, item.current.offsetTop);
  }, [prepared]);
  return (
    <li ref={item} class="row" aria-busy={!prepared}>
      {thumbnail ? (
        <img class="file-icon" alt="" draggable={false} src={thumbnail} />
      ) : (
        <FileIcon file={file ?? chosen} />
      )}
      <span class="grow">
        <FileName file={chosen} />
        <span class="hint one-line">{file ? formatBytes(file.content.size) : text.files.preparing}</span>
        {prepared?.mayHaveLocation && (
          <span class="pending-mark location-warning">
            <MapPin />
            {text.files.mayHaveLocation}
          </span>
        )}
      </span>
      <IconButton icon={X} label={text.files.remove(nameOf(chosen, text))} onClick={onRemove} />
    </li>
  );
}

/** The files that will go with the next message. */
export function TrayList({ tray, onEmptied }: { tray: Tray; onEmptied: () => void }) {
  const { text } = useLanguage();
  const { attachments } = useLive(tray);
  const list = useRef<HTMLUListElement>(null);
  const newest = Math.max(0, ...attachments.map(({ key }) => key));
  useLayoutEffect(() => list.current?.scrollTo(0, list.current.scrollHeight), [newest]);
  const remove = (attachment: Attachment, index: number) => {
    const buttons = list.current?.querySelectorAll("button");
    const neighbour = buttons?.[index + 1] ?? buttons?.[index - 1];
    if (neighbour) neighbour.focus();
    else onEmptied();
    tray.remove(attachment);
  };
  return (
    <>
      <span class="visually-hidden" aria-live="polite">
        {attachments.length > 0 && text.files.attached(attachments.length)}
      </span>
      {attachments.length > 0 && (
        <ul ref={list} class="tray" aria-label={text.files.tray}>
          {attachments.map((attachment, index) => (
            <Item key={attachment.key} attachment={attachment} onRemove={() => remove(attachment, index)} />
          ))}
        </ul>
      )}
    </>
  );
}
