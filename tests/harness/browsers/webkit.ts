import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { Process } from "../process.js";
import { scratchDir } from "../scratch.js";
import { WAIT_TIMEOUT_MS, waitFor } from "../wait.js";
import { inputActions, VIEWPORT, type BrowserDriver, type ProfileDriver, type TabDriver } from "./driver.js";
import { privateHome, removeHome, START_TIMEOUT_MS } from "./home.js";

type Command = (method: string, path: string, body?: object) => Promise<any>;

/** WebKitGTK's MiniBrowser on a virtual display, through `WebKitWebDriver`. It makes no requests of its own. */
export async function driveWebKit(): Promise<BrowserDriver> {
  const home = scratchDir();
  const xvfb = new Process(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24"]);
  const close = async () => {
    // After SIGTERM, Xvfb removes its socket.
    await xvfb.kill("SIGTERM");
    removeHome(home);
  };
  try {
    const [, display] = await xvfb.waitForOutput("stdout", /^(\d+)\n/, { timeoutMs: START_TIMEOUT_MS });
    const env = { ...privateHome(home), DISPLAY: `:${display}`, WEBKIT_DISABLE_COMPOSITING_MODE: "1" };
    return { newProfile: () => driveProfile(env), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** A driver has one session at a time, which is a browser process of its own with its storage in memory. */
async function driveProfile(env: Record<string, string | undefined>): Promise<ProfileDriver> {
  const driver = new Process(["WebKitWebDriver", "--host=127.0.0.1", "--port=0"], { env });
  const port = await waitFor(() => listeningPort(driver), { what: "WebKitWebDriver to listen" });
  const command: Command = async (method, path, body) => {
    const timeoutMs = path === "/session" ? START_TIMEOUT_MS : WAIT_TIMEOUT_MS;
    const request = { method, body: JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
    try {
      const answer = await fetch(`http://127.0.0.1:${port}${path}`, request);
      const { value } = await answer.json();
      if (!answer.ok) throw new Error(`${value.error}: ${value.message}`);
      return value;
    } catch (cause) {
      throw new Error(`${method} ${path} ${request.body?.slice(-200)} failed: ${cause}\n${driver.stderr}`);
    }
  };
  const alwaysMatch = { timeouts: { script: WAIT_TIMEOUT_MS, pageLoad: WAIT_TIMEOUT_MS } };
  const { sessionId } = await command("POST", "/session", { capabilities: { alwaysMatch } });
  const session: Command = (method, path, body) => command(method, `/session/${sessionId}${path}`, body);

  // The session's first window stays blank and open, because closing the last one would end the session.
  const blank: string = await session("GET", "/window");
  let current = blank;
  const errors: string[] = [];
  const inWindow =
    (handle: string): Command =>
    async (method, path, body) => {
      if (current !== handle) await session("POST", "/window", { handle });
      current = handle;
      return session(method, path, body);
    };
  return {
    async newTab() {
      // MiniBrowser never shows a tab that the driver has opened, and input to a hidden page gets no answer.
      const { handle } = await inWindow(blank)("POST", "/window/new", { type: "window" });
      await inWindow(handle)("POST", "/window/rect", VIEWPORT);
      return driveTab(inWindow(handle), handle, errors);
    },
    errors: () => errors,
    close: () => session("DELETE", "").finally(() => driver.kill()),
  };
}

/**
 * WebDriver has no log of a page's errors. This starts one at the first evaluation in each page, and each evaluation
 * brings back what it has gained. It misses what was thrown before the first or after the last.
 */
const KEEP_ERRORS = `
  if (!window.uncaught) {
    window.uncaught = [];
    addEventListener("error", ({ message }) => uncaught.push(message));
    addEventListener("unhandledrejection", ({ reason }) => uncaught.push(String(reason)));
  }`;

function driveTab(command: Command, handle: string, errors: string[]): TabDriver {
  const perform = (actions: object[]) => command("POST", "/actions", { actions });
  return {
    goto: (url) => command("POST", "/url", { url }),
    reload: () => command("POST", "/refresh", {}),
    async evaluate(expression) {
      const script = `${KEEP_ERRORS} return ${expression}.then((value) => [value, ...uncaught.splice(0)]);`;
      const [value, ...thrown] = await command("POST", "/execute/sync", { script, args: [] });
      errors.push(...thrown);
      return value;
    },
    bringToFront: () => command("POST", "/window", { handle }),
    moveMouse: (to) => perform(inputActions.moveMouse(to)),
    click: (at) => perform(inputActions.click(at)),
    press: (keys) => perform(inputActions.press(keys)),
    screenshot: async () => Buffer.from(await command("GET", "/screenshot"), "base64"),
    close: () => command("DELETE", "/window"),
  };
}

/** The driver does not print the port that the kernel gave it, so this finds its socket in the kernel's table. */
function listeningPort({ pid, exit }: Process): number | undefined {
  if (exit) throw new Error(`WebKitWebDriver ended at its start: ${exit.stderr}`);
  const files = readdirSync(`/proc/${pid}/fd`).map((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return "closed since it was listed";
    }
  });
  const LISTENING = "0A";
  for (const line of readFileSync("/proc/net/tcp", "utf8").split("\n")) {
    const [, address, , state, , , , , , inode] = line.trim().split(/\s+/);
    if (state === LISTENING && files.includes(`socket:[${inode}]`)) return parseInt(address!.split(":")[1]!, 16);
  }
  return undefined;
}
