// What a tab may assume about the others' work when it takes over or wakes, and about a database that hangs.

import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { startProxy, startServer } from "./support/clients.js";
import {
  NEVER_LEARNS_OF_THEFT,
  NEVER_STEALS,
  ONLINE,
  outboxOf,
  send,
  statusOf,
  storedTexts,
  suspend,
  tabsIn,
  textsOf,
} from "./support/tabs.js";

declare const window: any;
const chromium = useChromium();
const { openTab, onlineTab } = tabsIn(chromium);

/** After `hang()`, no transaction reports its end on the connections used so far. After `hangAll`, on any. */
const CAN_HANG = `{
  const [used, hanging] = [new Set(), new Set()];
  window.hang = () => used.forEach((database) => hanging.add(database));
  const { transaction } = IDBDatabase.prototype;
  IDBDatabase.prototype.transaction = function (...args) {
    used.add(this);
    const started = transaction.apply(this, args);
    if (window.hangAll || hanging.has(this)) started.addEventListener("complete", (event) => event.stopImmediatePropagation());
    return started;
  };
}`;

test("what a closed tab left behind goes out before the later sends of the tab that takes over", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile, NEVER_STEALS)];
  await suspend(first);
  await second.evaluate(() => Promise.all([window.chat.send({ text: "one" }), window.bida.close()]).then(() => {}));
  await send(await openTab(server, profile), ["two"]);
  await expect.poll(() => storedTexts(server)).toHaveLength(2);
  expect(await storedTexts(server)).toEqual(["one", "two"]);
});

test("a send that is discarded while its tab sleeps stays discarded", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const proxy = await startProxy(server);
  const viaProxy = `window.options = { url: "${proxy.httpUrl}" }`;
  const [first, second] = [await onlineTab(server, profile, viaProxy), await onlineTab(server, profile, viaProxy)];
  proxy.refuse();
  const id = await first.evaluate(async () => {
    const { id, stored } = await window.chat.send({ text: "regretted", id: "mine" });
    window.verdict = stored.catch(({ code }) => code);
    return id;
  });
  const resume = await suspend(first);
  await second.evaluate((id) => window.bida.discard(id), id);
  proxy.restore();
  await resume();
  expect(await first.evaluate(() => window.verdict)).toBe("discarded");
  // The id is free for the app to use again.
  await first.evaluate(() => window.chat.send({ text: "meant", id: "mine" }).then(() => {}));
  await expect.poll(() => storedTexts(server)).toEqual(["meant"]);
});

test("a database connection that hangs without an error is replaced, in the leader and in a follower", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tabs = [await onlineTab(server, profile, CAN_HANG), await onlineTab(server, profile, CAN_HANG)];
  for (const tab of tabs) await tab.evaluate(() => window.hang());
  await Promise.all(tabs.map((tab, index) => send(tab, [`${index}a`, `${index}b`])));
  await expect.poll(() => storedTexts(server)).toHaveLength(4);
  const stored = await storedTexts(server);
  expect(stored.toSorted((a, b) => a[0] - b[0])).toEqual(["0a", "0b", "1a", "1b"]);
  for (const tab of tabs) {
    await expect.poll(() => textsOf(tab)).toEqual(stored);
    await expect.poll(() => statusOf(tab)).toEqual(ONLINE);
  }
});

test("no tab says online while the one with the lock hangs before it leads", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const first = await onlineTab(server, profile);
  const tabs = [await onlineTab(server, profile, CAN_HANG), await onlineTab(server, profile, CAN_HANG)];
  for (const tab of tabs) await tab.evaluate(() => void (window.hangAll = true));
  await first.close();
  for (const tab of tabs) await expect.poll(() => statusOf(tab)).toMatchObject({ state: "connecting" });
  for (const tab of tabs) await tab.evaluate(() => void (window.hangAll = false));
  await server.call("bob", "send", { chat: "user:alice", text: "later" });
  for (const tab of tabs) await expect.poll(() => textsOf(tab)).toEqual(["later"]);
});

test("a follower whose reads hang stops saying online, and catches up once they work", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  await onlineTab(server, profile);
  const follower = await onlineTab(server, profile, CAN_HANG);
  await follower.evaluate(() => {
    window.hangAll = true;
    window.bida.chat("user:carol").messages.get();
  });
  await server.call("bob", "send", { chat: "user:alice", text: "meanwhile" });
  const stalled = { state: "connecting", storageError: { code: "storage_unavailable" } };
  await expect.poll(() => statusOf(follower)).toMatchObject(stalled);
  await follower.evaluate(() => void (window.hangAll = false));
  await expect.poll(() => textsOf(follower)).toEqual(["meanwhile"]);
  await expect.poll(() => statusOf(follower)).toEqual(ONLINE);
});

test("a leader that sleeps through its user's deletion does not wipe the next account of that id", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  // It reads the server's goodbye before it learns that its lock is gone.
  const deaf = `{
    ${NEVER_LEARNS_OF_THEFT}
    Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set() {} });
  }`;
  const [sleeper, other] = [await onlineTab(server, profile, deaf), await openTab(server, profile)];
  const resume = await suspend(sleeper);
  await server.admin("user.delete", { user: "alice" });
  await expect.poll(() => statusOf(other)).toMatchObject({ wiped: true });

  const offline = "window.options = { transport: () => ({ send() {}, close() {} }) }";
  const next = await openTab(server, profile, undefined, offline);
  await send(next, ["of the next account"]);
  await resume();
  await expect.poll(() => statusOf(sleeper)).toMatchObject({ state: "stopped", wiped: true });
  expect(await outboxOf(next)).toMatchObject([{ request: { text: "of the next account" } }]);
});
