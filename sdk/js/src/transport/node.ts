import { WebSocket } from "ws";
import type { Transport } from "./transport.js";

/** Connects with the `ws` package, since Node 20 has no `WebSocket` of its own. */
export const webSocketTransport: Transport = (url, events) => {
  const socket = new WebSocket(url, { perMessageDeflate: false });
  let reason: string | undefined;
  socket.on("open", () => events.open());
  socket.on("message", (data) => events.message(String(data)));
  socket.on("error", (error) => (reason = error.message || undefined));
  socket.on("close", () => events.close(reason));
  // A closing handshake on a dead link would keep the process alive, and the protocol needs none.
  return { send: (text) => socket.send(text), close: () => socket.terminate() };
};
