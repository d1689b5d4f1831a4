import type { ClientFrame, InboxEvent, ServerFrame } from "bida";
import type { Note } from "../i18n/break-it";
import { TONES, type Journal, type NewEntry, type Side, type UploadFrame } from "./journal";

/** What the saboteur did to a frame. */
interface Mishap {
  lost?: boolean;
  fault?: Note;
}

/** Writes one device's frames into the journal. It follows the device's cursor by the protocol's rules alone. */
export class Narrator {
  private readonly sentIds = new Set<string>();
  /** For each event that was pushed and is not saved, what to say when it comes again. */
  private readonly awaited = new Map<number, Note>();
  private cursorPos = 0;
  private acknowledgedPos = 0;
  /** The latest message from the other user that the device took, until an ack covers it. */
  private unacknowledged: { pos: number; isRepair: boolean } | undefined;
  /** The inbox's head at the latest welcome. */
  private headPos: number | undefined;
  /** When the oldest failure struck that no repair has followed yet. */
  private failedAtMs: number | undefined;

  constructor(
    private readonly journal: Journal,
    private readonly side: Side,
    private readonly user: string,
  ) {}

  /** Whether the device would save this event, rather than drop it as a repeat or for a gap. */
  isNext(event: InboxEvent): boolean {
    return event.pos === this.cursorPos + 1;
  }

  outgoing(frame: ClientFrame, { lost, fault }: Mishap = {}): void {
    let note: Note | undefined;
    let essential = false;
    if (frame.type === "send") {
      if (lost) note = "lostBehind";
      else if (this.sentIds.has(frame.id)) note = "resent";
      this.sentIds.add(frame.id);
      essential = true;
    } else if (frame.type === "hello" && this.headPos !== undefined) {
      note = "resumed";
      essential = true;
    } else if (frame.type === "ack") {
      this.acknowledgedPos = frame.pos;
      this.cursorPos = Math.max(this.cursorPos, frame.pos);
      for (const pos of this.awaited.keys()) if (pos <= frame.pos) this.awaited.delete(pos);
      if (this.unacknowledged && frame.pos >= this.unacknowledged.pos) {
        if (this.unacknowledged.isRepair) note = "saved";
        this.unacknowledged = undefined;
        essential = true;
      }
    }
    this.record({ frame, toServer: true, lost, note: fault ?? note, essential });
  }

  incoming(frame: ServerFrame, mishap: Mishap = {}): void {
    if ("pos" in frame) return this.pushed(frame, mishap);
    if (frame.type === "welcome") {
      this.cursorPos = this.acknowledgedPos = frame.cursor.pos;
      this.headPos = frame.head;
    }
    const answersSend = frame.type === "ok" && this.sentIds.has(frame.id);
    const note = mishap.fault ?? (answersSend && !mishap.lost && "duplicate" in frame ? "duplicate" : undefined);
    const essential = answersSend || frame.type === "error" || frame.type === "bye";
    this.record({ frame, lost: mishap.lost, note, essential });
  }

  upload(frame: UploadFrame, fate: Pick<NewEntry, "toServer" | "lost" | "note">): void {
    this.record({ frame, ...fate, essential: true });
  }

  wentOffline(): void {
    this.record({ note: "wentOffline", essential: true });
  }

  saveFailed(): void {
    this.cursorPos = this.acknowledgedPos;
    this.record({ note: "saveFailed", essential: true });
  }

  private pushed(frame: InboxEvent, { lost, fault }: Mishap): void {
    const { pos } = frame;
    const essential = frame.type === "message" && frame.from !== this.user;
    if (pos <= this.cursorPos && !lost) return this.record({ frame, note: "repeat", essential });
    if (lost) {
      this.awaited.set(pos, "pushedAgain");
      return this.record({ frame, lost, note: fault, essential });
    }
    if (!this.isNext(frame)) {
      this.awaited.set(pos, "gapClosed");
      return this.record({ frame, note: "gap", missingPos: this.cursorPos + 1, essential });
    }
    const note = this.awaited.get(pos) ?? (pos <= (this.headPos ?? 0) ? "waited" : undefined);
    // Its save may yet fail.
    this.awaited.set(pos, "pushedAgain");
    this.cursorPos = pos;
    if (essential) this.unacknowledged = { pos, isRepair: note !== undefined };
    this.record({ frame, note: essential ? note : undefined, essential });
  }

  private record(entry: Omit<NewEntry, "side" | "afterMs">): void {
    const tone = entry.note && TONES[entry.note];
    let afterMs: number | undefined;
    if (tone === "fault") {
      this.failedAtMs ??= performance.now();
    } else if (tone === "repair" && this.failedAtMs !== undefined) {
      afterMs = performance.now() - this.failedAtMs;
      this.failedAtMs = undefined;
    }
    this.journal.add({ ...entry, side: this.side, afterMs });
  }
}
