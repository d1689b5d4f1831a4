/** The script that the server serves. A page without a bundler gets the SDK from it too. */

import "./index";

export * from "bida";

/**
 * Browsers may keep this script for a month, so that a host's page opens while the server is down. Asking for it again
 * whenever the server is known to be up renews that copy, and lets the next page load have an upgrade.
 */
function renewCachedCopy({ detail }: GlobalEventHandlersEventMap["bida-status"]): void {
  if (detail.state !== "online") return;
  document.removeEventListener("bida-status", renewCachedCopy, { capture: true });
  fetch(import.meta.url, { cache: "no-cache" })
    .then((answer) => answer.blob())
    .catch(console.warn);
}

document.addEventListener("bida-status", renewCachedCopy, { capture: true });
