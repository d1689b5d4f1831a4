import "bida/ui";

const { url } = document.querySelector("#app").dataset;
const element = (name, settings) => Object.assign(document.createElement(name), { url, user: "42", ...settings });
const token = window.tokenOf("42");
const strings = { chats: { title: "Buyers" } };
const inbox = element("bida-inbox", { token, strings });
const chats = document.createElement("div");
const opened = document.createElement("output");
const toggle = Object.assign(document.createElement("button"), { textContent: "Toggle" });

inbox.append(Object.assign(document.createElement("p"), { slot: "footer", textContent: "Help" }));
inbox.addEventListener("bida-open", ({ detail }) => (opened.textContent = detail.chat));
toggle.addEventListener("click", () => (chats.isConnected ? chats.remove() : opened.after(chats)));
chats.append(element("bida-unread"), inbox, element("bida-conversation", { chat: "user:carol" }));
document.querySelector("#app").append(toggle, opened, chats);
