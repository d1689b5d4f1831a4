import { execFileSync } from "node:child_process";
import type { Browser, BrowserContext, BrowserContextOptions, LaunchOptions } from "playwright-core";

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
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", ...(options.args ?? [])];
  return { executablePath, ...options, args };
}
