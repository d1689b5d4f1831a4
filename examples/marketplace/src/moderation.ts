import type { Schemas } from "./bida.js";
import { maskPhoneNumbers } from "./phone-numbers.js";
import { isSeller } from "./shop.js";

const PAYMENT_ELSEWHERE = /wire transfer|gift card/i;
const REACTIONS = ["👍", "👎", "🙏", "🎉"];

export function judge({ type, data }: Schemas["Check"]): Schemas["Verdict"] {
  if (type === "check.react" && !REACTIONS.includes(data.emoji)) {
    return { action: "reject", reason: `Please react with one of ${REACTIONS.join(" ")}.` };
  }
  if (type !== "check.send" && type !== "check.edit") return { action: "allow" };
  const { users, text = "" } = data;
  if (users && !users.some(isSeller)) return { action: "reject", reason: "You can only write to sellers." };
  if (data.data) return { action: "reject", reason: "Only the shop can attach data." };
  if (PAYMENT_ELSEWHERE.test(text)) return { action: "reject", reason: "Please pay through the shop." };
  const masked = maskPhoneNumbers(text);
  return masked === text ? { action: "allow" } : { action: "rewrite", text: masked };
}
