import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { button, chatRow, connected, expectAccessible, useStage } from "./stage";

const { serve, signIn } = useStage();
const CROWD = "group:crowd";

const users = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) => `u${String(from + n).padStart(5, "0")}`);
const people = (page: Page) => page.locator(".people .person").allTextContents();

/** Alice owns a group of 2,500. */
async function serveCrowd() {
  const server = await serve();
  await server.admin("group.create", { group: "crowd", name: "Crowd", members: ["alice"], owner: "alice" });
  await server.admin("group.add", { chat: CROWD, members: users(0, 2000) });
  await server.admin("group.add", { chat: CROWD, members: users(2000, 499) });
  return server;
}

test("a large group's members are listed a page at a time, with those added and removed here", async () => {
  const page = await signIn(await serveCrowd(), "alice", CROWD);
  await page.locator(".chat-header").getByText("2,500 members").waitFor();
  await button(page, "Chat details").click();
  const details = page.getByRole("dialog", { name: "Crowd" });
  await expect.poll(() => people(page)).toEqual(["alice", ...users(0, 99)]);
  await expectAccessible(page);
  for (const count of [199, 299]) {
    await button(details, "Show more").click();
    await expect.poll(() => people(page)).toEqual(["alice", ...users(0, count)]);
  }

  await button(details, "Remove u00250").click();
  await button(page.getByRole("dialog", { name: "Remove u00250 from the group?" }), "Remove").click();
  await details.getByText("2,499 members").waitFor();
  await details.getByLabel("Add people").fill("zoe, yan");
  await button(details, "Add").click();
  await details.getByText("2,501 members").waitFor();
  await expect.poll(() => people(page)).toEqual(["zoe", "yan", "alice", ...users(0, 250), ...users(251, 48)]);
  await expect.poll(() => details.locator(".people .pending-mark").count()).toBe(0);
});

test("going back to a large group shows its new count", async () => {
  const server = await serveCrowd();
  await server.call("bob", "send", { chat: "user:alice", text: "Hello" });
  const page = await signIn(server, "alice", CROWD);
  await page.getByText("2,500 members").waitFor();
  await chatRow(page, "bob").click();
  await page.locator(".chat-title").getByText("bob").waitFor();
  await server.admin("group.add", { chat: CROWD, members: ["zoe"] });
  await chatRow(page, "Crowd").click();
  await page.getByText("2,501 members").waitFor();
});

test("asking for more members without a server says why not, and works once it is back", async () => {
  const server = await serveCrowd();
  const page = await signIn(server, "alice", CROWD, { locale: "zh-CN" });
  await page.getByText("2,500 位成员").waitFor();
  await page.locator(".chat-header > .icon-button").last().click();
  await expect.poll(() => people(page)).toHaveLength(100);
  await server.stop();
  await button(page, "显示更多成员").click();
  await page.locator("dialog .error-text").waitFor();
  await server.restart();
  await connected(page);
  await button(page, "显示更多成员").click();
  await expect.poll(() => people(page)).toHaveLength(200);
  expect(await page.locator("dialog .error-text").count()).toBe(0);
});
