import type { Schemas } from "./bida.js";
import { pushToPhone } from "./shop.js";

export async function onWebhook({ type, data }: Schemas["Webhook"]): Promise<void> {
  if (type !== "message.unread") return;
  await pushToPhone(data.user, {
    title: data.name ?? data.from,
    body: data.text ?? "New message",
    badge: data.badge,
    collapseKey: data.chat,
  });
}
