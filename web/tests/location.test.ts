import { seededBytes } from "bida-tests/harness";
import { withoutLocation } from "bida-ui/location/index.ts";
import { expect, test } from "vitest";
import { media, tracesOfLocation } from "./media";

const PHOTOS = ["photo.jpg", "photo.png", "photo.webp", "photo.heic", "photo.avif", "photo.tif"];
const MOVIES = ["clip.mp4", "clip.mov"];
/** The EXIF field that says "turn right by 90°", in both byte orders. */
const TURNED = /011200030000000100060000|120103000100000006000000/;

/** Where the formats that are cleaned in place have their EXIF, XMP and IPTC data, according to `exiftool -v3`. */
const METADATA_RANGES: Record<string, [start: number, end: number][]> = {
  "photo.heic": [[496, 3517]],
  "photo.avif": [[408, 3429]],
  "photo.tif": [[266, 3200]],
  "photo.webp": [
    [1064, 1272],
    [1280, 4091],
  ],
};

async function clean(bytes: Buffer, type = "", name = "file") {
  // Node 18 has no global File.
  const file = Object.assign(new Blob([new Uint8Array(bytes)], { type }), { name }) as File;
  const { content, mayHaveLocation } = await withoutLocation(file);
  return { bytes: Buffer.from(await content.arrayBuffer()), type: content.type, mayHaveLocation };
}

function segment(code: number, body: string): Buffer {
  return Buffer.concat([Buffer.of(0xff, code, 0, body.length + 2), Buffer.from(body, "latin1")]);
}

function box(type: string, ...body: (Buffer | string)[]): Buffer {
  const whole = Buffer.concat(["\0\0\0\0", type, ...body].map((part) => Buffer.from(part as string, "latin1")));
  whole.writeUInt32BE(whole.length);
  return whole;
}

/** A TIFF file whose EXIF directory has one field with this tag. By default that is the exposure time. */
function tiff(tag = 33434): Buffer {
  const directory = (fieldTag: number, value: number) => {
    const field = `${fieldTag.toString(16)}000400000001${value.toString(16).padStart(8, "0")}`;
    return `0001${field}00000000`;
  };
  return Buffer.from(`4d4d002a00000008${directory(34665, 26)}${directory(tag, 0)}`, "hex");
}

test.each(PHOTOS)("%s loses its location and keeps its orientation, whatever type it claims", async (name) => {
  expect(tracesOfLocation(media(name))).toEqual(["place", "degrees"]);
  const { bytes, mayHaveLocation } = await clean(media(name), "text/plain");
  expect(tracesOfLocation(bytes)).toEqual([]);
  expect(bytes.toString("hex")).toMatch(TURNED);
  expect(mayHaveLocation).toBe(false);
  expect((await clean(bytes)).bytes).toEqual(bytes);
});

test("a photo gets the type that its bytes show", async () => {
  const types = await Promise.all(PHOTOS.map(async (name) => (await clean(media(name), "image/x-raw")).type));
  expect(types).toEqual(["image/jpeg", "image/png", "image/webp", "image/heic", "image/avif", "image/x-raw"]);
});

test("a JPEG keeps its pixels and colour profile, and loses what is among and after them", async () => {
  const photo = media("photo.jpg");
  const pixels = photo.subarray(photo.indexOf("ffdb", 0, "hex"), -2);
  const profile = segment(0xe2, "ICC_PROFILE\0\x01\x01with an end marker \xff\xd9 inside");
  const { bytes } = await clean(
    Buffer.concat([
      photo.subarray(0, 2),
      profile,
      Buffer.from("stray bytes\xff\xff", "latin1"),
      segment(0xe2, "MPF\0Hidden Cove"),
      photo.subarray(2, -2),
      segment(0xe1, "http://ns.adobe.com/xap/1.0/\0Hidden Cove"),
      photo.subarray(-2),
      photo,
      media("clip.mp4"),
    ]),
  );
  expect(tracesOfLocation(bytes)).toEqual([]);
  expect(bytes.includes(profile)).toBe(true);
  expect(bytes.subarray(-pixels.length - 2)).toEqual(Buffer.concat([pixels, photo.subarray(-2)]));
});

test.each(Object.entries(METADATA_RANGES))("%s changes only within its metadata", async (name, ranges) => {
  const original = media(name);
  const { bytes } = await clean(original);
  const withoutMetadata = (file: Buffer) => ranges.reduce((rest, range) => rest.fill(0, ...range), Buffer.from(file));
  expect(withoutMetadata(bytes)).toEqual(withoutMetadata(original));
});

test("a PNG keeps its header and its pixels", async () => {
  const chunk = (file: Buffer, type: string) => {
    const start = file.indexOf(type) - 4;
    return file.subarray(start, start + 12 + file.readUInt32BE(start));
  };
  const { bytes } = await clean(media("photo.png"));
  for (const type of ["IHDR", "IDAT", "IEND"]) expect(chunk(bytes, type)).toEqual(chunk(media("photo.png"), type));
});

test("a HEIC motion photo loses its video", async () => {
  const { bytes } = await clean(Buffer.concat([media("photo.heic"), box("mpvd", media("clip.mp4"))]));
  expect(tracesOfLocation(bytes)).toEqual([]);
});

test.each(MOVIES)("%s loses its location, and its frames stay where they are", async (name) => {
  const movie = media(name);
  expect(tracesOfLocation(movie)).toEqual(["place", "decimal"]);
  const { bytes, mayHaveLocation } = await clean(movie);
  expect(tracesOfLocation(bytes)).toEqual([]);
  expect(mayHaveLocation).toBe(false);
  const start = movie.indexOf("mdat") - 4;
  const end = start + movie.readUInt32BE(start);
  expect(bytes.subarray(start, end)).toEqual(movie.subarray(start, end));
  expect([bytes.length, bytes.includes("Holiday")]).toEqual([movie.length, movie.includes("Holiday")]);
});

test("a location that cannot be removed is reported", async () => {
  const nested = ["trak", "mdia", "minf", "stbl"].reduceRight(
    (inner, type) => box(type, inner),
    box("stsd", "\0".repeat(8), box("gpmd")),
  );
  const withRoute = Buffer.concat([box("ftyp", "mp41"), box("moov", nested)]);
  const cases = [
    clean(withRoute),
    clean(seededBytes(100), "image/jxl"),
    clean(seededBytes(100), "video/x-msvideo"),
    clean(box("ftyp", "crx "), "", "IMG_1.CR3"),
    clean(box("ftyp", "heic")),
  ];
  for (const { mayHaveLocation } of await Promise.all(cases)) expect(mayHaveLocation).toBe(true);
});

test.each([
  ["a maker's note", tiff(37500)],
  ["a DNG's private data", tiff(50740)],
  ["a DNG's original file", tiff(50827)],
  ["a preview with EXIF", Buffer.concat([media("photo.tif"), media("photo.jpg")])],
  ["a preview with XMP", Buffer.concat([tiff(), segment(0xe1, "http://ns.adobe.com/xap/1.0/\0")])],
])("a raw file with %s is reported", async (_, bytes) => {
  expect((await clean(tiff())).mayHaveLocation).toBe(false);
  expect((await clean(bytes)).mayHaveLocation).toBe(true);
});

test.each([
  ...["CNTH", "NCDT", "PANA", "GPMF"].map((type) => [type, box("moov", box("udta", box(type, "data")))] as const),
  ["a dashcam's index", box("moov", box("gps ", "data"))],
  ["a vendor's uuid", box("moov", box("uuid", "0123456789abcdef"))],
  ["a trailer", box("sefd", "data")],
  ["a cover with EXIF", box("moov", box("meta", box("ilst", box("covr", media("photo.jpg")))))],
  ["a track of locations", box("moov", box("trak", box("stsd", box("mebx", "com.apple.quicktime.location.ISO6709"))))],
])("a movie with %s is reported", async (_, boxes) => {
  expect((await clean(Buffer.concat([box("ftyp", "qt  "), boxes]))).mayHaveLocation).toBe(true);
});

test("any other file stays as it is", async () => {
  const archive = Buffer.concat([Buffer.from("PK\x03\x04"), media("photo.jpg")]);
  for (const bytes of [Buffer.alloc(0), Buffer.from("The wide moov"), seededBytes(5000), archive, media("clip.webm")]) {
    expect(await clean(bytes)).toEqual({ bytes, type: "", mayHaveLocation: false });
  }
});

test.each([...PHOTOS, ...MOVIES])(
  "%s never fails when it is damaged, and leaks nothing silently when cut",
  async (name) => {
    const whole = media(name);
    for (let length = 40; length < whole.length; length += 37) {
      const { bytes, mayHaveLocation } = await clean(whole.subarray(0, length));
      if (!mayHaveLocation) expect(tracesOfLocation(bytes), `cut at ${length}`).toEqual([]);
    }
    for (let seed = 0; seed < 200; seed++) {
      const noise = seededBytes(12, seed);
      const damaged = Buffer.from(whole);
      for (let at = 0; at < noise.length; at += 3) damaged[noise.readUInt16BE(at) % whole.length] = noise[at + 2]!;
      await clean(damaged);
    }
  },
);
