import { once } from "node:events";
import { WebSocket } from "ws";
import { Changes } from "../wait.js";

/** A connection that speaks WebDriver BiDi: commands with answers, and events. */
export class Bidi {
  readonly events: { method: string; params: any }[] = [];
  private readonly answers = new Map<number, any>();
  private readonly changes = new Changes();
  private lastId = 0;

  private constructor(private readonly socket: WebSocket) {
    socket.on("message", (text) => {
      const message = JSON.parse(String(text));
      if (message.type === "event") this.events.push(message);
      else this.answers.set(message.id, message);
      this.changes.notify();
    });
    // A close follows each error, and fails the commands that wait.
    socket.on("error", () => {});
    socket.on("close", () => this.changes.notify());
  }

  static async connect(url: string): Promise<Bidi> {
    const socket = new WebSocket(url);
    await once(socket, "open");
    return new Bidi(socket);
  }

  async send(method: string, params: object = {}, timeoutMs?: number): Promise<any> {
    const id = ++this.lastId;
    this.socket.send(JSON.stringify({ id, method, params }));
    const ended = () => this.answers.has(id) || this.socket.readyState === WebSocket.CLOSED;
    await this.changes.until(ended, { what: `the answer to ${method}`, timeoutMs });
    const answer = this.answers.get(id);
    this.answers.delete(id);
    if (!answer) throw new Error(`The browser closed the connection before it answered ${method}`);
    if (answer.type === "error") throw new Error(`${method} failed: ${answer.error}: ${answer.message}`);
    return answer.result;
  }

  close(): void {
    this.socket.terminate();
  }
}
