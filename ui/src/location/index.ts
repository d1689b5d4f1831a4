/** Removes the location from a photo or a video without encoding it again. The bytes say what a file is, and not its name. */

import { readBytes, textAt, type Bytes } from "./bytes";
import { hasEmbeddedMetadata } from "./embedded";
import { cleanTiff, tiffMayHaveLocation } from "./exif";
import { cleanHeif } from "./heif";
import { cleanJpeg } from "./jpeg";
import { cleanMovie } from "./movie";
import { cleanPng } from "./png";
import { cleanWebp } from "./webp";

export interface Cleaned {
  /** Its type is the one that the bytes show, if they show a photo's. */
  content: Blob;
  /** It is a photo or a video from which a location could not be removed, if it has one. */
  mayHaveLocation: boolean;
}

const SIGNATURE_BYTES = 32;

type Format = [
  signature: RegExp,
  type: string | undefined,
  clean: (bytes: Bytes) => BlobPart[],
  /** For a format that is cleaned in place, whether what is left may still hold a location. */
  mayHaveLocation?: (cleaned: Bytes) => boolean,
];

/* eslint-disable no-control-regex -- The signatures are binary. */
const PHOTOS: Format[] = [
  [/^\xff\xd8\xff/, "image/jpeg", cleanJpeg],
  [/^\x89PNG\r\n\x1a\n/, "image/png", cleanPng],
  [/^RIFF....WEBP/s, "image/webp", cleanWebp],
  [/^....ftyp(....)*avi[fs]/s, "image/avif", cleanHeif, hasEmbeddedMetadata],
  [/^....ftyp(....)*(hei[cxms]|hev[cx]|mif1|msf1)/s, "image/heic", cleanHeif, hasEmbeddedMetadata],
  // Most cameras' raw files are TIFF files too, so these keep the type that they came with.
  [/^(II\*\0|MM\0\*)/, undefined, cleanTiff, tiffMayHaveLocation],
];
/* eslint-enable no-control-regex */

/** Canon's raw files look like movies, but keep their location elsewhere. */
const MOVIE = /^....(ftyp(?!crx )|moov|mdat|wide)/s;

/** What a camera may have written. It does not write the excepted formats. */
const CAMERA_TYPE = /^(image|video)\/(?!gif|bmp|svg|webm|ogg|x-icon|vnd\.microsoft\.icon)/;
const CAMERA_NAME = /\.(cr3|crw|raf|orf|rw2|rwl|mrw|x3f|jxl|avi|mts|m2ts)$/i;

/** Rejects if the file cannot be read. A file of any other format comes back as it is. */
export async function withoutLocation(file: File): Promise<Cleaned> {
  const signature = textAt(await readBytes(file, 0, SIGNATURE_BYTES), 0, SIGNATURE_BYTES);
  const photo = PHOTOS.find(([pattern]) => pattern.test(signature));
  if (photo) {
    const [, type = file.type, clean, mayHaveLocation] = photo;
    const bytes = await readBytes(file);
    try {
      const content = new Blob(clean(bytes), { type });
      return { content, mayHaveLocation: mayHaveLocation?.(bytes) ?? false };
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      // Its structure is damaged. What was overwritten before the damage stays so.
      return { content: new Blob([bytes], { type }), mayHaveLocation: true };
    }
  }
  if (MOVIE.test(signature)) {
    const { parts, mayHaveLocation } = await cleanMovie(file);
    return { content: new Blob(parts, { type: file.type }), mayHaveLocation };
  }
  return { content: file, mayHaveLocation: CAMERA_TYPE.test(file.type) || CAMERA_NAME.test(file.name) };
}
