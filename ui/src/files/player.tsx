import type { MessageFile } from "bida";
import { Play } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useText } from "../i18n";
import { useKit } from "../kit";
import { FileRow } from "./file-row";
import { frameOf } from "./frame";
import { kindOf } from "./kinds";
import { nameOf } from "./names";
import { useIsNear } from "./use-is-near";
import { useLink } from "./use-link";
import { usePicture } from "./use-picture";

interface MediaProps {
  file: MessageFile;
  startSeconds: number;
  /** Renewing the link has not helped. */
  onFail: (atSeconds: number) => void;
}

/** The browser's own player. When its link fails it gets a new one, and goes on from the same place and at the same speed. */
function Media({ file, startSeconds, onFail }: MediaProps) {
  const text = useText();
  const element = useRef<HTMLVideoElement & HTMLAudioElement>(null);
  const place = useRef({ seconds: startSeconds, isPlaying: true });
  // When its message is sent the file gets another id, which must not interrupt the playing.
  const [needsLink, setNeedsLink] = useState(true);
  const link = useLink(useKit().client, needsLink ? file.file : undefined);

  // It takes the place of the button that the user has pressed.
  useLayoutEffect(() => element.current?.focus({ preventScroll: true }), []);
  useLayoutEffect(() => {
    const media = element.current;
    if (!media || !link.source) return;
    setNeedsLink(false);
    media.defaultPlaybackRate = media.playbackRate;
    media.src = link.source.url;
    media.currentTime = place.current.seconds;
    // If the browser refuses, its play button is there. A source that fails is reported by the error event.
    if (place.current.isPlaying) media.play().catch(() => {});
  }, [link.source]);
  useLayoutEffect(() => {
    if (link.hasFailed) onFail(place.current.seconds);
  }, [link.hasFailed]);

  const onPlayOrPause = ({ type }: Event) => {
    // A browser also pauses when its source fails.
    if (!element.current?.error) place.current.isPlaying = type === "play";
  };
  const onError = () => {
    if (element.current?.readyState) place.current.seconds = element.current.currentTime;
    setNeedsLink(true);
    link.onError();
  };
  const Tag = kindOf(file) === "video" ? "video" : "audio";
  return (
    <Tag
      ref={element}
      controls
      playsInline
      aria-label={nameOf(file, text)}
      onPlay={onPlayOrPause}
      onPause={onPlayOrPause}
      onError={onError}
    />
  );
}

/** A video or a sound. Nothing but the poster is loaded until the user plays it. */
export function Player({ file, tabIndex }: { file: MessageFile; tabIndex: number }) {
  const text = useText();
  const isVideo = kindOf(file) === "video";
  const [frame, isNear] = useIsNear<HTMLDivElement>(isVideo);
  const poster = usePicture(isNear ? file.preview : undefined);
  const [isStarted, setStarted] = useState(false);
  const [failedAtSeconds, setFailedAtSeconds] = useState<number>();
  const playButton = useRef<HTMLButtonElement>(null);
  const hadFocus = useRef(false);
  // The button takes the place of the player that has failed.
  useLayoutEffect(() => {
    if (!isStarted && hadFocus.current) playButton.current?.focus({ preventScroll: true });
  }, [isStarted]);
  const fail = (atSeconds: number) => {
    hadFocus.current = Boolean(frame.current?.matches(":focus-within"));
    setFailedAtSeconds(atSeconds);
    setStarted(false);
  };
  const { widthPx, heightPx } = frameOf(file);
  return (
    <div>
      <div
        ref={frame}
        class={isVideo ? "player video" : "player"}
        style={isVideo ? { aspectRatio: `${widthPx} / ${heightPx}` } : undefined}
      >
        {poster.image}
        {isStarted ? (
          <Media file={file} startSeconds={failedAtSeconds ?? 0} onFail={fail} />
        ) : (
          <button
            ref={playButton}
            type="button"
            class="play"
            tabIndex={tabIndex}
            aria-label={text.files.playName(nameOf(file, text))}
            onClick={() => setStarted(true)}
          >
            <span class="row">
              <Play />
              {failedAtSeconds === undefined ? text.files.play : text.files.cannotPlay}
            </span>
          </button>
        )}
      </div>
      <span class="visually-hidden" aria-live="polite">
        {failedAtSeconds !== undefined && !isStarted && text.files.cannotPlay}
      </span>
      <FileRow file={file} tabIndex={tabIndex} />
    </div>
  );
}
