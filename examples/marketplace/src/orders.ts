import { write } from "./bida.js";
import type { Order } from "./shop.js";

export async function openOrderChat({ id, item, picture, price, buyer, seller }: Order): Promise<string> {
  const group = `order-${id}`;
  const chat = `group:${group}`;
  const members = [buyer, seller, "support"];
  const data = { order: { id, item, picture, price } };
  await write("/v1/group.create", { id: `${group}/create`, group, members, name: item });
  await write("/v1/send", { id: `${group}/placed`, chat, text: "The order is placed.", data, system: true });
  return chat;
}
