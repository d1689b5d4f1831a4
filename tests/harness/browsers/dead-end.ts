import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";

/** An HTTP proxy on loopback that forwards nothing. A browser that is told to use it cannot reach another host. */
export async function startDeadEnd(): Promise<{ port: number; close(): void }> {
  const listener = createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", () => {
      socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return { port: (listener.address() as AddressInfo).port, close: () => void listener.close() };
}
