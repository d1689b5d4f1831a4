/** The entry point `bida/expo`. It needs the packages expo-sqlite and expo-crypto. */

import type { Client, Options } from "../api.js";
import { openClient } from "../open.js";
import { webSocketTransport } from "../transport/browser.js";
import { onForeground } from "./foreground.js";
import { expoCrypto } from "./random.js";
import { sqliteStorage } from "./storage.js";

export * from "../common.js";
export { sqliteStorage, webSocketTransport };

/** FNV-1a. Hermes has no hash of its own, and expo-crypto's cannot be had without waiting. */
function hashOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** The hash tells apart servers, and users whose ids differ only in what a file name cannot hold. */
function defaultFileName(server: string, user: string): string {
  return `bida-${user.replace(/[^\w-]/g, "_")}-${hashOf(`${server}/${user}`)}.db`;
}

export type Bida = Client;
export const Bida = {
  /** Resolves once the local store is read, whether or not the server can be reached. */
  open: (options: Options): Promise<Bida> =>
    openClient(options, {
      crypto: expoCrypto,
      transport: webSocketTransport,
      storage: (server, user) => sqliteStorage(defaultFileName(server, user)),
      onWakeUps: onForeground,
    }),
};
