import { useRef } from "preact/hooks";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import type { Person } from "../people/person";
import { usePeople } from "../people/use-people";
import { peerOf, titleOf, type Reader } from "./names";
import { useUnlisted } from "./use-membership";

/** It keeps the names of `users` fresh. */
export function useReader(users: readonly string[]): Reader & { personOf(user: string): Person } {
  const personOf = usePeople(users);
  return { user: useKit().client.user, text: useText(), personOf, nameOf: (user) => personOf(user).name };
}

/** A chat's title. A group keeps it after it has left the chat list. The chat must be the same on every render. */
export function useTitle(chat: string | undefined): string {
  const { client, notes } = useKit();
  const peer = peerOf(chat ?? "");
  const reader = useReader(peer === undefined ? [] : [peer]);
  const summary = useLive(chat === undefined ? undefined : client.chat(chat).summary);
  const unlisted = useUnlisted(chat);
  const lastName = useRef<string>();
  if (summary ?? unlisted) lastName.current = summary?.name ?? unlisted?.name;
  return chat === undefined ? "" : titleOf(chat, lastName.current ?? notes.get("formerName", chat), reader);
}
