import { createCipheriv, createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { HttpAnswer, HttpOptions } from "./http.js";
import type { Bucket } from "./s3.js";
import type { Server } from "./server.js";

export const TUS_VERSION = { "tus-resumable": "1.0.0" };
export const TUS_BODY = { "content-type": "application/offset+octet-stream" };
const FILE_ID = /^[0-9a-f]{32}$/;

export interface FileMetadata {
  filename?: string;
  filetype?: string;
}

export const sha256 = (bytes: Uint8Array | string) => createHash("sha256").update(bytes).digest("hex");

/** Bytes that look random, and are the same for the same seed. */
export function seededBytes(length: number, seed: number | string = 0): Buffer {
  const key = createHash("sha256").update(String(seed)).digest();
  return createCipheriv("aes-256-ctr", key, Buffer.alloc(16)).update(Buffer.alloc(length));
}

/** The value of `Upload-Metadata`. */
export function encodeMetadata(metadata: FileMetadata): string {
  const pairs = Object.entries(metadata).map(([key, value]) => `${key} ${Buffer.from(value).toString("base64")}`);
  return pairs.join(",");
}

/** The routes under /v1/files, with one token. Each request takes a connection of its own, and none is repeated. */
export class Files {
  constructor(
    readonly server: Server,
    readonly token: string,
  ) {}

  /** `POST /v1/files`, which may carry the first bytes. */
  post(length: number, metadata?: FileMetadata, body?: Uint8Array): Promise<HttpAnswer> {
    const headers = {
      "upload-length": String(length),
      ...(metadata && { "upload-metadata": encodeMetadata(metadata) }),
      ...(body && TUS_BODY),
    };
    return this.tus("/v1/files", { method: "POST", headers, body });
  }

  patch(file: string, offset: number, body: Uint8Array): Promise<HttpAnswer> {
    const headers = { ...TUS_BODY, "upload-offset": String(offset) };
    return this.tus(`/v1/files/${file}`, { method: "PATCH", headers, body });
  }

  head(file: string): Promise<HttpAnswer> {
    return this.tus(`/v1/files/${file}`, { method: "HEAD" });
  }

  delete(file: string): Promise<HttpAnswer> {
    return this.tus(`/v1/files/${file}`, { method: "DELETE" });
  }

  get(file: string, headers?: Record<string, string>): Promise<HttpAnswer> {
    return this.server.http(`/v1/files/${file}`, { token: this.token, headers });
  }

  /** Any request, with the token and `Tus-Resumable`. */
  tus(path: string, options: HttpOptions): Promise<HttpAnswer> {
    return this.server.http(path, { token: this.token, ...options, headers: { ...TUS_VERSION, ...options.headers } });
  }

  /** Creates an upload, perhaps with its first bytes, and gives its id. Throws if it is refused. */
  async create(length: number, metadata?: FileMetadata, firstBytes?: Uint8Array): Promise<string> {
    return expectStatus(await this.post(length, metadata, firstBytes), 201).json.file;
  }

  /** Uploads a whole file, and gives its id. Throws if it is refused. */
  upload(content: Uint8Array | string, metadata?: FileMetadata): Promise<string> {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    return this.create(bytes.length, metadata, bytes);
  }

  /** How many of the upload's bytes are durable. Throws if it is gone. */
  async offset(file: string): Promise<number> {
    return Number(expectStatus(await this.head(file), 200).headers["upload-offset"]);
  }

  /** The whole file. Throws if it is refused, or does not match its `Bida-Sha256`. */
  async download(file: string): Promise<Buffer> {
    const { bytes, headers } = expectStatus(await this.get(file), 200);
    if (sha256(bytes) !== headers["bida-sha256"]) throw new Error(`The file ${file} does not match its Bida-Sha256`);
    return bytes;
  }
}

function expectStatus(answer: HttpAnswer, status: number): HttpAnswer {
  if (answer.status !== status)
    throw new Error(`Expected ${status}, got ${answer.status}: ${answer.text.slice(0, 300)}`);
  return answer;
}

/** Where a single server without `--s3-url` keeps a file. */
export const pathInFolder = (dataDir: string, file: string) => join(dataDir, "store/files", file.slice(0, 2), file);

/** The ids of the files that have bytes in a data folder, in order. */
export function filesInFolder(dataDir: string): string[] {
  const root = join(dataDir, "store/files");
  const paths = existsSync(root) ? (readdirSync(root, { recursive: true }) as string[]) : [];
  const names = paths.map((path) => basename(path));
  return names.filter((name) => FILE_ID.test(name)).sort();
}

/** The ids of the files that have objects in a bucket, in order. */
export async function filesInBucket(bucket: Bucket): Promise<string[]> {
  const folders = (await bucket.keys()).map((key) => key.split("/")[0]!);
  return [...new Set(folders)].filter((name) => FILE_ID.test(name));
}
