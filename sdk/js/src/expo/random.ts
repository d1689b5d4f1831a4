import { getRandomValues } from "expo-crypto";

/** React Native has no global `crypto`. Ids need only this part of it. */
export const expoCrypto = { getRandomValues: (array: Uint32Array) => getRandomValues(array) } as Crypto;
