import { signal } from "@preact/signals";
import type { ClientFrame, ServerFrame } from "bida";
import type { Note } from "../i18n/break-it";

const MAX_ENTRIES = 300;

export type Side = "left" | "right";

/** An upload's HTTP request or its answer, which the timeline shows among the frames. */
export interface UploadFrame {
  /** The method or the status. */
  type: "POST" | "PATCH" | "HEAD" | "DELETE" | `${number}`;
  /** The header `Upload-Offset`. */
  offset?: number;
  /** The length of the body. */
  bytes?: number;
}

export type Frame = ClientFrame | ServerFrame | UploadFrame;

/** What the switches break, what a device rightly drops as a result, and what puts it right. */
export const TONES: Record<Note, "fault" | "dropped" | "repair"> = {
  requestLost: "fault",
  lostBehind: "fault",
  okLost: "fault",
  pushLost: "fault",
  saveFailed: "fault",
  uploadCut: "fault",
  wentOffline: "fault",
  repeat: "dropped",
  gap: "dropped",
  resumed: "repair",
  resent: "repair",
  duplicate: "repair",
  pushedAgain: "repair",
  gapClosed: "repair",
  waited: "repair",
  saved: "repair",
  uploadKept: "repair",
  uploadResumed: "repair",
};

/** One thing that happened between a device and the server. */
export interface NewEntry {
  side: Side;
  /** Absent for what happens on the device itself. */
  frame?: Frame;
  toServer?: boolean;
  /** It never reached the other end. */
  lost?: boolean;
  note?: Note;
  /** With the note "gap", the first event that the device lacks. */
  missingPos?: number;
  /** On the first step of a repair, the time since the failure. */
  afterMs?: number;
  /** Part of a message's journey, rather than a receipt, a query or housekeeping. */
  essential: boolean;
}

export interface Entry extends NewEntry {
  number: number;
}

/** The latest entries of both devices, in the order that they happened. */
export class Journal {
  readonly entries = signal<readonly Entry[]>([]);
  private count = 0;

  add(entry: NewEntry): void {
    const frame = entry.frame && "token" in entry.frame ? { ...entry.frame, token: "…" } : entry.frame;
    const added = { ...entry, frame, number: ++this.count };
    this.entries.value = [...this.entries.value, added].slice(-MAX_ENTRIES);
  }

  clear(): void {
    this.entries.value = [];
  }
}
