import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, Process, removeDir, REPO_ROOT, scratchDir, waitFor } from "../../harness/index.js";

export const CLUSTER_SCRIPT = join(REPO_ROOT, "scripts/cluster");
export const PASSWORD = "password-for-tests";

/** A part of `scripts/cluster` that keeps its port across restarts. */
abstract class Service {
  process!: Process;

  constructor(readonly port: number) {}

  protected async run(args: (string | number)[], ready: RegExp): Promise<this> {
    this.process = new Process([CLUSTER_SCRIPT, ...args.map(String)], { env: { PGPASSWORD: PASSWORD } });
    await this.process.waitForOutput("stderr", ready, { timeoutMs: 60_000 });
    return this;
  }
}

export class Nats extends Service {
  readonly url = `nats://127.0.0.1:${this.port}`;

  static async start(): Promise<Nats> {
    return new Nats(await freePort()).resume();
  }

  resume(): Promise<this> {
    return this.run(["nats", this.port], /Server is ready/);
  }

  async kill(): Promise<void> {
    await this.process.kill();
  }
}

export class Postgres extends Service {
  readonly dir = scratchDir();
  private databases = 0;

  private constructor(
    port: number,
    private readonly primary?: Postgres,
  ) {
    super(port);
  }

  /** A standby, if given its primary. */
  static async start(primary?: Postgres): Promise<Postgres> {
    return new Postgres(await freePort(), primary).resume();
  }

  resume(): Promise<this> {
    if (!this.primary) return this.run(["postgres", this.dir, this.port], /ready to accept connections/);
    return this.run(["standby", this.dir, this.port, this.primary.port], /ready to accept read-only connections/);
  }

  /** Ends every process of the server at once, with no checkpoint. */
  async crash(): Promise<void> {
    await this.process.kill("SIGQUIT");
  }

  async dispose(): Promise<void> {
    await this.crash();
    removeDir(this.dir);
  }

  async newDatabase(): Promise<string> {
    const name = `test${++this.databases}`;
    await this.sql(`CREATE DATABASE ${name}`);
    return name;
  }

  /** What `psql` prints: a line for each row. */
  async sql(statement: string, database = "postgres"): Promise<string> {
    const args = ["--no-psqlrc", "--no-align", "--tuples-only", "--command", statement, urlOf(database, this.port)];
    return (await promisify(execFile)("/usr/lib/postgresql/15/bin/psql", args)).stdout.trim();
  }

  /** With a name that no standby has, commits wait until it is changed back to "". */
  async requireStandby(name: string): Promise<void> {
    await this.sql(`ALTER SYSTEM SET synchronous_standby_names = '${name}'`);
    await this.sql("SELECT pg_reload_conf()");
    await waitFor(async () => (await this.sql("SHOW synchronous_standby_names")) === name);
  }

  async promote(): Promise<void> {
    await this.sql("SELECT pg_promote()");
  }
}

/** With several ports, a client takes the one that is the primary. */
export function urlOf(database: string, ...ports: number[]): string {
  return `postgresql://bida:${PASSWORD}@${ports.map((port) => `127.0.0.1:${port}`).join(",")}/${database}`;
}
