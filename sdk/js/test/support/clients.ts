import { Server, waitFor } from "bida-tests/harness";
import { onTestFinished } from "vitest";
import { Bida, memoryStorage, type Chat, type Options } from "../../src/node.js";

export const QUICK_RECONNECTS = { minBackoffMs: 20, maxBackoffMs: 200 };

/** A real server that ends with the test. */
export async function startServer(...args: string[]) {
  const server = await Server.start({ args: ["--user-groups", "--rate-limit", "0", ...args] });
  onTestFinished(() => server.dispose());
  return server;
}

/** A device that ends with the test. It is in memory unless `options` say otherwise. */
export async function openDevice(server: Server, user: string, options: Partial<Options> = {}) {
  const token = () => server.token(user);
  const defaults = { url: server.httpUrl, user, token, storage: memoryStorage(), timeouts: QUICK_RECONNECTS };
  const bida = await Bida.open({ ...defaults, ...options });
  onTestFinished(() => bida.close());
  return bida;
}

export async function connectDevice(server: Server, user: string, options?: Partial<Options>) {
  const bida = await openDevice(server, user, options);
  await untilSynced(bida);
  return bida;
}

export function untilSynced(bida: Bida) {
  const synced = () => bida.status.get().state === "online" && !bida.status.get().syncing;
  return waitFor(synced, { what: () => `${bida.user} to sync: ${JSON.stringify(bida.status.get())}` });
}

/** Sends, and waits for the server's verdict. */
export async function say(chat: Chat, text: string) {
  return (await chat.send({ text })).stored;
}

export const textsOf = (chat: Chat) => chat.messages.get().map((message) => message.text);

export const numbered = (count: number, prefix = "") => Array.from({ length: count }, (_, n) => `${prefix}${n + 1}`);
