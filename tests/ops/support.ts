import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { removeDir, scratchDir, waitFor, type Connection, type Exit, type Server } from "../harness/index.js";
import { callerOn, foundSeqs } from "../server/support/search.js";
import { numbered, pluck, range } from "../server/support/values.js";

/** A folder that lasts until the test ends. */
export function ownDir(): string {
  const dir = scratchDir();
  onTestFinished(() => removeDir(dir));
  return dir;
}

/** Every file and folder under `dir`, relative to it. */
export const treeOf = (dir: string) => (readdirSync(dir, { recursive: true }) as string[]).sort();

/** Those that the group or others may use. */
export const sharedPaths = (dir: string) => treeOf(dir).filter((path) => statSync(join(dir, path)).mode & 0o077);

export function expectSuccess(exit: Exit, stdout: RegExp): void {
  expect(exit).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(stdout) });
}

export function expectFailure(exit: Exit, stderr: RegExp, code = 1): void {
  expect(exit).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(stderr) });
}

export async function textsOf(server: Server, user: string, chat: string): Promise<string[]> {
  const texts: string[] = [];
  for (let more = true; more;) {
    const page = await server.call(user, "history", { chat, after: texts.length, limit: 1000 });
    expect(pluck(page.messages, "seq")).toEqual(range(texts.length + 1, texts.length + page.messages.length));
    texts.push(...pluck(page.messages, "text"));
    more = page.more;
  }
  return texts;
}

const WRITERS = 4;
const IN_FLIGHT = 4;
const LOAD_ID_PADDING = "-".repeat(100);

/** Writers who each send m1, m2… to a reader of their own, as fast as the server answers. */
export class Load {
  private stopped = false;

  private constructor(private readonly writers: Connection[]) {}

  static async start(servers: Server[]): Promise<Load> {
    const connect = (n: number) => servers[n % servers.length].connect(`writer${n}`);
    const load = new Load(await Promise.all(range(0, WRITERS - 1).map(connect)));
    load.writers.forEach((writer, n) => {
      let sent = 0;
      const fill = () => {
        while (!load.stopped && sent < writer.answers.length + IN_FLIGHT) {
          const text = `m${++sent}`;
          writer.send({ type: "send", id: text + LOAD_ID_PADDING, chat: `user:reader${n}`, text });
        }
      };
      writer.socket.on("message", fill);
      fill();
    });
    return load;
  }

  /** How many messages each writer has had confirmed. */
  get confirmed(): number[] {
    return this.writers.map((writer) => writer.answers.length);
  }

  /** Waits until every writer has had `count` more confirmed. */
  async advance(count: number): Promise<void> {
    const before = this.confirmed;
    await waitFor(() => this.confirmed.every((now, n) => now >= before[n] + count));
  }

  /** Gives the newest event that the first writer has seen. */
  stop() {
    this.stopped = true;
    for (const writer of this.writers) {
      expect([writer.closeCode, writer.ofType("error")]).toEqual([undefined, []]);
      writer.close();
    }
    return this.writers[0].events.at(-1)!;
  }
}

/** Checks each of a Load's chats against what was `confirmed`, and gives the number of messages in all of them. */
export async function expectLoadIntact(server: Server, confirmed: number[]): Promise<number> {
  let total = 0;
  for (const [n, count] of confirmed.entries()) {
    const texts = await textsOf(server, `reader${n}`, `user:writer${n}`);
    expect(texts.length).toBeGreaterThanOrEqual(count);
    expect(texts).toEqual(numbered(1, texts.length));
    const found = (seq: number) => foundSeqs(callerOn(server, `reader${n}`), `"m${seq}"`);
    expect([await found(1), await found(texts.length), await found(texts.length + 1)]).toEqual([
      [1],
      [texts.length],
      [],
    ]);
    // The inbox and the request ids are from the same moment as the chat.
    expect(await server.call(`reader${n}`, "unread")).toMatchObject({ head: texts.length, total: texts.length });
    const trace = (seq: number) =>
      server.post(server.token("admin", { admin: true }), "trace", {
        from: `writer${n}`,
        id: `m${seq}${LOAD_ID_PADDING}`,
      });
    expect((await trace(texts.length)).json.recipients).toMatchObject([{ pos: texts.length }]);
    expect((await trace(texts.length + 1)).status).toBe(404);
    total += texts.length;
  }
  return total;
}
