// Requests whose body the test hands over piece by piece, or never.
import { request, type Agent, type ClientRequest, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { MIB, sha256, TUS_BODY, TUS_VERSION, waitFor, type Files } from "../support/index.js";

/** The server stores an upload after this many bytes, and a bucket's objects are this long. */
export const PART_BYTES = 4 * MIB;
export const UNKNOWN_FILE = "0123456789abcdef".repeat(2);

export type Headers = Record<string, string | number | undefined>;

export interface Reply {
  status: number;
  headers: IncomingMessage["headers"];
  json: any;
}

/** A tus request whose header has left. Its body is chunked unless it has a length. It is cut when the test ends. */
export class OpenRequest {
  /** Undefined if the connection ends first. */
  readonly reply: Promise<Reply | undefined>;
  /** Whether the server has said "100 Continue". */
  continued = false;
  readonly call: ClientRequest;

  /** A header that is `undefined` is left out. */
  constructor(files: Files, method: string, path: string, headers: Headers, agent: Agent | false = false) {
    const all = { authorization: `Bearer ${files.token}`, ...TUS_VERSION, ...TUS_BODY, ...headers };
    const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    this.call = request(files.server.httpUrl + path, { method, headers: given, agent });
    this.reply = new Promise((resolve) => {
      this.call.on("response", (response) => resolve(readReply(response)));
      this.call.on("error", () => resolve(undefined));
    });
    this.call.on("continue", () => (this.continued = true)).flushHeaders();
    onTestFinished(() => this.cut());
  }

  /** A `PATCH` that announces the bytes from `offset` to `end`. */
  static patch(files: Files, file: string, offset: number, end: number): OpenRequest {
    const headers = { "upload-offset": offset, "content-length": end - offset };
    return new OpenRequest(files, "PATCH", `/v1/files/${file}`, headers);
  }

  /** Resolves once the kernel has the bytes, or the connection has ended. */
  async write(bytes: Uint8Array): Promise<void> {
    await Promise.race([new Promise((resolve) => this.call.write(bytes, resolve)), this.reply]);
  }

  end(bytes?: Uint8Array): Promise<Reply | undefined> {
    this.call.end(bytes);
    return this.reply;
  }

  cut(): void {
    this.call.destroy();
  }
}

async function readReply(response: IncomingMessage): Promise<Reply> {
  const body = await text(response).catch(() => "");
  return { status: response.statusCode!, headers: response.headers, json: body ? JSON.parse(body) : undefined };
}

export async function waitForOffset(files: Files, file: string, wanted: number): Promise<void> {
  let offset: number;
  const probe = async () => (offset = await files.offset(file)) === wanted;
  await waitFor(probe, { what: () => `the offset ${wanted}, not ${offset}` });
}

/** Compares by hash, since a failure would otherwise print megabytes. */
export function expectSameBytes(actual: Uint8Array, expected: Uint8Array): void {
  expect([actual.length, sha256(actual)]).toEqual([expected.length, sha256(expected)]);
}

/** What `toMatchObject` looks for in a refusal. */
export const refusal = (status: number, code: string) => ({ status, json: { code } });

/** For an upload whose first bytes may have been left behind: a client that asks with `HEAD` must not end with a bad file. */
export async function expectToFinishOrStartAgain(files: Files, file: string, bytes: Buffer): Promise<void> {
  const head = await files.head(file);
  if (head.status === 404) return;
  const offset = Number(head.headers["upload-offset"]);
  const { status } = await files.patch(file, offset, bytes.subarray(offset));
  expect([204, 404]).toContain(status);
  if (status === 204) expectSameBytes(await files.download(file), bytes);
}
