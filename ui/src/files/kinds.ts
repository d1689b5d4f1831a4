import type { MessageFile } from "bida";

export type Kind = "picture" | "video" | "audio" | "file";

/** The types that the server serves inline. Any other, such as SVG, is only ever saved. */
const INLINE: [Kind, RegExp][] = [
  ["picture", /^image\/(jpeg|png|gif|webp|avif|bmp)$/],
  ["video", /^video\/(mp4|webm|ogg|quicktime)$/],
  ["audio", /^audio\/(mpeg|mp4|x-m4a|aac|ogg|wav|x-wav|webm|flac)$/],
];

/** A type that no browser shows or runs. */
export const OPAQUE_TYPE = "application/octet-stream";

export function kindOf({ type }: Pick<MessageFile, "type">): Kind {
  const essence = type.replace(/;.*/s, "").trim().toLowerCase();
  return INLINE.find(([, pattern]) => pattern.test(essence))?.[0] ?? "file";
}
