import type { Message } from "bida";

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function orderCard({ system, data }: Message): Node | undefined {
  if (!system || !data?.order) return undefined;
  const { id, item, picture, price } = data.order as Record<"id" | "item" | "picture" | "price", string>;
  const summary = [element("strong", "", item), price, element("small", "", `Order ${id}`)];
  return element("div", "order", element("span", "picture", picture), element("div", "", ...summary));
}
