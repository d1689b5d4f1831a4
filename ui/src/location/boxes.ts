/** MP4, QuickTime, HEIC, AVIF and JPEG XL files are trees of boxes. They hold offsets into themselves, so nothing may move. */

import { bytesOf, readBytes, textAt, viewOf, type Bytes } from "./bytes";

/** With a 64-bit size. */
const LONGEST_HEADER_BYTES = 16;
const SHORTEST_HEADER_BYTES = 8;

/** Where a box is within its parent. */
export interface Extent {
  type: string;
  start: number;
  bodyStart: number;
  end: number;
}

export interface Box {
  type: string;
  /** Both are views of the parent's bytes, so writing to them changes it. */
  whole: Bytes;
  body: Bytes;
}

/** A box that claims to go past `limit` ends there, since a file that was cut short may still hold a location. */
function extentOf(header: Bytes, start: number, limit: number): Extent | undefined {
  if (header.length < SHORTEST_HEADER_BYTES) return undefined;
  const size32 = viewOf(header).getUint32(0);
  const headerBytes = size32 === 1 ? LONGEST_HEADER_BYTES : SHORTEST_HEADER_BYTES;
  if (header.length < headerBytes) return undefined;
  const size = size32 === 1 ? Number(viewOf(header).getBigUint64(8)) : size32 || limit - start;
  if (size < headerBytes) return undefined;
  return { type: textAt(header, 4, 4), start, bodyStart: start + headerBytes, end: Math.min(start + size, limit) };
}

export function boxesIn(bytes: Bytes): Box[] {
  const boxes: Box[] = [];
  const extentAt = (at: number) => extentOf(bytes.subarray(at), at, bytes.length);
  for (let extent = extentAt(0); extent; extent = extentAt(extent.end)) {
    const { type, start, bodyStart, end } = extent;
    boxes.push({ type, whole: bytes.subarray(start, end), body: bytes.subarray(bodyStart, end) });
  }
  return boxes;
}

/** The outermost boxes of a file, of which it reads only the headers. */
export async function* extentsIn(file: Blob): AsyncGenerator<Extent> {
  const extentAt = async (at: number) => extentOf(await readBytes(file, at, at + LONGEST_HEADER_BYTES), at, file.size);
  for (let extent = await extentAt(0); extent; extent = await extentAt(extent.end)) yield extent;
}

/** A `meta` box begins with four bytes of version and flags, except in QuickTime. */
export function childrenOf({ type, body }: Box): Box[] {
  return boxesIn(type === "meta" && textAt(body, 0, 4) === "\0\0\0\0" ? body.subarray(4) : body);
}

/** Turns a box into padding, which every reader skips. */
export function blankBox({ whole, body }: Box): void {
  whole.set(bytesOf("free"), 4);
  body.fill(0);
}
