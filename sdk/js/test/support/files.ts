import { sha256, type Server } from "bida-tests/harness";
import type { Bida, Fetch, Storage } from "../../src/node.js";

export const MIB = 1024 * 1024;

export interface FileCall {
  method: string;
  /** The upload or file that the path names. */
  file?: string;
  /** The `Upload-Offset` of a `PATCH`. */
  offset?: number;
  headers: Record<string, string>;
  body?: Uint8Array;
  status?: number;
}

type Pass = (changes?: RequestInit) => Promise<Response>;

/** A device's `fetch`, which notes each request and lets a test hold or change it. */
export class Wire {
  readonly calls: FileCall[] = [];
  /** How many requests `hold` has kept back. */
  heldCount = 0;
  /** Makes each request, through `pass` or otherwise. */
  intercept: (call: FileCall, pass: Pass) => Promise<Response> = (_call, pass) => pass();

  readonly fetch: Fetch = async (url, init) => {
    const headers = init.headers as Record<string, string>;
    const offset = headers["Upload-Offset"] === undefined ? undefined : Number(headers["Upload-Offset"]);
    const file = /\/v1\/files\/(\w+)/.exec(url)?.[1];
    const call: FileCall = { method: init.method!, file, offset, headers, body: init.body as Uint8Array };
    this.calls.push(call);
    const response = await this.intercept(call, (changes) => fetch(url, { ...init, ...changes }));
    call.status = response.status;
    return response;
  };

  of(method: string): FileCall[] {
    return this.calls.filter((call) => call.method === method);
  }

  /** Keeps the chosen requests from leaving, until the function that it returns is called. */
  hold(isHeld: (call: FileCall) => unknown): () => void {
    let release = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    this.intercept = async (call, pass) => {
      if (isHeld(call)) {
        this.heldCount++;
        await released;
      }
      return pass();
    };
    return release;
  }
}

/** Picks the parts of an upload that come after its first. */
export const isLaterPart = ({ offset }: FileCall) => !!offset;

/** The keys under which a store keeps files' bytes and marks them as loose. */
export async function fileKeysIn(storage: Storage): Promise<string[]> {
  const entries = [...(await storage.scan({ prefix: "chunk/" })), ...(await storage.scan({ prefix: "loose/" }))];
  return entries.map(([key]) => key);
}

export const sumOfBlob = async (blob: Blob) => sha256(new Uint8Array(await blob.arrayBuffer()));

export const sentBytesOf = (bida: Bida, id: string) => bida.files.progress(id).get()?.sentBytes ?? 0;

/** What `user` has had from alice, with the checksum of each file as the server gives it. */
export async function received(server: Server, user = "bob") {
  const { messages } = await server.call(user, "history", { chat: "user:alice" });
  const sumOf = async ({ file }) =>
    sha256((await server.http(`/v1/files/${file}`, { token: server.token(user) })).bytes);
  return Promise.all(
    messages.map(async ({ text, files }) => ({ text, sums: files && (await Promise.all(files.map(sumOf))) })),
  );
}
