// Chromium with all of Playwright, and one small interface for the journeys that also run in Firefox and WebKit.
import { driveChromium } from "./browsers/chromium.js";
import { driveFirefox } from "./browsers/firefox.js";
import { driveWebKit } from "./browsers/webkit.js";

export { launchChromium, launchChromiumProfile } from "./browsers/chromium.js";
export type { BrowserDriver, ProfileDriver } from "./browsers/driver.js";
export type { Target } from "./browsers/in-page.js";
export { Tab } from "./browsers/tab.js";

/** Each starts its browser, which the caller closes. */
export const BROWSERS = { Chromium: driveChromium, Firefox: driveFirefox, WebKit: driveWebKit };
