import { expect, onTestFinished, vi } from "vitest";
import { Bida, memoryStorage, type Options } from "../../src/node.js";
import { ScriptedServer, type Peer } from "./scripted-server.js";

const CONNECT_WITHIN_MS = 60_000;
const CONNECT_POLL_MS = 50;

const isEmpty = (value) => !value || (typeof value === "object" && Object.keys(value).length === 0);

/** The parts of `actual` that `expected` names, so that comparing the two is the README's matching. */
function project(actual, expected) {
  if (expected === null) return isEmpty(actual) ? null : actual;
  if (typeof expected !== "object" || typeof actual !== "object" || actual === null) return actual;
  if (Array.isArray(actual)) return actual.map((item, index) => project(item, expected[index]));
  return Object.fromEntries(Object.entries(expected).map(([name, part]) => [name, project(actual[name], part)]));
}

function match(actual, expected) {
  expect(project(actual, expected)).toEqual(expected);
}

const expand = (write) => (write.text?.repeat > 0 ? { ...write, text: "x".repeat(write.text.repeat) } : write);

/** A client in virtual time, facing a scripted server. `play` takes the steps of tests/exchanges/README.md. */
export class Exchange {
  bida!: Bida;
  peer!: Peer;
  readonly server = new ScriptedServer();
  readonly disk = memoryStorage();
  private token = "t1";
  private diskFails = false;
  private handlerFails = false;
  private resets: string[] = [];
  private handled: object[] = [];
  private kill = () => {};

  private constructor(private readonly options: Partial<Options>) {}

  static async start(options: Partial<Options> = {}) {
    vi.useFakeTimers();
    const exchange = new Exchange(options);
    onTestFinished(async () => {
      await exchange.bida.close();
      vi.useRealTimers();
    });
    await exchange.open();
    return exchange;
  }

  async play(...steps: object[]) {
    for (const [index, step] of steps.entries()) {
      const [[name, argument]] = Object.entries(step);
      try {
        await this.steps[name](argument);
        await this.settle();
      } catch (error: any) {
        error.message = `step ${index + 1} (${name}): ${error.message}`;
        throw error;
      }
    }
  }

  async settle() {
    await vi.advanceTimersByTimeAsync(0);
    if (this.peer) this.server.answerQueries(this.peer);
    await vi.advanceTimersByTimeAsync(0);
  }

  private readonly steps = {
    write: (frame) => this.bida.write(expand(frame)),
    refuse: ({ write, code = expect.any(String) }) =>
      expect(this.bida.write(expand(write))).rejects.toMatchObject({ code }),
    retry: async ({ id, sameId }) => expect((await this.bida.retry(id)).id === id).toBe(sameId),
    discard: (id) => this.bida.discard(id),
    follow: (chat) => this.bida.chat(chat).messages.subscribe(() => {}),
    loadOlder: (chat) => this.bida.chat(chat).loadOlder(),
    token: (token) => (this.token = token),
    handler: (state) => (this.handlerFails = state === "failing"),
    restart: async () => {
      this.kill();
      await this.bida.close();
      await this.open();
    },
    connect: (step) => this.connect(step),
    push: (frames) => this.peer.push(frames),
    cut: () => this.peer.cut(),
    wait: (ms) => vi.advanceTimersByTimeAsync(ms),
    disk: (state) => (this.diskFails = state === "failing"),
    server: (fields) => Object.assign(this.server.state, fields),
    sent: (writes) => match(this.peer.writes.splice(0), writes),
    acked: (pos) => {
      expect(this.peer.acked).toBe(pos);
      this.peer.acked = 0;
    },
    expect: async (expected) => {
      // The first look at a chat starts the read of its messages.
      this.visible(expected);
      await this.settle();
      match(this.visible(expected), expected);
    },
  };

  private async open() {
    let killed = false;
    this.kill = () => (killed = true);
    this.resets = [];
    this.handled = [];
    const write = async (changes) => {
      if (this.diskFails || killed) throw new DOMException("The disk is full", "QuotaExceededError");
      await this.disk.write(changes);
    };
    this.bida = await Bida.open({
      url: "ws://127.0.0.1",
      user: "alice",
      token: () => this.token,
      transport: this.server.transport,
      storage: { ...this.disk, write },
      onMessage: (message) => {
        if (this.handlerFails) throw new Error("The handler is failing");
        this.handled.push(message);
      },
      ...this.options,
    });
    this.bida.onReset((reason) => this.resets.push(reason));
    await this.settle();
  }

  private async connect({ hello = {}, welcome = {} }: any) {
    const dialled = () => this.server.peers.findLast((peer) => !peer.closed && peer !== this.peer);
    for (let ms = 0; !dialled() && ms < CONNECT_WITHIN_MS; ms += CONNECT_POLL_MS) {
      await vi.advanceTimersByTimeAsync(CONNECT_POLL_MS);
    }
    expect(dialled(), "a new connection").toBeDefined();
    this.peer = dialled()!;
    this.peer.events.open();
    match(this.peer.frames, [{ type: "hello", ...hello }]);
    if (!welcome) return;
    const { after } = this.peer.frames[0];
    const cursor = welcome.cursor ?? (typeof after === "object" ? after : { pos: 0, at: 0 });
    this.peer.push([{ type: "welcome", user: "alice", cursor, head: cursor.pos, limits: {}, ...welcome }]);
  }

  private visible({ messages = {}, members = {} }) {
    const { bida } = this;
    const { state, reason } = bida.status.get();
    const perChat = (chats, read) => Object.fromEntries(Object.keys(chats).map((id) => [id, read(bida.chat(id))]));
    const plain = (message) => ({
      ...message,
      state: ["delivered", "read"].includes(message.state) ? "sent" : message.state,
      error: message.error?.code,
    });
    return {
      link: this.peer && !this.peer.closed ? "up" : "down",
      stopped: state === "stopped" && reason?.code,
      chats: bida.chats.get(),
      unread: bida.unread.get(),
      messages: perChat(messages, (chat) => chat.messages.get().map(plain)),
      members: perChat(members, (chat) => chat.members.get()),
      failed: bida.outbox.get().flatMap((item) => (item.error ? { ...plain(item), reason: item.error.message } : [])),
      resets: this.resets,
      handled: this.handled,
    };
  }
}
