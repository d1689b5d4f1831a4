import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { WebSocket, type ClientOptions } from "ws";
import { Changes, type WaitOptions } from "./wait.js";

export type Frame = { type: string; [field: string]: any };

export interface ConnectionOptions extends ClientOptions {
  /** Acknowledge every array of events as it arrives. Off unless asked for. */
  autoAck?: boolean;
}

/** A bare WebSocket to the server that records all that it receives. It repairs and repeats nothing. */
export class Connection {
  /** Every WebSocket message, as text. */
  readonly texts: string[] = [];
  /** Every frame, in the order of arrival. */
  readonly frames: Frame[] = [];
  /** The frames that have a `pos`, repeats included. */
  readonly events: Frame[] = [];
  /** The `ok` and `error` frames. */
  readonly answers: Frame[] = [];
  /** Set when the socket has closed: 1006 means that there was no WebSocket close. */
  closeCode: number | undefined;
  autoAck: boolean;
  private readonly changes = new Changes();

  private constructor(
    readonly socket: WebSocket,
    autoAck: boolean,
  ) {
    this.autoAck = autoAck;
    socket.on("message", (data) => this.receive(data.toString()));
    // Every error is followed by "close", which is what tests look at.
    socket.on("error", () => {});
    socket.on("close", (code) => {
      this.closeCode = code;
      this.changes.notify();
    });
  }

  /** Opens `ws://HOST:PORT` + /v1/ws, and sends nothing. */
  static async open(url: string, { autoAck = false, ...options }: ConnectionOptions = {}): Promise<Connection> {
    const connection = new Connection(new WebSocket(`${url}/v1/ws`, options), autoAck);
    await once(connection.socket, "open");
    return connection;
  }

  get welcome(): Frame | undefined {
    return this.frames.find((frame) => frame.type === "welcome");
  }

  ofType(type: string): Frame[] {
    return this.frames.filter((frame) => frame.type === type);
  }

  /** Sends one WebSocket message: a frame, an array of frames, or a string as it is. */
  send(message: Frame | Frame[] | string): void {
    this.socket.send(typeof message === "string" ? message : JSON.stringify(message));
  }

  /** Sends `hello` and returns the `welcome`. */
  hello(token: string, fields: object = {}): Promise<Frame> {
    this.send({ type: "hello", token, ...fields });
    return this.waitForFrame("welcome");
  }

  /** Sends a request, under a fresh id unless `fields` has one, and returns its `ok` or `error`. */
  request(type: string, fields: object = {}): Promise<Frame> {
    const frame = { type, id: randomUUID(), ...fields };
    let next = this.answers.length;
    this.send(frame);
    const probe = () => {
      for (; next < this.answers.length; next++) if (this.answers[next]!.id === frame.id) return this.answers[next];
      return undefined;
    };
    return this.until(probe, { what: `the answer to ${type}` });
  }

  /** Sends `ping` and returns its `pong`. */
  ping(): Promise<Frame> {
    const earlier = this.ofType("pong").length;
    this.send({ type: "ping" });
    return this.until(() => this.ofType("pong")[earlier], { what: "a pong" });
  }

  /** The first frame of that type whose fields have these plain values, whether it has come already or comes later. */
  waitForFrame(type: string, fields: object = {}, options?: WaitOptions): Promise<Frame> {
    const wanted = Object.entries({ type, ...fields });
    const probe = () => this.frames.find((frame) => wanted.every(([name, value]) => frame[name] === value));
    return this.until(probe, { what: JSON.stringify({ type, ...fields }), ...options });
  }

  /** Waits until at least `count` events have come, and returns them all. */
  waitForEvents(count: number, options?: WaitOptions): Promise<Frame[]> {
    return this.until(() => this.events.length >= count && [...this.events], { what: `${count} events`, ...options });
  }

  /** Waits for the socket to close, and returns the `bye` if that was the last frame. */
  async closed(options?: WaitOptions): Promise<Frame | undefined> {
    await this.until(() => this.closeCode, { what: "the connection to close", ...options });
    const last = this.frames.at(-1);
    return last?.type === "bye" ? last : undefined;
  }

  /** Waits for any condition on what was received. Fails at once if the socket closes without it. */
  until<T>(probe: () => T | undefined | false, options: WaitOptions = {}): Promise<T> {
    const { what = String(probe), timeoutMs } = options;
    const describe = () => {
      const last = JSON.stringify(this.frames.slice(-3)).slice(0, 1500);
      return `${typeof what === "string" ? what : what()}; the last of ${this.frames.length} frames: ${last}`;
    };
    const probeWhileOpen = () => {
      const value = probe();
      if (!value && this.closeCode) throw new Error(`Closed (${this.closeCode}) while waiting for ${describe()}`);
      return value;
    };
    return this.changes.until(probeWhileOpen, { what: describe, timeoutMs });
  }

  /** Drops the socket without a WebSocket close, as a crashed client does. */
  close(): void {
    this.socket.terminate();
  }

  private receive(text: string): void {
    const earlierEvents = this.events.length;
    this.texts.push(text);
    for (const frame of JSON.parse(text) as Frame[]) {
      this.frames.push(frame);
      if (frame.pos !== undefined) this.events.push(frame);
      if (frame.type === "ok" || frame.type === "error") this.answers.push(frame);
    }
    if (this.autoAck && this.events.length > earlierEvents) this.send({ type: "ack", pos: this.events.at(-1)!.pos });
    this.changes.notify();
  }
}
