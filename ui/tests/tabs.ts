import { Tab, type BrowserDriver, type Target } from "bida-tests/harness";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const COMPOSER = ".composer textarea";
export const TEXTS = ".message .text";

/**
 * One browser for the calling suite. The function that this returns makes a profile for one test, and gives a function
 * that opens a tab in it. The test fails if one of its pages threw.
 */
export function useBrowser(start: () => Promise<BrowserDriver>) {
  let browser: BrowserDriver | undefined;
  beforeAll(async () => {
    browser = await start();
  });
  afterAll(() => browser?.close());

  return async function newProfile() {
    const profile = await browser!.newProfile();
    onTestFinished(async () => {
      // Browsers report as an error that a resize will be handled in the next frame, which depends on timing.
      const errors = profile.errors().filter((error) => !error.includes("ResizeObserver loop"));
      await profile.close();
      expect(errors).toEqual([]);
    });
    return async function open(url: string): Promise<Tab> {
      const tab = new Tab(await profile.newTab());
      await tab.goto(url);
      return tab;
    };
  };
}

export function button(name: string, within?: Target): Target {
  return { css: "button", name, within };
}

export function chatRow(name: string): Target {
  return { css: ".chat-link", has: { css: ".chat-name", name } };
}

export function message(text: string): Target {
  return { css: TEXTS, name: text };
}

export function row(text: string): Target {
  return { css: ".message-row", has: message(text) };
}

export async function say(tab: Tab, text: string): Promise<void> {
  await tab.click(COMPOSER);
  await tab.type(text);
  await tab.press("Enter");
}

/** Uses one of the buttons that appear beside a message. */
export function act(tab: Tab, text: string, action: string): Promise<void> {
  return tab.click(button(action, row(text)), { hovered: message(text) });
}

export function expectTexts(tab: Tab, expected: string[]): Promise<void> {
  return expect.poll(() => tab.texts(TEXTS)).toEqual(expected);
}

export function expectStatus(tab: Tab, text: string, status: string): Promise<void> {
  return expect.poll(() => tab.texts({ css: ".status", within: row(text) })).toEqual([status]);
}

export function expectDraft(tab: Tab, draft: string): Promise<void> {
  return expect.poll(() => tab.map(COMPOSER, (field) => field.value)).toEqual([draft]);
}
