// The promise, through the real programs, while they are killed. BIDA_KILL_LINES sets the size: 100000 is a full run.
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor, type Process } from "../harness/index.js";
import { eventsOf, EXIT, queryState, startScene, texts, type Scene } from "./support.js";

const LINES = Number(process.env.BIDA_KILL_LINES ?? 3000);
const KILLS_EACH = 4;
const TIMEOUT_MS = 120_000 + LINES * 5;
const PHRASES = ["你好，世界", "plain English", "👨‍👩‍👧‍👦🎉", '混合 "mixed" \\ 🙂 text'];

const lineAt = (index: number) => `${index} ${PHRASES[index % PHRASES.length]}`;
const allLines = Array.from({ length: LINES }, (_, index) => lineAt(index));
const asInput = (lines: string[]) => lines.map((line) => `${line}\n`).join("");

/** `bida tail` as bob, through all of its lives. */
class Recipient {
  private readonly state: string;
  private readonly lives: Process[] = [];
  private seq = 0;

  constructor(private readonly scene: Scene) {
    this.state = join(scene.server.dir, "bob.db");
    this.start();
  }

  async killAndRestart(): Promise<void> {
    expect((await this.lives.at(-1)!.kill()).signal).toBe("SIGKILL");
    this.start();
  }

  async hasPrinted(count: number): Promise<void> {
    const what = () => `line ${count}, after ${this.seq}: ${this.lives.at(-1)!.stderr}`;
    await waitFor(() => this.seq >= count, { what, timeoutMs: TIMEOUT_MS });
  }

  async expectEverythingOnce(): Promise<void> {
    await this.hasPrinted(LINES);
    await this.lives.at(-1)!.kill();
    const stored = queryState(this.state, "SELECT json FROM messages ORDER BY chat, seq");
    expect(texts(stored.map((row) => JSON.parse(row.json)))).toEqual(allLines);

    // A life may begin by repeating the end of the one before. Otherwise nothing is repeated, and nothing is skipped.
    const printed: string[] = [];
    for (const events of this.lives.map((life) => eventsOf(life.stdout))) {
      if (events.length === 0) continue;
      expect(events[0].seq).toBeLessThanOrEqual(printed.length + 1);
      events.forEach((event, index) => (printed[events[0].seq - 1 + index] = event.text));
    }
    expect(printed).toEqual(allLines);
  }

  private start(): void {
    const tail = this.scene.spawn("bob", ["tail", "--state", this.state]);
    tail.child.stdout.on("data", (text: string) => {
      for (const [, seq] of text.matchAll(/"seq":(\d+)/g)) this.seq = Math.max(this.seq, Number(seq));
    });
    this.lives.push(tail);
  }
}

/** `bida send` as alice. After a kill, its input resumes with the first line that had not entered the outbox. */
class Sender {
  private readonly state: string;
  private process: Process;
  private fed = 0;

  constructor(private readonly scene: Scene) {
    this.state = join(scene.server.dir, "alice.db");
    this.process = this.start();
  }

  feedUpTo(count: number): void {
    this.process.child.stdin.write(asInput(allLines.slice(this.fed, count)));
    this.fed = count;
  }

  async killAndRestart(): Promise<void> {
    expect((await this.process.kill()).signal).toBe("SIGKILL");
    const held = "SELECT frame AS json FROM outbox UNION ALL SELECT json FROM messages";
    const [{ last }] = queryState(this.state, `SELECT max(CAST(json ->> 'text' AS INTEGER)) AS last FROM (${held})`);
    this.fed = last + 1;
    this.process = this.start();
  }

  async finish(): Promise<void> {
    this.feedUpTo(LINES);
    this.process.child.stdin.end();
    expect((await this.process.exited({ timeoutMs: TIMEOUT_MS })).code).toBe(EXIT.ok);
  }

  private start(): Process {
    return this.scene.spawn("alice", ["send", "user:bob", "--state", this.state]);
  }
}

/** Feeds the lines in as many steps as there are kills, and makes each kill while its step's lines are under way. */
async function pipeThroughKills(sender: Sender, recipient: Recipient, kills: (() => Promise<void>)[]) {
  const step = Math.floor(LINES / (kills.length + 1));
  for (const [index, kill] of kills.entries()) {
    sender.feedUpTo(step * (index + 2));
    await recipient.hasPrinted(step * index + 1);
    await kill();
  }
  await sender.finish();
  await recipient.expectEverythingOnce();
}

test(
  "lines arrive once and in order while server, sender and recipient are killed",
  { timeout: TIMEOUT_MS },
  async () => {
    const scene = await startScene();
    const [sender, recipient] = [new Sender(scene), new Recipient(scene)];
    const killServer = async () => {
      await scene.server.kill();
      await scene.server.restart();
    };
    const round = [killServer, () => sender.killAndRestart(), () => recipient.killAndRestart()];
    await pipeThroughKills(sender, recipient, Array(KILLS_EACH).fill(round).flat());
    const { chats } = await scene.server.call("bob", "chats");
    expect(chats).toMatchObject([{ chat: "user:alice", lastSeq: LINES }]);
  },
);

test(
  "a recipient that is killed again and again during a burst stores everything once",
  { timeout: TIMEOUT_MS },
  async () => {
    const scene = await startScene();
    const [sender, recipient] = [new Sender(scene), new Recipient(scene)];
    await pipeThroughKills(
      sender,
      recipient,
      Array(3 * KILLS_EACH).fill(() => recipient.killAndRestart()),
    );
  },
);
