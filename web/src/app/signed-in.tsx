import { Bida, type Status } from "bida";
import { DatabaseZap } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { ClientContext } from "./client";
import { HOME_LINK, navigate } from "./route";
import { fetchDemoToken } from "./server";
import { session as currentSession, wasDeleted, type Session } from "./session";
import { Shell } from "./shell";

/** Once the SDK has erased the store, the session and the drafts go too. A session that has begun since is left alone. */
function signOutIfWiped(session: Session, { reason, wiped, storageError }: Status): void {
  if (!wiped || storageError) return;
  currentSession.refresh();
  wasDeleted.refresh();
  if (currentSession.value === session) {
    if (reason?.code === "revoked") wasDeleted.value = true;
    currentSession.value = null;
  }
  navigate(HOME_LINK);
}

/** Keeps a client open for the session, and opens a new one when the token changes or `attempt` does. */
function useOpenClient(session: Session, attempt: number): Bida | Error | undefined {
  const [result, setResult] = useState<Bida | Error>();
  useEffect(() => {
    const { user, token } = session;
    const opening = Bida.open({
      url: location.origin,
      user,
      token: () => token ?? fetchDemoToken(user),
      device: "web",
    });
    opening.then((client) => {
      setResult(client);
      client.status.subscribe((status) => signOutIfWiped(session, status));
    }, setResult);
    return () => {
      setResult(undefined);
      opening.then((client) => client.close()).catch(console.warn);
    };
  }, [session, attempt]);
  return result;
}

export function SignedIn({ session, chat }: { session: Session; chat?: string }) {
  const [attempt, setAttempt] = useState(0);
  const client = useOpenClient(session, attempt);
  const reopen = () => setAttempt(attempt + 1);

  if (!client) return null;
  if (client instanceof Error) return <CannotOpen error={client} onRetry={reopen} />;
  return (
    <ClientContext.Provider value={client}>
      <Shell chat={chat} onReopen={reopen} />
    </ClientContext.Provider>
  );
}

function CannotOpen({ error, onRetry }: { error: Error; onRetry: () => void }) {
  return (
    <main class="shell">
      <div class="placeholder" role="alert">
        <DatabaseZap />
        <h1>{t().connection.cannotOpen}</h1>
        <p>{error.message}</p>
        <div class="button-row">
          <button type="button" class="button primary" onClick={onRetry}>
            {t().common.retry}
          </button>
          <button type="button" class="button" onClick={() => (currentSession.value = null)}>
            {t().settings.signOut}
          </button>
        </div>
      </div>
    </main>
  );
}
