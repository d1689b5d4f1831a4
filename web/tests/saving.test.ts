/** The moment between Send and the outbox, in which only one page has a message's files. */

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { chosen, expectTray, pick, sendFiles, storedMessages } from "./attaching";
import { media } from "./media";
import { button, chatRow, composer, connected, expectAccessible, focusedName, openTab, say, useStage } from "./stage";

const { serve, signIn } = useStage();
const PHOTO = chosen("photo.jpg", media("photo.jpg"));
const expectField = (page: Page, text: string) => expect.poll(() => composer(page).inputValue()).toBe(text);

/** Keeps the page from preparing a photo. What it returns lets it go on. */
async function holdPhotos(page: Page): Promise<() => Promise<void>> {
  await page.evaluate(() => {
    const decode = createImageBitmap;
    const released = new Promise((resolve) => ((window as any).release = resolve));
    window.createImageBitmap = (picture: any) => released.then(() => decode(picture));
  });
  return () => page.evaluate(() => (window as any).release());
}

/** Waits until some tab is waiting for the lock of a message that another is saving. */
function expectWaitingTab(page: Page): Promise<void> {
  const waiting = () => page.evaluate(async () => (await navigator.locks.query()).pending!.map(({ name }) => name));
  return expect.poll(waiting).toContainEqual(expect.stringContaining("bida.ui unsaved"));
}

function asksBeforeLeaving(page: Page): Promise<boolean> {
  return page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

test("a page that closes before its files are saved asks first, keeps the caption, and names the files", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: "Hi" });
  const page = await signIn(server, "alice", "user:bob");
  await holdPhotos(page);
  await sendFiles(page, [PHOTO], "my words");
  await page.getByText("Saving… File · my words").waitFor();
  const asked: string[] = [];
  page.on("dialog", (dialog) => asked.push(dialog.type()) && dialog.accept());
  await page.reload();
  await expectField(page, "my words");
  expect(asked).toEqual(["beforeunload"]);

  await page.reload();
  await page.getByRole("alert").getByText("Not sent: “photo.jpg”. Attach it again.").waitFor();
  await chatRow(page, "bob").getByText("Not sent").waitFor();
  await expectAccessible(page);
  await button(page.locator(".lost-files"), "Close").press("Enter");
  await page.locator(".lost-files").waitFor({ state: "detached" });
  expect(await focusedName(page)).toBe(await composer(page).getAttribute("aria-label"));
  await storedMessages(server, 1);
});

test("the browser asks before leaving for as long as any chat's tray holds a file", async () => {
  const server = await serve();
  for (const user of ["bob", "carol"]) await server.call(user, "send", { chat: "user:alice", text: "Hi" });
  const page = await signIn(server, "alice", "user:bob");
  expect(await asksBeforeLeaving(page)).toBe(false);
  await pick(page, [chosen("notes.txt")]);
  await chatRow(page, "carol").click();
  expect(await asksBeforeLeaving(page)).toBe(true);
  await chatRow(page, "bob").click();
  await button(page, "Remove notes.txt").click();
  expect(await asksBeforeLeaving(page)).toBe(false);
  await sendFiles(page, [chosen("notes.txt")]);
  await storedMessages(server, 2);
  await expect.poll(() => asksBeforeLeaving(page)).toBe(false);
});

test("a save that fails after the user has left the chat is told at once, and again in that chat", async () => {
  const server = await serve();
  for (const user of ["bob", "carol"]) await server.call(user, "send", { chat: "user:alice", text: "Hi" });
  const page = await signIn(server, "alice", "user:bob");
  const release = await holdPhotos(page);
  await sendFiles(page, [PHOTO], "my words");
  await chatRow(page, "carol").click();
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("No space", "QuotaExceededError");
    };
  });
  await release();
  await page.locator(".toast").getByText("Not sent: This device is out of space").waitFor();
  await chatRow(page, "bob").getByText("Not sent").click();
  await page.locator(".composer").getByRole("alert").getByText("out of space").waitFor();
  await expectTray(page, ["photo.jpg"]);
  await expectField(page, "my words");
});

test("messages that could not be saved come back in their order, ahead of what was typed since", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const release = await holdPhotos(page);
  await sendFiles(page, [PHOTO], "first");
  await sendFiles(page, [chosen("notes.txt")], "second");
  await composer(page).fill("third");
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("No space", "QuotaExceededError");
    };
  });
  await release();
  await expectTray(page, ["photo.jpg", "notes.txt"]);
  await expectField(page, "first\nsecond\nthird");
});

test("a second tab does not send a text ahead of the photo that it waits for", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const release = await holdPhotos(page);
  await sendFiles(page, [PHOTO], "first");
  await say(page, "second");
  const tab = await openTab(page, "user:bob");
  await connected(tab);
  await expectWaitingTab(tab);
  await release();
  expect(await storedMessages(server, 2)).toMatchObject([{ text: "first" }, { text: "second" }]);

  const locks = () => tab.evaluate(async () => JSON.stringify(await navigator.locks.query()));
  await expect.poll(locks).not.toContain("bida.ui unsaved");
  expect([await composer(tab).inputValue(), await tab.locator(".lost-files, .unsaved").count()]).toEqual(["", 0]);
});

test.each(["before", "after"])("a tab that opened %s Send takes over when the saving tab dies", async (when) => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const early = when === "before" ? await openTab(page, "user:bob") : undefined;
  if (early) await connected(early);
  await holdPhotos(page);
  await sendFiles(page, [PHOTO], "the caption");
  await say(page, "second", "third");
  const tab = early ?? (await openTab(page, "user:bob"));
  await expectWaitingTab(tab);
  await page.close();
  await tab.getByRole("alert").getByText("Not sent: “photo.jpg”").waitFor();
  await expectField(tab, "the caption");
  expect(await storedMessages(server, 2)).toMatchObject([{ text: "second" }, { text: "third" }]);
  await tab.locator(".unsaved").waitFor({ state: "detached" });
});
