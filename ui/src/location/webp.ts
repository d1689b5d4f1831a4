import { blankXmp, textAt, viewOf, type Bytes } from "./bytes";
import { blankExif } from "./exif";

const HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;

/** Overwrites the metadata chunks, so that the sizes and flags in the header stay true. */
export function cleanWebp(bytes: Bytes): BlobPart[] {
  for (let at = HEADER_BYTES; at + CHUNK_HEADER_BYTES <= bytes.length;) {
    const type = textAt(bytes, at, 4);
    const length = viewOf(bytes).getUint32(at + 4, true);
    const start = at + CHUNK_HEADER_BYTES;
    const body = bytes.subarray(start, start + length);
    if (type === "EXIF") blankExif(body);
    if (type === "XMP ") blankXmp(body);
    if (type === "C2PA") body.fill(0);
    at = start + length + (length % 2);
  }
  return [bytes];
}
