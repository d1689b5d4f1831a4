/** HEIC and AVIF keep their metadata as items: `iinf` says what each item is, and `iloc` says where its bytes are. */

import { blankBox, boxesIn, childrenOf, type Box } from "./boxes";
import { blankXmp, textAt, viewOf, type Bytes } from "./bytes";
import { blankExif } from "./exif";

/** A motion photo's video, Samsung's trailer, and XMP or content credentials outside the items. */
const EXTRAS = /^(mpvd|sefd|uuid)$/;

/** Reads big-endian numbers of any width, one after another. */
function numbersIn(bytes: Bytes): (width: number) => number {
  const view = viewOf(bytes);
  let at = 0;
  return (width) => {
    let value = 0;
    for (const end = at + width; at < end; at++) value = value * 256 + view.getUint8(at);
    return value;
  };
}

/** The four-letter type of each item, by its id. */
function itemTypes({ body }: Box): Map<number, string> {
  const entries = boxesIn(body.subarray(body[0] === 0 ? 6 : 8));
  return new Map(
    entries.map(({ body: entry }) => {
      const idWidth = entry[0] === 3 ? 4 : 2;
      return [numbersIn(entry.subarray(4))(idWidth), textAt(entry, 4 + idWidth + 2, 4)];
    }),
  );
}

/** The pieces of each item, by its id. `sources` are what the offsets count from, by construction method. */
function itemPieces({ body }: Box, sources: (Bytes | undefined)[]): Map<number, (Bytes | undefined)[]> {
  const next = numbersIn(body);
  const version = next(4) >>> 24;
  const widths = next(2);
  const [offsetWidth, lengthWidth, baseWidth] = [widths >> 12, (widths >> 8) & 15, (widths >> 4) & 15];
  const indexWidth = version > 0 ? widths & 15 : 0;
  const idWidth = version < 2 ? 2 : 4;
  const items = new Map<number, (Bytes | undefined)[]>();
  for (let left = next(idWidth); left > 0; left--) {
    const id = next(idWidth);
    const source = sources[version > 0 ? next(2) & 15 : 0];
    const isInThisFile = next(2) === 0;
    const base = next(baseWidth);
    const pieces = Array.from({ length: next(2) }, () => {
      next(indexWidth);
      const start = base + next(offsetWidth);
      const length = next(lengthWidth);
      return source?.subarray(start, length === 0 ? undefined : start + length);
    });
    if (isInThisFile) items.set(id, pieces);
  }
  return items;
}

/** An EXIF item begins with the distance to its TIFF structure. */
function blankExifItem(item: Bytes): void {
  const start = 4 + numbersIn(item)(4);
  if (start < item.length) blankExif(item.subarray(start));
  else item.fill(0);
}

/** Overwrites the EXIF and XMP items. The orientation and the colour profile are properties of the image, and stay. */
export function cleanHeif(bytes: Bytes): BlobPart[] {
  const boxes = boxesIn(bytes);
  const meta = boxes.filter(({ type }) => type === "meta").flatMap(childrenOf);
  const [info, places, data] = ["iinf", "iloc", "idat"].map((name) => meta.find(({ type }) => type === name));
  if (!info || !places) throw new RangeError("the image has no list of items");
  const types = itemTypes(info);
  for (const [id, pieces] of itemPieces(places, [bytes, data?.body])) {
    const type = types.get(id);
    if (type !== "Exif" && type !== "mime") continue;
    for (const [index, piece] of pieces.entries()) {
      if (!piece) throw new RangeError("the metadata is kept inside another item");
      if (index > 0) piece.fill(0);
      else if (type === "Exif") blankExifItem(piece);
      else blankXmp(piece);
    }
  }
  boxes.filter(({ type }) => EXTRAS.test(type)).forEach(blankBox);
  return [bytes];
}
