import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { tally } from "../src/break-it/tally";
import { button, expectAccessible, expectTexts, say, texts, useStage } from "./stage";

const { serve, visit } = useStage();
const SAMPLE = "Hi 1";

const pane = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const toggle = (page: Page, name: string) => page.getByRole("switch", { name });
const score = (page: Page) => page.locator(".score dd").allTextContents();

async function openPage(): Promise<Page> {
  const page = await visit(await serve(["--demo", "--ack-timeout", "1s"]), "#/break-it", {
    viewport: { width: 1280, height: 800 },
  });
  for (const name of ["Alice", "Bob"]) await pane(page, name).getByText("Connected").waitFor();
  return page;
}

/** The frames that the timeline marks as a failure or as a repair. */
async function marked(page: Page, tone: "fault" | "repair", type: string): Promise<any[]> {
  const frames = await page.locator(`.frame.${tone} pre`).allTextContents();
  return frames.map((json) => JSON.parse(json)).filter((frame) => frame.type === type);
}

/** Flips a switch and sends a message, which must arrive once and be confirmed. */
async function survive(fault: string): Promise<Page> {
  const page = await openPage();
  await toggle(page, fault).click();
  await button(page, "Send a message as Alice").click();
  await expectTexts(pane(page, "Bob"), [SAMPLE]);
  await pane(page, "Alice").locator(".status.read").waitFor();
  expect(await score(page)).toEqual(["1", "1", "0", "0"]);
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
  expect(await marked(page, "fault", "message")).toMatchObject([{ text: SAMPLE }]);
});

test("a failed save is not acknowledged until the push has come again", async () => {
  const page = await survive("Fail the local save");
  await page.getByText("The save failed").waitFor();
  const atBob = await page.locator(".frame.right code").allTextContents();
  expect(atBob.indexOf("ack")).toBeGreaterThan(atBob.findIndex((type, index) => type === "message" && index > 0));
  expect(await marked(page, "repair", "message")).not.toEqual([]);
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

  await toggle(page, "Bob goes offline").click();
  await expectTexts(bob, ["one", "two"]);
  expect(await score(page)).toEqual(["2", "2", "0", "0"]);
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
