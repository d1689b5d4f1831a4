import { useRef } from "preact/hooks";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { titleOf, type Reader } from "./names";

export function useReader(): Reader {
  const { client, nameOf } = useKit();
  return { user: client.user, text: useText(), nameOf };
}

/** A chat's title. A group keeps it after the user has been removed. The chat must be the same on every render. */
export function useTitle(chat: string | undefined): string {
  const { client, notes } = useKit();
  const reader = useReader();
  const summary = useLive(chat === undefined ? undefined : client.chat(chat).summary);
  const lastName = useRef<string>();
  if (summary) lastName.current = summary.name;
  return chat === undefined ? "" : titleOf(chat, lastName.current ?? notes.get("formerName", chat), reader);
}
