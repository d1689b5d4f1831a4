/** The entry point for Node. */

import { createHash, webcrypto } from "node:crypto";
import type { Client, Options } from "./api.js";
import type { Codec } from "./files/codec.js";
import { openClient } from "./open.js";
import { sqliteStorage } from "./storage/sqlite.js";
import { webSocketTransport } from "./transport/node.js";

export * from "./common.js";
export { indexedDbStorage } from "./storage/indexeddb.js";
export { sqliteStorage, webSocketTransport };

/** The hash tells apart servers, and users whose ids differ only in what a file name cannot hold. */
function defaultFileName(server: string, user: string): string {
  const hash = createHash("sha256").update(`${server}/${user}`).digest("hex").slice(0, 12);
  return `bida-${user.replace(/[^\w-]/g, "_")}-${hash}.db`;
}

const nativeCodec: Codec = {
  newHash: () => createHash("sha256"),
  toBase64: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"),
  fromBase64: (text) => Buffer.from(text, "base64"),
};

export type Bida = Client;
export const Bida = {
  /** Resolves once the local store is read, whether or not the server can be reached. */
  open: (options: Options): Promise<Bida> =>
    openClient(options, {
      crypto: webcrypto as Crypto,
      codec: nativeCodec,
      transport: webSocketTransport,
      storage: (server, user) => sqliteStorage(defaultFileName(server, user)),
    }),
};
