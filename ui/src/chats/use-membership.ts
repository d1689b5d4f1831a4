import type { Chat, ChatSummary } from "bida";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useKit, useLive } from "../kit";
import type { Notes, Unlisted } from "../state/notes";
import { peerOf } from "./names";

export function unlistedOf({ name, owner, moderators, writers, lastSeq }: Unlisted): Unlisted {
  return { name, owner, moderators, writers, lastSeq };
}

/** A chat is no longer cleared once it has a later message. One that is listed only for an unsent message may go again. */
export function forgetIfBack(notes: Notes, { chat, lastSeq }: ChatSummary): void {
  if (lastSeq > (notes.get("unlisted", chat)?.lastSeq ?? 0)) notes.set("unlisted", chat, undefined);
}

/** What is known of a chat that the user has cleared and is still in, while it is not in the chat list. */
export function useUnlisted(chat: string | undefined): Unlisted | undefined {
  const { notes } = useKit();
  return useLive(useMemo(() => notes.live(() => notes.get("unlisted", chat ?? "")), [notes, chat]));
}

/** Asks the server for a chat that `isAbsent` from the list, once the client is up to date. It notes one that was cleared. */
function useLookup(chat: Chat, isAbsent: boolean, onAnswer: (exists: boolean) => void): void {
  const { client, notes } = useKit();
  const summary = useLive(chat.summary);
  const { state, syncing } = useLive(client.status);
  const shouldAsk = isAbsent && state === "online" && !syncing;
  useEffect(() => {
    if (!shouldAsk) return;
    let isCurrent = true;
    const take = (entry: Unlisted | undefined) => {
      if (!isCurrent) return;
      // A direct chat that has only been muted has not begun.
      const exists = entry && (peerOf(chat.id) === undefined || entry.lastSeq);
      onAnswer(Boolean(exists));
      if (!exists) return;
      notes.set("formerName", chat.id, undefined);
      notes.set("unlisted", chat.id, unlistedOf(entry));
    };
    // Without an answer the chat stays as last known, and the next connection asks again.
    client.query({ type: "chats", chat: chat.id, unlisted: true }).then(
      ({ chats }) => take(chats[0]),
      () => {},
    );
    return () => void (isCurrent = false);
  }, [shouldAsk, summary?.last?.state]);

  useLayoutEffect(() => {
    if (summary) forgetIfBack(notes, summary);
  }, [summary?.lastSeq]);
}

/** Whether a direct chat has ever had a message, also one that the user has cleared. It is undefined until that is known. */
export function useHasBegun(chat: Chat): boolean | undefined {
  const { notes } = useKit();
  const hasMessages = Boolean(useLive(chat.summary)?.lastSeq);
  const unlisted = useUnlisted(chat.id);
  const [lastKnown, setLastKnown] = useState<boolean>();
  if (hasMessages && !lastKnown) setLastKnown(true);
  useLookup(chat, peerOf(chat.id) !== undefined && !hasMessages, (exists) => {
    setLastKnown(exists);
    if (!exists) notes.set("unlisted", chat.id, undefined);
  });
  return hasMessages || unlisted !== undefined || lastKnown;
}

interface Membership {
  /** The group as last known, unless the user is known to be out of it. */
  group?: Unlisted & Pick<ChatSummary, "pending">;
  /** Why there is no `group`. */
  absence?: "removed" | "notMember" | "notLoaded";
}

/**
 * Whether the user is in a group. A group leaves the chat list when they are removed, when they clear it on any device, and
 * for a moment in a reset. So an absent one is asked about, once the client is up to date.
 */
export function useMembership(chat: Chat): Membership {
  const { notes } = useKit();
  const isGroup = peerOf(chat.id) === undefined;
  const summary = useLive(chat.summary);
  const unlisted = useUnlisted(chat.id);
  const [isDenied, setDenied] = useState(false);
  const past = useRef<{ summary?: ChatSummary; wasMember?: boolean }>({}).current;
  const listed = isGroup && summary && !summary.outside ? summary : undefined;
  if (listed)
    Object.assign(past, { summary: listed, wasMember: past.wasMember || !listed.pending?.includes("create") });

  // The SDK marks any unlisted group with an unsent message as outside, until it knows that the group was cleared.
  const isOut = !listed && (isDenied || (Boolean(summary?.outside) && !unlisted));
  useLookup(chat, isGroup && !listed, (exists) => setDenied(!exists));

  useLayoutEffect(() => {
    if (listed) {
      setDenied(false);
      notes.set("formerName", chat.id, undefined);
    } else if (isOut && (past.wasMember || unlisted)) {
      notes.set("formerName", chat.id, (unlisted ?? past.summary)?.name ?? "");
    }
    if (isOut) notes.set("unlisted", chat.id, undefined);
  }, [listed !== undefined, isOut]);

  if (!isGroup) return {};
  if (listed) return { group: listed };
  if (notes.get("formerName", chat.id) !== undefined) return { absence: "removed" };
  if (isOut) {
    const wasMember = past.wasMember || unlisted || (summary?.outside && !past.summary);
    return { absence: wasMember ? "removed" : "notMember" };
  }
  const group = unlisted ?? past.summary;
  return group ? { group } : { absence: "notLoaded" };
}
