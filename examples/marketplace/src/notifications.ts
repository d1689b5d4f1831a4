import type { Schemas } from "./bida.js";
import { forgetNotifications, nameOf, pushToPhone } from "./shop.js";

export async function onWebhook({ type, data }: Schemas["Webhook"]): Promise<void> {
  if (type === "user.deleted") return forgetNotifications(data.user);
  if (type !== "message.unread") return;
  await pushToPhone(data.user, {
    from: data.from,
    title: data.name ?? nameOf(data.from),
    body: data.text ?? "New message",
    badge: data.badge,
    collapseKey: data.chat,
  });
}
