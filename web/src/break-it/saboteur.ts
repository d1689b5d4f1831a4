import { signal } from "@preact/signals";
import type { ClientFrame, Connection, ConnectionEvents, ServerFrame, Storage, Transport } from "bida";
import type { Faults } from "./faults";
import type { Narrator } from "./narrator";

/** Stands between one unmodified SDK client and its network and disk, and makes them fail on request. */
export class Saboteur {
  readonly offline = signal(false);
  private readonly sendIds = new Set<string>();
  /** The id of the message whose next save is to fail. */
  private doomedId: string | undefined;
  /** TCP never skips, so once a request is lost, so is every later one on that connection. */
  private isSwallowing = false;
  private cutConnection = () => {};

  constructor(
    private readonly user: string,
    private readonly faults: Faults,
    private readonly narrator: Narrator,
  ) {}

  setOffline(offline: boolean): void {
    this.offline.value = offline;
    if (!offline) return;
    this.narrator.wentOffline();
    this.cutConnection();
  }

  wrapStorage(storage: Storage): Storage {
    return {
      ...storage,
      write: async (changes) => {
        if (!this.doomedId || !JSON.stringify(changes).includes(this.doomedId)) return storage.write(changes);
        this.doomedId = undefined;
        this.narrator.saveFailed();
        throw new DOMException("The disk is full", "QuotaExceededError");
      },
    };
  }

  wrapTransport(transport: Transport): Transport {
    return (url, events) => {
      if (this.offline.value) {
        queueMicrotask(() => events.close());
        return { send() {}, close() {} };
      }
      let isCut = false;
      const connection = transport(url, {
        open: () => isCut || events.open(),
        message: (text) => isCut || this.receive(JSON.parse(text) as ServerFrame[], events),
        close: (reason) => isCut || events.close(reason),
      });
      this.cutConnection = () => {
        isCut = true;
        connection.close();
        events.close();
      };
      this.isSwallowing = false;
      return {
        send: (text) => this.send(JSON.parse(text) as ClientFrame[], connection),
        close: () => connection.close(),
      };
    };
  }

  private send(frames: ClientFrame[], connection: Connection): void {
    const passed = frames.filter((frame) => {
      if (frame.type === "send") this.sendIds.add(frame.id);
      const isStruck = frame.type === "send" && !this.isSwallowing && this.faults.take("loseRequest");
      this.isSwallowing ||= isStruck;
      const lost = this.isSwallowing && "id" in frame;
      this.narrator.outgoing(frame, { lost, fault: isStruck ? "requestLost" : undefined });
      return !lost;
    });
    if (passed.length > 0) connection.send(JSON.stringify(passed));
  }

  private receive(frames: ServerFrame[], events: ConnectionEvents): void {
    const ok = frames.find((frame) => frame.type === "ok" && this.sendIds.has(frame.id));
    if (ok && this.faults.take("loseOk")) {
      // The sender's own copy of the message would confirm it too, so the whole connection has to go.
      for (const frame of frames)
        this.narrator.incoming(frame, { lost: true, fault: frame === ok ? "okLost" : undefined });
      return this.cutConnection();
    }
    const passed = frames.flatMap((frame) => this.tamperWith(frame));
    if (passed.length > 0) events.message(JSON.stringify(passed));
  }

  /** The copies of a frame that reach the SDK: none, one or two. */
  private tamperWith(frame: ServerFrame): ServerFrame[] {
    const isPush = frame.type === "message" && frame.from !== this.user;
    if (isPush && this.faults.take("losePush")) {
      this.narrator.incoming(frame, { lost: true, fault: "pushLost" });
      return [];
    }
    // A push that is dropped anyway is never saved, so these two wait for one that would be.
    const wouldBeSaved = isPush && this.narrator.isNext(frame);
    this.narrator.incoming(frame);
    if (wouldBeSaved && this.faults.take("failSave")) {
      this.doomedId = frame.id;
    } else if (wouldBeSaved && this.faults.take("doublePush")) {
      this.narrator.incoming(frame);
      return [frame, frame];
    }
    return [frame];
  }
}
