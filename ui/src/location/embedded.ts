import { includesText, textAt, type Bytes } from "./bytes";

/** How a JPEG's segments with EXIF and XMP begin, after their marker and their length. */
const SEGMENT_NAMES = ["Exif\0", "http://ns.adobe.com/xap/"];
const MARKER = "\xff\xe1";
const MARKER_AND_LENGTH_BYTES = 4;

/** Whether a JPEG somewhere in these bytes, such as a preview or a cover, has metadata of its own. */
export function hasEmbeddedMetadata(bytes: Bytes): boolean {
  const isSegment = (at: number) => textAt(bytes, at - MARKER_AND_LENGTH_BYTES, MARKER.length) === MARKER;
  return SEGMENT_NAMES.some((name) => includesText(bytes, name, isSegment));
}
