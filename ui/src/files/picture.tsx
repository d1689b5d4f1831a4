import type { MessageFile } from "bida";
import { Image, ImageOff } from "lucide-preact";
import { useText } from "../i18n";
import { useKit } from "../kit";
import { FileName } from "./file-label";
import { nameOf } from "./names";
import { useIsNear } from "./use-is-near";
import { thumbnailOf, usePicture } from "./use-picture";

interface Props {
  file: MessageFile;
  tabIndex: number;
  onView: () => void;
}

/** A picture in the list. Its size comes from its parent, and never from what loads. */
export function Picture({ file, tabIndex, onView }: Props) {
  const text = useText();
  const [frame, isNear] = useIsNear<HTMLButtonElement>();
  const thumbnail = thumbnailOf(file, useKit().client.limits.previewBytes);
  const { image, hasFailed, retry } = usePicture(isNear ? thumbnail : undefined);
  const view = () => {
    if (hasFailed) retry();
    onView();
  };
  return (
    <button
      ref={frame}
      type="button"
      class="picture"
      tabIndex={tabIndex}
      aria-label={text.files.view(nameOf(file, text))}
      onClick={view}
    >
      {(hasFailed || thumbnail === undefined) && (
        <span class={hasFailed ? "stand-in delayed" : "stand-in"}>
          {hasFailed ? <ImageOff /> : <Image />}
          <FileName file={file} />
        </span>
      )}
      {image}
    </button>
  );
}
