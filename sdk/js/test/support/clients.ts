import { Proxy, removeDir, scratchDir, Server, waitFor } from "bida-tests/harness";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Bida, memoryStorage, type Chat, type Options } from "../../src/node.js";

export const QUICK_RECONNECTS = { minBackoffMs: 20, maxBackoffMs: 200 };

/** A real server that ends with the test. */
export async function startServer(...args: string[]) {
  const server = await Server.start({ args: ["--user-groups", "--rate-limit", "0", ...args] });
  onTestFinished(() => server.dispose());
  return server;
}

/** A proxy to the server that ends with the test. */
export async function startProxy(server: Server) {
  const proxy = await Proxy.start(server.port);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** A path in a folder that goes with the test. */
export function scratchFile() {
  const folder = scratchDir();
  onTestFinished(() => removeDir(folder));
  return join(folder, "state.db");
}

/** Sends many messages as an admin, with `as`, and waits until the server has stored them all. */
export async function sendAll(
  server: Server,
  sends: { as: string; chat: string; text: string; streaming?: boolean }[],
) {
  const admin = await server.connect("admin", { token: server.token("admin", { admin: true }) });
  const batch = randomUUID();
  for (let start = 0; start < sends.length; start += 1000) {
    admin.send(
      sends.slice(start, start + 1000).map((send, n) => ({ type: "send", id: `${batch}/${start + n}`, ...send })),
    );
  }
  await admin.until(() => admin.answers.length === sends.length, { timeoutMs: 100_000 });
  expect(admin.answers.find(({ type }) => type !== "ok")).toBeUndefined();
  admin.close();
  // The server's object keeps its connections, and these would count as the SDK's memory.
  for (const heard of [admin.texts, admin.frames, admin.answers]) heard.length = 0;
}

export const fromTo = (from: string, to: string, texts: string[]) =>
  texts.map((text) => ({ as: from, chat: `user:${to}`, text }));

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
