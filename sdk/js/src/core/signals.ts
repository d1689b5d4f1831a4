import type { ServerFrame } from "../protocol.js";

const TYPING_LASTS_MS = 6000;

export interface Typist {
  chat: string;
  user: string;
}

/** Who is typing and who is online. None of it is stored, and it ends with the connection. */
export class Signals {
  /** Both are replaced on each change, never changed in place. */
  typing: readonly (Typist & { until: number })[] = [];
  presence: ReadonlyMap<string, boolean> = new Map();

  get deadline(): number {
    return this.typing[0]?.until ?? Infinity;
  }

  tick(now: number): void {
    if (now >= this.deadline) this.typing = this.typing.filter(({ until }) => until > now);
  }

  take(frame: ServerFrame, now: number): void {
    if (frame.type === "presence") this.presence = new Map(this.presence).set(frame.user, frame.online);
    if (frame.type !== "typing" && frame.type !== "message") return;
    const { chat, from } = frame;
    const others = this.typing.filter((typist) => typist.chat !== chat || typist.user !== from);
    if (frame.type === "typing" && frame.on !== false) others.push({ chat, user: from, until: now + TYPING_LASTS_MS });
    else if (others.length === this.typing.length) return;
    this.typing = others;
  }

  /** Forgets the users who are no longer watched. */
  keepPresenceOf(users: readonly string[]): void {
    this.presence = new Map([...this.presence].filter(([user]) => users.includes(user)));
  }

  clear(): void {
    this.typing = [];
    this.presence = new Map();
  }
}
