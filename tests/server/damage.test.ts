import { expect, test } from "vitest";
import { sceneWithDamagedMessage } from "./support/index.js";

test("a request that needs a damaged message gets the error `damaged`", async () => {
  const { sender, recipient } = await sceneWithDamagedMessage();
  expect(await recipient.verdict("history", { chat: sender.chat })).toBe("damaged");
  await sender.send(recipient.chat, "the chat goes on");
  expect(await recipient.history(sender.chat, { after: 1 })).toMatchObject([{ seq: 2 }]);
});
