import type { Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  button,
  chatRow,
  composer,
  expectAccessible,
  expectTexts,
  focusedName,
  PHONE,
  row,
  say,
  useStage,
} from "./stage";

const { serve, visit, signIn } = useStage();

async function seedGroup(server: Server): Promise<void> {
  const chat = "group:team";
  await server.admin("group.create", {
    group: "team",
    name: "Team",
    members: ["alice", "bob", "carol"],
    owner: "alice",
  });
  await server.admin("send", { chat, text: "Order 981 has shipped", system: true });
  await server.call("alice", "send", { chat, text: `Mine, with a long word: ${"w".repeat(200)}` });
  await server.call("bob", "send", { chat, text: "A reply", replyTo: 2, data: { kind: "card" } });
  await server.call("carol", "send", { chat, text: "Oops" });
  await server.call("carol", "recall", { chat, seq: 4 });
  await server.call("alice", "react", { chat, seq: 3, emoji: "👍", on: true });
  await server.call("bob", "send", { chat: "user:alice", text: "Unread" });
}

async function press(page: Page, key: string, untilFocused: string): Promise<void> {
  for (let presses = 0; presses < 12 && !(await focusedName(page)).includes(untilFocused); presses++) {
    await page.keyboard.press(key);
  }
  expect(await focusedName(page)).toContain(untilFocused);
}

test("axe finds nothing on the desktop pages, light and dark", async () => {
  const server = await serve();
  await seedGroup(server);
  const page = await visit(server, "#/?chat=group:team");
  await page.getByLabel("Your name").fill("alice");
  await expectAccessible(page);
  await page.keyboard.press("Enter");

  await row(page, "A reply").locator(".text").click();
  await expectAccessible(page);
  await button(page, "Settings").click();
  await page.getByRole("radio", { name: "Dark" }).check();
  await expectAccessible(page);
  await page.reload();
  await row(page, "A reply").waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");
  await expectAccessible(page);
  await button(page, "Chat details").click();
  await button(page, "Remove bob").waitFor();
  await expectAccessible(page);
});

test("a Chinese phone shows one pane at a time, and nothing wider than the screen", async () => {
  const server = await serve();
  await seedGroup(server);
  const page = await signIn(server, "alice", undefined, { ...PHONE, locale: "zh-CN", colorScheme: "dark" });
  expect(await page.locator("html").getAttribute("lang")).toBe("zh-Hans");

  await chatRow(page, "Team").tap();
  await page.getByText("3 位成员").waitFor();
  expect(await page.locator(".sidebar").isVisible()).toBe(false);
  await row(page, "A reply").locator(".text").tap();
  await button(page, "回复").tap();
  await page.getByText("回复 bob").waitFor();
  const rightEdges = await page
    .locator(".bubble, .composer")
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
  expect(Math.max(...rightEdges)).toBeLessThanOrEqual(PHONE.viewport.width);
  await expectAccessible(page);

  await button(page, "返回聊天列表").tap();
  await chatRow(page, "bob").getByLabel("1 条未读消息").waitFor();
});

test("the keyboard alone opens a chat, replies, reacts and edits, and arrivals are announced", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: "First" });
  await server.call("bob", "send", { chat: "user:alice", text: "Second" });
  const page = await signIn(server, "alice");
  await chatRow(page, "bob").waitFor();

  await press(page, "Tab", "bob");
  await page.keyboard.press("Enter");
  await expectTexts(page, ["First", "Second"]);
  await expect.poll(() => focusedName(page)).toBe("Message");
  await press(page, "Shift+Tab", "Messages");
  await press(page, "ArrowUp", "First");
  await press(page, "Tab", "React");
  await page.keyboard.press("Enter");
  await press(page, "Tab", "❤️");
  await page.keyboard.press("Enter");
  await button(page, "❤️ 1 from alice").waitFor();

  await press(page, "Tab", "Reply");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Answr\n");
  await row(page, "Answr").locator(".status.sent").waitFor();
  expect(await row(page, "Answr").locator(".quote").textContent()).toContain("First");
  await page.keyboard.press("ArrowUp");
  await expect.poll(() => composer(page).inputValue()).toBe("Answr");
  await say(page, "Answer");
  await expectTexts(page, ["First", "Second", "Answer"]);

  await press(page, "Shift+Tab", "Chat details");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => focusedName(page)).toBe("Chat details");

  await server.call("bob", "send", { chat: "user:alice", text: "Third" });
  await expect.poll(() => page.locator(".announcer").textContent()).toBe("bob: Third");
});
