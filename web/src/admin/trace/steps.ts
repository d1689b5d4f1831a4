/** Turns what `trace` says of one recipient into the steps of a timeline. */

import type { Recipient } from "../api/protocol";

export type Progress = "done" | "waiting" | "unknown";

export interface Step {
  name: "stored" | "inbox" | "delivered" | "read";
  progress: Progress;
  atMs?: number;
}

export type Situation =
  "read" | "readUndelivered" | "delivered" | "deliveredLeft" | "waiting" | "left" | "away" | "expired" | "unlocated";

/** The one state that best answers "where is it?". */
export function situationOf({ read, delivered, left, away, expired, unlocated }: Recipient): Situation {
  if (read) return delivered ? "read" : "readUndelivered";
  if (delivered) return left ? "deliveredLeft" : "delivered";
  if (away) return "away";
  if (expired) return "expired";
  if (unlocated) return "unlocated";
  return left ? "left" : "waiting";
}

export function stepsOf(recipient: Recipient, storedAtMs: number): Step[] {
  const { pos, away, expired, unlocated, delivered, deliveredAt, read, readAt, left } = recipient;
  const progress = (isDone: boolean, isUnknown?: boolean): Progress => {
    if (isDone) return "done";
    return isUnknown ? "unknown" : "waiting";
  };
  return [
    { name: "stored", progress: "done", atMs: storedAtMs },
    { name: "inbox", progress: progress(pos !== undefined || delivered, !away) },
    { name: "delivered", progress: progress(delivered, expired || unlocated), atMs: deliveredAt },
    // A member's read position goes when they leave.
    { name: "read", progress: progress(read, left), atMs: readAt },
  ];
}
