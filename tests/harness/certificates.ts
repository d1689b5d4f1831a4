import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The paths of two PEM files. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface IssueOptions {
  /** Subject alternative names, as openssl writes them. */
  names?: string;
  /** -1 for a certificate that has expired. */
  days?: number;
  rsa?: boolean;
}

const EC_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];

export function openssl(...args: string[]): void {
  execFileSync("openssl", args, { stdio: "pipe" });
}

/** A certificate authority of the test's own, with its files in `dir`. */
export class Authority {
  readonly files: KeyPair;

  /** With a `parent` it is an intermediate, which puts itself in the chain of what it issues. */
  constructor(
    private readonly dir: string,
    private readonly parent?: Authority,
  ) {
    this.files = this.sign(parent?.files, "basicConstraints = critical, CA:TRUE", {});
  }

  get pem(): string {
    return readFileSync(this.files.cert, "utf8");
  }

  issue({ names = "DNS:localhost, IP:127.0.0.1", ...options }: IssueOptions = {}): KeyPair {
    const pair = this.sign(this.files, `subjectAltName = ${names}`, options);
    if (this.parent) appendFileSync(pair.cert, this.pem);
    return pair;
  }

  private sign(issuer: KeyPair | undefined, extension: string, { days = 30, rsa }: IssueOptions): KeyPair {
    const name = randomUUID();
    const [cert, key, request, extensions] = ["crt", "key", "csr", "ext"].map((end) =>
      join(this.dir, `${name}.${end}`),
    ) as [string, string, string, string];
    writeFileSync(extensions, extension);
    openssl(
      "req",
      ...(rsa ? ["-newkey", "rsa:2048"] : EC_KEY),
      "-noenc",
      "-subj",
      `/CN=${name}`,
      "-keyout",
      key,
      "-out",
      request,
    );
    const signer = issuer ? ["-CA", issuer.cert, "-CAkey", issuer.key] : ["-key", key];
    openssl("x509", "-req", "-in", request, ...signer, "-days", String(days), "-extfile", extensions, "-out", cert);
    return { cert, key };
  }
}

/** The flags that make `bida serve` show this pair. */
export const tlsArgs = ({ cert, key }: KeyPair): string[] => ["--tls-cert", cert, "--tls-key", key];
