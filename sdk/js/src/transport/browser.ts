import type { Transport } from "./transport.js";

/** Connects with the platform's own `WebSocket`. */
export const webSocketTransport: Transport = (url, events) => {
  const socket = new WebSocket(url);
  socket.onopen = () => events.open();
  socket.onmessage = (event) => events.message(String(event.data));
  socket.onclose = () => events.close();
  return { send: (text) => socket.send(text), close: () => socket.close() };
};
