import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { sleep } from "./wait.js";

/** "up" is from the client to the server. */
export type Direction = "up" | "down" | "both";

const THROTTLE_SLICES_PER_SECOND = 20;

interface Lane {
  dropping: boolean;
  bytesPerSecond: number;
}

/** A TCP proxy between two loopback ports, on which a test makes the network fail. */
export class Proxy {
  /** How many connections clients have made, refused ones included. */
  connectionCount = 0;
  private refusing = false;
  private readonly lanes: Record<"up" | "down", Lane> = {
    up: { dropping: false, bytesPerSecond: Infinity },
    down: { dropping: false, bytesPerSecond: Infinity },
  };
  private readonly sockets = new Set<Socket>();
  private readonly listener = createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.accept(client));

  private constructor(private readonly targetPort: number) {}

  static async start(targetPort: number): Promise<Proxy> {
    const proxy = new Proxy(targetPort);
    await once(proxy.listener.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  get port(): number {
    return (this.listener.address() as AddressInfo).port;
  }

  get wsUrl(): string {
    return `ws://127.0.0.1:${this.port}`;
  }

  get httpUrl(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Closes the connections that are open now. New ones work. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Closes the open connections, and each new one until `restore`. */
  refuse(): void {
    this.refusing = true;
    this.cut();
  }

  /**
   * Silently drops what travels that way, a close included, until `restore`. A connection that has lost bytes
   * stays dead in that direction, since TCP never skips any.
   */
  blackHole(direction: Direction = "both"): void {
    for (const lane of this.lanesOf(direction)) lane.dropping = true;
  }

  /** Limits each connection's speed. The sender feels it as back-pressure. */
  throttle(bytesPerSecond: number, direction: Direction = "both"): void {
    for (const lane of this.lanesOf(direction)) lane.bytesPerSecond = bytesPerSecond;
  }

  /** Ends `refuse`, `blackHole` and `throttle`. */
  restore(): void {
    this.refusing = false;
    for (const lane of this.lanesOf("both")) Object.assign(lane, { dropping: false, bytesPerSecond: Infinity });
  }

  async close(): Promise<void> {
    this.cut();
    await new Promise((resolve) => this.listener.close(resolve));
  }

  private lanesOf(direction: Direction): Lane[] {
    return direction === "both" ? [this.lanes.up, this.lanes.down] : [this.lanes[direction]];
  }

  private accept(client: Socket): void {
    this.connectionCount++;
    if (this.refusing) return void client.destroy();
    const server = connect({ host: "127.0.0.1", port: this.targetPort, allowHalfOpen: true, noDelay: true });
    for (const socket of [client, server]) {
      this.sockets.add(socket);
      socket.on("error", () => {}).on("close", () => this.sockets.delete(socket));
    }
    void forward(client, server, this.lanes.up);
    void forward(server, client, this.lanes.down);
  }
}

async function forward(from: Socket, to: Socket, lane: Lane): Promise<void> {
  let lostBytes = false;
  try {
    for await (const chunk of from as AsyncIterable<Buffer>) {
      lostBytes ||= lane.dropping;
      if (!lostBytes) await writePaced(to, chunk, lane);
    }
  } catch {
    // A reset on this side is passed on below as a plain close.
  }
  if (!lostBytes && !lane.dropping) to.destroySoon();
}

async function writePaced(to: Socket, chunk: Buffer, lane: Lane): Promise<void> {
  for (let offset = 0; offset < chunk.length && !to.destroyed;) {
    const slice = chunk.subarray(offset, offset + Math.ceil(lane.bytesPerSecond / THROTTLE_SLICES_PER_SECOND));
    offset += slice.length;
    await new Promise((resolve) => to.write(slice, resolve));
    if (lane.bytesPerSecond !== Infinity) await sleep((slice.length / lane.bytesPerSecond) * 1000);
  }
}
