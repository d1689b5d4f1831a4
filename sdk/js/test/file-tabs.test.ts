// Files in a browser's IndexedDB, through reloads and between tabs.

import { filesInFolder, sha256, waitFor, type Server } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { useChromium } from "./support/browser.js";
import { startServer } from "./support/clients.js";
import { MIB, received } from "./support/files.js";
import { entriesIn, NEVER_STEALS, outboxOf, tabsIn } from "./support/tabs.js";

declare const window: any;
const chromium = useChromium();
const { openTab, onlineTab } = tabsIn(chromium);

/** Runs in Node and in the pages. */
function makeLarge(): Uint8Array {
  const words = new Uint32Array(3 * 256 * 1024);
  for (let index = 0; index < words.length; index++) words[index] = Math.imul(index, 0x9e3779b1);
  return new Uint8Array(words.buffer);
}

const large = makeLarge();
const ONCE = [{ sums: [sha256(large)] }];

/** The tab notes its requests in `window.calls`. With `holds`, it sends only an upload's first part. */
const watchesFetch = ({ holds = false } = {}) => `${NEVER_STEALS} {
  window.calls = [];
  window.options = {
    onMessage: null,
    fetch(url, init) {
      const offset = Number(init.headers["Upload-Offset"] ?? 0);
      calls.push(init.method);
      return ${holds} && offset ? new Promise(() => {}) : fetch(url, init);
    },
  };
}`;

/** Gives the page the large file as `window.file`. */
const choose = (page: Page) =>
  page.evaluate(`void (window.file = new File([(${makeLarge})()], "film.mp4", { type: "video/mp4" }))`);

async function sendLarge(page: Page): Promise<string> {
  await choose(page);
  return page.evaluate(async () => (window.sent = await window.chat.send({ files: [window.file] })).id);
}

const callsOf = (page: Page) => page.evaluate(() => window.calls);
const sentBytesOf = (page: Page, id: string) =>
  page.evaluate((id) => window.bida.files.progress(id).get()?.sentBytes, id);
const fileKeysOf = async (page: Page) =>
  [...(await entriesIn(page, "chunk/")), ...(await entriesIn(page, "loose/"))].map(([key]) => key);

/** The checksums of the newest message's file, as the page gets it from its link and from `download`. */
const sumsIn = (page: Page) =>
  page.evaluate(async () => {
    const [{ file }] = window.messages.at(-1).files;
    const { url } = await window.bida.files.link(file);
    const blobs = [await (await fetch(url)).blob(), await window.bida.files.download(file)];
    const sums = await Promise.all(
      blobs.map(async (blob) => crypto.subtle.digest("SHA-256", await blob.arrayBuffer())),
    );
    const hex = (sum: ArrayBuffer) =>
      [...new Uint8Array(sum)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    return { scheme: new URL(url).protocol, sums: sums.map(hex) };
  });

async function untilArrived(server: Server, page: Page) {
  await expect.poll(() => page.evaluate(() => window.messages.at(-1)?.seq)).toBe(1);
  await expect.poll(() => outboxOf(page)).toEqual([]);
  expect(await received(server)).toEqual(ONCE);
  await expect.poll(() => fileKeysOf(page)).toEqual([]);
}

test("a file that is chosen offline survives reloads, before its upload and in the middle", async () => {
  const [server, profile] = [await startServer(), await chromium.diskProfile()];
  await server.kill();
  const first = await openTab(server, profile);
  const id = await sendLarge(first);
  await first.close();

  const second = await openTab(server, profile, undefined, watchesFetch({ holds: true }));
  expect(await second.evaluate(() => window.messages[0].files)).toMatchObject([{ name: "film.mp4", size: 3 * MIB }]);
  expect(await sumsIn(second)).toEqual({ scheme: "blob:", sums: [sha256(large), sha256(large)] });
  await server.restart();
  await waitFor(() => sentBytesOf(second, id));
  await second.close();

  const third = await openTab(server, profile, undefined, watchesFetch());
  await untilArrived(server, third);
  expect(new Set(await callsOf(third))).toEqual(new Set(["HEAD", "PATCH"]));
  expect(await sumsIn(third)).toEqual({ scheme: "http:", sums: [sha256(large), sha256(large)] });
});

test("only the leader uploads, another tab shows its progress, and that tab goes on when the leader closes", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const leader = await onlineTab(server, profile, watchesFetch({ holds: true }));
  const follower = await onlineTab(server, profile, watchesFetch());
  const id = await sendLarge(follower);
  await waitFor(() => sentBytesOf(follower, id));
  expect(await callsOf(follower)).toEqual([]);
  expect(await sumsIn(leader)).toMatchObject({ scheme: "blob:" });
  await leader.close();
  expect(await follower.evaluate(() => window.sent.stored)).toMatchObject({ seq: 1 });
  await untilArrived(server, follower);
  expect(await callsOf(follower)).not.toContain("POST");
});

test("a tab cancels the upload that another has queued and is making", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const leader = await onlineTab(server, profile, watchesFetch({ holds: true }));
  const follower = await onlineTab(server, profile, watchesFetch());
  const id = await sendLarge(leader);
  await waitFor(() => sentBytesOf(follower, id));
  await follower.evaluate((id) => window.bida.discard(id), id);
  expect(await leader.evaluate(() => window.sent.stored.catch(({ code }) => code))).toBe("discarded");
  await expect.poll(() => filesInFolder(server.dataDir)).toEqual([]);
  await expect.poll(() => fileKeysOf(follower)).toEqual([]);
});

test("the bytes that a tab is saving are left alone, and are swept if it closes before they are queued", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const leader = await onlineTab(server, profile, watchesFetch());
  const savers = [await onlineTab(server, profile, watchesFetch()), await onlineTab(server, profile, watchesFetch())];
  for (const page of savers) {
    await choose(page);
    await page.evaluate((mib) => {
      const resumed = new Promise((resolve) => (window.resume = resolve));
      const slice = (start: number, end: number) => ({
        arrayBuffer: async () => (start > 2 * mib && (await resumed), window.file.slice(start, end).arrayBuffer()),
      });
      void window.chat.send({ files: [{ size: window.file.size, slice, arrayBuffer() {} }] });
    }, MIB);
  }
  const looseCount = async () => (await entriesIn(leader, "loose/")).length;
  await expect.poll(looseCount).toBe(2);
  await savers[0].close();
  await expect.poll(looseCount).toBe(1);
  await savers[1].evaluate(() => window.resume());
  await untilArrived(server, leader);
});

test("a page without Web Crypto's hashes and Web Locks sends and verifies a file", async () => {
  const [server, profile] = [await startServer(), await chromium.profile()];
  const insecure = `delete Crypto.prototype.subtle; delete Crypto.prototype.randomUUID; delete Navigator.prototype.locks;
    window.options = { storage: sdk.memoryStorage() }`;
  const page = await onlineTab(server, profile, insecure);
  await sendLarge(page);
  await page.evaluate(() => window.sent.stored);
  expect(await received(server)).toEqual(ONCE);
  const size = await page.evaluate(
    async () => (await window.bida.files.download(window.messages[0].files[0].file)).size,
  );
  expect(size).toBe(large.length);
});
