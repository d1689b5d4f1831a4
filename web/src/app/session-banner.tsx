import type { Client } from "bida";
import { ConnectionBanner } from "bida-ui/banners/connection.tsx";
import { Banner } from "bida-ui/controls/banner.tsx";
import { Dialog } from "bida-ui/controls/dialog.tsx";
import { useLive } from "bida-ui/kit.ts";
import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { isDemo } from "./server";
import { session } from "./session";
import { CredentialForm } from "./sign-in";

/** Why the user must enter a token, if they must. */
function useTokenNeed(client: Client): string | undefined {
  const { state, reason } = useLive(client.status);
  const text = t().connection;
  if (state === "online" || !reason) return undefined;
  if (session.value?.token === undefined) return isDemo.value ? undefined : text.demoEnded;
  if (reason.code === "token_expired") return text.expired;
  if (reason.code === "revoked" && state === "stopped") return text.revoked;
  return reason.code === "unauthorized" ? text.unauthorized : undefined;
}

/** The kit's banner about the connection, except where the remedy is a new token, which this page can ask for. */
export function SessionBanner({ client, onReopen }: { client: Client; onReopen: () => void }) {
  const need = useTokenNeed(client);
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {need ? (
        <Banner icon={KeyRound} severe actions={{ [t().connection.renew]: () => setAsking(true) }}>
          {need}
        </Banner>
      ) : (
        <ConnectionBanner client={client} onReopen={onReopen} />
      )}
      {isAsking && (
        <Dialog title={t().signIn.renewTitle} onClose={() => setAsking(false)}>
          <CredentialForm byName={false} />
        </Dialog>
      )}
    </>
  );
}
