import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { BIDA_BIN, Process, waitFor } from "../harness/index.js";
import { testDir } from "./support.js";

/** `bida chat` in a real terminal: a tmux of the test's own. */
export class Terminal {
  private constructor(private readonly socket: string) {}

  static async open(env: Record<string, string>, args: string[] = [], columns = 100): Promise<Terminal> {
    const dir = testDir();
    const terminal = new Terminal(join(dir, "socket"));
    writeFileSync(join(dir, "config"), "set -g status off\nset -g history-limit 10000\n");
    const tmux = new Process(["tmux", "-u", "-D", "-f", join(dir, "config"), "-S", terminal.socket], {
      env: { ...env, TMUX: undefined },
    });
    onTestFinished(async () => void (await tmux.kill("SIGTERM")));
    // Its socket exists a moment before it listens.
    await waitFor(() => terminal.tmux("show-options", "-g", "status").catch(() => false));
    const script =
      'trap : INT; before=$(stty -g); "$@"; status=$?; [ "$(stty -g)" = "$before" ] && echo "exit $status"; cat';
    const command = ["sh", "-c", script, "sh", BIDA_BIN, "chat", ...args];
    await terminal.tmux("new-session", "-d", "-x", String(columns), "-y", "30", ...command);
    await terminal.shows(/>\s*$/);
    return terminal;
  }

  async tmux(...args: string[]): Promise<string> {
    return (await promisify(execFile)("tmux", ["-u", "-N", "-S", this.socket, ...args])).stdout;
  }

  async type(text: string): Promise<void> {
    await this.tmux("send-keys", "-l", "--", text);
  }

  async press(...keys: string[]): Promise<void> {
    await this.tmux("send-keys", ...keys);
  }

  enter(line: string): Promise<void> {
    return this.type(`${line}\r`);
  }

  /** The scrollback and the screen, with times of day left out. */
  async text(): Promise<string> {
    return withoutTimes(await this.tmux("capture-pane", "-p", "-S", "-")).trimEnd();
  }

  /** Waits until the text holds or matches `wanted`, and returns the text. "exit N" also means a restored terminal. */
  async shows(wanted: string | RegExp): Promise<string> {
    let text = "";
    const probe = async () => {
      text = await this.text();
      return typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);
    };
    await waitFor(probe, { what: () => `${wanted} in the terminal:\n${text}` });
    return text;
  }
}

export const withoutTimes = (text: string): string => text.replace(/(#[\d?]+) (\d{4}-\d\d-\d\d )?\d\d:\d\d /g, "$1 ");
