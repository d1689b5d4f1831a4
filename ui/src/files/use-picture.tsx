import type { MessageFile } from "bida";
import { useState } from "preact/hooks";
import { useKit } from "../kit";
import { kindOf } from "./kinds";
import { useLink } from "./use-link";

/** The id of what stands for a file in the list, if anything does. Nothing larger than a preview is loaded unasked. */
export function thumbnailOf(file: MessageFile, previewBytes: number): string | undefined {
  return file.preview ?? (kindOf(file) === "picture" && file.size <= previewBytes ? file.file : undefined);
}

/**
 * An `<img>` of a file, which is invisible until it has loaded. From then on it stays as it is, so nothing is loaded again when
 * its message is sent and the file gets the server's id.
 */
export function usePicture(file: string | undefined, alt = "") {
  const [isLoaded, setLoaded] = useState(false);
  const { source, hasFailed, onError, retry } = useLink(useKit().client, isLoaded ? undefined : file);
  const image = source && (
    <img
      key={source.attempt}
      class={isLoaded ? "loaded" : undefined}
      alt={alt}
      referrerpolicy="no-referrer"
      draggable={false}
      onLoad={() => setLoaded(true)}
      onError={onError}
      src={source.url}
    />
  );
  return { image, isLoaded, hasFailed, retry };
}
