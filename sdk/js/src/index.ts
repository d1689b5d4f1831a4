/** The entry point for browsers. */

import type { Client, Options } from "./api.js";
import { openClient } from "./open.js";
import { indexedDbStorage } from "./storage/indexeddb.js";
import { webSocketTransport } from "./transport/browser.js";

export * from "./common.js";
export { indexedDbStorage, webSocketTransport };

export type Bida = Client;
export const Bida = {
  /** Resolves once the local store is read, whether or not the server can be reached. */
  open: (options: Options): Promise<Bida> =>
    openClient(options, {
      crypto: globalThis.crypto,
      transport: webSocketTransport,
      storage: (server, user) => indexedDbStorage(`bida/${server}/${user}`),
    }),
};
