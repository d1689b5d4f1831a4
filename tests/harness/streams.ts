import type { Connection, Frame } from "./connection.js";

/** A streamed reply, as one user names it. */
export interface StreamName {
  chat: string;
  seq: number;
}

export const piecesOf = (connection: Connection, { chat, seq }: StreamName): Frame[] =>
  connection.ofType("stream").filter((frame) => frame.chat === chat && frame.seq === seq);

/** What a device shows after the pieces so far. Throws if one does not go on from the one before. */
export function shownText(connection: Connection, stream: StreamName): string | undefined {
  let text: string | undefined;
  let part = NaN;
  for (const piece of piecesOf(connection, stream)) {
    if (piece.append && piece.part !== part + 1) throw new Error(`Part ${piece.part} was appended to part ${part}`);
    text = piece.append ? text + piece.text : piece.text;
    part = piece.part;
  }
  return text;
}

export async function waitForText(connection: Connection, stream: StreamName, text: string): Promise<void> {
  const what = `the stream to show ${JSON.stringify(text.slice(-100))}`;
  await connection.until(() => shownText(connection, stream) === text, { what });
}

/** Has the connection follow the stream, and returns the connection. Throws unless the stream is open. */
export async function follow(connection: Connection, stream: StreamName): Promise<Connection> {
  const answer = await connection.request("stream.follow", stream);
  if (answer.streaming !== true) throw new Error(`stream.follow got ${JSON.stringify(answer)}`);
  return connection;
}
