/**
 * The writes that end a streamed reply. Their ids follow from the message's, so when a handler is repeated and writes the
 * reply again, perhaps with other words, the server takes the first ending and refuses the second.
 */

import type { Write } from "../protocol.js";
import type { Verdict } from "./draft.js";

/** The id of the edit that completes the message, or of the recall of one that got no text. */
export const endId = (messageId: string) => `stream-end:${messageId}`;
/** The id of the edit that gives the message up. It differs, so that a later run can still complete the message. */
export const cutId = (messageId: string) => `stream-cut:${messageId}`;

export const endsStream = ({ id = "" }: Write) => /^stream-(end|cut):/.test(id);

/** Turns a refusal that only says that an earlier run has ended the stream into the answer that a repeat would get. */
export function excuseRepeat(request: Write, verdict: Verdict): Verdict {
  const { id, error } = verdict;
  const codes = "interrupted" in request ? ["id_conflict", "conflict", "invalid"] : ["id_conflict"];
  const ok = { id, rev: 0, duplicate: true };
  return error && endsStream(request) && codes.includes(error.code) ? { id, ok } : verdict;
}
