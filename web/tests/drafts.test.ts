import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  act,
  button,
  chatRow,
  composer,
  connected,
  expectStatus,
  expectTexts,
  PHONE,
  row,
  say,
  storedTexts,
  useStage,
} from "./stage";

const { serve, signIn } = useStage();
const expectField = (page: Page, text: string) => expect.poll(() => composer(page).inputValue()).toBe(text);

test("a message is not lost when the page reloads before it is saved, and is sent once", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  await page.getByText("No messages yet").waitFor();
  // A transaction that never ends holds up every save, which makes the moment after Enter last.
  await page.evaluate(async () => {
    const [{ name }] = await indexedDB.databases();
    const database = await new Promise<IDBDatabase>((resolve) => {
      indexedDB.open(name!).onsuccess = ({ target }) => resolve((target as IDBOpenDBRequest).result);
    });
    const names = [...database.objectStoreNames];
    const store = database.transaction(names, "readwrite").objectStore(names[0]);
    const keepBusy = () => (store.get("nothing").onsuccess = keepBusy);
    keepBusy();
  });
  await say(page, "first", "second");
  await page.getByText("Saving… first second").waitFor();
  expect(await storedTexts(server, "alice", "user:bob")).toEqual([]);

  await page.reload();
  await expectStatus(page, "second", "Sent");
  await say(page, "third");
  await page.reload();
  await expectStatus(page, "third", "Sent");
  await expectField(page, "");
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(["first", "second", "third"]);
});

test("a second Enter or click that was meant for an edit does not send the draft", async () => {
  const server = await serve();
  await server.call("alice", "send", { chat: "user:bob", text: "At six" });
  const page = await signIn(server, "alice", "user:bob");
  await composer(page).fill("a draft");
  await act(page, "At six", "Edit");
  await say(page, "At seven");
  await page.keyboard.press("Enter");
  await expectField(page, "a draft");
  await page.keyboard.press("Enter");

  await act(page, "At seven", "Edit");
  await composer(page).fill("At eight");
  await button(page, "Save").dblclick({ delay: 100 });
  await expectField(page, "a draft");
  await page.keyboard.type(", finished\n");
  await expect.poll(() => storedTexts(server, "bob", "user:alice")).toEqual(["At eight", "a draft, finished"]);
});

test("a reply keeps its target and an edit its text, in another chat and over a reload", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: "Lunch?" });
  await server.call("alice", "send", { chat: "user:carol", text: "At six" });
  const page = await signIn(server, "alice", "user:bob");
  await act(page, "Lunch?", "Reply");
  await composer(page).fill("Yes, at");
  await chatRow(page, "carol").click();
  await act(page, "At six", "Edit");
  await composer(page).fill("At seven or");
  await chatRow(page, "bob").getByText("Draft: Yes, at").click();
  await page.getByText("Replying to bob").waitFor();

  await page.reload();
  await page.getByText("Replying to bob").waitFor();
  await expectField(page, "Yes, at");
  await composer(page).press("Enter");
  await row(page, "Yes, at").locator(".quote").getByText("Lunch?").waitFor();
  await chatRow(page, "carol").click();
  await page.getByText("Editing message").waitFor();
  await expectField(page, "At seven or");
  await composer(page).press("Enter");
  await expect.poll(() => storedTexts(server, "carol", "user:alice")).toEqual(["At seven or"]);
});

test("a reply whose original is recalled keeps its text, and says what happened", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: "A secret" });
  const page = await signIn(server, "alice", "user:bob");
  await act(page, "A secret", "Reply");
  await composer(page).fill("Really?");
  await server.call("bob", "recall", { chat: "user:alice", seq: 1 });
  await page.getByText("is no longer there").waitFor();
  await page.getByText("Replying to").waitFor({ state: "detached" });
  await expectField(page, "Really?");
});

test("a waiting message can be cancelled", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  await server.stop();
  await page.getByText("The server cannot be reached").waitFor();
  await say(page, "regretted", "meant");
  await button(row(page, "regretted"), "Cancel sending").dblclick({ delay: 100 });
  await expectTexts(page, ["meant"]);
  await server.restart();
  await connected(page);
  await expect.poll(() => storedTexts(server, "bob", "user:alice")).toEqual(["meant"]);
});

test("on a phone Enter makes a new line, the button sends, and buttons are 44 px", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob", PHONE);
  await composer(page).pressSequentially("one\ntwo");
  await button(page, "Send").tap();
  await expect.poll(() => storedTexts(server, "bob", "user:alice")).toEqual(["one\ntwo"]);

  await page.locator(".status.sent").waitFor();
  await page.locator(".message .text").tap();
  await button(page, "Recall").waitFor();
  const sides = await page
    .locator("button:visible")
    .evaluateAll((all) =>
      all.flatMap((one) => [one.getBoundingClientRect().width, one.getBoundingClientRect().height]),
    );
  expect(sides.length).toBeGreaterThan(20);
  expect(Math.min(...sides)).toBeGreaterThanOrEqual(44);
});

test("a half-written edit joins the draft when a reply or a recall ends it", async () => {
  const server = await serve();
  for (const text of ["One", "Two"]) await server.call("alice", "send", { chat: "user:bob", text });
  const page = await signIn(server, "alice", "user:bob");
  await act(page, "One", "Edit");
  await page.getByText("Editing message").waitFor();
  await composer(page).fill("One more");
  await server.call("alice", "recall", { chat: "user:bob", seq: 1 });
  await page.getByText("Editing message").waitFor({ state: "detached" });
  await expectField(page, "One more");

  await act(page, "Two", "Edit");
  await expectField(page, "Two");
  await composer(page).fill("Two more");
  await act(page, "Two", "Reply");
  await expectField(page, "One more\nTwo more");
});
