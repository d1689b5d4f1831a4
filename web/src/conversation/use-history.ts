import type { Chat, Message } from "bida";
import { useRef, useState } from "preact/hooks";
import { useClient, useLive } from "../app/client";
import { t } from "../i18n";

const PAGE_MESSAGES = 100;

/** Loads a chat's earlier messages, and words what lies before the first one. */
export function useHistory(chat: Chat, messages: readonly Message[]) {
  const status = useLive(useClient().status);
  const { hasOlder, loading } = useLive(chat.paging);
  const busy = useRef(false);
  // A load that brought nothing is not tried again until the connection's status has changed.
  const [failedAt, setFailedAt] = useState<typeof status>();
  const stalled = failedAt === status;

  const loadPage = async () => {
    if (!hasOlder || loading || stalled || busy.current) return;
    busy.current = true;
    const heldBefore = chat.messages.get().length;
    await chat.loadOlder(PAGE_MESSAGES).catch(console.warn);
    if (chat.messages.get().length <= heldBefore) setFailedAt(status);
    busy.current = false;
  };

  const loadBackTo = async (seq: number) => {
    let firstSeq = Infinity;
    for (;;) {
      const reachedSeq = chat.messages.get()[0]?.seq ?? 0;
      if (reachedSeq <= seq || reachedSeq >= firstSeq || !chat.paging.get().hasOlder) return;
      firstSeq = reachedSeq;
      await chat.loadOlder(firstSeq - seq);
    }
  };

  const caption = () => {
    const text = t().conversation;
    if (hasOlder && stalled) return text.olderUnavailable;
    if (hasOlder || loading) return t().common.loading;
    return messages.length === 0 ? text.empty : text.beginning;
  };

  return { loading, loadPage, loadBackTo, caption: caption() };
}
