"use client";

/** The entry point `bida/react`. */

export { BidaProvider, type BidaProviderProps } from "./provider.js";
// Each by name, since a framework must know the exports of a "use client" module without running it.
export {
  useChat,
  useChats,
  useClient,
  useLive,
  useMessages,
  useMessageWindow,
  usePresence,
  useProfile,
  useSearch,
  useStatus,
  useTyping,
  useUnread,
  type Messages,
  type SearchResults,
  type WindowMessages,
} from "./hooks.js";
export { useFileLink, useUploadProgress, type FileAddress } from "./files.js";
