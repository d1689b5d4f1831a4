import { launchChromium, launchChromiumProfile, removeDir, scratchDir } from "bida-tests/harness";
import { build } from "esbuild";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import type { Browser, BrowserContext } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const SOURCE = fileURLToPath(new URL("../../src/index.ts", import.meta.url));

/** The whole SDK as a browser gets it: one minified file, with its dependencies. */
export async function bundle(format: "esm" | "iife", entryPoint = SOURCE) {
  const options = { bundle: true, minify: true, write: false, target: "es2022", globalName: "sdk" } as const;
  return (await build({ entryPoints: [entryPoint], format, ...options })).outputFiles[0].text;
}

/** For one test file: Chromium, and a blank page on loopback that has the SDK as `window.sdk`. */
export function useChromium(entryPoint = SOURCE) {
  let browser: Browser;
  let script: string;
  const site = createServer((_request, response) => {
    response.setHeader("content-type", "text/html; charset=utf-8").end(`<!doctype html><script>${script}</script>`);
  });
  const origin = () => `http://127.0.0.1:${(site.address() as AddressInfo).port}`;

  beforeAll(async () => {
    [browser, script] = await Promise.all([
      launchChromium({ ignoreDefaultArgs: ["--disable-back-forward-cache"] }),
      bundle("iife", entryPoint),
    ]);
    await once(site.listen(0, "127.0.0.1"), "listening");
  });
  afterAll(async () => {
    await browser?.close();
    site.close();
  });

  return {
    origin,
    /** An empty profile that ends with the test. */
    async profile() {
      const profile = await browser.newContext();
      onTestFinished(() => profile.close());
      return profile;
    },
    /** The same on a disk, where Chromium keeps each large value of IndexedDB in a file of its own. */
    async diskProfile() {
      const dir = scratchDir();
      const profile = await launchChromiumProfile(dir);
      onTestFinished(() => profile.close().finally(() => removeDir(dir)));
      return profile;
    },
    /** An exception that the page does not catch fails the test. */
    async tab(profile: BrowserContext) {
      const page = await profile.newPage();
      const errors: Error[] = [];
      page.on("pageerror", (error) => errors.push(error));
      onTestFinished(() => expect(errors).toEqual([]));
      await page.goto(origin());
      return page;
    },
  };
}
