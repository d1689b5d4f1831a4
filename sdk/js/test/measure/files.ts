// What a file of FILE_MIB (100) costs a client. See "Cost" in docs/js-sdk.md.

import { seededBytes } from "bida-tests/harness";
import { appendFileSync, openAsBlob } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { test } from "vitest";
import { sqliteStorage } from "../../src/node.js";
import { useChromium } from "../support/browser.js";
import { connectDevice, scratchFile, startServer } from "../support/clients.js";
import { MIB } from "../support/files.js";
import { tabsIn } from "../support/tabs.js";

declare const window: any;
const chromium = useChromium();
const FILE_BYTES = Number(process.env.FILE_MIB ?? 100) * MIB;

function largeFile(): string {
  const path = scratchFile();
  // In pieces, so that no large buffer is left for the collector to free during the measurement.
  for (let piece = 0; piece < FILE_BYTES / MIB; piece++) appendFileSync(path, seededBytes(MIB, piece));
  return path;
}

/** Runs in Node and in the page. Gives the milliseconds of each step. */
async function steps(bida: any, file: Blob) {
  const times = [performance.now()];
  const { stored } = await bida.chat("user:bob").send({ files: [file] });
  times.push(performance.now());
  await stored;
  times.push(performance.now());
  const { messages } = await bida.query({ type: "history", chat: "user:bob" });
  const pieces = bida.files.read(messages[0].files[0].file);
  while (!(await pieces.next()).done);
  times.push(performance.now());
  const [save, upload, download] = times.slice(1).map((time, n) => Math.round(time - times[n]));
  return { save, upload, download };
}

test("a large file in Node", async () => {
  const server = await startServer("--file-size", "1GiB");
  const file = await openAsBlob(largeFile());
  const bida = await connectDevice(server, "alice", { storage: sqliteStorage(scratchFile()) });
  const held = () => process.memoryUsage().heapUsed + process.memoryUsage().external;
  let most = 0;
  const sampler = setInterval(() => (most = Math.max(most, held())), 20);
  const delays = monitorEventLoopDelay();
  delays.enable();
  const times = await steps(bida, file);
  clearInterval(sampler);
  console.log({ ...times, longestStepMs: Math.round(delays.max / 1e6), peakMiB: Math.round(most / MIB) });
});

test("a large file in Chromium", async () => {
  const server = await startServer("--file-size", "1GiB");
  const page = await tabsIn(chromium).onlineTab(server, await chromium.diskProfile());
  await page.evaluate(() => void window.document.write('<input type="file">'));
  await page.setInputFiles("input", largeFile());
  const measure = `{
    let longestTaskMs = 0;
    new PerformanceObserver((list) => {
      longestTaskMs = Math.max(longestTaskMs, ...list.getEntries().map(({ duration }) => duration));
    }).observe({ type: "longtask" });
    (${steps})(bida, document.querySelector("input").files[0]).then((times) => ({ ...times, longestTaskMs }));
  }`;
  console.log(await page.evaluate(measure));
});
