import { useEffect, useMemo, useState } from "react";
import type { Client, UploadProgress } from "../api.js";
import type { Failure } from "../errors.js";
import { Timer } from "../timer.js";
import { TRY_AGAIN_MS } from "../tuning.js";
import { useClient, useLive } from "./hooks.js";

/** Both fields are absent while the address is being asked for. */
export interface FileAddress {
  url?: string;
  /** Why there is none, such as `not_found` after a recall. After `offline` it is asked for again with the next connection. */
  error?: Failure;
}

const NO_ADDRESS: FileAddress = {};

/** Tells `show` each address of the file, until the function that it returns is called. */
function followLink(client: Client, file: string, download: boolean, show: (address: FileAddress) => void) {
  const timer = new Timer();
  let isFollowed = true;
  let needsConnection = false;

  async function ask(): Promise<void> {
    needsConnection = false;
    try {
      const { url, expiresAt } = await client.files.link(file, { download });
      if (!isFollowed) return;
      show({ url });
      // The client answers from its cache until the link is nearly over.
      timer.set(Math.max((expiresAt - Date.now()) / 2, TRY_AGAIN_MS), () => void ask());
    } catch (error) {
      if (!isFollowed) return;
      const { code, message } = error as Failure;
      needsConnection = code === "offline";
      show({ error: { code, message } });
      if (needsConnection && client.status.get().state === "online") timer.set(TRY_AGAIN_MS, () => void ask());
    }
  }

  const unsubscribe = client.status.subscribe(({ state }) => {
    if (needsConnection && state === "online") void ask();
  });
  void ask();
  return () => {
    isFollowed = false;
    timer.clear();
    unsubscribe();
  };
}

/** An address for `<img>`, `<video>` or `<a>`, which is replaced before it expires. An old one stays while the client is offline. */
export function useFileLink(file: string | undefined, { download = false } = {}): FileAddress {
  const client = useClient();
  const wanted = useMemo(() => client && file !== undefined && { client, file, download }, [client, file, download]);
  const [shown, setShown] = useState<{ wanted: unknown; address: FileAddress }>();
  useEffect(() => {
    if (!wanted) return;
    return followLink(wanted.client, wanted.file, wanted.download, (address) =>
      setShown((old) => {
        const url = old?.wanted === wanted ? old.address.url : undefined;
        const keepsUrl = url && (address.url === url || address.error?.code === "offline");
        return keepsUrl ? old : { wanted, address };
      }),
    );
  }, [wanted]);
  return shown && shown.wanted === wanted ? shown.address : NO_ADDRESS;
}

/** How far the files of the unsent write with this id have come. */
export function useUploadProgress(id: string | undefined): UploadProgress | undefined {
  const client = useClient();
  return useLive(useMemo(() => (id === undefined ? undefined : client?.files.progress(id)), [client, id]));
}
