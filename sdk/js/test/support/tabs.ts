import type { Server } from "bida-tests/harness";
import type { BrowserContext, Page } from "playwright-core";
import { expect } from "vitest";
import type { useChromium } from "./browser.js";
import { QUICK_RECONNECTS } from "./clients.js";

declare const window: any;

export const ONLINE = { state: "online", syncing: false };

export const statusOf = (page: Page) => page.evaluate(() => window.bida.status.get());
export const textsOf = (page: Page) => page.evaluate(() => window.messages.map(({ text }) => text));
export const outboxOf = (page: Page) => page.evaluate(() => window.bida.outbox.get());
export const send = (page: Page, texts: string[]) =>
  page.evaluate(async (all) => void (await Promise.all(all.map((text) => window.chat.send({ text })))), texts);

export async function storedTexts(server: Server) {
  const { messages } = await server.call("bob", "history", { chat: "user:alice", limit: 1000 });
  return messages.map(({ text }) => text);
}

/** The tab waits for the lock, but never takes it by force. */
export const NEVER_STEALS = `{
  const { request } = LockManager.prototype;
  LockManager.prototype.request = function (name, options, hold) { return hold ? request.call(this, name, { ...options, steal: false }, hold) : request.call(this, name, options) };
}`;

/** The tab is not told when another takes its lock by force. */
export const NEVER_LEARNS_OF_THEFT = `{
  const { request } = LockManager.prototype;
  LockManager.prototype.request = function (...args) { return request.apply(this, args).catch(() => new Promise(() => {})) };
}`;

/** What the page's database holds under `prefix`. */
export const entriesIn = (page: Page, prefix: string) =>
  page.evaluate(
    async (range) => {
      const storage = window.sdk.indexedDbStorage((await window.indexedDB.databases())[0].name);
      await storage.open();
      return storage.scan(range).finally(() => storage.close());
    },
    { prefix },
  );

export const recordsIn = async (page: Page) => JSON.stringify(await entriesIn(page, ""));

/** Stops the page's script where `script` says `debugger`, as a phone does without warning. Returns how to resume it. */
export async function suspend(page: Page, script = "debugger") {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Debugger.enable");
  const paused = new Promise((resolve) => devtools.once("Debugger.paused", resolve));
  await devtools.send("Runtime.evaluate", { expression: `void setTimeout(() => { ${script} })` });
  await paused;
  return () => devtools.send("Debugger.disable");
}

export function tabsIn(chromium: ReturnType<typeof useChromium>) {
  /**
   * A tab of alice's that shows her chat with bob, and counts its sockets and its handler's calls. `setUp` is a script
   * that runs first, and may set `window.options`.
   */
  async function openTab(server: Server, profile: BrowserContext, token = server.token("alice"), setUp = "") {
    const page = await chromium.tab(profile);
    await page.evaluate(`${setUp}; 0`);
    await page.evaluate(
      async (options) => {
        Object.assign(window, { sockets: 0, handled: [] });
        window.bida = await window.sdk.Bida.open({
          ...options,
          transport: (...args) => (window.sockets++, window.sdk.webSocketTransport(...args)),
          onMessage: ({ text }) => window.handled.push(text),
          ...window.options,
        });
        window.chat = window.bida.chat("user:bob");
        window.chat.messages.subscribe((messages) => (window.messages = messages));
      },
      { url: server.httpUrl, user: "alice", token, timeouts: QUICK_RECONNECTS },
    );
    return page;
  }

  async function onlineTab(server: Server, profile: BrowserContext, setUp?: string) {
    const page = await openTab(server, profile, undefined, setUp);
    await expect.poll(() => statusOf(page)).toEqual(ONLINE);
    return page;
  }

  return { openTab, onlineTab };
}
