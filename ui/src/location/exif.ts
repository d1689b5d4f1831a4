/** EXIF data has the structure of a TIFF file: directories of tagged fields, which may point to further directories. */

import { blankXmp, bytesOf, textAt, viewOf, type Bytes } from "./bytes";
import { hasEmbeddedMetadata } from "./embedded";

/** It comes before the TIFF structure in a JPEG, and some programs write it in other formats too. */
export const EXIF_PREFIX = "Exif\0\0";

const TAG = { orientation: 274, subImages: 330, xmp: 700, iptc: 33723, photoshop: 34377, exif: 34665, gps: 34853 };
/** Fields in a vendor's own format: ImageSourceData, MakerNote, DNGPrivateData and OriginalRawFileData. */
const OPAQUE_TAGS = [37724, 37500, 50740, 50827];
const UPRIGHT = 1;
const FIELD_BYTES = 12;
/** The size of one value, by the number of its type. */
const VALUE_BYTES = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4];

interface Field {
  tag: number;
  value: Bytes;
}

class Tiff {
  private readonly isLittleEndian: boolean;

  constructor(private readonly bytes: Bytes) {
    this.isLittleEndian = textAt(bytes, 0, 2) === "II";
  }

  uint16(at: number, bytes = this.bytes): number {
    return viewOf(bytes).getUint16(at, this.isLittleEndian);
  }

  uint32(at: number, bytes = this.bytes): number {
    return viewOf(bytes).getUint32(at, this.isLittleEndian);
  }

  get firstDirectory(): number {
    return this.uint32(4);
  }

  /** Where the fields of a directory end, and the offset of the next directory stands. */
  endOf(directory: number): number {
    return directory + 2 + this.uint16(directory) * FIELD_BYTES;
  }

  *fieldsOf(directory: number): Generator<Field> {
    for (let at = directory + 2; at < this.endOf(directory); at += FIELD_BYTES) {
      const length = (VALUE_BYTES[this.uint16(at + 2)] ?? 0) * this.uint32(at + 4);
      const start = length > 4 ? this.uint32(at + 8) : at + 8;
      yield { tag: this.uint16(at), value: this.bytes.subarray(start, start + length) };
    }
  }

  /** The fields of every image, and of their EXIF directories. */
  *allFields(): Generator<Field> {
    // A set is iterated up to what is added meanwhile, and ends a cycle of directories.
    const directories = new Set([this.firstDirectory]);
    for (const directory of directories) {
      if (directory === 0) continue;
      for (const field of this.fieldsOf(directory)) {
        const isPointer = field.tag === TAG.exif || field.tag === TAG.subImages;
        if (isPointer) this.offsetsIn(field).forEach((at) => directories.add(at));
        yield field;
      }
      directories.add(this.uint32(this.endOf(directory)));
    }
  }

  /** The directories that a field points to. */
  offsetsIn({ value }: Field): number[] {
    return Array.from({ length: value.length >> 2 }, (_, index) => this.uint32(index * 4, value));
  }
}

function orientationOf(exif: Bytes): number {
  const tiff = new Tiff(exif);
  try {
    for (const { tag, value } of tiff.fieldsOf(tiff.firstDirectory)) {
      if (tag === TAG.orientation) return tiff.uint16(0, value);
    }
  } catch {
    // A decoder finds no orientation in damaged EXIF data either.
  }
  return UPRIGHT;
}

/** New EXIF data with the orientation of `exif` and nothing else. It has the prefix if `exif` has. */
export function onlyOrientation(exif: Bytes): Bytes {
  const prefix = textAt(exif, 0, EXIF_PREFIX.length) === EXIF_PREFIX ? EXIF_PREFIX : "";
  const orientation = orientationOf(exif.subarray(prefix.length));
  const header = bytesOf(`${prefix}MM\0*\0\0\0\x08`);
  const oneField = [0, 1];
  const field = [TAG.orientation >> 8, TAG.orientation & 0xff, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0];
  const noNextDirectory = [0, 0, 0, 0];
  return Uint8Array.from([...header, ...oneField, ...field, ...noNextDirectory]);
}

/** Overwrites EXIF data with its orientation alone, for a format in which nothing may move. */
export function blankExif(exif: Bytes): void {
  const kept = onlyOrientation(exif);
  exif.fill(0);
  if (exif.length >= kept.length) exif.set(kept);
}

/** A TIFF file's own fields describe its pixels, so only those that can hold a place are overwritten. */
export function cleanTiff(bytes: Bytes): BlobPart[] {
  const tiff = new Tiff(bytes);
  for (const field of tiff.allFields()) {
    const { tag, value } = field;
    if (tag === TAG.xmp) blankXmp(value);
    if (tag === TAG.iptc || tag === TAG.photoshop) value.fill(0);
    if (tag !== TAG.gps) continue;
    for (const gps of tiff.offsetsIn(field).filter((at) => at !== 0)) {
      for (const coordinate of tiff.fieldsOf(gps)) coordinate.value.fill(0);
      bytes.fill(0, gps, tiff.endOf(gps));
    }
  }
  return [bytes];
}

/** Whether a cleaned TIFF file has parts that may repeat its location. They stay, since a raw file is developed from them. */
export function tiffMayHaveLocation(bytes: Bytes): boolean {
  for (const { tag } of new Tiff(bytes).allFields()) if (OPAQUE_TAGS.includes(tag)) return true;
  return hasEmbeddedMetadata(bytes);
}
