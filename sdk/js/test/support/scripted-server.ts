import type { ConnectionEvents, Transport } from "../../src/node.js";

const QUERY_TYPES = ["history", "chats", "members", "blocks", "unread"];
const CONTROL_TYPES = ["hello", "ack", "ping", "token", "typing", "watch"];

/** One connection as the scripted server sees it. */
export class Peer {
  closed = false;
  frames: any[] = [];
  /** Since the script last looked. */
  writes: any[] = [];
  acked = 0;
  highestPos = 0;
  unanswered: any[] = [];

  constructor(readonly events: ConnectionEvents) {}

  receive(text: string) {
    for (const frame of JSON.parse(text)) {
      this.frames.push(frame);
      if (frame.type === "ack") this.acked = Math.max(this.acked, frame.pos);
      if (CONTROL_TYPES.includes(frame.type)) continue;
      this.unanswered.push(frame);
      if (!QUERY_TYPES.includes(frame.type)) this.writes.push(frame);
    }
  }

  push(given: any[]) {
    const frames = given.map((frame) => (frame.pos ? { at: 1000 + frame.pos, ...frame } : frame));
    for (const frame of frames) {
      this.highestPos = Math.max(this.highestPos, frame.pos ?? (frame.type === "welcome" ? frame.head : 0));
      if (frame.type === "ok" || frame.type === "error") {
        this.unanswered = this.unanswered.filter(({ id }) => id !== frame.id);
      }
    }
    if (!this.closed) this.events.message(JSON.stringify(frames));
    if (frames.at(-1)?.type === "bye") this.cut();
  }

  cut() {
    if (!this.closed) this.events.close();
    this.closed = true;
  }
}

/** The server of tests/exchanges/README.md: it answers pings and queries, and leaves the rest to the script. */
export class ScriptedServer {
  state: any = { chats: [], history: {}, members: {}, pageItems: 1000, head: null, silent: false };
  readonly peers: Peer[] = [];
  /** Picks the queries that get an error in place of their answer. */
  isDamaged: (query: any, answer: any) => unknown = () => false;

  readonly transport: Transport = (_url, events) => {
    const peer = new Peer(events);
    this.peers.push(peer);
    const send = (text: string) => {
      peer.receive(text);
      const pinged = JSON.parse(text).some((frame) => frame.type === "ping");
      queueMicrotask(() => {
        if (pinged && !this.state.silent) peer.push([{ type: "pong", head: peer.highestPos }]);
        this.answerQueries(peer);
      });
    };
    return { send, close: () => (peer.closed = true) };
  };

  answerQueries(peer: Peer) {
    while (!this.state.silent && !peer.closed && QUERY_TYPES.includes(peer.unanswered[0]?.type)) {
      const query = peer.unanswered[0];
      const head = Math.max(this.state.head ?? 0, peer.highestPos);
      const answer = this.answer(query);
      const isDamaged = this.isDamaged(query, answer);
      const fields = isDamaged
        ? { type: "error", code: "damaged", message: "Unreadable" }
        : { type: "ok", head, ...answer };
      peer.push([{ id: query.id, ...fields }]);
    }
  }

  private answer({ type, chat, page, before = Infinity, after, limit = type === "chats" ? 100 : 50 }) {
    const { chats, history, members, pageItems } = this.state;
    const size = Math.min(limit, pageItems);
    if (type === "members") return { members: members[chat] ?? [] };
    if (type === "blocks") return { users: [] };
    if (type === "history" && after !== undefined) {
      const newer = (history[chat] ?? []).filter(({ seq }) => seq > after);
      return { messages: newer.slice(0, size), more: newer.length > size };
    }
    if (type === "history") {
      const older = (history[chat] ?? []).filter(({ seq }) => seq < before);
      return { messages: older.slice(-size), more: older.length > size };
    }
    const listed = chats.filter((entry) => !chat || entry.chat === chat);
    const end = Number(page ?? 0) + size;
    return { chats: listed.slice(end - size, end), next: end < listed.length ? String(end) : undefined };
  }
}
