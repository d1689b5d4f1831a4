import { Sha256, type Hash } from "./sha256.js";

/** The work on a file's bytes that a platform may have native code for. */
export interface Codec {
  newHash(): Hash;
  toBase64(bytes: Uint8Array): string;
  fromBase64(text: string): Uint8Array;
}

/** Every engine takes this many arguments in one call. */
const ARGUMENTS_PER_CALL = 8192;

export const portableCodec: Codec = {
  newHash: () => new Sha256(),

  toBase64(bytes) {
    let binary = "";
    for (let start = 0; start < bytes.length; start += ARGUMENTS_PER_CALL) {
      // Spreading would go through an iterator, which is several times slower.
      binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + ARGUMENTS_PER_CALL));
    }
    return btoa(binary);
  },

  fromBase64(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
    return bytes;
  },
};
