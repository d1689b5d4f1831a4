import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  act,
  button,
  composer,
  expectAccessible,
  expectStatus,
  expectTexts,
  row,
  say,
  storedTexts,
  useStage,
} from "./stage";

const { serve, signIn } = useStage();
const versionsOn = (page: Page) => expect.poll(() => page.locator(".conflict dd").allTextContents());

/** Alice has said one thing to Bob, and also has a phone. */
async function aliceWithMessage(locale = "en-US") {
  const server = await serve();
  await server.call("alice", "send", { chat: "user:bob", text: "At six" });
  const page = await signIn(server, "alice", "user:bob", { locale });
  const onPhone = (type: string, fields: object) => server.call("alice", type, { chat: "user:bob", seq: 1, ...fields });
  return { server, page, onPhone };
}

test("an edit that another device overtook keeps its text over a reload, and can replace the other", async () => {
  const { server, page, onPhone } = await aliceWithMessage();
  await act(page, "At six", "Edit");
  await onPhone("edit", { text: "At seven" });
  await expectTexts(page, ["At seven"]);
  await say(page, "At <b>eight</b>");
  await versionsOn(page).toEqual(["At seven", "At <b>eight</b>"]);
  await page.reload();
  await versionsOn(page).toEqual(["At seven", "At <b>eight</b>"]);
  await expectAccessible(page);
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(["At seven"]);

  await button(page, "Use my edit").click();
  await expect.poll(() => storedTexts(server, "bob", "user:alice")).toEqual(["At <b>eight</b>"]);
  await versionsOn(page).toEqual([]);
});

test("a conflict is explained in Chinese too, and the edit can be discarded", async () => {
  const { server, page, onPhone } = await aliceWithMessage("zh-CN");
  await act(page, "At six", "编辑");
  await onPhone("edit", { text: "七点" });
  await say(page, "八点");
  await page.getByText("已在别处被编辑").waitFor();
  await button(page, "放弃修改").click();
  await versionsOn(page).toEqual([]);
  await expectTexts(page, ["七点"]);
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(["七点"]);
});

test("two edits made offline follow each other without a conflict", async () => {
  const { server, page } = await aliceWithMessage();
  await expectTexts(page, ["At six"]);
  await server.stop();
  for (const text of ["At seven", "At eight"]) {
    await composer(page).press("ArrowUp");
    await page.getByText("Editing message").waitFor();
    await say(page, text);
    await row(page, text).getByText("Pending").waitFor();
    await page.getByText("Editing message").waitFor({ state: "detached" });
  }
  await server.restart();
  await expectStatus(page, "At eight", "Sent");
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(["At eight"]);
  await versionsOn(page).toEqual([]);
});

test("picking a reaction takes back one's own that looks the same", async () => {
  const { page, onPhone } = await aliceWithMessage();
  const reactions = row(page, "At six").locator(".reaction");
  await onPhone("react", { emoji: "\u2764", on: true });
  await reactions.waitFor();
  await act(page, "At six", "React");
  await button(page, "\u2764\ufe0f").click();
  await reactions.waitFor({ state: "detached" });
});
