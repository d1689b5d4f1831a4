// A browser that has been away for long, and comes back to a large backlog or a reset.

import { waitFor, type Server } from "bida-tests/harness";
import type { BrowserContext, Page } from "playwright-core";
import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { fromTo, numbered, sendAll, startServer } from "./support/clients.js";
import { entriesIn, send, storedTexts, tabsIn, textsOf } from "./support/tabs.js";

declare const window: any;
const chromium = useChromium();
const { onlineTab } = tabsIn(chromium);

const unreadOf = (page: Page) => page.evaluate(() => window.bida.unread.get());

async function usedProfile(server: Server): Promise<BrowserContext> {
  const profile = await chromium.profile();
  await (await onlineTab(server, profile)).close();
  return profile;
}

test("3,000 new chats load in pages", async () => {
  const server = await startServer();
  const profile = await usedProfile(server);
  await sendAll(
    server,
    numbered(3000).flatMap((user) => fromTo(user, "alice", ["Hello"])),
  );
  const countsQueries = `{
    const { send } = WebSocket.prototype;
    window.chatQueries = 0;
    WebSocket.prototype.send = function (text) {
      chatQueries += JSON.parse(text).filter(({ type }) => type === "chats").length;
      send.call(this, text);
    };
    window.options = { onMessage: null };
  }`;
  const tab = await onlineTab(server, profile, countsQueries);
  await send(tab, ["Hi"]);
  await expect.poll(() => storedTexts(server)).toEqual(["Hi"]);
  expect(await unreadOf(tab)).toBe(3000);
  expect(await tab.evaluate(() => window.chatQueries)).toBeLessThan(100);
});

test("a backlog is pruned as it arrives, and a following tab loads it again", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const small = "window.options = { onMessage: null, maxStoredMessages: 1000 }";
  const [, follower] = [await onlineTab(server, profile, small), await onlineTab(server, profile, small)];
  await sendAll(server, fromTo("bob", "alice", numbered(5000)));
  await expect.poll(() => unreadOf(follower)).toBe(5000);
  await expect.poll(async () => (await entriesIn(follower, "message/")).length).toBeLessThanOrEqual(1000);
  await follower.evaluate(() => window.chat.loadOlder(1500));
  expect((await textsOf(follower)).slice(-1500)).toEqual(numbered(5000).slice(-1500));
});

test("a reset that its tab never heard of is told to the next tab", async () => {
  const server = await startServer("--inbox-retention", "200ms");
  const profile = await usedProfile(server);
  await server.call("bob", "send", { chat: "user:alice", text: "missed" });
  const poll = () => server.post(server.token("alice"), "events", { after: { pos: 0, at: 0 } });
  await waitFor(async () => (await poll()).json.reset);
  await (await onlineTab(server, profile)).close();
  const tab = await onlineTab(server, profile);
  expect(await tab.evaluate(() => new Promise((resolve) => window.bida.onReset(resolve)))).toBe("expired");
});
