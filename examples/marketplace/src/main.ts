import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { Webhook } from "standardwebhooks";
import { write, type Schemas } from "./bida.js";
import {
  HttpError,
  json,
  rawBody,
  redirect,
  serve,
  signedInUser,
  signIn,
  signOut,
  visitor,
  type Reply,
} from "./http.js";
import { judge } from "./moderation.js";
import { onWebhook } from "./notifications.js";
import { openOrderChat } from "./orders.js";
import { messagesPage, shopPage, signInPage } from "./pages.js";
import { BIDA_WEBHOOK_SECRET, PORT } from "./settings.js";
import { NAMES, notificationsOf, placeOrder } from "./shop.js";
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
  "GET /": async (request, query) => {
    const user = visitor(request);
    return user ? shopPage(user) : signInPage(query.has("deleted"));
  },
  "GET /messages": async (request, query) => {
    const user = visitor(request);
    return user ? messagesPage(user, query.get("chat") ?? "") : redirect("/");
  },
  "GET /app.js": () => file("../dist/app.js", "text/javascript"),
  "GET /shop.css": () => file("../web/shop.css", "text/css"),
  "GET /sign-in": async (_, query) => signIn(query.get("user") ?? ""),
  "GET /sign-out": async (_, query) => signOut(query.has("deleted") ? "/?deleted" : "/"),
  "GET /names": async () => json([...NAMES]),
  "GET /phone": async (request) => json(notificationsOf(signedInUser(request))),
  "GET /chat-token": async (request) => ({ body: await chatToken(signedInUser(request)) }),
  "POST /orders": async (request, query) => {
    const order = placeOrder(signedInUser(request), query.get("listing") ?? "");
    if (!order) throw new HttpError(404, "There is no such listing");
    return redirect(`/messages?chat=${await openOrderChat(order)}`);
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
