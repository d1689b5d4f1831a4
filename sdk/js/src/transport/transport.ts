/** What a connection reports. None of these may be called before the transport has returned. */
export interface ConnectionEvents {
  open(): void;
  /** One WebSocket text message: a JSON array of frames. */
  message(text: string): void;
  /** The connection ended, or could not be made. */
  close(reason?: string): void;
}

export interface Connection {
  /** Sends one text message, a JSON array of frames. Called only after `open`. */
  send(text: string): void;
  /** Ends the connection. The SDK ignores whatever it reports afterwards. */
  close(): void;
}

/** Starts one connection to a WebSocket URL. The SDK calls it again for each reconnect. */
export type Transport = (url: string, events: ConnectionEvents) => Connection;
