/** A small app on `bida/react`, for a server to render and a browser to run. It notes each render in `renders`. */

import {
  BidaProvider,
  useChat,
  useChats,
  useClient,
  useFileLink,
  useLive,
  useMessages,
  useMessageWindow,
  usePresence,
  useProfile,
  useSearch,
  useStatus,
  useTyping,
  useUnread,
  useUploadProgress,
} from "bida/react";
import { StrictMode, Suspense } from "react";

export const renders: any[] = [];
/** What the hooks returned last, for a test to call. */
export const latest: any = {};
/** While it has a promise, the part of the page below Suspense cannot be hydrated. */
export const gate: { closed?: Promise<void> } = {};

function Screen({ user, around, query }: { user?: string; around?: number; query?: string }) {
  const client = useClient();
  const { state, reason } = useStatus();
  const chat = useChat("user:bob");
  const { messages, loadOlder, ...paging } = useMessages("user:bob");
  const window = useMessageWindow(around ? "user:bob" : undefined, { around });
  const search = useSearch(query, { limit: 2 });
  const last = messages.at(-1);
  const shown = {
    user,
    clientUser: client?.user,
    state,
    reason: reason?.code,
    chats: useChats().map((summary) => summary.chat),
    unread: useUnread(),
    texts: messages.map(({ text }) => text),
    ...paging,
    window: window.messages.map(({ seq }) => seq),
    windowHasNewer: window.hasNewer,
    found: search.results.map(({ text }) => text),
    isSearching: search.loading,
    typing: useTyping("user:bob"),
    isBobOnline: usePresence("bob"),
    bobsName: useProfile("bob")?.name,
    lastSeq: useLive(chat?.summary)?.lastSeq,
    link: useFileLink(last?.files?.[0].file).url,
    progress: useUploadProgress(last?.id),
    outbox: useLive(client?.outbox, []).length,
  };
  renders.push(shown);
  Object.assign(latest, { client, chat, loadOlder, window, search });
  return <pre>{JSON.stringify(shown)}</pre>;
}

function LateUnread() {
  const unread = useUnread();
  if (gate.closed) throw gate.closed;
  return <output>{unread}</output>;
}

export function App({ providerKey, around, query, ...provider }: any) {
  return (
    <StrictMode>
      <BidaProvider key={providerKey} {...provider}>
        <Screen user={provider.user} around={around} query={query} />
        <Suspense fallback="Loading">
          <LateUnread />
        </Suspense>
      </BidaProvider>
    </StrictMode>
  );
}
