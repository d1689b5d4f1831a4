import type { OutboxItem, ResetReason } from "bida";
import { CircleAlert, CloudOff, KeyRound, RefreshCw, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { describeError, t } from "../i18n";
import { Dialog } from "../ui/dialog";
import { report, useClient, useLive } from "./client";
import { ConflictBanner } from "./conflict-banner";
import { session } from "./session";
import { CredentialForm } from "./sign-in";

interface BannerProps {
  icon: LucideIcon;
  severe?: boolean;
  action?: string;
  onAction?: () => void;
  children: ComponentChildren;
}

function Banner({ icon: Icon, severe, action, onAction, children }: BannerProps) {
  return (
    <div class={severe ? "banner severe" : "banner"}>
      <Icon />
      <p>{children}</p>
      {action && (
        <button type="button" class="link-button" onClick={onAction}>
          {action}
        </button>
      )}
    </div>
  );
}

function RenewBanner({ children }: { children: string }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Banner icon={KeyRound} severe action={t().connection.renew} onAction={() => setAsking(true)}>
        {children}
      </Banner>
      {asking && (
        <Dialog title={t().signIn.renewTitle} onClose={() => setAsking(false)}>
          <CredentialForm byName={false} />
        </Dialog>
      )}
    </>
  );
}

function ConnectionBanner({ onReopen }: { onReopen: () => void }) {
  const client = useClient();
  const { state, reason } = useLive(client.status);
  const text = t().connection;
  if (state === "online" || !reason) return null;

  if (session.value?.token !== undefined) {
    if (reason.code === "token_expired") return <RenewBanner>{text.expired}</RenewBanner>;
    if (reason.code === "revoked" && state === "stopped") return <RenewBanner>{text.revoked}</RenewBanner>;
    if (reason.code === "unauthorized") return <RenewBanner>{text.stopped(reason.message)}</RenewBanner>;
  }
  if (state === "stopped") {
    return (
      <Banner icon={CircleAlert} severe action={t().common.retry} onAction={onReopen}>
        {reason.code === "banned" ? text.banned : text.stopped(reason.message)}
      </Banner>
    );
  }
  return (
    <Banner icon={CloudOff} action={text.reconnect} onAction={() => client.reconnect()}>
      {text.offlineDetail}
    </Banner>
  );
}

function ResetBanner() {
  const client = useClient();
  const [reason, setReason] = useState<ResetReason>();
  useLayoutEffect(() => client.onReset(setReason), [client]);
  if (!reason) return null;
  return (
    <Banner icon={RefreshCw} action={t().common.dismiss} onAction={() => setReason(undefined)}>
      {t().connection.reset[reason]}
    </Banner>
  );
}

/** A refused write stays in the outbox, so the user learns of it even when the verdict came after a reload. */
function RefusalBanner({ item }: { item: OutboxItem }) {
  const client = useClient();
  const { request } = item;
  const discard = () => report(client.discard(item.id));
  const worthTelling = request.type !== "read";
  useEffect(() => {
    if (!worthTelling) discard();
  }, []);
  if (!worthTelling) return null;
  if (request.type === "edit" && item.error?.code === "conflict") return <ConflictBanner id={item.id} edit={request} />;
  return (
    <Banner icon={CircleAlert} severe action={t().common.dismiss} onAction={discard}>
      {t().connection.refused(describeError(item.error))}
      {request.type === "edit" && <q dir="auto">{request.text}</q>}
    </Banner>
  );
}

export function Banners({ onReopen }: { onReopen: () => void }) {
  const client = useClient();
  const { storageError } = useLive(client.status);
  // A refused message is shown in its chat instead.
  const refused = useLive(client.outbox).find((item) => item.state === "failed" && item.request.type !== "send");
  return (
    <div aria-live="polite">
      <ConnectionBanner onReopen={onReopen} />
      {storageError && (
        <Banner icon={CircleAlert} severe>
          {t().connection.storage(storageError.message)}
        </Banner>
      )}
      <ResetBanner />
      {refused && <RefusalBanner key={refused.id} item={refused} />}
    </div>
  );
}
