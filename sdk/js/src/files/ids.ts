/** How files are named. One has a local id from when it is saved on the device, and the server gives its upload another. */

export const FILES_PATH = "/v1/files";
const LOCAL = "local-";

export const localId = (unique: string) => LOCAL + unique;
export const isLocalId = (file: string) => file.startsWith(LOCAL);
export const avatarOf = (file: string) => `${FILES_PATH}/${file}`;

/** The id of an uploaded avatar, for `bida.files`. It is `undefined` for any other, such as an image's own URL. */
export function fileOfAvatar(avatar: string | undefined): string | undefined {
  return /^\/v1\/files\/([\w-]+)$/.exec(avatar ?? "")?.[1];
}

/** What the server calls a file that was given no name or type. */
export const DEFAULT_NAME = "file";
export const DEFAULT_TYPE = "application/octet-stream";

const INLINE_TYPES =
  /^(image\/(jpeg|png|gif|webp|avif|bmp)|audio\/(mpeg|mp4|x-m4a|aac|ogg|wav|x-wav|webm|flac)|video\/(mp4|webm|ogg|quicktime))$/;

/** A `blob:` URL has the page's origin. So a Blob keeps only the types that the server serves inline, which cannot run there. */
export function inlineType(type: string): string {
  const essence = type.replace(/;.*/s, "").trim().toLowerCase();
  return INLINE_TYPES.test(essence) ? essence : DEFAULT_TYPE;
}
