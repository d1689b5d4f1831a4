import { blankBox, boxesIn, childrenOf, extentsIn, type Box } from "./boxes";
import { includesText, readBytes, textAt, viewOf, type Bytes } from "./bytes";
import { hasEmbeddedMetadata } from "./embedded";

const CONTAINERS = /^(moov|trak|mdia|minf|stbl|udta|meta|ilst)$/;
/** The location as Android and QuickTime write it, as 3GPP does, and XMP. */
const LOCATIONS = /^(©xyz|loci|XMP_)$/;
const XMP_UUID = "\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac";
/** Tracks in which action cameras and drones record their route, among the frames. */
const ROUTE_TRACKS = /^(gpmd|camm|djmd|rtmd)$/;
/**
 * The standard children of the boxes to which cameras add their own, such as Canon's `CNTH`, Nikon's `NCDT`, Panasonic's `PANA`
 * and a dashcam's `gps `. Any other child may hold a location.
 */
const STANDARD_CHILDREN: Record<string, RegExp> = {
  file: /^(ftyp|styp|pdin|moov|mdat|moof|mfra|sidx|ssix|prft|meta|udta)$/,
  moov: /^(mvhd|iods|trak|mvex|pssh|meta|udta)$/,
  udta: /^(©...|meta|name|titl|auth|perf|gnre|dscp|cprt|albm|yrrc|date|chpl|kind|tagc|hnti|hinf|WLOC|LOOP|SelO|AllF)$/s,
};
const PADDING = /^(free|skip|wide)$/;
/** The version, flags and count that come before the entries of a table, or the type and locale before a value. */
const PREAMBLE_BYTES = 8;
const LONGEST_KEY_BYTES = 256;

/** Apple's devices list names in `keys`, and the type of each box in `ilst` is the number of its name. */
function blankKeyedLocations(meta: Box[]): void {
  const [keys, list] = ["keys", "ilst"].map((name) => meta.find(({ type }) => type === name));
  if (!keys || !list) return;
  const names = boxesIn(keys.body.subarray(PREAMBLE_BYTES)).map(({ body }) => textAt(body, 0, LONGEST_KEY_BYTES));
  for (const item of childrenOf(list)) {
    if (!/location|gps/i.test(names[viewOf(item.whole).getUint32(4) - 1] ?? "")) continue;
    for (const { type, body } of childrenOf(item)) if (type === "data") body.fill(0, PREAMBLE_BYTES);
  }
}

function isVendors(type: string, parent: string): boolean {
  return type === "uuid" || !(PADDING.test(type) || (STANDARD_CHILDREN[parent]?.test(type) ?? true));
}

/** Returns whether a location may be left. */
function blankLocations(boxes: Box[], parent: string): boolean {
  let mayBeLeft = false;
  blankKeyedLocations(boxes);
  for (const box of boxes) {
    const { type, body } = box;
    if (LOCATIONS.test(type) || (type === "uuid" && textAt(body, 0, 16) === XMP_UUID)) blankBox(box);
    else if (isVendors(type, parent)) mayBeLeft = true;
    if (CONTAINERS.test(type) && blankLocations(childrenOf(box), type)) mayBeLeft = true;
    if (type === "stsd" && hasRouteTrack(body)) mayBeLeft = true;
  }
  return mayBeLeft;
}

function hasRouteTrack(descriptions: Bytes): boolean {
  // Apple's tracks of timed metadata name their keys here.
  if (includesText(descriptions, "quicktime.location")) return true;
  return boxesIn(descriptions.subarray(PREAMBLE_BYTES)).some(({ type }) => ROUTE_TRACKS.test(type));
}

/** Overwrites the location of an MP4 or QuickTime file. The frames are never read, so its size does not matter. */
export async function cleanMovie(file: Blob): Promise<{ parts: BlobPart[]; mayHaveLocation: boolean }> {
  const parts: BlobPart[] = [];
  let keptFrom = 0;
  let mayHaveLocation = false;
  for await (const { type, start, end } of extentsIn(file)) {
    if (type !== "uuid" && !CONTAINERS.test(type)) {
      if (isVendors(type, "file")) mayHaveLocation = true;
      continue;
    }
    const bytes = await readBytes(file, start, end);
    if (blankLocations(boxesIn(bytes), "file") || hasEmbeddedMetadata(bytes)) mayHaveLocation = true;
    parts.push(file.slice(keptFrom, start), bytes);
    keptFrom = end;
  }
  return { parts: [...parts, file.slice(keptFrom)], mayHaveLocation };
}
