// Prints what the SDK's paths cost at two sizes, on SQLite and the real server. CPU time is this process's alone.

import { waitFor, type Server } from "bida-tests/harness";
import { statSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { test } from "vitest";
import { sqliteStorage, type Bida } from "../../src/node.js";
import { useChromium } from "../support/browser.js";
import {
  connectDevice,
  fromTo,
  numbered,
  openDevice,
  say,
  scratchFile,
  sendAll,
  startProxy,
  startServer,
  untilSynced,
} from "../support/clients.js";
import { tabsIn } from "../support/tabs.js";

declare const window: any;
const chromium = useChromium();
const { onlineTab } = tabsIn(chromium);

const until = (condition: () => unknown) => waitFor(condition, { timeoutMs: 500_000 });
const textsFor = (count: number) => numbered(count, "A message of the usual length, number ");

async function measure(what: string, work: () => Promise<unknown>) {
  const delays = monitorEventLoopDelay({ resolution: 5 });
  gc!();
  delays.enable();
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  delays.disable();
  gc!();
  const figures = [(user + system) / 1e3, delays.max / 1e6, process.memoryUsage().heapUsed / 1e6].map(Math.round);
  console.log(`${what}: ${figures[0]} ms of CPU, longest pause ${figures[1]} ms, heap ${figures[2]} MB`);
}

/** Subscribes to all that an app shows. */
function show(bida: Bida, chat: string) {
  for (const live of [bida.chats, bida.unread, bida.outbox, bida.chat(chat).messages]) live.subscribe(() => {});
  return bida;
}

/** The store of a device that has connected once. */
async function usedStorage(server: Server) {
  const storage = sqliteStorage(scratchFile());
  await (await connectDevice(server, "alice", { storage })).close();
  return storage;
}

test.each([10_000, 100_000])("catching up on %i messages", async (count) => {
  const server = await startServer();
  const storage = await usedStorage(server);
  await sendAll(server, fromTo("bob", "alice", textsFor(count)));
  await measure(`Catch up on ${count} messages`, async () => {
    const alice = show(await openDevice(server, "alice", { storage }), "user:bob");
    await until(() => alice.unread.get() === count);
  });
});

test.each([10_000, 100_000])("catching up on %i messages in Chromium", async (count) => {
  const server = await startServer();
  const proxy = await startProxy(server);
  const options = `window.options = { url: "${proxy.httpUrl}", onMessage: undefined }`;
  const page = await onlineTab(server, await chromium.profile(), options);
  proxy.refuse();
  await sendAll(server, fromTo("bob", "alice", textsFor(count)));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  proxy.restore();
  await page.waitForFunction((count) => window.bida.unread.get() === count, count, { polling: 200, timeout: 0 });
  const { metrics } = await devtools.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "TaskDuration")!.value;
  console.log(
    `Catch up on ${count} messages in Chromium: ${Math.round(seconds * 1000)} ms of CPU on the page's thread`,
  );
});

test.each([3000, 30_000])("returning to %i new chats", async (count) => {
  const server = await startServer();
  const storage = await usedStorage(server);
  await sendAll(
    server,
    numbered(count).flatMap((user) => fromTo(user, "alice", ["Hello"])),
  );
  await server.restart({ args: [] });
  await measure(`Return to ${count} new chats`, async () => {
    const alice = show(await openDevice(server, "alice", { storage }), "user:1");
    await until(() => alice.chats.get().length === count);
    const startMs = performance.now();
    await say(alice.chat("user:1"), "Hi");
    console.log(`A reply took ${Math.round(performance.now() - startMs)} ms`);
    await untilSynced(alice);
  });
});

test.each([10_000, 100_000])("sending %i queued messages", async (count) => {
  const server = await startServer();
  const alice = show(await connectDevice(server, "alice", { storage: sqliteStorage(scratchFile()) }), "user:bob");
  const chat = alice.chat("user:bob");
  await server.stop();
  await measure(`Queue ${count} messages offline`, () =>
    Promise.all(textsFor(count).map((text) => chat.send({ text }))),
  );
  await server.restart();
  await measure(`Send ${count} queued messages`, () => until(() => chat.summary.get()?.lastSeq === count));
});

test.each([10_000, 100_000])("handling %i waiting messages", async (count) => {
  const server = await startServer();
  const storage = sqliteStorage(scratchFile());
  const stuck = await connectDevice(server, "alice", { storage, onMessage: () => new Promise(() => {}) });
  await sendAll(server, fromTo("bob", "alice", textsFor(count)));
  await until(() => stuck.unread.get() === count);
  await stuck.close();
  await measure(`Handle ${count} waiting messages`, async () => {
    let handled = 0;
    await openDevice(server, "alice", { storage, onMessage: () => handled++ });
    await until(() => handled === count);
  });
});

test("staying open for a million messages", async () => {
  const [server, path] = [await startServer(), scratchFile()];
  const alice = show(await connectDevice(server, "alice", { storage: sqliteStorage(path) }), "user:0");
  for (let total = 100_000; total <= 1_000_000; total += 100_000) {
    await measure(`Receive messages up to ${total}, in 100 chats`, async () => {
      await sendAll(
        server,
        textsFor(100_000).map((text, n) => ({ as: `${n % 100}`, chat: "user:alice", text })),
      );
      await until(() => alice.unread.get() === total);
    });
    console.log(`The file has ${Math.round(statSync(path).size / 1e6)} MB`);
  }
});
