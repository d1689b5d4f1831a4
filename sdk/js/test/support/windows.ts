import { waitFor, type Server } from "bida-tests/harness";
import { webSocketTransport, type Live, type MessageWindow, type Options, type Transport } from "../../src/node.js";
import { connectDevice, fromTo, numbered, sendAll, startProxy, startServer } from "./clients.js";

export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, n) => first + n);

/** Subscribes, and returns every value that it has had. */
export function record<T>(live: Live<T>) {
  const values: T[] = [];
  live.subscribe((value) => values.push(value));
  return values;
}

export const seqsOf = (window: Pick<MessageWindow, "messages">) => window.messages.get().map(({ seq }) => seq);

/** Subscribes to the window, and waits until it has stopped loading. */
export async function shown(window: MessageWindow) {
  window.messages.subscribe(() => {});
  await waitFor(() => !window.paging.get().loading);
  return window;
}

/** A real transport that lists the frames sent, and can keep chosen frames from arriving until `release`. */
export function tap() {
  const sent: any[] = [];
  const held: any[] = [];
  let isHeld = (_frame: any) => false;
  let deliver = (_frames: any[]) => {};
  const transport: Transport = (url, events) => {
    deliver = (frames) => frames.length && events.message(JSON.stringify(frames));
    const message = (text: string) => deliver(JSON.parse(text).filter((frame) => !(isHeld(frame) && held.push(frame))));
    const connection = webSocketTransport(url, { ...events, message });
    return { ...connection, send: (text) => (sent.push(...JSON.parse(text)), connection.send(text)) };
  };
  return {
    transport,
    sent,
    held,
    histories: () => sent.filter(({ type }) => type === "history"),
    hold: (choose: (frame: any) => boolean) => void (isHeld = choose),
    release() {
      isHeld = () => false;
      deliver(held.splice(0));
    },
  };
}

/** A device of alice's, whose connection goes through a proxy and a tap. */
export async function tappedDevice(server: Server, options?: Partial<Options>) {
  const [proxy, wire] = [await startProxy(server), tap()];
  const alice = await connectDevice(server, "alice", { url: proxy.wsUrl, transport: wire.transport, ...options });
  const goOffline = async () => {
    proxy.refuse();
    await waitFor(() => alice.status.get().state !== "online");
  };
  return { server, proxy, wire, alice, goOffline };
}

/** A new device of alice's, which holds only the newest of the `count` messages that `from` has written. */
export async function longChat(count: number, { from = "bob", ...options }: Partial<Options> & { from?: string } = {}) {
  const server = await startServer();
  await sendAll(server, fromTo(from, from === "bob" ? "alice" : "bob", numbered(count)));
  const device = await tappedDevice(server, options);
  const asBob = (type: string, fields: object) => server.call("bob", type, { chat: "user:alice", ...fields });
  return { ...device, asBob, chat: device.alice.chat("user:bob") };
}
