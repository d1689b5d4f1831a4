import { randomInt } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { waitFor, type Frame, type Server } from "../../harness/index.js";

const TICK_MS = 20;
const TICKS_BETWEEN_HOPS = 25;
const MAX_UNANSWERED = 4;
const CONNECT_TIMEOUT_MS = 2000;
const SETTLE_TIMEOUT_MS = 60_000;

/** The least that a correct client does: an outbox that it sends again in order, and a cursor. */
export class Client {
  /** Its inbox from the start, without repeats. */
  readonly events: Frame[] = [];
  /** The `ok` of each send, in the order sent. */
  readonly confirmed: Frame[] = [];
  readonly outbox: Frame[] = [];
  readonly byes: string[] = [];
  /** All that the promise rules out. */
  readonly faults: string[] = [];
  sending = true;
  /** How many sends it makes at once. */
  volley = 1;
  private socket: WebSocket | undefined;
  private sent = 0;
  private readonly timer = setInterval(() => this.tick(), TICK_MS);

  /** It stays on the first node while that works, unless it `hops`. It writes to `chats` in turn. */
  constructor(
    readonly user: string,
    private readonly nodes: Server[],
    private readonly chats: string[],
    private readonly hops: boolean,
  ) {
    onTestFinished(() => {
      clearInterval(this.timer);
      this.socket?.terminate();
    });
  }

  get messages(): Frame[] {
    return this.events.filter((event) => event.type === "message");
  }

  /** Puts a request into the outbox, behind those that are there. */
  request(frame: Frame): void {
    this.outbox.push(frame);
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  private tick(): void {
    if (!this.socket) return this.connect();
    if (this.socket.readyState !== WebSocket.OPEN) return;
    if (this.hops && this.sending && randomInt(TICKS_BETWEEN_HOPS) === 0) return this.socket.terminate();
    if (!this.sending || this.chats.length === 0 || this.outbox.length >= MAX_UNANSWERED * this.volley) return;
    for (let made = 0; made < this.volley; made++) {
      const id = `${this.user}-${++this.sent}`;
      this.request({ type: "send", id, chat: this.chats[this.sent % this.chats.length], text: id });
    }
  }

  private connect(): void {
    const node = this.nodes[0];
    const socket = new WebSocket(`${node.wsUrl}/v1/ws`, { handshakeTimeout: CONNECT_TIMEOUT_MS });
    this.socket = socket;
    socket.on("error", () => {});
    socket.on("open", () => {
      const { pos = 0, at = 0 } = this.events.at(-1) ?? ({} as Frame);
      socket.send(
        JSON.stringify([{ type: "hello", token: node.token(this.user), after: { pos, at } }, ...this.outbox]),
      );
    });
    socket.on("message", (data) => {
      const saved = this.events.length;
      for (const frame of JSON.parse(data.toString())) this.receive(frame);
      if (this.events.length > saved) socket.send(JSON.stringify({ type: "ack", pos: this.events.length }));
    });
    socket.on("close", () => {
      this.nodes.push(this.nodes.shift()!);
      this.socket = undefined;
    });
  }

  private receive(frame: Frame): void {
    const fault = (what: string) => void this.faults.push(`${what}: ${JSON.stringify(frame)}`);
    if (frame.type === "bye") {
      this.byes.push(frame.code);
    } else if (frame.type === "welcome") {
      if (frame.reset) fault("a reset");
    } else if (frame.type === "ok") {
      if (this.outbox.shift()?.id !== frame.id) fault("an answer out of order");
      this.confirmed.push(frame);
    } else if (frame.pos === this.events.length + 1) {
      this.events.push(frame);
    } else if (JSON.stringify(frame) !== JSON.stringify(this.events[frame.pos - 1])) {
      fault("neither the next event nor a repeat");
    }
  }
}

/** Users who all write to one group, and each to a partner. All but the first two hop between the nodes. */
export class Crowd {
  static readonly chat = "group:crowd";

  private constructor(readonly clients: Client[]) {}

  static async start(nodes: Server[], size = 6): Promise<Crowd> {
    const users = Array.from({ length: size }, (_, index) => `u${index}`);
    await nodes[0].admin("group.create", { group: "crowd", members: users });
    const client = (user: string, index: number) => {
      const order = index % 2 === 0 ? [...nodes] : [...nodes].reverse();
      return new Client(user, order, [Crowd.chat, `user:${users[index ^ 1]}`], index >= 2);
    };
    const crowd = new Crowd(users.map(client));
    await crowd.progress();
    return crowd;
  }

  get byes(): string[] {
    return this.clients.flatMap((client) => client.byes);
  }

  /** Waits until each of `clients` has had some more sends confirmed: more than can have been under way. */
  async progress(clients = this.clients): Promise<void> {
    const goals = clients.map((client) => client.confirmed.length + 3 * MAX_UNANSWERED);
    const reached = () => clients.every((client, index) => client.confirmed.length >= goals[index]);
    await waitFor(reached, { what: () => `progress; byes: ${this.byes.slice(-5)}`, timeoutMs: SETTLE_TIMEOUT_MS });
  }

  /** Stops sending, and expects everyone to end up with every message once, in order, and as it was confirmed. */
  async expectEverythingOnce(): Promise<void> {
    for (const client of this.clients) client.sending = false;
    const faults = () => this.clients.flatMap((client) => client.faults);
    const settled = (client: Client) =>
      client.outbox.length === 0 && client.messages.length >= this.confirmedFor(client).length;
    await waitFor(() => faults().length > 0 || this.clients.every(settled), { timeoutMs: SETTLE_TIMEOUT_MS });
    expect(faults()).toEqual([]);

    const brief = ({ id, seq, at }: Frame) => `${id} seq ${seq} at ${at}`;
    for (const client of this.clients) {
      const { messages } = client;
      for (const sender of this.clients) {
        const received = messages.filter((message) => message.from === sender.user);
        expect(received.map(brief)).toEqual(this.confirmedFor(client, [sender]).map(brief));
      }
      for (const chat of new Set(messages.map((message) => message.chat))) {
        const seqs = messages.filter((message) => message.chat === chat).map((message) => message.seq);
        expect(seqs).toEqual(seqs.map((_, index) => index + 1));
      }
    }
  }

  private confirmedFor(reader: Client, senders = this.clients): Frame[] {
    const reaches = (sender: Client, ok: Frame) =>
      sender === reader || ok.chat === Crowd.chat || ok.chat === `user:${reader.user}`;
    return senders.flatMap((sender) => sender.confirmed.filter((ok) => reaches(sender, ok)));
  }
}
