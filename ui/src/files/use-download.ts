import type { MessageFile } from "bida";
import { useState } from "preact/hooks";
import { useLanguage } from "../i18n";
import { useKit } from "../kit";
import { OPAQUE_TYPE } from "./kinds";
import { nameOf } from "./names";

/** The browser reads the address some time after the click, perhaps once the user has chosen a folder. */
const REVOKE_AFTER_MS = 60_000;

/** A `blob:` address has the host's origin. Under an opaque type, an HTML or SVG file cannot run there even if it is opened. */
function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(new Blob([content], { type: OPAQUE_TYPE }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_AFTER_MS);
}

/**
 * Saves a file to the device. It goes through the SDK, which resumes it and verifies its checksum, and not through a link,
 * whose failure would take the browser away from the host's page. A download goes on when its row has left the screen.
 */
export function useDownload(file: MessageFile) {
  const { client, toast } = useKit();
  const { text, describe } = useLanguage();
  const [running, setRunning] = useState<AbortController>();
  const [receivedBytes, setReceivedBytes] = useState(0);

  const start = async () => {
    const name = nameOf(file, text);
    const controller = new AbortController();
    setRunning(controller);
    setReceivedBytes(0);
    const onProgress = (progress: { receivedBytes: number }) => setReceivedBytes(progress.receivedBytes);
    try {
      save(await client.files.download(file.file, { signal: controller.signal, onProgress }), name);
    } catch (failure) {
      if (!controller.signal.aborted) toast(text.files.downloadFailed(name, describe(failure)));
    } finally {
      setRunning(undefined);
    }
  };
  return {
    /** Undefined unless a download is under way. */
    receivedBytes: running && receivedBytes,
    label: (running ? text.files.stopDownload : text.files.download)(nameOf(file, text)),
    toggle: () => (running ? running.abort() : void start()),
  };
}
