import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { CHEN, CLASS, expectAll, HEAD, MEI, openClass, openDetails, write } from "./school";
import {
  act,
  button,
  chatRow,
  composer,
  expectAccessible,
  expectStatus,
  expectTexts,
  linkTo,
  say,
  storedTexts,
  useStage,
} from "./stage";

const { serve, signIn } = useStage();

async function clearChat(page: Page): Promise<void> {
  await button(await openDetails(page), "Clear chat").click();
  await button(page.getByRole("dialog", { name: "Clear this chat?" }), "Clear chat").click();
}

test("a cleared group leaves the list, stays usable on another device, and returns with its next message", async () => {
  const server = await openClass(await serve());
  await write(server, CHEN, "Old news");
  const [here, there] = await Promise.all([signIn(server, MEI, CLASS), signIn(server, MEI, CLASS)]);
  await expectTexts(there, ["Old news"]);
  await act(here, "Old news", "Reply");
  await composer(here).fill("Unfinished");
  await clearChat(here);
  await here.getByText("Pick a chat").waitFor();
  for (const page of [here, there]) await page.getByText("No chats yet").waitFor();

  await expectTexts(there, []);
  await there.reload();
  await composer(there).waitFor();
  await expectAll(there.locator(".chat-title"), ["Class 4B"]);
  await (await openDetails(there)).getByText("are still a member").waitFor();
  await there.keyboard.press("Escape");
  await say(there, "Fresh start");
  await expectStatus(there, "Fresh start", "Sent");

  await chatRow(here, "Class 4B").click();
  await composer(here).press("Enter");
  await expectTexts(there, ["Fresh start", "Unfinished"]);
  expect(await storedTexts(server, CHEN, CLASS)).toEqual(["Old news", "Fresh start", "Unfinished"]);
});

test("a link to a cleared group opens with its name on a new device, where an unsent message is not taken for a removal", async () => {
  const server = await openClass(await serve());
  await write(server, CHEN, "Old news");
  await server.call(MEI, "clear", { chat: CLASS, seq: 1 });
  const page = await signIn(server, MEI, CLASS);
  await composer(page).waitFor();
  await expectAll(page.locator(".chat-title"), ["Class 4B"]);
  let isCut = true;
  await page.routeWebSocket(/v1\/ws/, (socket) => void (isCut ? socket.close() : socket.connectToServer()));
  await page.reload();
  await say(page, "Still here");
  await expectStatus(page, "Still here", "Sending");
  expect(await page.locator(".composer-notice").count()).toBe(0);

  await server.admin("group.remove", { chat: CLASS, members: [MEI] });
  isCut = false;
  await page.getByText("You are no longer a member").waitFor();
});

test("a cleared channel keeps its name and its rule, and can be left", async () => {
  const server = await openClass(await serve());
  await write(server, CHEN, "Old news");
  await server.admin("group.update", { chat: CLASS, writers: "none" });
  const page = await signIn(server, MEI, CLASS);
  await clearChat(page);
  await page.getByText("No chats yet").waitFor();
  await page.goto(new URL(linkTo(CLASS), page.url()).href);
  await page.getByText("This group is read-only").waitFor();
  await expectAll(page.locator(".chat-title"), ["Class 4B"]);
  await button(await openDetails(page), "Leave group").click();
  await button(page.getByRole("dialog", { name: "Leave this group?" }), "Leave group").click();
  await expect.poll(async () => (await server.admin("members", { chat: CLASS })).members).toHaveLength(4);
});

test("a chat that is cleared offline goes at once, and takes a message before the server is back", async () => {
  const server = await openClass(await serve());
  await write(server, CHEN, "Old news");
  const page = await signIn(server, MEI, CLASS);
  await expectTexts(page, ["Old news"]);
  await server.stop();
  await page.getByText("The server cannot be reached").waitFor();
  await clearChat(page);
  await page.getByText("No chats yet").waitFor();
  await page.goto(new URL(linkTo(CLASS), page.url()).href);
  await say(page, "Still here");
  await expectTexts(page, ["Still here"]);
  expect(await page.locator(".composer-notice").count()).toBe(0);

  await server.restart();
  await expectStatus(page, "Still here", "Sent");
  expect(await storedTexts(server, MEI, CLASS)).toEqual(["Still here"]);
});

test("the only writer of a channel finds it again under Cleared chats, and by the search", async () => {
  const server = await openClass(await serve());
  await write(server, HEAD, "Old news");
  await server.admin("group.update", { chat: CLASS, writers: "moderators" });
  const page = await signIn(server, HEAD, CLASS);
  await button(await openDetails(page), "Clear chat").click();
  const question = page.getByRole("dialog", { name: "Clear this chat?" });
  await question.getByText("under “Cleared chats”").waitFor();
  await button(question, "Clear chat").click();
  await page.getByText("No chats yet").waitFor();
  await page.reload();
  await page.getByRole("searchbox").fill("4b");
  await chatRow(page, "Class 4B").waitFor();
  await page.getByRole("searchbox").fill("");
  await button(page, "Cleared chats").click();
  await chatRow(page, "Class 4B").click();
  await expectAccessible(page);
  await say(page, "Fresh start");
  await expectStatus(page, "Fresh start", "Sent");
  await button(page, "Cleared chats").waitFor({ state: "detached" });
});

test("a cleared direct chat keeps its draft and takes a message, on any device, where users cannot start chats", async () => {
  const server = await openClass(await serve(["--demo", "--direct-chats", "none"]));
  await server.admin("send", { as: CHEN, chat: `user:${MEI}`, text: "Old news" });
  const here = await signIn(server, MEI, `user:${CHEN}`);
  await composer(here).fill("Unfinished");
  await clearChat(here);
  await button(here, "Cleared chats").click();
  await chatRow(here, "Ms Chen").getByText("Unfinished").click();
  await expect.poll(async () => (await server.call(MEI, "chats", {})).chats).toHaveLength(1);

  const there = await signIn(server, MEI, `user:${CHEN}`);
  await composer(there).waitFor();
  for (const page of [here, there]) expect(await page.getByText("You cannot start a chat").count()).toBe(0);
  await composer(here).press("Enter");
  await expectTexts(there, ["Unfinished"]);
});
