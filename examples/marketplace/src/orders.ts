import { write } from "./bida.js";
import type { Order } from "./shop.js";

export async function openOrderChat({ id, item, buyer, seller }: Order): Promise<string> {
  const group = `order-${id}`;
  const chat = `group:${group}`;
  const members = [buyer, seller, "support"];
  await write("/v1/group.create", { id: `${group}/create`, group, members, name: item, data: { order: id } });
  await write("/v1/send", { id: `${group}/placed`, chat, text: `${buyer} ordered: ${item}`, system: true });
  return chat;
}
