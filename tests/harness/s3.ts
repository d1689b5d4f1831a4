import { createHmac, randomUUID } from "node:crypto";
import { join } from "node:path";
import { sha256 } from "./files.js";
import { httpCall, type HttpAnswer } from "./http.js";
import { freePort } from "./ports.js";
import { Process, REPO_ROOT } from "./process.js";
import { removeDir, scratchDir } from "./scratch.js";

export const S3_ACCESS_KEY = "GK0123456789abcdef01234567";
export const S3_SECRET_KEY = "5ec2e7".repeat(10) + "7e57";
const REGION = "us-east-1";
/** The first start may have to unpack Ceph. */
const START_TIMEOUT_MS = 110_000;

/** A real S3 server on loopback: see scripts/s3. It takes a few seconds to start, so the tests of a file share one. */
export class S3 {
  private constructor(
    readonly port: number,
    private readonly own?: { process: Process; dir: string },
  ) {}

  /** With BIDA_TEST_S3_PORT, it stands for another S3 server on that loopback port, which must accept the key above. */
  static async start(): Promise<S3> {
    if (process.env.BIDA_TEST_S3_PORT) return new S3(Number(process.env.BIDA_TEST_S3_PORT));
    const [port, dir] = [await freePort(2), scratchDir()];
    const env = { AWS_ACCESS_KEY_ID: S3_ACCESS_KEY, AWS_SECRET_ACCESS_KEY: S3_SECRET_KEY };
    const script = new Process([join(REPO_ROOT, "scripts/s3"), dir, String(port)], { env });
    const s3 = new S3(port, { process: script, dir });
    try {
      await script.waitForOutput("stdout", /^S3 is listening/m, { timeoutMs: START_TIMEOUT_MS });
    } catch (error) {
      await s3.dispose();
      throw error;
    }
    return s3;
  }

  /** A new empty bucket. With `prefix`, the result stands for that part of it. */
  async bucket(prefix?: string): Promise<Bucket> {
    const name = `test-${randomUUID()}`;
    await signedCall(this.port, "PUT", `/${name}`);
    return new Bucket(this.port, name, prefix);
  }

  /** Ends the server. Its objects go with it. */
  async dispose(): Promise<void> {
    if (!this.own) return;
    await this.own.process.kill("SIGTERM");
    removeDir(this.own.dir);
  }
}

/** A bucket or a prefix of one, to which all keys here are relative. */
export class Bucket {
  private readonly keyPrefix: string;

  constructor(
    readonly port: number,
    readonly name: string,
    readonly prefix?: string,
  ) {
    this.keyPrefix = prefix ? `${prefix}/` : "";
  }

  /** The `--s3-*` flags that make `bida` keep files here. */
  get args(): string[] {
    return this.argsThrough(this.port);
  }

  /** The same through another port: for an outage, that of `await Proxy.start(bucket.port)`. */
  argsThrough(port: number): string[] {
    return Object.entries(this.flags(port)).flat();
  }

  /** The same by name. */
  flags(port = this.port): Record<string, string> {
    return {
      "--s3-url": `http://127.0.0.1:${port}/${this.name}${this.prefix ? `/${this.prefix}` : ""}`,
      "--s3-region": REGION,
      "--s3-access-key": S3_ACCESS_KEY,
      "--s3-secret-key": S3_SECRET_KEY,
    };
  }

  /** The same as environment variables, which stay when a server restarts with other flags. */
  env(port = this.port): Record<string, string> {
    const variable = (flag: string) => flag.replace("-", "BIDA").replaceAll("-", "_").toUpperCase();
    return Object.fromEntries(Object.entries(this.flags(port)).map(([flag, value]) => [variable(flag), value]));
  }

  /** A part of this bucket that nothing has used yet. It costs no request. */
  part(): Bucket {
    return new Bucket(this.port, this.name, this.keyPrefix + randomUUID());
  }

  /** Every object's key, in order. */
  async keys(): Promise<string[]> {
    const keys: string[] = [];
    for (let more = true; more;) {
      const query = { marker: keys.at(-1) ?? "", prefix: this.keyPrefix };
      const { text } = await signedCall(this.port, "GET", `/${this.name}`, { query });
      keys.push(...[...text.matchAll(/<Key>([^<]*)<\/Key>/g)].map(([, key]) => key!));
      more = text.includes("<IsTruncated>true</IsTruncated>");
    }
    return keys.map((key) => key.slice(this.keyPrefix.length));
  }

  async get(key: string): Promise<Buffer> {
    return (await signedCall(this.port, "GET", this.pathOf(key))).bytes;
  }

  async put(key: string, body: Uint8Array): Promise<void> {
    await signedCall(this.port, "PUT", this.pathOf(key), { body });
  }

  async delete(key: string): Promise<void> {
    await signedCall(this.port, "DELETE", this.pathOf(key));
  }

  private pathOf(key: string): string {
    return `/${this.name}/${this.keyPrefix}${key}`;
  }
}

/** A request with AWS Signature Version 4, which must succeed. `path` must need no escapes, and `query` be sorted. */
async function signedCall(
  port: number,
  method: string,
  path: string,
  { query = {}, body = Buffer.alloc(0) }: { query?: Record<string, string>; body?: Uint8Array } = {},
): Promise<HttpAnswer> {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const scope = [time.slice(0, 8), REGION, "s3", "aws4_request"];
  const signed = { host: `127.0.0.1:${port}`, "x-amz-content-sha256": sha256(body), "x-amz-date": time };
  const names = Object.keys(signed).join(";");
  const lines = Object.entries(signed).map(([name, value]) => `${name}:${value}`);
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== "")).toString();
  const canonical = [method, path, search, ...lines, "", names, sha256(body)].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", time, scope.join("/"), sha256(canonical)].join("\n");
  let signature: Buffer = Buffer.from(`AWS4${S3_SECRET_KEY}`);
  for (const part of [...scope, toSign]) signature = createHmac("sha256", signature).update(part).digest();

  const credential = [S3_ACCESS_KEY, ...scope].join("/");
  const authorization = `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names}, Signature=${signature.toString("hex")}`;
  const url = `http://${signed.host}${path}${search && `?${search}`}`;
  const answer = await httpCall(url, { method, body, headers: { ...signed, authorization } });
  if (answer.status >= 300) throw new Error(`S3 answered ${method} ${path} with ${answer.status}: ${answer.text}`);
  return answer;
}
