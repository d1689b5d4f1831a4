import { waitFor, type Server } from "bida-tests/harness";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Chat, StreamOptions, StreamWriter } from "../../src/node.js";
import { startServer } from "./clients.js";

/** A stream whose source the test drives by hand. */
export async function manualStream(chat: Chat, options?: StreamOptions) {
  let controls: { write: StreamWriter["write"]; finish(): void; fail(error: unknown): void } | undefined;
  const source = ({ write }: StreamWriter) => new Promise<void>((finish, fail) => (controls = { write, finish, fail }));
  const closed = chat.stream(source, options);
  closed.catch(() => {});
  await waitFor(() => controls);
  return { ...controls!, closed };
}

/** A stream that bob writes to alice over HTTP. */
export async function httpStream(server: Server, fields: object = {}) {
  const chat = "user:alice";
  const { seq } = await server.call("bob", "send", { chat, streaming: true, ...fields });
  return {
    seq,
    piece: (text: string) => server.call("bob", "stream", { chat, seq, text }),
    close: (text: string) => server.call("bob", "edit", { chat, seq, text }),
  };
}

/** A server whose check answers as `judge` does, and fails where that gives nothing. `checked` lists the texts. */
export async function startCheckedServer(judge: (data: any) => object | undefined, ...args: string[]) {
  const checked: string[] = [];
  const backEnd = createServer(async (request, response) => {
    const { data } = (await json(request)) as any;
    const answer = judge(data);
    checked.push(data.text);
    response.writeHead(answer ? 200 : 500).end(JSON.stringify(answer));
  });
  await once(backEnd.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void backEnd.close());
  const url = `http://127.0.0.1:${(backEnd.address() as AddressInfo).port}`;
  const server = await startServer("--check-url", url, "--webhook-secret", `whsec_${"A".repeat(32)}`, ...args);
  return { server, checked };
}
