import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { connectDevice, startServer, textsOf as textsIn } from "./support/clients.js";
import { httpStream } from "./support/streams.js";
import { tabsIn, textsOf } from "./support/tabs.js";
import { record } from "./support/windows.js";

declare const window: any;
const chromium = useChromium();
const { openTab, onlineTab } = tabsIn(chromium);

test("a tab that does not lead follows a stream, also one that opens late or takes over", async () => {
  const [server, profile] = [await startServer("--stream-timeout", "120s"), await chromium.profile()];
  const [leader, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const stream = await httpStream(server);
  await stream.piece("One");
  await expect.poll(() => textsOf(second)).toEqual(["One"]);
  const late = await onlineTab(server, profile);
  await expect.poll(() => textsOf(late)).toEqual(["One"]);
  await leader.close();
  await stream.piece("One two");
  for (const tab of [second, late]) await expect.poll(() => textsOf(tab)).toEqual(["One two"]);
});

test("a stream that a tab writes outlives the tab that led when it began", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [leader, writer] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const reader = (await connectDevice(server, "bob")).chat("user:alice");
  record(reader.messages);
  await writer.evaluate(() => {
    window.closing = window.chat.stream(new ReadableStream({ start: (source) => void (window.source = source) }));
    window.source.enqueue("One");
  });
  await expect.poll(() => textsIn(reader)).toEqual(["One"]);
  await leader.close();
  await writer.evaluate(() => window.source.enqueue(" two"));
  await expect.poll(reader.messages.get).toMatchObject([{ text: "One two", streaming: true }]);
  const verdict = await writer.evaluate(async () => (window.source.close(), (await window.closing).stored));
  expect(verdict).toMatchObject({ rev: 0 });
});

test("profiles and a queued clear show in every tab, and in a new one offline", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  await server.call("bob", "send", { chat: "user:alice", text: "Hi" });
  const [leader, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const nameIn = (tab: Page) => tab.evaluate(() => window.bida.profile("bob").get()?.name);
  await second.evaluate(() => void window.bida.profile("bob").subscribe(() => {}));
  for (const name of ["Bob", "Robert"]) {
    await server.admin("profile.set", { as: "bob", name });
    await expect.poll(() => nameIn(second)).toBe(name);
  }
  await server.kill();
  await second.evaluate(async () => void (await window.chat.clear()));
  await expect.poll(() => textsOf(leader)).toEqual([]);
  const offline = await openTab(server, profile);
  expect([await nameIn(offline), await offline.evaluate(() => window.bida.chats.get())]).toEqual(["Robert", []]);
});
