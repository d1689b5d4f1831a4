import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { Webhook } from "standardwebhooks";
import { write, type Schemas } from "./bida.js";
import { HttpError, json, rawBody, serve, signedInUser, signIn, type Reply } from "./http.js";
import { judge } from "./moderation.js";
import { onWebhook } from "./notifications.js";
import { openOrderChat } from "./orders.js";
import { BIDA_URL, BIDA_WEBHOOK_SECRET, PORT } from "./settings.js";
import { notificationsOf, placeOrder } from "./shop.js";
import { chatToken } from "./tokens.js";

const signature = new Webhook(BIDA_WEBHOOK_SECRET);

async function fromBida<Payload>(request: IncomingMessage): Promise<Payload> {
  const body = await rawBody(request);
  try {
    return signature.verify(body, request.headers as Record<string, string>) as Payload;
  } catch {
    throw new HttpError(401, "This call is not signed by Bida");
  }
}

async function file(path: string, type: string): Promise<Reply> {
  return { headers: { "content-type": type }, body: await readFile(new URL(path, import.meta.url)) };
}

const server = serve({
  "GET /": () => file("../web/index.html", "text/html"),
  "GET /app.js": () => file("../dist/app.js", "text/javascript"),
  "GET /sign-in": async (_, query) => signIn(query.get("user") ?? ""),
  "GET /phone": async (request) => json(notificationsOf(signedInUser(request))),
  "GET /chat-session": async (request) => {
    const user = signedInUser(request);
    return json({ url: BIDA_URL, user, token: await chatToken(user) });
  },
  "POST /orders": async (request, query) => {
    const order = placeOrder(signedInUser(request), query.get("listing") ?? "");
    if (!order) throw new HttpError(404, "There is no such listing");
    return json({ chat: await openOrderChat(order) });
  },
  "DELETE /account": async (request) => {
    await write("/v1/user.delete", { id: randomUUID(), user: signedInUser(request) });
    return { status: 204 };
  },
  "POST /bida/webhook": async (request) => {
    await onWebhook(await fromBida<Schemas["Webhook"]>(request));
    return { status: 204 };
  },
  "POST /bida/check": async (request) => json(judge(await fromBida<Schemas["Check"]>(request))),
});

server.listen(PORT, "127.0.0.1", () => {
  console.log(`The shop is at http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
