import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { fromTo, numbered, sendAll, startServer } from "./support/clients.js";
import { tabsIn } from "./support/tabs.js";

declare const window: any;
const chromium = useChromium();
const { onlineTab } = tabsIn(chromium);

/** While `window.isDeaf` is set, the tab hears nothing from the others, as if it were suspended. */
const MAY_GO_DEAF = `{
  const { set } = Object.getOwnPropertyDescriptor(BroadcastChannel.prototype, "onmessage");
  Object.defineProperty(BroadcastChannel.prototype, "onmessage", {
    set(listener) { set.call(this, (event) => window.isDeaf || listener(event)) },
  });
}`;

const shownIn = (page: Page) =>
  page.evaluate(() => [...window.view.messages.get(), window.quote.get()].map((message) => message?.text ?? null));

test("a follower's window and quote load, follow events, and outlast missed commits and a change of leader", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  await sendAll(server, fromTo("bob", "alice", numbered(300)));
  const [leader, follower] = [await onlineTab(server, profile), await onlineTab(server, profile, MAY_GO_DEAF)];
  await follower.evaluate(() => {
    Object.assign(window, { view: window.chat.window({ around: 10 }), quote: window.chat.message(200) });
    for (const live of [window.view.messages, window.quote]) live.subscribe(() => {});
  });
  const texts: (string | null)[] = [...numbered(50), "200"];
  const recall = async (seq: number, index: number) => {
    await server.call("bob", "recall", { chat: "user:alice", seq });
    texts[index] = null;
  };
  await expect.poll(() => shownIn(follower)).toEqual(texts);
  await recall(1, 0);
  await expect.poll(() => shownIn(follower)).toEqual(texts);

  await follower.evaluate(() => (window.isDeaf = true));
  await recall(2, 1);
  await recall(200, 50);
  await expect.poll(() => leader.evaluate(() => window.bida.unread.get())).toBe(297);
  await follower.evaluate(() => (window.isDeaf = false));
  await expect.poll(() => shownIn(follower)).toEqual(texts);

  await leader.close();
  await recall(3, 2);
  await expect.poll(() => shownIn(follower)).toEqual(texts);
  await follower.evaluate(() => window.view.loadNewer(10));
  expect(await shownIn(follower)).toHaveLength(61);
});

/** Turns each reaction into an `updated` event: 💬 sets a field of the chat, and any other sets one of its message. */
const REACTIONS_AS_UPDATES = `{
  const asUpdate = ({ pos, at, chat, seq, emoji }) =>
    ({ type: "updated", pos, at, chat, ...(emoji === "💬" ? { set: { topic: seq } } : { seq, set: { mark: emoji } }) });
  const rewritten = (text) => JSON.stringify(JSON.parse(text).map((frame) => frame.type === "reacted" ? asUpdate(frame) : frame));
  const transport = (url, events) => sdk.webSocketTransport(url, { ...events, message: (text) => events.message(rewritten(text)) });
  window.options = { transport };
}`;

test("unknown fields follow `updated` in a follower tab, and are in the database for the next tab", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  await sendAll(server, fromTo("bob", "alice", numbered(300)));
  const [leader, follower] = [await onlineTab(server, profile, REACTIONS_AS_UPDATES), await onlineTab(server, profile)];
  await follower.evaluate(() => void window.chat.message(10).subscribe((message) => (window.quoted = message)));
  await expect.poll(() => follower.evaluate(() => [window.quoted?.seq, window.messages.length])).toEqual([10, 50]);
  const react = (seq: number, emoji: string) =>
    server.call("bob", "react", { chat: "user:alice", seq, emoji, on: true });
  await react(10, "👍");
  await react(300, "🎉");
  await react(7, "💬");

  const storedIn = (page: Page) =>
    page.evaluate(() => {
      const { topic, last } = window.chat.summary.get();
      return [topic, last.mark, window.messages.at(-1)?.mark];
    });
  await expect.poll(() => storedIn(follower)).toEqual([7, "🎉", "🎉"]);
  expect(await follower.evaluate(() => window.quoted.mark)).toBe("👍");
  await Promise.all([leader.close(), follower.close()]);
  const next = await onlineTab(server, profile);
  await expect.poll(() => storedIn(next)).toEqual([7, "🎉", "🎉"]);
});
