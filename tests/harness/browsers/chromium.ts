import { execFileSync } from "node:child_process";
import type { Browser, BrowserContext, BrowserContextOptions, LaunchOptions, Page } from "playwright-core";
import { WAIT_TIMEOUT_MS } from "../wait.js";
import { VIEWPORT, type BrowserDriver, type TabDriver } from "./driver.js";

/** Only the last `--disable-features` counts, so this repeats the features that Playwright turns off. */
const DISABLED_FEATURES = [
  "AcceptCHFrame,AutoDeElevate,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
  "DialMediaRouteProvider,GlobalMediaControls,HttpsUpgrades,LensOverlay,MediaRouter,PaintHolding,RenderDocument",
  "ThirdPartyStoragePartitioning,Translate",
  // Each profile would load these hidden pages of the address bar, which takes a second of processor time.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
].join();

/** Headless Chromium: the one on PATH, or the file that CHROMIUM_BIN names. The caller closes it. */
export async function launchChromium(options?: LaunchOptions): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  return chromium.launch(withDefaults(options));
}

/** The same on a profile folder, whose IndexedDB outlives the browser. The caller closes it. */
export async function launchChromiumProfile(
  profileDir: string,
  options?: LaunchOptions & BrowserContextOptions,
): Promise<BrowserContext> {
  const { chromium } = await import("playwright-core");
  return chromium.launchPersistentContext(profileDir, withDefaults(options));
}

function withDefaults(options: LaunchOptions = {}): LaunchOptions {
  const executablePath = process.env.CHROMIUM_BIN ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  args.push(`--disable-features=${DISABLED_FEATURES}`, ...(options.args ?? []));
  return { executablePath, ...options, args };
}

/** The same behind the interface that all three browsers share. */
export async function driveChromium(): Promise<BrowserDriver> {
  const browser = await launchChromium();
  return {
    async newProfile() {
      const context = await browser.newContext({ locale: "en-US", viewport: VIEWPORT });
      const errors: string[] = [];
      context.setDefaultTimeout(WAIT_TIMEOUT_MS);
      context.on("weberror", (error) => errors.push(String(error.error().stack)));
      return {
        newTab: async () => driveTab(await context.newPage()),
        errors: () => errors,
        close: () => context.close(),
      };
    },
    close: () => browser.close(),
  };
}

function driveTab(page: Page): TabDriver {
  return {
    goto: async (url) => void (await page.goto(url)),
    reload: async () => void (await page.reload()),
    evaluate: (expression) => page.evaluate(expression),
    bringToFront: () => page.bringToFront(),
    moveMouse: ({ x, y }) => page.mouse.move(x, y),
    click: ({ x, y }) => page.mouse.click(x, y),
    async press(keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    screenshot: () => page.screenshot(),
    close: () => page.close(),
  };
}
