/**
 * The handler's queue. A message has a place in it, under its order and without content, and a whole copy under its chat
 * and `seq`. Erasing is thus one change however long the queue is, and what is left reads as a recalled message.
 */

import type { Draft } from "./draft.js";
import { erased } from "./messages.js";
import {
  QUEUE,
  queueKey,
  recheckKey,
  RECHECKS,
  UNHANDLED,
  unhandledKey,
  unhandledPrefix,
  type QueueRecord,
} from "./records.js";

export function putInQueue(draft: Draft, order: number, message: QueueRecord): void {
  const { chat, pos, seq, recalled } = message;
  draft.put(queueKey(order), { ...erased(message), chat, pos });
  if (!recalled) draft.put(unhandledKey(chat, seq, order), message);
}

/** Erases one waiting message, or all of a chat's. */
export function eraseInQueue(draft: Draft, chat: string, seq?: number): void {
  if (draft.meta.hasHandler) draft.clear(unhandledPrefix(chat, seq));
}

/**
 * Some waiting messages, of one chat or of any, may have been erased. They are those up to the `seq` `expired`, and without
 * that only the server knows which.
 */
export function recheckQueue(draft: Draft, chat?: string, expired?: number): void {
  if (!draft.meta.hasHandler) return;
  const order = draft.takeOrder();
  draft.put(recheckKey(order), { prefix: chat ? unhandledPrefix(chat) : UNHANDLED, order, expired });
}

/** A store that has had a handler goes on queueing, also for a client without one, until the app turns that off. */
export function setHandler(draft: Draft, hasHandler: boolean): void {
  if (hasHandler === !!draft.meta.hasHandler) return;
  draft.updateMeta({ hasHandler });
  if (!hasHandler) for (const prefix of [QUEUE, UNHANDLED, RECHECKS]) draft.clear(prefix);
}
