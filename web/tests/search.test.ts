import { Files, waitFor, type Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { CHEN, CLASS, expectAll, MEI, openClass, write } from "./school";
import { button, chatRow, connected, expectAccessible, focusedName, PHONE, row, sendNumbered, useStage } from "./stage";

const { serve, signIn } = useStage();

const snippets = (page: Page) => page.locator(".snippet");
const untilIndexed = (server: Server, user: string) =>
  waitFor(async () => !(await server.call(user, "search", { text: "a" })).behind);

async function expectMarkedInView(page: Page, text: string): Promise<void> {
  const message = row(page, text).locator(".highlighted");
  const isInView = (element: Element) => {
    const [own, list] = [element, element.closest(".scroller")!].map((one) => one.getBoundingClientRect());
    return own.top >= list.top && own.bottom <= list.bottom;
  };
  await expect.poll(() => message.evaluate(isInView)).toBe(true);
}

/** Puts itself between the page and the real server, to list the searches, and to change or hold their answers. */
async function tapSearches(page: Page) {
  const tap = { asked: [] as string[], change: async (answer: any): Promise<object> => answer };
  await page.routeWebSocket(/\/v1\/ws/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => {
      for (const { type, text } of [JSON.parse(String(message))].flat()) if (type === "search") tap.asked.push(text);
      server.send(message);
    });
    server.onMessage(async (message) => {
      const frames: any[] = JSON.parse(String(message));
      socket.send(JSON.stringify(frames.filter((frame) => !frame.results)));
      for (const frame of frames) if (frame.results) socket.send(JSON.stringify([await tap.change(frame)]));
    });
  });
  await page.reload();
  await connected(page);
  return tap;
}

test("the chat list finds messages and files in every chat, and a result goes with what it quotes", async () => {
  const server = await openClass(await serve());
  await write(server, CHEN, "The <b>Café</b> trip is on Monday");
  const file = await new Files(server, server.token(CHEN)).upload("Soup", { filename: "cafe-menu.pdf" });
  await write(server, CHEN, "Have a look", { files: [{ file }] });
  await write(server, MEI, "Which cafeteria?");
  await server.call(CHEN, "send", { chat: `user:${MEI}`, text: "我们去ＣＡＦＥ吧" });
  const page = await signIn(server, MEI, undefined, { colorScheme: "dark" });
  await page.getByRole("searchbox", { name: "Search chats and messages" }).fill("cafe");
  await expectAll(page.locator(".result-title"), ["Ms Chen", "Class 4B", "Class 4B", "Class 4B"]);
  await expectAll(snippets(page), [
    "我们去ＣＡＦＥ吧",
    "You: Which cafeteria?",
    "Ms Chen: Have a look",
    "cafe-menu.pdf",
    "Ms Chen: The <b>Café</b> trip is on Monday",
  ]);
  await expectAll(page.locator("mark"), ["ＣＡＦＥ", "cafe", "cafe", "Café"]);
  await page.getByRole("status").getByText("4 messages found.").waitFor();

  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expectMarkedInView(page, "Which cafeteria?");
  await expect.poll(() => focusedName(page)).toMatch(/^YouWhich cafeteria/);
  await expectAccessible(page);

  await server.call(CHEN, "recall", { chat: CLASS, seq: 2 });
  await server.call(CHEN, "edit", { chat: CLASS, seq: 1, text: "The café is closed" });
  await server.call(MEI, "clear", { chat: `user:${CHEN}`, seq: 1 });
  await expectAll(snippets(page), ["You: Which cafeteria?", "Ms Chen: The café is closed"]);
  await server.admin("group.remove", { chat: CLASS, members: [MEI] });
  await expectAll(snippets(page), []);
});

test("a Chinese phone goes to a message deep among the unread, searches that chat, and pages", async () => {
  const server = await serve(["--demo", "--rate-limit", "0"]);
  await sendNumbered(server, 1, 600);
  await untilIndexed(server, "alice");
  const page = await signIn(server, "alice", undefined, { ...PHONE, locale: "zh-CN" });
  await page.getByRole("searchbox", { name: "搜索聊天和消息" }).fill("400");
  await page.locator(".result").tap();
  await expectMarkedInView(page, "400");
  await expect.poll(async () => (await server.call("alice", "chats")).chats[0].readSeq).toBeGreaterThanOrEqual(400);
  await expectMarkedInView(page, "400");

  await button(page, "搜索此聊天").tap();
  const search = page.getByRole("search");
  await page.keyboard.type("7");
  await expectAll(search.locator("mark"), Array(11).fill("7"));
  await search.locator(".result").last().tap();
  await expectMarkedInView(page, "7");
  await expectAccessible(page);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

  await search.getByRole("searchbox").fill("more");
  await expect.poll(() => search.locator(".result").count()).toBe(20);
  await search.locator(".result").last().scrollIntoViewIfNeeded();
  await expect.poll(() => search.locator(".result").count()).toBe(40);
  await page.keyboard.press("Escape");
  await expect.poll(() => focusedName(page)).toBe("搜索此聊天");
  expect(await search.count()).toBe(0);

  await button(page, "返回聊天列表").tap();
  await expect.poll(() => focusedName(page)).toMatch(/^bob.*400$/);
});

test("a search waits for an input method, drops a late answer, and says why results may be missing", async () => {
  const server = await serve();
  for (const text of ["午饭", "tea", "coffee"]) await server.call("bob", "send", { chat: "user:alice", text });
  await untilIndexed(server, "alice");
  const page = await signIn(server, "alice");
  await page.clock.install();
  const tap = await tapSearches(page);
  const field = page.getByRole("searchbox");
  await field.focus();
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Input.imeSetComposition", { text: "wufan", selectionStart: 5, selectionEnd: 5 });
  await expect.poll(() => chatRow(page, "bob").count()).toBe(0);
  await page.clock.runFor(1000);
  await devTools.send("Input.insertText", { text: "午饭" });
  await expectAll(snippets(page), ["午饭"]);
  expect(tap.asked).toEqual(["午饭"]);
  await field.fill("");
  await devTools.send("Input.imeSetComposition", { text: "밥", selectionStart: 1, selectionEnd: 1 });
  await expect.poll(() => tap.asked).toEqual(["午饭", "밥"]);
  await devTools.send("Input.insertText", { text: "밥" });
  await expectAll(snippets(page), []);
  await field.fill("午饭");
  await expectAll(snippets(page), ["午饭"]);

  let release: (() => void) | undefined;
  tap.change = (answer) => new Promise((resolve) => (release = () => resolve(answer)));
  await field.fill("tea");
  await waitFor(() => release);
  expect(await snippets(page).allTextContents()).toEqual(["午饭"]);
  tap.change = async (answer) => ({ ...answer, behind: true, truncated: true });
  await field.fill("coffee");
  await expectAll(snippets(page), ["coffee"]);
  release?.();
  await page.getByText("Only your most recent chats were searched.").waitFor();
  await page.getByText("Some messages cannot be searched yet").waitFor();
  expect(await snippets(page).allTextContents()).toEqual(["coffee"]);

  tap.change = async ({ id }) => ({ type: "error", id, code: "damaged", message: "Unreadable" });
  await field.fill("tea");
  // The search before it is still asking again, and may be the first to fail.
  await expectAll(snippets(page), []);
  await page.getByText("The search failed. The data is damaged").waitFor();
  tap.change = async (answer) => answer;
  await button(page, "Search again").click();
  await expectAll(snippets(page), ["tea"]);

  await field.fill("午".repeat(86));
  await page.getByRole("alert").getByText("That is too long to search for.").waitFor();
  await field.fill("cocoa");
  await page.getByText("No message matches.").waitFor();
});

test("a search waits for the server to come back, and is not offered once that has search turned off", async () => {
  const server = await serve();
  for (const text of ["tea", "more tea"]) await server.call("alice", "send", { chat: "user:bob", text });
  const page = await signIn(server, "alice", "user:bob");
  await button(page, "Search this chat").click();
  await page.keyboard.type("tea");
  await expectAll(snippets(page), ["more tea", "tea"]);

  await server.stop();
  await row(page, "more tea").focus();
  await button(row(page, "more tea"), "Recall").click();
  await button(page.getByRole("dialog"), "Recall").click();
  await expectAll(snippets(page), ["tea"]);
  await page.getByRole("search").getByRole("searchbox").fill("te");
  await page.getByText("Messages can be searched once you are online.").waitFor();
  await server.restart();
  await expectAll(page.locator("mark"), ["te"]);

  await server.restart({ args: ["--demo", "--no-search"] });
  await page.getByRole("searchbox", { name: "Search chats", exact: true }).fill("tea");
  await page.getByText("No chat matches.").waitFor();
  expect(await page.locator(".to-search, .chat-search, .found-messages").count()).toBe(0);
});
