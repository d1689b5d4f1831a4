import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { Files, Server, type Connection, type Frame, type HttpAnswer, type HttpOptions } from "../../harness/index.js";

export interface Call {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body?: any;
  answer: Pick<HttpAnswer, "status" | "headers" | "json">;
}

export interface Conversation {
  sent: any[];
  received: string[];
}

/** All that went to and from the server: over HTTP, over WebSockets, and in its calls to the back end. */
export class Traffic {
  readonly calls: Call[] = [];
  readonly conversations: Conversation[] = [];
  readonly hooks: Call[] = [];

  /** Runs `visit` on a server of its own with these flags. */
  async record(args: string[], visit: (server: RecordedServer) => Promise<void>): Promise<void> {
    const server = await Server.start({ args });
    await visit(new RecordedServer(server, this)).finally(() => server.dispose());
  }

  /** Like `record`, with a back end that takes every webhook and answers checks with `judge`. */
  async recordWithBackEnd(
    args: string[],
    judge: (check: any) => object,
    visit: (server: RecordedServer) => Promise<void>,
  ): Promise<void> {
    const backEnd = createServer(async (request, response) => {
      const body = await json(request).catch(() => undefined);
      if (!body) return; // The server was stopped halfway.
      const { method = "", url: path = "", headers } = request;
      const answer = { status: 200, headers: {}, json: path === "/check" ? judge(body) : undefined };
      this.hooks.push({ method, path, headers, body, answer });
      response.end(JSON.stringify(answer.json));
    });
    await once(backEnd.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(backEnd.address() as AddressInfo).port}`;
    const hooks = ["--webhook-url", `${url}/webhook`, "--check-url", `${url}/check`, "--check-timeout", "30s"];
    const secret = ["--webhook-secret", `whsec_${randomBytes(32).toString("base64")}`];
    await this.record([...args, ...hooks, ...secret], visit).finally(() => backEnd.close());
  }
}

/** Makes a request under a fresh id, and returns its `ok` or `error`. */
export type Ask = (type: string, fields?: object) => Promise<Frame>;

export class RecordedServer {
  constructor(
    readonly server: Server,
    readonly traffic: Traffic,
  ) {}

  /** The users "admin" and "support" have those roles. */
  token(user: string): string {
    return this.server.token(user, { claims: ["admin", "support"].includes(user) ? { role: user } : {} });
  }

  async http(path: string, options: HttpOptions = {}): Promise<HttpAnswer> {
    const answer = await this.server.http(path, options);
    const { body, method = body === undefined ? "GET" : "POST", headers = {} } = options;
    this.traffic.calls.push({ method, path, headers, body, answer });
    return answer;
  }

  post(user: string, type: string, body: object): Promise<HttpAnswer> {
    return this.http(`/v1/${type}`, { token: this.token(user), body });
  }

  /** The routes under /v1/files. Without a user, the token is a bad one. */
  files(user?: string): Files {
    // `Files` needs only `http` of its server.
    return new Files(this as unknown as Server, user ? this.token(user) : "bad");
  }

  async open(autoAck = true): Promise<Connection> {
    const connection = await this.server.open({ autoAck });
    const answer = { status: 101, headers: {}, json: undefined };
    this.traffic.calls.push({ method: "GET", path: "/v1/ws", headers: {}, answer });
    const sent: unknown[] = [];
    const send = connection.send.bind(connection);
    connection.send = (message) => (sent.push(message), send(message));
    this.traffic.conversations.push({ sent, received: connection.texts });
    return connection;
  }

  async connect(user: string, hello: object = {}): Promise<Connection> {
    const connection = await this.open();
    await connection.hello(this.token(user), hello);
    return connection;
  }

  overHttp = async (user: string): Promise<Ask> => {
    return async (type, fields) => (await this.post(user, type, { id: randomUUID(), ...fields })).json;
  };

  overWebSocket = async (user: string): Promise<Ask> => {
    const connection = await this.connect(user);
    return (type, fields) => connection.request(type, fields);
  };
}
