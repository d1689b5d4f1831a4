import { once } from "node:events";
import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { pipeline, type Duplex } from "node:stream";
import { onTestFinished } from "vitest";

/** One `PATCH` request. */
export interface Part {
  /** The offset at which the client began it. */
  start: number;
  /** The offset up to which its bytes have been passed on. */
  reached: number;
  /** It has met the gate, and will never finish. */
  isHeld: boolean;
  isOpen: boolean;
}

/** A reverse proxy for one test, through which an upload gets to an exact byte and no further, however fast the machine is. */
export class UploadGate {
  /** The offset in the file at which bytes stop. A request that reaches it stays open, and passes on nothing more. */
  stopAt = Infinity;
  readonly parts: Part[] = [];
  private readonly listener = createServer((incoming, answer) => this.forward(incoming, answer));

  /** `targetPort` may be changed, as a load balancer does when a node has died. */
  private constructor(public targetPort: number) {
    this.listener.on("upgrade", (incoming, socket) => this.tunnel(incoming, socket));
  }

  static async start(targetPort: number): Promise<UploadGate> {
    const gate = new UploadGate(targetPort);
    await once(gate.listener.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => gate.listener.close().closeAllConnections());
    return gate;
  }

  get port(): number {
    return (this.listener.address() as AddressInfo).port;
  }

  /** The request that is waiting at `stopAt` now. */
  get held(): Part | undefined {
    return this.parts.find(({ isHeld, isOpen, reached }) => isHeld && isOpen && reached === this.stopAt);
  }

  private forward(incoming: IncomingMessage, answer: ServerResponse): void {
    const { method, url: path, headers } = incoming;
    const outgoing = request({ host: "127.0.0.1", port: this.targetPort, agent: false, method, path, headers });
    outgoing.on("response", (response) => {
      pipeline(response, answer.writeHead(response.statusCode!, response.headers), () => {});
    });
    outgoing.on("error", () => answer.destroy());
    answer.on("close", () => outgoing.destroy());
    if (method !== "PATCH") return void incoming.pipe(outgoing);

    const start = Number(headers["upload-offset"]);
    const part = { start, reached: start, isHeld: false, isOpen: true };
    this.parts.push(part);
    answer.on("close", () => (part.isOpen = false));
    incoming.on("data", (chunk: Buffer) => {
      if (part.isHeld) return;
      const passed = chunk.subarray(0, Math.max(0, this.stopAt - part.reached));
      outgoing.write(passed);
      part.reached += passed.length;
      part.isHeld = passed.length < chunk.length;
    });
    incoming.on("end", () => part.isHeld || outgoing.end());
  }

  private tunnel({ url, headers }: IncomingMessage, client: Duplex): void {
    const server = connect(this.targetPort, "127.0.0.1");
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    server.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    pipeline(client, server, client, () => {});
  }
}
