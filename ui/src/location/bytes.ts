export type Bytes = Uint8Array<ArrayBuffer>;

export async function readBytes(blob: Blob, start?: number, end?: number): Promise<Bytes> {
  return new Uint8Array(await blob.slice(start, end).arrayBuffer());
}

/** Reading past the end of `bytes` through it throws a `RangeError`. */
export function viewOf(bytes: Bytes): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** One character for each byte, which is how these formats name their parts. */
export function textAt(bytes: Bytes, start: number, length: number): string {
  return String.fromCharCode(...bytes.subarray(start, start + length));
}

export function bytesOf(text: string): Bytes {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** Whether `text` occurs at an offset that `isWanted` accepts. */
export function includesText(bytes: Bytes, text: string, isWanted: (at: number) => boolean = () => true): boolean {
  const first = text.charCodeAt(0);
  const second = text.charCodeAt(1);
  for (let at = bytes.indexOf(first); at >= 0; at = bytes.indexOf(first, at + 1)) {
    if (bytes[at + 1] === second && textAt(bytes, at, text.length) === text && isWanted(at)) return true;
  }
  return false;
}

const EMPTY_XMP = bytesOf('<x:xmpmeta xmlns:x="adobe:ns:meta/"/>');
const SPACE = 0x20;

/** Overwrites an XMP packet with an empty one of the same length. */
export function blankXmp(packet: Bytes): void {
  packet.fill(SPACE);
  if (packet.length >= EMPTY_XMP.length) packet.set(EMPTY_XMP);
}
