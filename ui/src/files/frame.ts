import type { MessageFile } from "bida";

/** The narrowest frame leaves room for the progress and the time beneath it. */
const WIDTH_PX = { min: 240, max: 320 };
const HEIGHT_PX = { min: 100, max: 360 };
const UNKNOWN = { widthPx: 320, heightPx: 240, isFilled: false };

export interface Frame {
  widthPx: number;
  heightPx: number;
  /** The picture is large enough to cover the frame. Otherwise it is shown whole, and not enlarged. */
  isFilled: boolean;
}

function clamp(value: number, { min, max }: { min: number; max: number }): number {
  return Math.round(Math.min(max, Math.max(min, value)));
}

/** The room that is kept for a picture or a video. The sender states the size, so any number must give a sane frame. */
export function frameOf({ width = 0, height = 0 }: Pick<MessageFile, "width" | "height">): Frame {
  if (![width, height].every((edge) => Number.isFinite(edge) && edge > 0)) return UNKNOWN;
  const widthPx = clamp(Math.min(width, (HEIGHT_PX.max * width) / height), WIDTH_PX);
  const heightPx = clamp(Math.min(height, (widthPx * height) / width), HEIGHT_PX);
  return { widthPx, heightPx, isFilled: width >= widthPx && height >= heightPx };
}
