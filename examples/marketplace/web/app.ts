import type {} from "bida/ui";
import { orderCard } from "./order-card.js";

const badge = document.querySelector("bida-unread")!;
const inbox = document.querySelector("bida-inbox");

badge.token = async () => {
  const response = await fetch("/chat-token");
  if (!response.ok) throw new Error(await response.text());
  return response.text();
};

badge.addEventListener("bida-status", ({ detail: { reason, wiped } }) => {
  if (wiped && reason?.code === "revoked") location.assign("/sign-out?deleted");
});

document.querySelector("#sign-out")!.addEventListener("click", async () => {
  // The method is missing if the kit could not be loaded.
  await badge.signOut?.();
  location.assign("/sign-out");
});

document.querySelector("#delete")!.addEventListener("click", () => {
  if (confirm("Delete your account and its chats?")) void fetch("/account", { method: "DELETE" });
});

if (inbox) {
  inbox.renderData = orderCard;
  inbox.strings = {
    chats: { title: "Messages", emptyDetail: "Ask a seller about something.", pickDetail: "Each order has one too." },
  };
  inbox.addEventListener("bida-open", ({ detail }) =>
    history.replaceState(null, "", `?${new URLSearchParams(detail)}`),
  );
  inbox.addEventListener("bida-close", () => history.replaceState(null, "", location.pathname));
  const names = new Map<string, string>(await (await fetch("/names")).json());
  inbox.displayName = (user) => names.get(user);
}
