import type { Chat } from "bida";
import { useLayoutEffect, useRef } from "preact/hooks";
import { chatOf, peerOf } from "../chats/names";
import { useText } from "../i18n";
import { useKit, useLive } from "../kit";
import { useDraft } from "./use-draft";

/** Why the user cannot write in a chat. Each but `blocked` names its string. */
export type Obstacle = "blocked" | "leaving" | "removed" | "notCreated" | "notMember" | "notLoaded";

export function useObstacle(chat: Chat): Obstacle | undefined {
  const { client, notes } = useKit();
  const peer = peerOf(chat.id);
  const summary = useLive(chat.summary);
  const blocks = useLive(client.blocks);
  const { state, syncing } = useLive(client.status);
  const isInside = summary !== undefined && !summary.outside;
  const outbox = useLive(peer === undefined && !isInside ? client.outbox : undefined);
  const past = useRef<{ wasInside?: boolean; wasMember?: boolean; name?: string; isOut?: boolean }>({}).current;

  // A reset empties the chat list for a moment, so only a client that is up to date knows that a group is gone.
  if (isInside) {
    const wasMember = past.wasMember || !summary.pending?.includes("create");
    Object.assign(past, { wasInside: true, wasMember, name: summary.name, isOut: false });
  } else if (summary?.outside || (state === "online" && !syncing)) {
    past.isOut = true;
  }
  useLayoutEffect(() => {
    if (isInside) notes.set("formerName", chat.id, undefined);
    else if (past.isOut && past.wasMember) notes.set("formerName", chat.id, past.name ?? "");
  }, [isInside, past.isOut]);

  if (peer !== undefined) return blocks.includes(peer) ? "blocked" : undefined;
  if (isInside) return summary.pending?.includes("leave") ? "leaving" : undefined;
  if (outbox?.some(({ request }) => request.type === "group.create" && chatOf(request) === chat.id))
    return "notCreated";
  if (notes.get("formerName", chat.id) !== undefined) return "removed";
  if (!past.isOut) return past.wasInside ? undefined : "notLoaded";
  return past.wasMember || (summary?.outside && !past.wasInside) ? "removed" : "notMember";
}

/** Stands in place of the text field. A draft stays in view, since there is now no other way to get at it. */
export function ObstacleNotice({ chat, obstacle }: { chat: Chat; obstacle: Obstacle }) {
  const { client, notes, nameOf, report } = useKit();
  const text = useText();
  const { reason } = useLive(client.status);
  const draft = useDraft(chat.id);
  const peer = peerOf(chat.id) ?? "";
  const typed = [draft.edit?.text, draft.text].filter(Boolean).join("\n");
  const isLoading = obstacle === "notLoaded" && !reason;
  return (
    <div class="composer-notice" role="status">
      {obstacle === "blocked" ? (
        <div class="row">
          <p>{text.conversation.blockedByYou(nameOf(peer))}</p>
          <button type="button" class="link-button" onClick={() => report(client.block(peer, false))}>
            {text.details.unblock}
          </button>
        </div>
      ) : (
        <p>{isLoading ? text.common.loading : text.conversation[obstacle]}</p>
      )}
      {typed && !isLoading && (
        <div class="row">
          <p class="stranded-draft" tabIndex={0}>
            {text.chats.draft} <bdi>{typed}</bdi>
          </p>
          <button type="button" class="link-button" onClick={() => notes.set("draft", chat.id, undefined)}>
            {text.conflict.discard}
          </button>
        </div>
      )}
    </div>
  );
}
