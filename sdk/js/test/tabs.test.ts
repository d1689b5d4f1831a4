import { launchChromiumProfile, waitFor } from "bida-tests/harness";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { numbered, startServer } from "./support/clients.js";
import { outboxOf, send, statusOf, storedTexts, tabsIn, textsOf } from "./support/tabs.js";

declare const window: any;
const chromium = useChromium();

const { openTab, onlineTab } = tabsIn(chromium);

test("two tabs share one connection, one outbox and one handler", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tabs = [await onlineTab(server, profile), await onlineTab(server, profile)];
  await send(tabs[0], ["one"]);
  const verdict = await tabs[1].evaluate(async () => (await window.chat.send({ text: "two" })).stored);
  expect(verdict).toMatchObject({ seq: 2 });
  await server.call("bob", "send", { chat: "user:alice", text: "three" });
  for (const tab of tabs) await expect.poll(() => textsOf(tab)).toEqual(["one", "two", "three"]);
  await expect
    .poll(() => Promise.all(tabs.map((tab) => tab.evaluate(() => [window.sockets, window.handled.length]))))
    .toEqual([
      [1, 3],
      [0, 0],
    ]);

  await tabs[1].evaluate(() => void window.bida.presence("bob").subscribe((online) => (window.bobIsOnline = online)));
  const bob = await server.connect("bob");
  await waitFor(() => tabs[1].evaluate(() => window.bobIsOnline));
  bob.send({ type: "typing", chat: "user:alice" });
  await expect.poll(() => tabs[1].evaluate(() => window.chat.typing.get())).toEqual(["bob"]);
  const refusal = await tabs[1].evaluate(() =>
    window.bida.query({ type: "members", chat: "group:none" }).catch((error) => [error.name, error.code]),
  );
  expect(refusal).toEqual(["BidaError", "not_found"]);
});

test("when the connected tab closes amid 100 messages, the other has them all once", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  let closing;
  for (const text of numbered(100)) {
    if (text === "50") closing = first.close();
    await server.call("bob", "send", { chat: "user:alice", text });
  }
  await closing;
  await expect.poll(() => second.evaluate(() => window.messages.at(-1)?.text)).toBe("100");
  await second.evaluate(() => window.chat.loadOlder(100));
  expect(await textsOf(second)).toEqual(numbered(100));
  expect(await second.evaluate(() => window.bida.unread.get())).toBe(100);
});

test("the last tab sends what the closed ones had queued, in order", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tabs = [await onlineTab(server, profile), await onlineTab(server, profile), await onlineTab(server, profile)];
  await server.kill();
  await send(tabs[0], ["1", "2"]);
  await send(tabs[1], ["3"]);
  await tabs[2].evaluate(async () => void (window.sent = await window.chat.send({ text: "4" })));
  await tabs[0].close();
  await tabs[1].close();
  await server.restart();
  expect(await tabs[2].evaluate(() => window.sent.stored)).toMatchObject({ seq: 4 });
  expect(await storedTexts(server)).toEqual(numbered(4));
  await expect.poll(() => outboxOf(tabs[2])).toEqual([]);
});

test("a tab's sends all go through, once and in order, while the connected tabs close under it", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const leaders = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const sender = await onlineTab(server, profile);
  await sender.evaluate(() => {
    const verdicts: unknown[] = [];
    const sendNext = () =>
      verdicts.push(window.chat.send({ text: `${verdicts.length + 1}` }).then(({ stored }) => stored));
    const timer = setInterval(() => verdicts.length < 1000 && sendNext(), 5);
    window.finish = async () => (clearInterval(timer), (await Promise.all(verdicts)).length);
  });
  for (const leader of leaders) {
    await waitFor(() => leader.evaluate(() => window.handled.length > 0));
    await leader.close();
  }
  const count = await sender.evaluate(() => window.finish());
  expect(await storedTexts(server)).toEqual(numbered(count));
});

test("a tab whose token is refused leaves the connection to one whose token is good", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const refused = await openTab(server, profile, "not a token");
  await expect.poll(() => statusOf(refused)).toMatchObject({ state: "stopped", reason: { code: "unauthorized" } });
  await send(await onlineTab(server, profile), ["one"]);
  await expect.poll(() => storedTexts(server)).toEqual(["one"]);
});

test("logging out in one tab stops the other and erases the database", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  await send(first, ["private"]);
  await second.evaluate(() => window.bida.close({ wipe: true }));
  await expect.poll(() => statusOf(first)).toMatchObject({ state: "stopped", reason: { code: "logged_out" } });
  expect(await textsOf(first)).toEqual([]);
  expect(await first.evaluate(() => indexedDB.databases())).toEqual([]);
});

test("a tab that has stopped can still log the others out", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const refused = await openTab(server, profile, "not a token");
  await expect.poll(() => statusOf(refused)).toMatchObject({ state: "stopped" });
  const other = await onlineTab(server, profile);
  await send(other, ["private"]);
  await refused.evaluate(() => window.bida.close({ wipe: true }));
  await expect.poll(() => statusOf(other)).toMatchObject({ state: "stopped", reason: { code: "logged_out" } });
  expect(await textsOf(other)).toEqual([]);
});

test("a message that is discarded as the connected tab closes is not sent", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [leader, follower] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  await server.kill();
  await follower.evaluate(async () => void (window.sent = await window.chat.send({ text: "regretted" })));
  // The leader will commit the discard, and close before it has told anyone.
  await leader.evaluate(() => void (BroadcastChannel.prototype.postMessage = () => {}));
  await follower.evaluate(() => void (window.discarded = window.bida.discard(window.sent.id)));
  await expect.poll(() => outboxOf(leader)).toEqual([]);
  await leader.close();
  await follower.evaluate(() => window.discarded);
  await server.restart();
  await follower.evaluate(async () => (await window.chat.send({ text: "meant" })).stored);
  expect(await storedTexts(server)).toEqual(["meant"]);
  expect(await follower.evaluate(() => window.sent.stored.catch(({ code }) => code))).toBe("discarded");
});

test("servers under different paths of one host have a store each", async () => {
  const page = await chromium.tab(await chromium.profile());
  const names = await page.evaluate(async () => {
    const transport = () => ({ send() {}, close() {} });
    for (const path of ["", "/v1/ws", "/staging", "/staging/"]) {
      await window.sdk.Bida.open({ url: `http://127.0.0.1:7420${path}`, user: "alice", token: "t", transport });
    }
    return (await indexedDB.databases()).map(({ name }) => name).sort();
  });
  expect(names).toEqual(["bida/127.0.0.1:7420/alice", "bida/127.0.0.1:7420/staging/alice"]);
});

test("the chat and the outbox are there after the browser restarts offline", async () => {
  const server = await startServer();
  const launch = () => launchChromiumProfile(join(server.dir, "profile"));
  let profile = await launch();
  onTestFinished(() => profile.close());
  const before = await onlineTab(server, profile);
  await server.call("bob", "send", { chat: "user:alice", text: "received" });
  await expect.poll(() => textsOf(before)).toEqual(["received"]);
  await server.kill();
  await send(before, ["queued"]);
  await profile.close();

  profile = await launch();
  const after = await openTab(server, profile);
  await expect.poll(() => textsOf(after)).toEqual(["received", "queued"]);
  await server.restart();
  await expect.poll(() => storedTexts(server)).toEqual(["received", "queued"]);
});

test("with the quota used up, sends and the status say so, and delivery resumes once there is room", async () => {
  const [server, profile] = [await startServer("--ack-timeout", "200ms"), await chromium.profile()];
  const devtools = await profile.newCDPSession(await chromium.tab(profile));
  const setQuota = (quotaSize?: number) =>
    devtools.send("Storage.overrideQuotaForOrigin", { origin: chromium.origin(), quotaSize });
  await setQuota(500_000);
  const tab = await onlineTab(server, profile);
  const code = await tab.evaluate(async () => {
    const noise = () => crypto.getRandomValues(new Uint32Array(5000)).join("");
    for (let count = 0; count < 500; count++) {
      const failure = await window.chat.send({ text: noise() }).catch((error) => error);
      if (failure.code) return failure.code;
    }
  });
  expect(code).toBe("storage_full");
  await setQuota(1);
  await server.call("carol", "send", { chat: "user:alice", text: "x".repeat(60_000) });
  await expect.poll(() => statusOf(tab)).toMatchObject({ storageError: { code: "storage_full" } });
  await setQuota();
  await expect.poll(() => tab.evaluate(() => window.bida.unread.get())).toBe(1);
  await expect.poll(() => outboxOf(tab)).toEqual([]);
  await expect.poll(() => statusOf(tab)).toEqual({ state: "online", syncing: false });
});

test.each([
  [
    "IndexedDB is denied",
    "IDBFactory.prototype.open = () => { throw new DOMException('Denied', 'SecurityError') }",
    "Denied",
  ],
  ["there are no Web Locks", "delete Navigator.prototype.locks", "https"],
])("open says why when %s", async (_what, cause, hint) => {
  const page = await chromium.tab(await chromium.profile());
  await page.evaluate(`${cause}; 0`);
  const error = await page.evaluate(() =>
    window.sdk.Bida.open({ url: location.origin, user: "alice", token: "t" }).catch(({ code, message }) => ({
      code,
      message,
    })),
  );
  expect(error).toEqual({ code: "storage_unavailable", message: expect.stringContaining(hint) });
});
