import type { ClientFrame, ServerFrame } from "bida";
import type { Note } from "../i18n/break-it";
import type { Journal, Side } from "./journal";

/** What the saboteur did to a frame. */
interface Mishap {
  lost?: boolean;
  fault?: Note;
}

/** Writes one device's frames into the journal. It knows a repair only by what the frames themselves show. */
export class Narrator {
  private readonly sentIds = new Set<string>();
  private readonly pushedPositions = new Set<number>();
  private unacknowledgedPos = 0;
  private welcomed = false;

  constructor(
    private readonly journal: Journal,
    private readonly side: Side,
    private readonly user: string,
  ) {}

  outgoing(frame: ClientFrame, { lost, fault }: Mishap = {}): void {
    let repair: Note | undefined;
    let essential = false;
    if (frame.type === "send") {
      if (this.sentIds.has(frame.id)) repair = "resent";
      this.sentIds.add(frame.id);
      essential = true;
    } else if (frame.type === "hello" && this.welcomed) {
      repair = "resumed";
    } else if (frame.type === "ack" && this.unacknowledgedPos > 0 && frame.pos >= this.unacknowledgedPos) {
      this.unacknowledgedPos = 0;
      essential = true;
    }
    const note = fault ?? repair;
    this.journal.add({ side: this.side, frame, toServer: true, lost, note, essential: essential || Boolean(note) });
  }

  incoming(frame: ServerFrame, { lost, fault }: Mishap = {}): void {
    let repair: Note | undefined;
    let essential = frame.type === "error" || frame.type === "bye";
    if (frame.type === "welcome") {
      this.welcomed = true;
    } else if (frame.type === "ok" && this.sentIds.has(frame.id)) {
      if ("duplicate" in frame) repair = "duplicate";
      essential = true;
    } else if (frame.type === "message" && frame.from !== this.user) {
      if (this.pushedPositions.has(frame.pos)) repair = "pushedAgain";
      this.pushedPositions.add(frame.pos);
      this.unacknowledgedPos = frame.pos;
      essential = true;
    }
    this.journal.add({ side: this.side, frame, lost, note: fault ?? repair, essential });
  }

  onDevice(note: Note): void {
    this.journal.add({ side: this.side, note, essential: true });
  }
}
