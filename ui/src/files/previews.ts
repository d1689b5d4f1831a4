/** Small pictures that are drawn on the device, since the server decodes nothing. A canvas passes on no metadata. */

/** Twice the size at which the list shows it, for dense screens. */
const PREVIEW_EDGE_PX = 720;
const AVATAR_EDGE_PX = 256;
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
function draw(source: CanvasImageSource, area: Area, edgePx: number, type: string): Promise<Blob | undefined> {
  const [, , width, height] = area;
  const scale = Math.min(1, edgePx / Math.max(width, height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  const context = canvas.getContext("2d");
  if (!context) return Promise.resolve(undefined);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, ...area, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob((blob) => resolve(blob ?? undefined), type, QUALITY));
}

/** WebP keeps transparency. Safari cannot write it, and writes PNG instead. */
function typeFor(picture: Blob): string {
  return picture.type === "image/jpeg" ? picture.type : "image/webp";
}

/** Resolves with undefined if the browser cannot decode the picture. */
async function withBitmap<T>(picture: Blob, use: (bitmap: ImageBitmap) => Promise<T>): Promise<T | undefined> {
  const bitmap = await createImageBitmap(picture).catch(() => undefined);
  return bitmap && use(bitmap).finally(() => bitmap.close());
}

export function looksOfPicture(picture: Blob): Promise<Looks | undefined> {
  return withBitmap(picture, async (bitmap) => {
    const { width, height } = bitmap;
    // A GIF always gets one, so that it does not move in the list.
    if (picture.size < SMALL_BYTES && picture.type !== "image/gif") return { width, height };
    return { width, height, preview: await draw(bitmap, [0, 0, width, height], PREVIEW_EDGE_PX, typeFor(picture)) };
  });
}

/** The square in the middle of a picture. */
export function avatarFrom(picture: Blob): Promise<Blob | undefined> {
  return withBitmap(picture, (bitmap) => {
    const { width, height } = bitmap;
    const edge = Math.min(width, height);
    return draw(bitmap, [(width - edge) / 2, (height - edge) / 2, edge, edge], AVATAR_EDGE_PX, typeFor(picture));
  });
}

export async function looksOfVideo(content: Blob): Promise<Looks | undefined> {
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
    return { width, height, preview: await draw(video, [0, 0, width, height], PREVIEW_EDGE_PX, "image/jpeg") };
  } finally {
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(url);
  }
}
