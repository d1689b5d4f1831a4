import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { button, chatRow, expectTexts, row, say, useStage } from "./stage";

const { serve, signIn } = useStage();

/** How far from the left of the page a character of an element's text is drawn. */
function leftOf(element: Locator, character: string): Promise<number> {
  return element.evaluate((parent, wanted) => {
    const range = document.createRange();
    const index = parent.firstChild!.textContent!.indexOf(wanted);
    range.setStart(parent.firstChild!, index);
    range.setEnd(parent.firstChild!, index + 1);
    return range.getBoundingClientRect().left;
  }, character);
}

test.each([1100, 320])("at %d px a message's buttons cover no message, and the question quotes it", async (width) => {
  const server = await serve();
  const texts = ["Keep the first", "Erase the second, which is long enough to wrap in a narrow list", "Keep the third"];
  for (const text of texts) await server.call("alice", "send", { chat: "user:bob", text });
  const page = await signIn(server, "alice", "user:bob", { viewport: { width, height: 720 } });
  for (const text of texts) {
    await row(page, text).locator(".text").hover();
    await button(row(page, text), width > 320 ? "Recall" : "Message actions").waitFor();
    const isClear = await row(page, text).evaluate((item) => {
      const own = item.querySelector(".message")!.getBoundingClientRect();
      const bubble = item.querySelector(".bubble")!.getBoundingClientRect();
      const buttons = [...item.querySelectorAll("button")].filter((one) => one.checkVisibility());
      return buttons
        .map((one) => one.getBoundingClientRect())
        .every(
          ({ top, bottom, left, right }) =>
            top >= own.top && bottom <= own.bottom && left >= own.left && right <= bubble.left,
        );
    });
    expect(isClear).toBe(true);
  }

  await row(page, texts[1]).locator(".text").hover();
  if (width === 320) await button(page, "Message actions").click();
  await button(page, "Recall").click();
  const question = page.getByRole("dialog", { name: "Recall this message?" });
  await question.getByText(texts[1]).waitFor();
  await button(question, "Recall").click();
  await expectTexts(page, [texts[0], "Message recalled", texts[2]]);
});

test("each paragraph has its own direction, and characters show as they were typed", async () => {
  const server = await serve();
  const texts = ["p->next 1920x1080", "مرحبا!\nfoo(bar);"];
  for (const text of texts) await server.call("bob", "send", { chat: "user:alice", text });
  const page = await signIn(server, "alice", "user:bob");
  await expectTexts(page, texts);
  const [code, mixed] = await page.locator(".message .text").all();
  for (const element of [mixed, page.locator(".chat-preview bdi")]) {
    expect(await leftOf(element, ";")).toBeGreaterThan(await leftOf(element, "f"));
    expect(await leftOf(element, "!")).toBeLessThan(await leftOf(element, "م"));
  }

  // Inter draws its arrow and its times sign through contextual alternates.
  for (const element of [code, page.locator(".composer textarea"), page.locator(".chat-preview")]) {
    expect(await element.evaluate((one) => getComputedStyle(one).fontVariantLigatures)).toBe("no-contextual");
  }
});

test("links open in a new tab, and code keeps its shape", async () => {
  const server = await serve();
  const text =
    "See https://example.com/a?b=1, not javascript:alert(1) or `https://code.example`:\n```c\nif (a)\n    b();\n```";
  await server.call("bob", "send", { chat: "user:alice", text });
  const page = await signIn(server, "alice", "user:bob");
  const link = page.locator(".message a");
  expect(await link.getAttribute("href")).toBe("https://example.com/a?b=1");
  expect([await link.getAttribute("target"), await link.getAttribute("rel")]).toEqual([
    "_blank",
    "noopener noreferrer nofollow",
  ]);
  expect(await page.locator(".message code").allInnerTexts()).toEqual(["https://code.example", "if (a)\n    b();"]);
});

test("the chat list holds its order under the pointer, and a banner moves no row", async () => {
  const server = await serve();
  for (const user of ["bob", "carol"]) await server.call(user, "send", { chat: "user:alice", text: "Hello" });
  const page = await signIn(server, "alice", "user:carol");
  const titles = () => page.locator(".chat-name").allTextContents();
  await expect.poll(titles).toEqual(["carol", "bob"]);
  const wiggling = await chatRow(page, "carol").evaluate((link) => {
    const move = () => link.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
    move();
    return setInterval(move, 100);
  });
  await server.call("bob", "send", { chat: "user:alice", text: "Again" });
  await chatRow(page, "bob").getByText("Again").waitFor();
  expect(await titles()).toEqual(["carol", "bob"]);
  await page.evaluate((timer) => clearInterval(timer), wiggling);
  await expect.poll(titles).toEqual(["bob", "carol"]);

  const boxes = () =>
    Promise.all([chatRow(page, "bob"), row(page, "Hello").locator(".bubble")].map((one) => one.boundingBox()));
  await page.evaluate(() => document.fonts.ready);
  const before = await boxes();
  await server.stop();
  await page.getByText("The server cannot be reached").waitFor();
  expect(await boxes()).toEqual(before);
});

test("a message of 30,000 lines shows its start, and the rest on request", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: `${"x\n".repeat(30_000)}end` });
  const page = await signIn(server, "alice", "user:bob");
  await expectTexts(page, ["x\n".repeat(40).trimEnd()]);
  await button(page, "Show the whole message").click();
  await expect
    .poll(() => page.locator(".message .text").evaluate((text) => text.textContent!.slice(-5)))
    .toBe("x\nend");
  await button(page, "Go to the latest message").waitFor();
  expect(await page.locator(".scroller").evaluate((scroller) => scroller.scrollTop)).toBeLessThan(1000);
});

test("a message that is refused while its chat is closed is marked in the list", async () => {
  const server = await serve();
  for (const user of ["bob", "carol"]) await server.call(user, "send", { chat: "user:alice", text: "Hello" });
  await server.call("bob", "block", { user: "alice", on: true });
  const page = await signIn(server, "alice", "user:bob");
  await row(page, "Hello").waitFor();
  await server.stop();
  await say(page, "Doomed");
  await chatRow(page, "carol").click();
  await button(page, "Chat details").click();
  await page.getByRole("switch", { name: "Block" }).click();
  await page.locator(".chat-header").getByText("Block setting pending").waitFor();
  await server.restart();
  await chatRow(page, "bob").getByText("Not sent").waitFor();
});
