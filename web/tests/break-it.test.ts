import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { tally } from "../src/break-it/tally";
import { button, expectAccessible, expectTexts, PHONE, say, texts, useStage } from "./stage";

const { serve, visit } = useStage();
const SAMPLE = "Hi 1";
const SEND = "Send as Alice";

const pane = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const toggle = (page: Page, name: string) => page.getByRole("switch", { name });
const score = (page: Page) => page.locator(".score dd").allTextContents();

async function openPage(screen: BrowserContextOptions = { viewport: { width: 1280, height: 800 } }): Promise<Page> {
  const page = await visit(await serve(["--demo", "--ack-timeout", "1s"]), "#/break-it", screen);
  for (const name of ["Alice", "Bob"]) await pane(page, name).getByText("Connected").waitFor();
  return page;
}

/** The frames that the timeline marks as a failure, as dropped by the device or as a repair. */
async function marked(page: Page, tone: "fault" | "dropped" | "repair", type: string): Promise<any[]> {
  const frames = await page.locator(`.frame.${tone} pre`).allTextContents();
  return frames.map((json) => JSON.parse(json)).filter((frame) => frame.type === type);
}

/** Flips a switch and sends a message, which must arrive once and be confirmed. */
async function survive(fault: string): Promise<Page> {
  const page = await openPage();
  await toggle(page, fault).click();
  await button(page, SEND).click();
  await expectTexts(pane(page, "Bob"), [SAMPLE]);
  await pane(page, "Alice").locator(".status.read").waitFor();
  await expect.poll(() => score(page)).toEqual(["1", "1", "0", "0"]);
  expect(await toggle(page, fault).isChecked()).toBe(false);
  return page;
}

test("a lost request is sent again with the same id", async () => {
  const page = await survive("Lose the request");
  const lost = await marked(page, "fault", "send");
  expect(lost).toMatchObject([{ text: SAMPLE }]);
  expect(await marked(page, "repair", "send")).toEqual(lost);
  expect(await marked(page, "repair", "hello")).toMatchObject([{ token: "…" }]);
});

test("a lost ok is given again as a duplicate", async () => {
  const page = await survive("Lose the “ok”");
  const [lost] = await marked(page, "fault", "ok");
  await expect.poll(() => marked(page, "repair", "ok")).toEqual([{ ...lost, duplicate: true }]);
  await expectAccessible(page);
});

test("a lost push is pushed again", async () => {
  const page = await survive("Lose the push");
  const lost = await marked(page, "fault", "message");
  expect(lost).toMatchObject([{ text: SAMPLE }]);
  expect(await marked(page, "repair", "message")).toEqual(lost);
});

test("a doubled push is shown once", async () => {
  const page = await survive("Double the push");
  expect((await marked(page, "dropped", "message"))[0]).toMatchObject({ text: SAMPLE });
});

test("a push behind a lost one is dropped for the gap, and the timeline says so", async () => {
  const page = await openPage();
  // Both messages wait in Bob's inbox, so that the second is pushed before the first can be repeated.
  await toggle(page, "Bob goes offline").click();
  await say(pane(page, "Alice"), "one", "two");
  await expect.poll(() => pane(page, "Alice").locator(".status.sent").count()).toBe(2);
  for (const name of ["Lose the push", "Double the push", "Bob goes offline"]) await toggle(page, name).click();
  await expectTexts(pane(page, "Bob"), ["one", "two"]);
  await page.getByText("Saved. The cursor moves to this pos.").first().waitFor();

  const pushes = page.locator(".frame.right", { has: page.getByText("message", { exact: true }) });
  expect((await pushes.locator("summary .grow, .frame-note").allTextContents()).slice(0, 10)).toEqual([
    "pos 1 · “one”",
    "Lost on the way. The server still waits for an ack.",
    "pos 2 · “two”",
    "Dropped, since pos 1 is missing. Events are saved only in order.",
    "pos 1 · “one”",
    expect.stringContaining("No ack came, so it is pushed again."),
    "pos 1 · “one”",
    "A second copy. The cursor has reached this pos, so it is dropped.",
    "pos 2 · “two”",
    "Pushed again too, and this time in order.",
  ]);
  await expect.poll(() => score(page)).toEqual(["2", "2", "0", "0"]);
});

test("a failed save is not acknowledged until the push has come again", async () => {
  const page = await survive("Fail the local save");
  await page.getByText("The save failed").waitFor();
  const atBob = await page.locator(".frame.right code").allTextContents();
  expect(atBob.indexOf("ack")).toBeGreaterThan(atBob.findIndex((type, index) => type === "message" && index > 0));
  expect(await marked(page, "repair", "message")).not.toEqual([]);
});

test("a cut upload goes on from the bytes that the server has stored", async () => {
  const page = await survive("Cut the upload");
  const [cut] = await marked(page, "fault", "PATCH");
  const half = Math.floor(cut.bytes / 2);
  expect(await marked(page, "repair", "200")).toEqual([{ type: "200", offset: half }]);
  expect(await marked(page, "repair", "PATCH")).toMatchObject([{ offset: half }]);
  await pane(page, "Bob").locator(".picture img.loaded").waitFor();
});

test("messages wait in order while either side is offline", async () => {
  const page = await openPage();
  const [alice, bob] = [pane(page, "Alice"), pane(page, "Bob")];
  for (const name of ["Alice", "Bob"]) await toggle(page, `${name} goes offline`).click();
  await say(alice, "one", "two");
  await expect.poll(() => alice.locator(".status.pending, .status.unconfirmed").count()).toBe(2);

  await toggle(page, "Alice goes offline").click();
  await expect.poll(() => alice.locator(".status.sent").count()).toBe(2);
  expect(await texts(bob)).toEqual([]);
  expect(await score(page)).toEqual(["2", "0", "0", "0"]);
  await page.getByText("Nothing is lost while Bob is offline").waitFor();

  await toggle(page, "Bob goes offline").click();
  await expectTexts(bob, ["one", "two"]);
  await expect.poll(() => score(page)).toEqual(["2", "2", "0", "0"]);
});

/** Whether the element's top and bottom edges are on screen, with nothing over them. */
function isInView(element: Locator): Promise<boolean> {
  return element.evaluate((node) => {
    const { left, width, top, bottom } = node.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => node.contains(document.elementFromPoint(left + width / 2, y)));
  });
}

test.each([
  ["a phone", { ...PHONE, viewport: { width: 390, height: 720 } }],
  ["a small laptop", { viewport: { width: 1366, height: 640 } }],
])("on %s the switches, the repair and the score share one screen", async (_, screen) => {
  const page = await openPage(screen);
  await toggle(page, "Lose the push").click();
  await button(page, SEND).click();
  const repair = page.getByText("Saved. The cursor moves to this pos.");
  const parts = [...(await page.getByRole("switch").all()), button(page, SEND), page.locator(".score")];
  await page.getByText("Everything has arrived").waitFor();
  for (const part of [...parts, repair]) await expect.poll(() => isInView(part)).toBe(true);
  expect(await page.evaluate(() => [scrollY, document.documentElement.scrollWidth - innerWidth])).toEqual([0, 0]);

  await pane(page, "Bob").getByRole("textbox").click();
  await page.keyboard.type("Hello");
  await button(pane(page, "Bob"), "Send").click();
  await expect.poll(() => score(page)).toEqual(["2", "2", "0", "0"]);
  for (const part of [page.locator(".score"), page.locator(".frame.left summary", { hasText: "Hello" }).last()]) {
    await expect.poll(() => isInView(part)).toBe(true);
  }
});

test("seq, pos, cursor and ack are explained in both languages", async () => {
  const page = await openPage();
  const meanings = page.locator(".glossary dd");
  expect(await page.locator(".glossary dt").allTextContents()).toEqual(["seq", "pos", "cursor", "ack"]);
  expect(await meanings.allTextContents()).toEqual(Array(4).fill(expect.stringMatching(/^[A-Z].+\.$/)));
  await page.getByRole("radio", { name: "中文" }).check();
  await expect.poll(() => meanings.allTextContents()).toEqual(Array(4).fill(expect.stringMatching(/。$/)));
});

test("the score would show a loss, a repeat and a swap", () => {
  const messages = (ids: string, mine: boolean): any[] => [...ids].map((id) => ({ id, mine }));
  expect(tally(messages("abcd", true), messages("bacc", false))).toEqual({
    written: 4,
    arrived: 3,
    twice: 1,
    disordered: 1,
  });
});
