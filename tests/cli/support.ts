import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { removeDir, runBida, scratchDir, Server, spawnBida, waitFor, type Process } from "../harness/index.js";

export const EXIT = { ok: 0, failure: 1, usage: 2, unauthorized: 3, refused: 4, unfinished: 5, noMatch: 7 };

/** A folder that goes when the test ends. */
export function testDir(): string {
  const dir = scratchDir();
  onTestFinished(() => removeDir(dir));
  return dir;
}

/** A server for this test, and its users' command lines. Their default state files go in the server's folder. */
export async function startScene(args: string[] = []) {
  const server = await Server.start({ args: ["--user-groups", "--rate-limit", "0", ...args] });
  const started: Process[] = [];
  onTestFinished(async () => {
    await Promise.all(started.map((process) => process.kill()));
    await server.dispose();
  });
  const env = (user: string) => ({
    BIDA_URL: server.wsUrl,
    BIDA_TOKEN: server.token(user, { admin: user === "admin" }),
    XDG_STATE_HOME: server.dir,
  });
  return {
    server,
    env,
    run: (user: string, args: string[], input?: string | Uint8Array) => runBida(args, { env: env(user), input }),
    spawn(user: string, args: string[], wrapper?: string[]) {
      started.push(spawnBida(args, { env: env(user), wrapper }));
      return started.at(-1)!;
    },
    /** A chat's newest messages, as the server has them. */
    history: async (user: string, chat: string): Promise<any[]> =>
      (await server.call(user, "history", { chat, limit: 1000 })).messages,
    say: (user: string, chat: string, text: string) => server.call(user, "send", { chat, text }),
  };
}

export type Scene = Awaited<ReturnType<typeof startScene>>;

export const texts = (messages: any[]): string[] => messages.map((message) => message.text);

/** The whole lines of some output. */
export const linesOf = (output: string): string[] => output.split("\n").slice(0, -1);

export const eventsOf = (output: string): any[] => linesOf(output).map((line) => JSON.parse(line));

/** Waits until `bida tail` has printed at least `count` events, and returns them all. */
export async function tailed(tail: Process, count: number): Promise<any[]> {
  await waitFor(() => linesOf(tail.stdout).length >= count, { what: () => `${count} lines from tail: ${tail.stderr}` });
  return eventsOf(tail.stdout);
}

/** Queries a copy of a state file, so that recovering from a kill is still left to the next `bida`. */
export function queryState(path: string, sql: string): any[] {
  const copy = join(testDir(), "copy.db");
  for (const suffix of ["", "-wal"]) if (existsSync(path + suffix)) copyFileSync(path + suffix, copy + suffix);
  const output = execFileSync("sqlite3", ["-json", copy, sql], { encoding: "utf8", maxBuffer: Infinity });
  return JSON.parse(output || "[]");
}
