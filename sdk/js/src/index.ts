/** The entry point for browsers. */

import type { Client, Options } from "./api.js";

export * from "./common.js";
export { indexedDbStorage } from "./storage/indexeddb.js";
export { webSocketTransport } from "./transport/browser.js";

export type Bida = Client;
export declare const Bida: {
  /** Resolves once the local store is read, whether or not the server can be reached. */
  open(options: Options): Promise<Bida>;
};
