import { bytesOf, textAt, viewOf, type Bytes } from "./bytes";
import { onlyOrientation } from "./exif";

const SIGNATURE_BYTES = 8;
/** A chunk's length, type and checksum. */
const FRAME_BYTES = 12;

/** EXIF under its present and its earlier names, text (which is where XMP goes), and content credentials. */
const METADATA = /^(eXIf|exIf|zxIf|tEXt|zTXt|iTXt|caBX)$/;

function crc32(bytes: Bytes): number {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
  }
  return ~crc >>> 0;
}

function chunkOf(type: string, body: Bytes): Bytes {
  const chunk = new Uint8Array(body.length + FRAME_BYTES);
  viewOf(chunk).setUint32(0, body.length);
  chunk.set([...bytesOf(type), ...body], 4);
  viewOf(chunk).setUint32(chunk.length - 4, crc32(chunk.subarray(4, -4)));
  return chunk;
}

/** Leaves out the metadata chunks, and all that follows the last chunk. */
export function cleanPng(bytes: Bytes): BlobPart[] {
  const parts: BlobPart[] = [];
  let keptFrom = 0;
  for (let at = SIGNATURE_BYTES; at + FRAME_BYTES <= bytes.length;) {
    const end = at + FRAME_BYTES + viewOf(bytes).getUint32(at);
    const type = textAt(bytes, at + 4, 4);
    if (type === "IEND") return [...parts, bytes.subarray(keptFrom, end)];
    if (METADATA.test(type)) {
      parts.push(bytes.subarray(keptFrom, at));
      keptFrom = end;
    }
    if (type === "eXIf") parts.push(chunkOf(type, onlyOrientation(bytes.subarray(at + 8, end - 4))));
    at = end;
  }
  return [...parts, bytes.subarray(keptFrom)];
}
