import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { waitFor, type Server } from "../../harness/index.js";

/** A bare TCP connection, for what no HTTP or WebSocket library will send. It closes when the test ends. */
export class TcpClient {
  /** All bytes so far, a character each. */
  received = "";

  private constructor(readonly socket: Socket) {
    socket.setEncoding("latin1").on("data", (text) => (this.received += text));
    socket.on("error", () => {});
    onTestFinished(() => void socket.destroy());
  }

  static async open(server: Server): Promise<TcpClient> {
    const client = new TcpClient(connect({ host: "127.0.0.1", port: server.port, noDelay: true }));
    await once(client.socket, "connect");
    return client;
  }

  /** A connection on which the WebSocket handshake is done. */
  static async upgraded(server: Server): Promise<TcpClient> {
    const client = await TcpClient.open(server);
    const key = Buffer.alloc(16).toString("base64");
    const headers = { Upgrade: "websocket", Connection: "Upgrade", "Sec-WebSocket-Version": 13 };
    client.socket.write(httpHead("GET /v1/ws", { ...headers, "Sec-WebSocket-Key": key }));
    await client.waitForText("HTTP/1.1 101");
    return client;
  }

  async waitForText(text: string): Promise<void> {
    await waitFor(() => this.received.includes(text), { what: () => `"${text}" in "${this.received.slice(-500)}"` });
  }
}

export function httpHead(methodAndPath: string, headers: Record<string, string | number> = {}): string {
  const lines = Object.entries({ Host: "127.0.0.1", ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${methodAndPath} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

/** The header of a WebSocket text message of 64 KiB or more, with a mask of zeros so that the payload goes as it is. */
export function longTextHeader(payloadBytes: number): Buffer {
  const FINAL_TEXT = 0x81;
  const MASKED_64_BIT_LENGTH = 0xff;
  const header = Buffer.alloc(14);
  header.set([FINAL_TEXT, MASKED_64_BIT_LENGTH]);
  header.writeBigUInt64BE(BigInt(payloadBytes), 2);
  return header;
}
