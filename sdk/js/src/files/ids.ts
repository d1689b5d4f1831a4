/** A file has a local id from when it is saved on the device, and gets the server's when its upload is created. */

export const FILES_PATH = "/v1/files";
const LOCAL = "local-";

export const localId = (unique: string) => LOCAL + unique;
export const isLocalId = (file: string) => file.startsWith(LOCAL);
export const avatarOf = (file: string) => `${FILES_PATH}/${file}`;

/** The id of an uploaded avatar, for `bida.files`. It is `undefined` for any other, such as an image's own URL. */
export function fileOfAvatar(avatar: string | undefined): string | undefined {
  return /^\/v1\/files\/([\w-]+)$/.exec(avatar ?? "")?.[1];
}
