import { Bida, type ChatSummary, type Message } from "bida";
import { fetchSession, unreadTotal } from "./session.js";

const element = <Type extends HTMLElement>(selector: string) => document.querySelector<Type>(selector)!;
const form = element<HTMLFormElement>("form");
const input = element<HTMLInputElement>("input");
let closeChat = () => {};

async function connect(): Promise<Bida> {
  const { url, user } = await fetchSession();
  const bida = await Bida.open({ url, user, token: async () => (await fetchSession()).token });
  bida.chats.subscribe((chats) => element("#chats").replaceChildren(...chats.map((chat) => chatButton(bida, chat))));
  return bida;
}

function openChat(bida: Bida, name: string): void {
  closeChat();
  const chat = bida.chat(name);
  closeChat = chat.messages.subscribe((messages) => {
    element("#messages").replaceChildren(...messages.map(messageRow));
    void chat.markRead();
  });
  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value;
    form.reset();
    await chat.send({ text });
  };
  form.hidden = false;
  element("#title").textContent = name;
}

function messageRow({ from, text = "", mine, state, error }: Message): HTMLElement {
  const textContent = `${from}: ${text}` + (mine ? ` (${error?.message ?? state})` : "");
  return Object.assign(document.createElement("li"), { textContent });
}

function chatButton(bida: Bida, { chat, name = chat, unread }: ChatSummary): HTMLElement {
  const textContent = unread ? `${name} (${unread})` : name;
  return Object.assign(document.createElement("button"), { textContent, onclick: () => openChat(bida, chat) });
}

async function start(): Promise<void> {
  const bida = await connect();
  element("#ask").onclick = () => openChat(bida, "user:omar");
  element("#buy").onclick = async () => {
    const response = await fetch("/orders?listing=bike", { method: "POST" });
    openChat(bida, (await response.json()).chat);
  };
  element("#delete").onclick = () =>
    confirm("Delete your account and its chats?") && fetch("/account", { method: "DELETE" });
  bida.status.subscribe(({ reason, wiped }) => {
    if (wiped && reason?.code === "revoked") element("#trouble").textContent = "Your account was deleted.";
  });
  element("main").hidden = false;
  element("#badge").textContent = String(await unreadTotal(await fetchSession()));
}

start().catch((error: Error) => (element("#trouble").textContent = error.message));
