import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Changes, type WaitOptions } from "./wait.js";

export const REPO_ROOT = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
export const BIDA_BIN = resolve(REPO_ROOT, process.env.BIDA_BIN ?? "build/bida");

export interface SpawnOptions {
  /** Added to the tests' environment, from which every BIDA_ variable is removed first. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** A command that replaces itself with the program, such as `["prlimit", "--nofile=64"]`. */
  wrapper?: string[];
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** A child process with its output so far. The kernel kills it if the test process dies first. */
export class Process {
  stdout = "";
  stderr = "";
  /** Set once the process has ended and all of its output is in. */
  exit: Exit | undefined;
  readonly child: ChildProcessWithoutNullStreams;
  private readonly changes = new Changes();

  constructor(command: string[], options: SpawnOptions = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("BIDA_"));
    this.child = spawn("setpriv", ["--pdeathsig", "KILL", ...(options.wrapper ?? []), ...command], {
      cwd: options.cwd,
      env: { ...Object.fromEntries(inherited), ...options.env },
    });
    for (const stream of ["stdout", "stderr"] as const) {
      this.child[stream].setEncoding("utf8").on("data", (text: string) => {
        this[stream] += text;
        this.changes.notify();
      });
    }
    // A process may end, or be killed, before it has read its input.
    this.child.stdin.on("error", () => {});
    this.child.on("close", (code, signal) => {
      this.exit = { code, signal, stdout: this.stdout, stderr: this.stderr };
      this.changes.notify();
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  /** Waits until `pattern` matches that stream's output so far. Fails at once if the process ends without it. */
  waitForOutput(stream: "stdout" | "stderr", pattern: RegExp, options?: WaitOptions): Promise<RegExpExecArray> {
    const probe = () => {
      const match = pattern.exec(this[stream]);
      if (!match && this.exit) throw new Error(`The process ended before printing ${pattern}: ${this.describe()}`);
      return match;
    };
    return this.changes.until(probe, { what: () => `${pattern} on ${stream}: ${this.describe()}`, ...options });
  }

  exited(options?: WaitOptions): Promise<Exit> {
    return this.changes.until(() => this.exit, { what: () => `the process to end: ${this.describe()}`, ...options });
  }

  /** Sends the signal, unless the process has ended already, and waits for its end. */
  kill(signal: NodeJS.Signals = "SIGKILL"): Promise<Exit> {
    this.child.kill(signal);
    return this.exited();
  }

  /** Resident memory now. */
  rssBytes(): number {
    return this.statusBytes("VmRSS");
  }

  /** The most resident memory that the process has had. */
  peakRssBytes(): number {
    return this.statusBytes("VmHWM");
  }

  private statusBytes(field: string): number {
    const status = readFileSync(`/proc/${this.pid}/status`, "utf8");
    return Number(new RegExp(`^${field}:\\s*(\\d+) kB`, "m").exec(status)?.[1]) * 1024;
  }

  private describe(): string {
    const state = this.exit ? `exit ${this.exit.signal ?? this.exit.code}` : "running";
    return `${state}\nstdout: ${this.stdout.slice(-1000)}\nstderr: ${this.stderr.slice(-2000)}`;
  }
}

/** Starts `bida ARGS…` with its standard input left open (`child.stdin`). */
export function spawnBida(args: string[], options?: SpawnOptions): Process {
  if (!existsSync(BIDA_BIN)) throw new Error(`${BIDA_BIN} is missing: run scripts/build, or set BIDA_BIN`);
  return new Process([BIDA_BIN, ...args], options);
}

/** Runs `bida ARGS…` to its end, with `input` as all of its standard input. */
export async function runBida(
  args: string[],
  options: SpawnOptions & { input?: string | Uint8Array; timeoutMs?: number } = {},
): Promise<Exit> {
  const command = spawnBida(args, options);
  command.child.stdin.end(options.input);
  try {
    return await command.exited({ timeoutMs: options.timeoutMs });
  } finally {
    await command.kill();
  }
}
