import { Bida, indexedDbStorage, type Message } from "bida";
import { BidaProvider, useMessages } from "bida/react";
import "bida/ui";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const { url = "", token = "" } = Object.fromEntries(new URLSearchParams(location.search));

function Texts() {
  const messages: readonly Message[] = useMessages("user:bob").messages;
  return messages.map(({ key, text, state }) => createElement("p", { key, className: state }, text));
}

async function main() {
  const client: Bida = await Bida.open({ url, user: "42", token, storage: indexedDbStorage("app") });
  createRoot(document.querySelector("main")!).render(createElement(BidaProvider, { client }, createElement(Texts)));
  const inbox = document.createElement("bida-inbox");
  inbox.client = client;
  document.body.append(inbox);
  await client.chat("user:bob").send({ text: "Hello" });
}

void main();
