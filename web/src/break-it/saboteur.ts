import { signal } from "@preact/signals";
import type { ClientFrame, ConnectionEvents, ServerFrame, Storage, Transport } from "bida";
import type { Faults } from "./faults";
import type { Narrator } from "./narrator";

/** Stands between one unmodified SDK client and its network and disk, and makes them fail on request. */
export class Saboteur {
  readonly offline = signal(false);
  private readonly sendIds = new Set<string>();
  private failNextWrite = false;
  private cutConnection = () => {};

  constructor(
    private readonly user: string,
    private readonly faults: Faults,
    private readonly narrator: Narrator,
  ) {}

  setOffline(offline: boolean): void {
    this.offline.value = offline;
    if (!offline) return;
    this.narrator.onDevice("wentOffline");
    this.cutConnection();
  }

  wrapStorage(storage: Storage): Storage {
    return {
      ...storage,
      write: async (changes) => {
        if (!this.failNextWrite) return storage.write(changes);
        this.failNextWrite = false;
        this.narrator.onDevice("saveFailed");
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
      let isSwallowing = false;
      return {
        close: () => connection.close(),
        send: (text) => {
          const passed = (JSON.parse(text) as ClientFrame[]).filter((frame) => {
            // TCP never skips: what follows a lost request is lost with it. Acks pass, to keep the story short.
            const isStruck = frame.type === "send" && !isSwallowing && this.faults.take("loseRequest");
            isSwallowing ||= isStruck;
            const isLost = isSwallowing && "id" in frame;
            if (frame.type === "send") this.sendIds.add(frame.id);
            this.narrator.outgoing(frame, { lost: isLost, fault: isStruck ? "requestLost" : undefined });
            return !isLost;
          });
          if (passed.length > 0) connection.send(JSON.stringify(passed));
        },
      };
    };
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
    this.narrator.incoming(frame);
    if (isPush && this.faults.take("failSave")) {
      this.failNextWrite = true;
    } else if (isPush && this.faults.take("doublePush")) {
      this.narrator.incoming(frame, { fault: "doubled" });
      return [frame, frame];
    }
    return [frame];
  }
}
