import { useEffect, useMemo } from "preact/hooks";

/** An address for a picture in memory. It can be opened as a page of the host's origin, so never pass HTML or SVG. */
export function useObjectUrl(picture: Blob | undefined): string | undefined {
  const url = useMemo(() => picture && URL.createObjectURL(picture), [picture]);
  useEffect(() => () => void (url && URL.revokeObjectURL(url)), [url]);
  return url;
}
