import type { Client } from "bida";
import { CircleAlert, CloudOff, KeyRound } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { Banner } from "../controls/banner";
import { useLanguage } from "../i18n";
import { useLive } from "../kit";

/** Whether the device has a network at all, which tells its trouble from the server's. */
function useHasNetwork(): boolean {
  const [hasNetwork, setHasNetwork] = useState(navigator.onLine);
  useEffect(() => {
    const listening = new AbortController();
    for (const name of ["online", "offline"]) {
      addEventListener(name, () => setHasNetwork(navigator.onLine), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return hasNetwork;
}

/** Says why the client is not connected, if it is not. */
export function ConnectionBanner({ client, onReopen }: { client: Client; onReopen?: () => void }) {
  const { text, describe } = useLanguage();
  const { state, reason } = useLive(client.status);
  const hasNetwork = useHasNetwork();
  const words = text.connection;
  if (state === "online" || !reason) return null;

  if (state === "stopped") {
    return (
      <Banner icon={CircleAlert} severe actions={{ [text.common.retry]: onReopen }}>
        {reason.code === "banned" ? words.banned : words.stopped(describe(reason))}
      </Banner>
    );
  }
  const actions = { [words.reconnect]: () => client.reconnect() };
  if (hasNetwork && (reason.code === "no_token" || reason.code === "token_expired")) {
    return (
      <Banner icon={KeyRound} actions={actions}>
        {words.noToken(describe(reason))}
      </Banner>
    );
  }
  return (
    <Banner icon={CloudOff} actions={actions}>
      {hasNetwork ? words.unreachable : words.offlineDetail}
    </Banner>
  );
}
