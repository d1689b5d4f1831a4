/** Small pictures that are drawn on the device, since the server decodes nothing. A canvas passes on no metadata. */

import type { Client } from "bida";

export type Limits = Pick<Client["limits"], "previewBytes" | "fileBytes">;

/** Twice the size at which the list shows it, for dense screens. */
const PREVIEW_EDGE_PX = 720;
const AVATAR_EDGE_PX = 256;
const SMALLEST_EDGE_PX = 64;
/** It halves the number of pixels. */
const SHRINK_FACTOR = 0.7;
const QUALITY = 0.8;
/** A picture under this size is its own preview. */
const SMALL_BYTES = 48_000;
/** Many videos begin with a black frame. */
const POSTER_AT_SECONDS = 0.5;
/** A browser that cannot decode a video does not always say so. */
const POSTER_TIMEOUT_MS = 10_000;

/** The size as displayed, after any rotation. */
export interface Looks {
  width: number;
  height: number;
  preview?: Blob;
}

type Area = [left: number, top: number, width: number, height: number];

/** Scales `area` of the source down until it fits a square of `edgePx`. */
function paint(source: CanvasImageSource, area: Area, edgePx: number): CanvasRenderingContext2D | null {
  const [, , width, height] = area;
  const scale = Math.min(1, edgePx / Math.max(width, height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  const context = canvas.getContext("2d");
  if (!context) return null;
  context.imageSmoothingQuality = "high";
  context.drawImage(source, ...area, 0, 0, canvas.width, canvas.height);
  return context;
}

function isOpaque(context: CanvasRenderingContext2D): boolean {
  const { data } = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
  for (let alpha = 3; alpha < data.length; alpha += 4) if (data[alpha] !== 255) return false;
  return true;
}

/** WebP keeps transparency. Safari cannot write it and writes PNG instead, which is many times larger. */
function encode(context: CanvasRenderingContext2D): Promise<Blob | null> {
  const type = isOpaque(context) ? "image/jpeg" : "image/webp";
  return new Promise((resolve) => context.canvas.toBlob(resolve, type, QUALITY));
}

/** Draws smaller and smaller until the server would take the result, and resolves with undefined if it never would. */
async function draw(source: CanvasImageSource, area: Area, edgePx: number, limits: Limits): Promise<Blob | undefined> {
  const maxBytes = Math.min(limits.previewBytes, limits.fileBytes);
  for (let triedPx = edgePx; triedPx >= SMALLEST_EDGE_PX; triedPx *= SHRINK_FACTOR) {
    const context = paint(source, area, triedPx);
    const drawn = context && (await encode(context));
    if (!drawn) return undefined;
    if (drawn.size <= maxBytes) return drawn;
  }
  return undefined;
}

/** Resolves with undefined if the browser cannot decode the picture. */
async function withBitmap<T>(picture: Blob, use: (bitmap: ImageBitmap) => Promise<T>): Promise<T | undefined> {
  const bitmap = await createImageBitmap(picture).catch(() => undefined);
  return bitmap && use(bitmap).finally(() => bitmap.close());
}

export function looksOfPicture(picture: Blob, limits: Limits): Promise<Looks | undefined> {
  return withBitmap(picture, async (bitmap) => {
    const { width, height } = bitmap;
    // A GIF always gets one, so that it does not move in the list.
    if (picture.size < SMALL_BYTES && picture.type !== "image/gif") return { width, height };
    return { width, height, preview: await draw(bitmap, [0, 0, width, height], PREVIEW_EDGE_PX, limits) };
  });
}

/** The square in the middle of a picture. */
export function avatarFrom(picture: Blob, limits: Limits): Promise<Blob | undefined> {
  return withBitmap(picture, (bitmap) => {
    const { width, height } = bitmap;
    const edge = Math.min(width, height);
    return draw(bitmap, [(width - edge) / 2, (height - edge) / 2, edge, edge], AVATAR_EDGE_PX, limits);
  });
}

export async function looksOfVideo(content: Blob, limits: Limits): Promise<Looks | undefined> {
  const video = document.createElement("video");
  const deadline = AbortSignal.timeout(POSTER_TIMEOUT_MS);
  const reaches = (event: string) =>
    new Promise<boolean>((resolve) => {
      video.addEventListener(event, () => resolve(true));
      video.addEventListener("error", () => resolve(false));
      deadline.addEventListener("abort", () => resolve(false));
    });
  const url = URL.createObjectURL(content);
  try {
    Object.assign(video, { muted: true, playsInline: true, preload: "auto", src: url });
    if (!(await reaches("loadedmetadata")) || video.videoWidth === 0) return undefined;
    const { videoWidth: width, videoHeight: height } = video;
    video.currentTime = Math.min(POSTER_AT_SECONDS, video.duration / 2 || 0);
    if (!(await reaches("seeked"))) return { width, height };
    return { width, height, preview: await draw(video, [0, 0, width, height], PREVIEW_EDGE_PX, limits) };
  } finally {
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(url);
  }
}
