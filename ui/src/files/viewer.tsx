import type { Message, MessageFile } from "bida";
import { ChevronLeft, ChevronRight, X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../controls/controls";
import { useModal } from "../controls/dialog";
import { useKeptFocus } from "../controls/use-kept-focus";
import { useText } from "../i18n";
import { FileRow } from "./file-row";
import { kindOf } from "./kinds";
import { nameOf } from "./names";
import { usePicture } from "./use-picture";

const SWIPE_PX = 60;

/** One picture of one message. */
export interface Viewed {
  messageKey: string;
  index: number;
}

interface Props {
  /** The viewer steps through the pictures of these. */
  messages: readonly Message[];
  viewed: Viewed;
  onView: (viewed: Viewed | undefined) => void;
}

/** The preview stands in until the whole picture has loaded. */
function Slide({ file }: { file: MessageFile }) {
  const text = useText();
  const whole = usePicture(file.file, nameOf(file, text));
  const preview = usePicture(file.preview);
  return (
    <div class="slide">
      {!whole.isLoaded && <div class="preview">{preview.image}</div>}
      {whole.image}
      <p role="status">
        {!whole.isLoaded && !whole.hasFailed && <span class="delayed">{text.common.loading}</span>}
        {whole.hasFailed && (
          <span>
            {text.files.cannotShow}{" "}
            <button type="button" class="link-button" onClick={whole.retry}>
              {text.common.retry}
            </button>
          </span>
        )}
      </p>
    </div>
  );
}

export function Viewer({ messages, viewed, onView }: Props) {
  const text = useText();
  const dialog = useModal();
  useKeptFocus(dialog);
  const touchedAtPx = useRef<number>();
  const [isRightToLeft, setRightToLeft] = useState(false);
  useEffect(() => setRightToLeft(Boolean(dialog.current?.matches(":dir(rtl)"))), []);
  const pictures = messages.flatMap(({ key, files = [], recalled }) =>
    files.flatMap((file, index) => (!recalled && kindOf(file) === "picture" ? { messageKey: key, index, file } : [])),
  );
  const place = pictures.findIndex(
    ({ messageKey, index }) => messageKey === viewed.messageKey && index === viewed.index,
  );
  const file = pictures[place]?.file;
  const close = () => onView(undefined);
  // Its message was recalled or cancelled.
  useEffect(() => void (file || close()), [file]);

  const goTo = (index: number) => pictures[index] && onView(pictures[index]);
  const rightward = isRightToLeft ? -1 : 1;
  const onKeyDown = (event: KeyboardEvent) => {
    const places = { ArrowLeft: place - rightward, ArrowRight: place + rightward, Home: 0, End: pictures.length - 1 };
    if (!Object.hasOwn(places, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    goTo(places[event.key as keyof typeof places]);
  };
  const onTouchStart = ({ touches }: TouchEvent) => {
    // Two fingers zoom, and one then moves the enlarged picture.
    const isSwipe = touches.length === 1 && (visualViewport?.scale ?? 1) <= 1;
    touchedAtPx.current = isSwipe ? touches[0]?.clientX : undefined;
  };
  const onTouchEnd = ({ changedTouches: [touch] }: TouchEvent) => {
    const movedPx = touch && touchedAtPx.current !== undefined ? touch.clientX - touchedAtPx.current : 0;
    if (Math.abs(movedPx) > SWIPE_PX) goTo(place - Math.sign(movedPx) * rightward);
  };
  // A button that became `disabled` at the last picture would lose the focus, and the arrow keys with it.
  const stepTo = (index: number) => ({ "aria-disabled": !pictures[index], onClick: () => goTo(index) });
  const key = `${viewed.messageKey} ${viewed.index}`;

  return (
    <dialog ref={dialog} class="viewer" aria-label={text.files.viewer} onClose={close} onKeyDown={onKeyDown}>
      <div class="viewer-body" tabIndex={-1} onTouchStart={onTouchStart} onTouchEnd={onTouchEnd}>
        <div class="bar">
          {file && <FileRow key={key} file={file} />}
          <IconButton icon={X} label={text.common.close} autofocus onClick={close} />
        </div>
        {file && <Slide key={key} file={file} />}
        {pictures.length > 1 && (
          <div class="bar steps">
            <IconButton icon={ChevronLeft} label={text.files.previous} {...stepTo(place - 1)} />
            <span role="status">
              {text.files.position(place + 1, pictures.length)}
              <span class="visually-hidden"> {file && nameOf(file, text)}</span>
            </span>
            <IconButton icon={ChevronRight} label={text.files.next} {...stepTo(place + 1)} />
          </div>
        )}
      </div>
    </dialog>
  );
}
