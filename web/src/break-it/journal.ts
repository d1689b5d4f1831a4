import { signal } from "@preact/signals";
import type { ClientFrame, ServerFrame } from "bida";
import type { Note } from "../i18n/break-it";

const MAX_ENTRIES = 300;

export type Side = "left" | "right";
export type Frame = ClientFrame | ServerFrame;

/** One thing that happened between a device and the server. */
export interface Entry {
  number: number;
  atMs: number;
  side: Side;
  /** Absent for what happens on the device itself. */
  frame?: Frame;
  toServer?: boolean;
  /** It never reached the other end. */
  lost?: boolean;
  note?: Note;
  /** Part of a message's journey, rather than a receipt, a query or housekeeping. */
  essential: boolean;
}

/** The latest entries of both devices, in the order that they happened. */
export class Journal {
  readonly entries = signal<readonly Entry[]>([]);
  private count = 0;

  add(entry: Omit<Entry, "number" | "atMs">): void {
    const frame = entry.frame && "token" in entry.frame ? { ...entry.frame, token: "…" } : entry.frame;
    const added = { ...entry, frame, number: ++this.count, atMs: performance.now() };
    this.entries.value = [...this.entries.value, added].slice(-MAX_ENTRIES);
  }

  clear(): void {
    this.entries.value = [];
  }
}
