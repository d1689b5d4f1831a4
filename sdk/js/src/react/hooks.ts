/** Each hook has an empty value, which it returns on a server, during hydration and while there is no client. */

import { useContext, useMemo, useSyncExternalStore } from "react";
import type {
  Chat,
  ChatSummary,
  Client,
  Live,
  Message,
  MessageWindow,
  Paging,
  Search,
  SearchOptions,
  SearchState,
  Status,
  WindowPaging,
} from "../api.js";
import type { Profile } from "../protocol.js";
import { UNANSWERED } from "../view/search.js";
import { OPENING, type Held } from "./client-holder.js";
import { HeldContext } from "./provider.js";

export interface Messages extends Paging, Pick<Chat, "loadOlder"> {
  messages: readonly Message[];
}

export interface WindowMessages extends WindowPaging, Pick<MessageWindow, "loadOlder" | "loadNewer" | "moveTo"> {
  messages: readonly Message[];
}

export interface SearchResults extends SearchState, Pick<Search, "loadMore" | "refresh"> {}

const ABSENT = Symbol();
const NONE: readonly never[] = [];
const CONNECTING: Status = { state: "connecting", syncing: false };
const NOT_SEARCHING: SearchState = { ...UNANSWERED, loading: false };

const getAbsent = () => ABSENT;
const subscribeToNothing = () => () => {};

/** The current value of any `Live`, or `fallback` while `live` is undefined, on a server and during hydration. */
export function useLive<T>(live: Live<T> | undefined): T | undefined;
export function useLive<T>(live: Live<T> | undefined, fallback: T): T;
export function useLive<T>(live: Live<T> | undefined, fallback?: T): T | undefined {
  const subscribe = live?.subscribe ?? subscribeToNothing;
  const value = useSyncExternalStore<T | symbol>(subscribe, live?.get ?? getAbsent, getAbsent);
  return value === ABSENT ? fallback : (value as T);
}

function useHeld(): Held {
  const store = useContext(HeldContext);
  if (!store) throw new Error("Bida's hooks need a <BidaProvider> above them.");
  return useLive(store, OPENING);
}

/** The provider's client, once it is open. */
export function useClient(): Client | undefined {
  return useHeld().client;
}

/** It is `connecting` while the client opens, and `stopped` with a `reason` if that fails or there is no user. */
export function useStatus(): Status {
  const { client, failure } = useHeld();
  const withoutClient = useMemo<Status>(
    () => (failure ? { state: "stopped", reason: failure, syncing: false } : CONNECTING),
    [failure],
  );
  return useLive(client?.status, withoutClient);
}

/** The chat list, most recent first. */
export function useChats(): readonly ChatSummary[] {
  return useLive(useClient()?.chats, NONE);
}

/** Unread messages in all chats but muted ones. */
export function useUnread(): number {
  return useLive(useClient()?.unread, 0);
}

/** The chat `user:bob` or `group:team`, for writes and for `useLive`. */
export function useChat(id: string | undefined): Chat | undefined {
  const client = useClient();
  return useMemo(() => (id === undefined ? undefined : client?.chat(id)), [client, id]);
}

/** The paging of a chat that cannot be read yet. It is loading only if a client is on its way. */
function usePagingWithoutChat(id: string | undefined): WindowPaging {
  const { failure } = useHeld();
  const loading = id !== undefined && !failure;
  return useMemo(() => ({ hasOlder: false, hasNewer: false, loading }), [loading]);
}

/** A chat's newest messages, oldest first, then the unsent ones. */
export function useMessages(id: string | undefined): Messages {
  const chat = useChat(id);
  const messages = useLive(chat?.messages, NONE);
  const { hasOlder, loading } = useLive<Paging>(chat?.paging, usePagingWithoutChat(id));
  const actions = useMemo(() => ({ loadOlder: async (count?: number) => chat?.loadOlder(count) }), [chat]);
  return useMemo(() => ({ messages, hasOlder, loading, ...actions }), [messages, hasOlder, loading, actions]);
}

/** This component's own window into a chat. A new `around` makes a new window, while `moveTo` moves this one. */
export function useMessageWindow(id: string | undefined, { around }: { around?: number } = {}): WindowMessages {
  const chat = useChat(id);
  const window = useMemo(() => chat?.window({ around }), [chat, around]);
  const messages = useLive(window?.messages, NONE);
  const paging = useLive(window?.paging, usePagingWithoutChat(id));
  const actions = useMemo(
    () => ({
      loadOlder: async (count?: number) => window?.loadOlder(count),
      loadNewer: async (count?: number) => window?.loadNewer(count),
      moveTo: async (seq?: number) => window?.moveTo(seq),
    }),
    [window],
  );
  return useMemo(() => ({ messages, ...paging, ...actions }), [messages, paging, actions]);
}

/** The other users who are typing in a chat. */
export function useTyping(id: string | undefined): readonly string[] {
  return useLive(useChat(id)?.typing, NONE);
}

/** Whether a user is online, or `undefined` when that is unknown. */
export function usePresence(user: string | undefined): boolean | undefined {
  const client = useClient();
  return useLive(useMemo(() => (user === undefined ? undefined : client?.presence(user)), [client, user]));
}

/** A user's name, avatar and data, or `undefined` while they are unknown. */
export function useProfile(user: string | undefined): Profile | undefined {
  const client = useClient();
  return useLive(useMemo(() => (user === undefined ? undefined : client?.profile(user)), [client, user]));
}

/** The messages that match `text`. Each new text or option starts a new search, and a blank text finds nothing. */
export function useSearch(
  text: string | undefined,
  { chat, from, limit }: Omit<SearchOptions, "text"> = {},
): SearchResults {
  const { client, failure } = useHeld();
  const wanted = text?.trim() ? text : undefined;
  const search = useMemo(
    () => (wanted === undefined ? undefined : client?.search({ text: wanted, chat, from, limit })),
    [client, wanted, chat, from, limit],
  );
  const state = useLive(search, wanted === undefined || failure ? NOT_SEARCHING : UNANSWERED);
  const actions = useMemo(() => ({ loadMore: () => search?.loadMore(), refresh: () => search?.refresh() }), [search]);
  return useMemo(() => ({ ...state, ...actions }), [state, actions]);
}
