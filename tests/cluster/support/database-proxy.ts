import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Stands between a node and PostgreSQL, and fails at a chosen point of a commit. It lasts until the test ends. */
export class DatabaseProxy {
  /** How many of the faults that were asked for have struck. */
  struck = 0;
  private fault: { kind: "lose reply" | "stall"; marker: string } | undefined;
  private readonly sockets: Socket[] = [];
  private readonly listener = createServer({ noDelay: true }, (node) => this.accept(node));

  private constructor(private readonly targetPort: number) {}

  static async start(targetPort: number): Promise<DatabaseProxy> {
    const proxy = new DatabaseProxy(targetPort);
    await once(proxy.listener.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      proxy.listener.close();
      for (const socket of proxy.sockets) socket.destroy();
    });
    return proxy;
  }

  get port(): number {
    return (this.listener.address() as AddressInfo).port;
  }

  /** Lets the next commit that carries `marker` through, and closes the connection in place of its reply. */
  loseCommitReply(marker: string): void {
    this.fault = { kind: "lose reply", marker };
  }

  /** Passes on nothing from `marker` on, as if the node had frozen in the middle of that write. */
  stallAt(marker: string): void {
    this.fault = { kind: "stall", marker };
  }

  private accept(node: Socket): void {
    const database = connect({ host: "127.0.0.1", port: this.targetPort, noDelay: true });
    let striking: string | undefined;
    node.on("data", (chunk: Buffer) => {
      if (striking === "stall") return;
      const at = this.fault ? chunk.indexOf(this.fault.marker) : -1;
      if (at >= 0) [striking, this.fault] = [this.fault!.kind, undefined];
      if (striking === "stall") this.struck++;
      database.write(striking === "stall" ? chunk.subarray(0, at) : chunk);
    });
    database.on("data", (chunk: Buffer) => {
      if (striking !== "lose reply" || !chunk.includes("COMMIT\0")) return void node.write(chunk);
      this.struck++;
      node.destroy();
    });
    for (const socket of [node, database]) {
      this.sockets.push(socket);
      socket.on("error", () => {}).on("close", () => (socket === node ? database : node).destroy());
    }
  }
}
