import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { Files, type ConnectOptions, type Frame, type Server, type TokenOptions } from "../../harness/index.js";

export type Transport = "WebSocket" | "HTTP";

const HTTP_STATUS: Record<string, number> = {
  invalid: 400,
  unauthorized: 401,
  token_expired: 401,
  banned: 401,
  revoked: 401,
  forbidden: 403,
  rejected: 403,
  not_found: 404,
  unknown_type: 404,
  exists: 409,
  id_conflict: 409,
  conflict: 409,
  too_large: 413,
  rate_limited: 429,
  too_many_connections: 429,
  damaged: 500,
  unavailable: 503,
  shutdown: 503,
};

/** Someone with a token. Each request takes a connection of its own, and none acknowledges anything. */
export class User {
  readonly token: string;
  /** What others call their direct chat with this user. */
  readonly chat: string;
  readonly files: Files;

  constructor(
    private readonly server: Server,
    readonly name: string,
    private readonly transport: Transport = "HTTP",
    tokenOptions?: TokenOptions,
  ) {
    this.token = server.token(name, tokenOptions);
    this.chat = `user:${name}`;
    this.files = new Files(server, this.token);
  }

  /** The `ok`, `error` or `bye` for a request, which gets a fresh id unless `fields` has one. */
  ask(type: string, fields: object = {}): Promise<Frame> {
    return this.askRaw(type, JSON.stringify({ id: randomUUID(), ...fields }));
  }

  /** The same for a body that `JSON.stringify` would not write. It must have at least one field. */
  async askRaw(type: string, body: string): Promise<Frame> {
    return this.transport === "HTTP" ? this.overHttp(type, body) : this.overWebSocket(type, body);
  }

  /** "ok", or the code of the refusal. */
  async verdict(type: string, fields?: object): Promise<string> {
    const answer = await this.ask(type, fields);
    return answer.code ?? answer.type;
  }

  /** A request that must succeed. */
  async must(type: string, fields?: object): Promise<Frame> {
    const answer = await this.ask(type, fields);
    expect(answer.type, `${type}: ${answer.code}, ${answer.message}`).toBe("ok");
    return answer;
  }

  send(chat: string, text: string, fields?: object): Promise<Frame> {
    return this.must("send", { chat, text, ...fields });
  }

  /** Sends a message that holds these files and nothing else. */
  sendFiles(chat: string, ...files: string[]): Promise<Frame> {
    return this.must("send", { chat, files: files.map((file) => ({ file })) });
  }

  /** Uploads a file, sends it, and gives its id. */
  async uploadAndSend(chat: string, content: Uint8Array | string = "a file"): Promise<string> {
    const file = await this.files.upload(content);
    await this.sendFiles(chat, file);
    return file;
  }

  /** Sends the texts in order, pipelined on one WebSocket, and returns their `ok`s. */
  async sendAll(chat: string, texts: string[]): Promise<Frame[]> {
    const connection = await this.connect();
    for (const text of texts) connection.send({ type: "send", id: randomUUID(), chat, text });
    await connection.until(() => connection.answers.length === texts.length);
    connection.close();
    expect(connection.ofType("error")).toEqual([]);
    return connection.answers;
  }

  /** A device, which acknowledges nothing unless `autoAck` is set. */
  connect(options?: ConnectOptions) {
    return this.server.connect(this.name, { token: this.token, autoAck: false, ...options });
  }

  async history(chat: string, fields?: object): Promise<any[]> {
    return (await this.must("history", { chat, limit: 1000, ...fields })).messages;
  }

  /** The chat's entry in this user's list, if it has one. */
  async entry(chat: string): Promise<any> {
    return (await this.must("chats", { chat })).chats[0];
  }

  async head(): Promise<number> {
    return (await this.must("unread")).head;
  }

  /** Every event that the inbox keeps. Read by an admin `as` this user, so that it is no acknowledgement. */
  async inbox(): Promise<Frame[]> {
    const adminToken = this.server.token("admin", { admin: true });
    const events: Frame[] = [];
    for (let after = "oldest"; ;) {
      const page = await this.server.post(adminToken, "events", { as: this.name, after, waitMs: 0 });
      expect(page.status, page.text.slice(0, 200)).toBe(200);
      events.push(...page.json.events);
      after = page.json.cursor;
      if (page.json.cursor.pos >= page.json.head) return events;
    }
  }

  private async overHttp(type: string, body: string): Promise<Frame> {
    const { status, json, text } = await this.server.post(this.token, type, body);
    expect(status, text.slice(0, 200)).toBe(json?.type === "ok" ? 200 : HTTP_STATUS[json?.code]);
    return json;
  }

  private async overWebSocket(type: string, body: string): Promise<Frame> {
    const connection = await this.server.open();
    connection.send({ type: "hello", token: this.token });
    connection.send(`{"type":"${type}",${body.slice(1)}`);
    const answer = await connection.until(() => connection.answers[0] ?? connection.ofType("bye")[0]);
    connection.close();
    return answer;
  }
}
