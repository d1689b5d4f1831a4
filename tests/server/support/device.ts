import { expect } from "vitest";
import type { ConnectOptions, Connection, Frame } from "../../harness/index.js";
import type { User } from "./user.js";
import { cursorOf, START } from "./values.js";

/** The least that a correct client does: it keeps a cursor across connections and drops repeats. */
export class Device {
  private readonly connections: Connection[] = [];

  constructor(private readonly user: User) {}

  get connection(): Connection {
    return this.connections.at(-1)!;
  }

  /** The events of all connections so far, without repeats. A gap, or a repeat that differs, fails the test. */
  get events(): Frame[] {
    const saved: Frame[] = [];
    for (const event of this.connections.flatMap((connection) => connection.events)) {
      if (event.pos === saved.length + 1) saved.push(event);
      else expect(event).toEqual(saved[event.pos - 1]);
    }
    return saved;
  }

  /** Drops the connection, if there is one, and resumes from the cursor, which must still be good. */
  async reconnect(options?: ConnectOptions): Promise<void> {
    this.connections.at(-1)?.close();
    await this.connections.at(-1)?.closed();
    const after = cursorOf(this.events.at(-1) ?? START);
    this.connections.push(await this.user.connect({ after, autoAck: true, ...options }));
    expect([this.connection.welcome!.cursor, this.connection.welcome!.reset]).toEqual([after, undefined]);
  }

  /** Waits until the cursor has reached `pos`, and returns the events. */
  async catchUp(pos: number, timeoutMs?: number): Promise<Frame[]> {
    const { connection } = this;
    await connection.until(() => (connection.events.at(-1) ?? connection.welcome!.cursor).pos >= pos, { timeoutMs });
    return this.events;
  }
}
