import { textAt, type Bytes } from "./bytes";
import { EXIF_PREFIX, onlyOrientation } from "./exif";

const MARKER = { firstRestart: 0xd0, start: 0xd8, end: 0xd9, firstApp: 0xe0, exif: 0xe1, lastApp: 0xef, comment: 0xfe };
const LOWEST_MARKER = 0xc0;

/** The application segments that say how to read the colours. */
const NEEDED = /^(JFIF\0|ICC_PROFILE\0|Adobe)/;

/** Where the next segment or the end marker is. It passes over compressed pixels and stray bytes, as a decoder does. */
function nextMarker(bytes: Bytes, from: number): number {
  for (let at = bytes.indexOf(0xff, from); at >= 0; at = bytes.indexOf(0xff, at + 1)) {
    const code = bytes[at + 1] ?? 0;
    const hasNoSegment = code >= MARKER.firstRestart && code <= MARKER.start;
    if (code >= LOWEST_MARKER && code !== 0xff && !hasNoSegment) return at;
  }
  return bytes.length;
}

/** Leaves out the metadata segments, and all that follows the first image: further images, or a motion photo's video. */
export function cleanJpeg(bytes: Bytes): BlobPart[] {
  const parts: BlobPart[] = [];
  let keptFrom = 0;
  let at = nextMarker(bytes, 0);
  while (at < bytes.length && bytes[at + 1] !== MARKER.end) {
    const [code = 0, high = 0, low = 0] = bytes.subarray(at + 1, at + 4);
    const end = at + 2 + Math.max(2, high * 256 + low);
    const body = bytes.subarray(at + 4, end);
    const name = textAt(body, 0, 12);
    const isApp = code >= MARKER.firstApp && code <= MARKER.lastApp;
    if (code === MARKER.comment || (isApp && !NEEDED.test(name))) {
      parts.push(bytes.subarray(keptFrom, at));
      keptFrom = end;
    }
    if (code === MARKER.exif && name.startsWith(EXIF_PREFIX)) {
      const exif = onlyOrientation(body);
      parts.push(Uint8Array.of(0xff, MARKER.exif, 0, exif.length + 2), exif);
    }
    at = nextMarker(bytes, end);
  }
  return [...parts, bytes.subarray(keptFrom, at + 2)];
}
