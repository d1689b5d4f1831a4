// What browsers do to a page: suspend it, freeze it, cache it, and close or clear its database.

import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { startProxy, startServer } from "./support/clients.js";
import {
  entriesIn,
  NEVER_LEARNS_OF_THEFT,
  NEVER_STEALS,
  ONLINE,
  outboxOf,
  recordsIn,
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

const KEEPS_DATABASES = `{
  const { transaction } = IDBDatabase.prototype;
  IDBDatabase.prototype.transaction = function (...args) { window.database = this; return transaction.apply(this, args) };
}`;

const fromBob = (server: Server, text: string) => server.call("bob", "send", { chat: "user:alice", text });

test("a tab takes over from one that is suspended amid a write, which then follows it", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const resume = await suspend(
    first,
    `const { transaction } = IDBDatabase.prototype;
    IDBDatabase.prototype.transaction = function (stores, mode, options) {
      if (mode === "readwrite") queueMicrotask(() => { debugger });
      return transaction.call(this, stores, mode, options);
    };
    chat.send({ text: "before" });`,
  );
  await send(second, ["during"]);
  await expect.poll(() => storedTexts(server)).toEqual(["before", "during"]);
  await fromBob(server, "received");
  await expect.poll(() => textsOf(second)).toEqual(["before", "during", "received"]);

  await resume();
  await send(first, ["after"]);
  const all = ["before", "during", "received", "after"];
  await expect.poll(() => storedTexts(server)).toEqual(all);
  for (const tab of [first, second]) await expect.poll(() => textsOf(tab)).toEqual(all);
});

test.each(["resumes", "is replaced by a new one"])(
  "what a tab sends before it closes goes out once the suspended one %s",
  async (outcome) => {
    const [server, profile] = [await startServer(), await chromium.profile()];
    const first = await onlineTab(server, profile);
    // Its commands never reach the leader, so only what it has saved can.
    const second = await onlineTab(server, profile, NEVER_STEALS);
    await second.evaluate(() => void (BroadcastChannel.prototype.postMessage = () => {}));
    const resume = await suspend(first);
    await second.evaluate(() => ["one", "two"].forEach((text) => void window.chat.send({ text })));
    await expect.poll(() => recordsIn(second)).toContain('"two"');
    await second.close();
    if (outcome === "resumes") await resume();
    else await openTab(server, profile);
    await expect.poll(() => storedTexts(server)).toEqual(["one", "two"]);
  },
);

test("a send that is saved resolves when its client closes without an answer from the leader", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile, NEVER_STEALS)];
  const resume = await suspend(first);
  await second.evaluate(() => Promise.all([window.chat.send({ text: "kept" }), window.bida.close()]).then(() => {}));
  await resume();
  await expect.poll(() => storedTexts(server)).toEqual(["kept"]);
});

test("a leader that has not heard of losing its lock cannot write", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const deaf = `{
    ${NEVER_LEARNS_OF_THEFT}
    window.abortedWrites = [];
    const { commit } = IDBTransaction.prototype;
    IDBTransaction.prototype.commit = function () {
      this.addEventListener("abort", () => abortedWrites.push(this.error.name));
      commit.call(this);
    };
  }`;
  const [first, second] = [await onlineTab(server, profile, deaf), await onlineTab(server, profile)];
  const resume = await suspend(first);
  await waitFor(() => second.evaluate(() => window.sockets));
  for (const text of ["one", "two"]) await fromBob(server, text);
  await server.call("bob", "recall", { chat: "user:alice", seq: 1 });
  await expect.poll(() => textsOf(second)).toEqual([undefined, "two"]);

  await resume();
  await expect.poll(() => first.evaluate(() => window.abortedWrites)).toEqual(["ConstraintError"]);
  await expect.poll(() => textsOf(first)).toEqual([undefined, "two"]);
  expect(await recordsIn(second)).not.toContain('"one"');
  expect(await first.evaluate(() => window.handled)).toEqual([]);
});

test("logging out beside a suspended tab erases everything, and the user can sign in again", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  await send(first, ["private"]);
  const resume = await suspend(first);
  await second.evaluate(() => window.bida.close({ wipe: true }));
  expect(await recordsIn(second)).not.toMatch(/private|bob/);
  const third = await onlineTab(server, profile);
  await resume();
  await expect.poll(() => statusOf(first)).toMatchObject({ state: "stopped", reason: { code: "logged_out" } });
  expect(await textsOf(first)).toEqual([]);
  await fromBob(server, "later");
  await expect.poll(() => textsOf(third)).toEqual(["private", "later"]);
});

test.each(["leads", "follows"])(
  "a tab that %s and sleeps through a logout does not bring the store back",
  async (role) => {
    const [server, profile] = [await startServer(), await chromium.profile()];
    const tabs = [await onlineTab(server, profile), await onlineTab(server, profile)];
    const [sleeper, other] = role === "leads" ? tabs : tabs.reverse();
    await send(sleeper, ["private"]);
    // With nothing left to save, no refused write tells a leader of the logout.
    await expect.poll(() => sleeper.evaluate(() => window.messages[0].seq)).toBe(1);
    await expect.poll(() => entriesIn(other, "queue/")).toEqual([]);
    const resume = await suspend(sleeper);
    await other.evaluate(() => window.bida.close({ wipe: true }));
    await resume();
    await expect.poll(() => statusOf(sleeper)).toMatchObject({ reason: { code: "logged_out" }, wiped: true });
    expect(await recordsIn(other)).not.toMatch(/private|bob|alice/);
  },
);

test("a follower catches up on what it missed while suspended, the answer to its own send included", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile)];
  const resume = await suspend(
    second,
    `const { postMessage } = BroadcastChannel.prototype;
    BroadcastChannel.prototype.postMessage = function (note) {
      postMessage.call(this, note);
      if (note.command?.type === "write") debugger;
    };
    window.stored = chat.send({ text: "before" }).then(({ stored }) => stored);`,
  );
  await expect.poll(() => storedTexts(server)).toEqual(["before"]);
  await fromBob(server, "meanwhile");
  await expect.poll(() => textsOf(first)).toEqual(["before", "meanwhile"]);
  await resume();
  expect(await second.evaluate(() => window.stored)).toMatchObject({ seq: 1 });
  await expect.poll(() => textsOf(second)).toEqual(["before", "meanwhile"]);
});

test("sends keep their order when the leader is suspended too briefly to be replaced", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile, NEVER_STEALS)];
  for (const texts of [["1"], ["2", "3"]]) {
    const resume = await suspend(first);
    const sending = send(second, texts.slice(0, 1));
    await expect.poll(() => recordsIn(second)).toContain(`"text":"${texts[0]}"`);
    await resume();
    await Promise.all([sending, send(second, texts.slice(1))]);
  }
  await expect.poll(() => storedTexts(server)).toEqual(["1", "2", "3"]);
});

test("a frozen tab hands over without being robbed, and catches up when it resumes", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const [first, second] = [await onlineTab(server, profile), await onlineTab(server, profile, NEVER_STEALS)];
  // Headless Chromium keeps every tab visible, and so never freezes one by itself.
  const resume = await suspend(first, `document.dispatchEvent(new Event("freeze")); setTimeout(() => { debugger })`);
  await fromBob(server, "meanwhile");
  await expect.poll(() => textsOf(second)).toEqual(["meanwhile"]);
  await resume();
  await first.evaluate(() => document.dispatchEvent(new Event("resume")));
  await expect.poll(() => textsOf(first)).toEqual(["meanwhile"]);
  await expect.poll(() => statusOf(first)).toEqual(ONLINE);
});

test("a page comes back from the back-forward cache and goes on", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const page = await onlineTab(server, profile);
  await page.goto(`${chromium.origin()}/elsewhere`);
  await fromBob(server, "meanwhile");
  await page.goBack({ waitUntil: "commit" });
  // Playwright loses track of a page that the cache restores, so this asks the browser directly.
  const devtools = await profile.newCDPSession(page);
  const evaluate = async (expression: string) =>
    (await devtools.send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
  await expect.poll(() => evaluate("messages.map(({ text }) => text)")).toEqual(["meanwhile"]);
  await evaluate('void chat.send({ text: "back" })');
  await expect.poll(() => storedTexts(server)).toEqual(["meanwhile", "back"]);
});

test("when the browser closes the database under both tabs, they open it again and go on", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tabs = [await onlineTab(server, profile, KEEPS_DATABASES), await onlineTab(server, profile, KEEPS_DATABASES)];
  const expected: string[] = [];
  for (const sender of tabs) {
    for (const tab of tabs) await tab.evaluate(() => window.database.close());
    expected.push(`${expected.length + 1}`);
    await send(sender, expected.slice(-1));
    await expect.poll(() => storedTexts(server)).toEqual(expected);
  }
  await fromBob(server, "3");
  for (const tab of tabs) await expect.poll(() => textsOf(tab)).toEqual(["1", "2", "3"]);
});

test("when site data is cleared, the unsent messages and the cursor are put back, and new tabs work", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const proxy = await startProxy(server);
  const viaProxy = `window.options = { url: "${proxy.httpUrl}" }`;
  const tab = await onlineTab(server, profile, `${KEEPS_DATABASES}; ${viaProxy}`);
  await fromBob(server, "old");
  await expect.poll(() => tab.evaluate(() => window.handled)).toEqual(["old"]);
  proxy.refuse();
  await send(tab, ["unsent"]);
  await fromBob(server, "missed");
  const devtools = await profile.newCDPSession(tab);
  const cleared = await tab.evaluateHandle(() => window.database);
  await devtools.send("Storage.clearDataForOrigin", { origin: chromium.origin(), storageTypes: "all" });
  // Chromium may never answer a call of `indexedDB.databases()` that comes right after the clearing.
  await waitFor(() => tab.evaluate((old) => window.database !== old, cleared));
  await expect.poll(() => recordsIn(tab)).toContain('"unsent"');
  proxy.restore();
  await expect.poll(() => tab.evaluate(() => window.handled)).toEqual(["old", "missed", "unsent"]);
  const other = await onlineTab(server, profile, viaProxy);
  for (const page of [tab, other]) await expect.poll(() => textsOf(page)).toEqual(["old", "missed", "unsent"]);
  await expect.poll(() => outboxOf(tab)).toEqual([]);
});

test("while the database cannot be opened again, sends and the status say so", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tab = await onlineTab(server, profile, KEEPS_DATABASES);
  const code = await tab.evaluate(() => {
    indexedDB.open = () => {
      throw new DOMException("Connection to Indexed Database server lost", "UnknownError");
    };
    window.database.close();
    return window.chat.send({ text: "refused" }).catch((error) => error.code);
  });
  expect(code).toBe("storage_unavailable");
  await expect.poll(() => statusOf(tab)).toMatchObject({ state: "connecting", storageError: { code } });
  await tab.evaluate(() => delete window.indexedDB.open);
  await send(tab, ["taken"]);
  await expect.poll(() => storedTexts(server)).toEqual(["taken"]);
  await expect.poll(() => statusOf(tab)).toEqual(ONLINE);
});

test("a tab stops when a newer SDK upgrades the database", async () => {
  const tab = await onlineTab(await startServer(), await chromium.profile());
  await tab.evaluate(async () => void indexedDB.open((await window.indexedDB.databases())[0].name, 3));
  await expect.poll(() => statusOf(tab)).toMatchObject({ state: "stopped", reason: { code: "storage_version" } });
});

test.each([
  ["online", "window"],
  ["visibilitychange", "document"],
])("the event %s replaces a link that has died silently", async (type, target) => {
  const [server, profile] = [await startServer("--idle-timeout", "1h"), await chromium.profile()];
  const proxy = await startProxy(server);
  const tab = await onlineTab(server, profile, `window.options = { url: "${proxy.httpUrl}" }`);
  proxy.blackHole();
  await fromBob(server, "meanwhile");
  await tab.evaluate(`${target}.dispatchEvent(new Event("${type}"))`);
  await expect.poll(() => statusOf(tab)).not.toMatchObject({ state: "online" });
  proxy.restore();
  proxy.cut();
  await expect.poll(() => textsOf(tab)).toEqual(["meanwhile"]);
});

test("the tab that has a handler leads", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  await onlineTab(server, profile, "window.options = { onMessage: undefined }");
  const second = await openTab(server, profile);
  await waitFor(() => second.evaluate(() => window.sockets));
  await fromBob(server, "one");
  await expect.poll(() => second.evaluate(() => window.handled)).toEqual(["one"]);
});

test("deleting the user stops every tab and erases the database", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const tabs = [await onlineTab(server, profile), await onlineTab(server, profile)];
  await send(tabs[1], ["private"]);
  await server.admin("user.delete", { user: "alice" });
  for (const tab of tabs) {
    await expect.poll(() => statusOf(tab)).toMatchObject({ state: "stopped", reason: { code: "revoked" } });
    expect(await textsOf(tab)).toEqual([]);
  }
  expect(await tabs[0].evaluate(() => indexedDB.databases())).toEqual([]);
});

test("it works without what Safari 15.4 lacks, and names a missing crypto", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const older = "delete URL.canParse; delete URL.parse; delete AbortSignal.timeout; delete AbortSignal.any";
  await send(await onlineTab(server, profile, older), ["one"]);
  await expect.poll(() => storedTexts(server)).toEqual(["one"]);
  const page = await chromium.tab(profile);
  const error = await page.evaluate(() => {
    delete window.crypto;
    const opening = window.sdk.Bida.open({ url: location.origin, user: "alice", token: "t" });
    return opening.catch(({ code, message }) => ({ code, message }));
  });
  expect(error).toEqual({ code: "unsupported", message: expect.stringContaining("crypto.getRandomValues") });
});
