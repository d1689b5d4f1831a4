/** The requests of the tus protocol. Each rejects as `Exchange.send` does. */

import type { LocalFile } from "../core/records.js";
import type { Settings } from "../engine/settings.js";
import type { Tokens } from "../engine/tokens.js";
import { Exchange, Setback, type FileRequest } from "./http.js";

/** Where an upload stands on the server. */
export interface Standing {
  upload: string;
  /** How many bytes are durable. */
  offset: number;
  /** The server's checksum, once the upload is finished. */
  sha256?: string;
}

const BYTES = { "Content-Type": "application/offset+octet-stream" };

export class Tus {
  readonly #settings: Settings;
  readonly #tokens: Tokens;

  constructor(settings: Settings, tokens: Tokens) {
    this.#settings = settings;
    this.#tokens = tokens;
  }

  /** `body` has the file's first bytes, or all of them. */
  async create({ name, type, size }: LocalFile, body: Uint8Array | undefined, signal: AbortSignal): Promise<Standing> {
    const encode = (text: string) => this.#settings.codec.toBase64(new TextEncoder().encode(text));
    const headers = {
      "Upload-Length": String(size),
      "Upload-Metadata": `filename ${encode(name)},filetype ${encode(type)}`,
      ...(body && BYTES),
    };
    const { response, text } = await this.#ask({ method: "POST", headers, body }, signal);
    return standingIn(response, /"file":\s*"(\w+)"/.exec(text)?.[1]);
  }

  async append(upload: string, offset: number, body: Uint8Array, signal: AbortSignal): Promise<Standing> {
    const headers = { ...BYTES, "Upload-Offset": String(offset) };
    return standingIn((await this.#ask({ method: "PATCH", file: upload, headers, body }, signal)).response, upload);
  }

  async standing(upload: string, signal: AbortSignal): Promise<Standing> {
    return standingIn((await this.#ask({ method: "HEAD", file: upload }, signal)).response, upload);
  }

  async terminate(upload: string, signal: AbortSignal): Promise<void> {
    await this.#ask({ method: "DELETE", file: upload }, signal);
  }

  async #ask(request: FileRequest, signal: AbortSignal): Promise<{ response: Response; text: string }> {
    const exchange = new Exchange(this.#settings, this.#tokens, signal);
    try {
      const response = await exchange.send({ ...request, headers: { ...request.headers, "Tus-Resumable": "1.0.0" } });
      return { response, text: await exchange.watch(() => response.text()) };
    } finally {
      exchange.end();
    }
  }
}

/** Something on the way, such as a hotel's login page, may answer in the server's place. */
function standingIn({ headers }: Response, upload: string | undefined): Standing {
  const offset = headers.get("Upload-Offset") ?? "";
  if (upload && /^\d+$/.test(offset)) {
    return { upload, offset: Number(offset), sha256: headers.get("Bida-Sha256") ?? undefined };
  }
  throw new Setback({ code: "unavailable", message: "The answer to an upload is not that of a tus server" }, "server");
}
