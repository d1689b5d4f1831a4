import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Connection, type ConnectionOptions, type Frame } from "./connection.js";
import { httpCall, type HttpAnswer, type HttpOptions } from "./http.js";
import { spawnBida, type Exit, type Process, type SpawnOptions } from "./process.js";
import { removeDir, scratchDir } from "./scratch.js";
import { makeToken, TEST_SECRET, type TokenOptions } from "./token.js";

export interface ServerOptions extends SpawnOptions {
  /** Flags for `bida serve`, besides --data and --listen. */
  args?: string[];
  /** Instead of a folder in `dir`. */
  dataDir?: string;
  /** For a server that `args` give TLS: the certificates that its clients trust, as PEM. */
  ca?: string;
}

export interface ConnectOptions extends ConnectionOptions {
  after?: { pos: number; at: number } | "oldest";
  overtake?: boolean;
  /** Instead of a fresh token for the user. */
  token?: string;
  /** Instead of the server's own address: a proxy's, say. */
  url?: string;
}

/** A real `bida serve` on a scratch folder and a free loopback port, both of which it keeps across restarts. */
export class Server {
  /** A scratch folder that goes with the server. Tests may keep their own files in it. */
  readonly dir = scratchDir();
  port = 0;
  private readonly runs: Process[] = [];
  private readonly connections: Connection[] = [];

  private constructor(private options: ServerOptions) {}

  /** Resolves once the server listens. Its secret is TEST_SECRET, unless `env.BIDA_SECRET` is there (even undefined). */
  static async start(options: ServerOptions = {}): Promise<Server> {
    const server = new Server(options);
    try {
      await server.restart();
    } catch (error) {
      await server.dispose();
      throw error;
    }
    return server;
  }

  get dataDir(): string {
    return this.options.dataDir ?? join(this.dir, "data");
  }

  get httpUrl(): string {
    return `${this.options.ca ? "https" : "http"}://127.0.0.1:${this.port}`;
  }

  /** What clients take as their URL: `ws://127.0.0.1:PORT`. */
  get wsUrl(): string {
    return this.httpUrl.replace("http", "ws");
  }

  /** The latest process, for its pid, output and memory. */
  get process(): Process {
    return this.runs.at(-1)!;
  }

  /** Standard error of all runs so far. */
  get logs(): string {
    return this.runs.map((run) => run.stderr).join("");
  }

  /** SIGTERM, then waits for the exit. */
  stop(): Promise<Exit> {
    return this.process.kill("SIGTERM");
  }

  /** SIGKILL, then waits for the exit. */
  kill(): Promise<Exit> {
    return this.process.kill("SIGKILL");
  }

  /** Starts again, after a `stop` if it still runs. Each of `changes` replaces that option from now on. */
  async restart(changes: ServerOptions = {}): Promise<void> {
    await this.runs.at(-1)?.kill("SIGTERM");
    this.options = { ...this.options, ...changes };
    const { args = [], env, cwd, wrapper } = this.options;
    const command = ["serve", "--data", this.dataDir, "--listen", `127.0.0.1:${this.port}`, ...args];
    this.runs.push(spawnBida(command, { cwd, wrapper, env: { BIDA_SECRET: TEST_SECRET, ...env } }));
    const ready = await this.process.waitForOutput("stdout", /^Bida is listening on https?:\/\/127\.0\.0\.1:(\d+)\n/);
    this.port = Number(ready[1]);
  }

  /** Kills the server, drops the connections made through it and removes its folder. */
  async dispose(): Promise<void> {
    for (const connection of this.connections) connection.close();
    await this.runs.at(-1)?.kill();
    removeDir(this.dir);
  }

  token(user: string | number, options: TokenOptions = {}): string {
    return makeToken(user, { secret: this.options.env?.BIDA_SECRET, ...options });
  }

  /** A WebSocket on which nothing has been sent. */
  async open({ url = this.wsUrl, ...options }: ConnectionOptions & { url?: string } = {}): Promise<Connection> {
    const connection = await Connection.open(url, { ca: this.options.ca, ...options });
    this.connections.push(connection);
    return connection;
  }

  /** A WebSocket that has been welcomed as `user`. It acknowledges events unless `autoAck` is false. */
  async connect(user: string, { after, overtake, token, ...options }: ConnectOptions = {}): Promise<Connection> {
    const connection = await this.open({ autoAck: true, ...options });
    await connection.hello(token ?? this.token(user), { after, overtake });
    return connection;
  }

  http(path: string, options?: HttpOptions): Promise<HttpAnswer> {
    return httpCall(this.httpUrl + path, { ca: this.options.ca, ...options });
  }

  /** `POST /v1/TYPE` with exactly this body. */
  post(token: string, type: string, body: unknown = {}): Promise<HttpAnswer> {
    return this.http(`/v1/${type}`, { token, body });
  }

  /** For setting a scene: makes a request over HTTP as `user` under a fresh id, and throws unless it is `ok`. */
  async call(user: string, type: string, fields: object = {}, options?: TokenOptions): Promise<Frame> {
    const answer = await this.post(this.token(user, options), type, { id: randomUUID(), ...fields });
    if (answer.status !== 200) throw new Error(`${type} as ${user} got ${answer.status}: ${answer.text}`);
    return answer.json;
  }

  /** Like `call`, with the admin token of the user "admin". */
  admin(type: string, fields: object = {}): Promise<Frame> {
    return this.call("admin", type, fields, { admin: true });
  }
}
