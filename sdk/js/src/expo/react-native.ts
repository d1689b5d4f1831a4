/** What `bida` is in React Native. Metro fails on any import that it cannot find, so this needs nothing of Expo's. */

import type { Client, Options } from "../api.js";
import { BidaError } from "../errors.js";
import { openClient } from "../open.js";
import { webSocketTransport } from "../transport/browser.js";
import { onForeground } from "./foreground.js";

export * from "../common.js";
export { webSocketTransport };

function noDefaultStorage(): never {
  const message = 'React Native has no default storage. Use Bida.open from "bida/expo", or pass a storage.';
  throw new BidaError("storage_unavailable", message);
}

export type Bida = Client;
export const Bida = {
  /** Resolves once the local store is read, whether or not the server can be reached. */
  open: (options: Options): Promise<Bida> =>
    openClient(options, {
      crypto: globalThis.crypto,
      transport: webSocketTransport,
      storage: noDefaultStorage,
      onWakeUps: onForeground,
    }),
};
