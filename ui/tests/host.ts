import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { Server } from "bida-tests/harness";
import { onTestFinished } from "vitest";

/** A binary named by BIDA_BIN may be older than this checkout, so it serves web/dist rather than its own copy. */
const WEB_ARGS = process.env.BIDA_BIN ? ["--web-dir", fileURLToPath(new URL("../../web/dist", import.meta.url))] : [];

/** A browser counts this as another site than the server's 127.0.0.1, and not only as another origin. */
const HOST_ADDRESS = "127.0.0.2";

/** The user who is logged in to the host's site, unless a page asks for another's token. */
export const ME = "42";

/** A chat server for one test. Without `args` it has neither `--demo` nor `--allow-origin`. */
export async function serveChat(args: string[] = []): Promise<Server> {
  const server = await Server.start({ args: [...args, ...WEB_ARGS] });
  onTestFinished(() => server.dispose());
  return server;
}

/**
 * The site of an app that embeds the kit, for one test. It serves `files` by their paths, and signs a token at
 * `/chat-token` or `/chat-token?user=NAME`. Resolves with its address.
 */
export async function serveHost(chat: Server, files: Record<string, string>, headers = {}): Promise<string> {
  const site = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://host");
    const body = pathname === "/chat-token" ? chat.token(searchParams.get("user") ?? ME) : files[pathname];
    const type = pathname.endsWith(".js") ? "text/javascript" : "text/html";
    response.writeHead(body === undefined ? 404 : 200, { "content-type": `${type}; charset=utf-8`, ...headers });
    response.end(body);
  });
  await once(site.listen(0, HOST_ADDRESS), "listening");
  onTestFinished(() => {
    site.close();
    site.closeAllConnections();
  });
  return `http://${HOST_ADDRESS}:${(site.address() as AddressInfo).port}`;
}

/** Sends each text from `from` to `to`, in order. */
export async function tell(server: Server, from: string, to: string, ...texts: string[]): Promise<void> {
  for (const text of texts) await server.call(from, "send", { chat: `user:${to}`, text });
}

/** The messages between the host's user and bob, as the server holds them. */
export async function stored(server: Server): Promise<any[]> {
  return (await server.call("bob", "history", { chat: `user:${ME}`, limit: 1000 })).messages;
}

export async function storedTexts(server: Server): Promise<string[]> {
  return (await stored(server)).map((message) => message.text);
}
