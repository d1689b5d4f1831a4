/** Bundles an app with the real Metro and React Native's Babel preset, and runs it in the real Hermes. */

import { Process, waitFor } from "bida-tests/harness";
import { buildSync } from "esbuild";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";

const SDK = fileURLToPath(new URL("../..", import.meta.url));
const { resolve } = createRequire(import.meta.url);
const folderOf = (name: string) => dirname(resolve(`${name}/package.json`));

/** The packages that are native code. What the app needs of them is here. */
const STAND_INS = {
  "react-native": "exports.AppState = { addEventListener: () => ({ remove() {} }) };",
  "expo-crypto": "exports.getRandomValues = (array) => array.map(() => Math.random() * 2 ** 32);",
  "expo-sqlite": "",
};

/** Lays the SDK out as it is installed, but leaves sdk/js/dist alone, since other tests read it. */
function installPackages(modules: string): void {
  const entryPoints = [join(SDK, "src/**/*.ts")];
  buildSync({ entryPoints, outdir: join(modules, "bida/dist"), target: "es2022", logLevel: "error" });
  cpSync(join(SDK, "package.json"), join(modules, "bida/package.json"));
  cpSync(folderOf("react"), join(modules, "react"), { recursive: true });
  for (const [name, code] of Object.entries(STAND_INS)) {
    mkdirSync(join(modules, name));
    writeFileSync(join(modules, name, "index.js"), code);
  }
}

export async function bundleWithMetro(app: string, folder: string): Promise<string> {
  installPackages(join(folder, "node_modules"));
  cpSync(app, join(folder, "index.js"));
  const metro = folderOf("metro");
  const metroRuntime = dirname(createRequire(join(metro, "package.json")).resolve("metro-runtime/package.json"));
  cpSync(metroRuntime, join(folder, "node_modules/metro-runtime"), { recursive: true });
  const configs = {
    "package.json": {},
    "babel.config.json": { presets: [[resolve("@react-native/babel-preset"), { enableBabelRuntime: false }]] },
    "metro.config.json": {
      watchFolders: [folder, metroRuntime],
      maxWorkers: 1,
      cacheStores: [],
      resolver: { useWatchman: false, unstable_conditionNames: ["react-native"] },
    },
  };
  for (const [name, config] of Object.entries(configs)) writeFileSync(join(folder, name), JSON.stringify(config));
  const flags = ["--platform", "android", "--minify", "false", "--out", "bundle.js"];
  // Metro keeps its map of files in the temporary folder.
  const options = { cwd: folder, env: { TMPDIR: folder } };
  const build = new Process(["node", join(metro, "src/cli.js"), "build", "index.js", ...flags], options);
  const { code, stdout, stderr } = await build.exited({ timeoutMs: 200_000 });
  expect(code, stdout + stderr).toBe(0);
  return readFileSync(join(folder, "bundle.js"), "utf8");
}

function asciiJson(value: unknown): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^ -~]/g, escape);
}

/** Runs the bundle, and resolves with what its `main` resolves with. hermes-host.js is the other end. */
export async function runInHermes(bundle: string, ...args: unknown[]): Promise<unknown> {
  const hermes = new Process([join(folderOf("hermes-engine-cli"), "linux64-bin/hermes"), "-w", "-prompt="]);
  const timers: NodeJS.Timeout[] = [];
  const sockets = new Map<number, WebSocket>();
  onTestFinished(async () => {
    await hermes.kill();
    timers.forEach(clearTimeout);
    for (const socket of sockets.values()) socket.terminate();
  });
  const enter = (code: string) => hermes.child.stdin.write(`${code}\n`);
  const call = (...values: unknown[]) => enter(`host.call(...${asciiJson(values)})`);
  const outcomes: { value?: unknown; text?: string }[] = [];
  const handlers: Record<string, (request: any) => unknown> = {
    timeout: ({ id, ms }) => timers.push(setTimeout(() => call(id), ms)),
    interval: ({ id, ms }) => timers.push(setInterval(() => call(id), ms)),
    connect({ id, url }) {
      const socket = new WebSocket(url).on("error", () => {});
      socket.on("open", () => call(id, "open")).on("close", () => call(id, "close"));
      socket.on("message", (data) => call(id, "message", String(data)));
      sockets.set(id, socket);
    },
    send: ({ socket, text }) => sockets.get(socket)!.send(text),
    close: ({ socket }) => sockets.get(socket)!.terminate(),
    async fetch({ id, url, method, headers, body }) {
      const response = await fetch(url, { method, headers, body: body.length ? Buffer.from(body) : undefined });
      call(id, response.status, Object.fromEntries(response.headers), [...Buffer.from(await response.arrayBuffer())]);
    },
    result: (outcome) => outcomes.push(outcome),
    error: (outcome) => outcomes.push(outcome),
  };
  createInterface({ input: hermes.child.stdout }).on("line", (line) => {
    if (!line.startsWith("host ")) return;
    const request = JSON.parse(line.slice("host ".length));
    handlers[request.type](request);
  });
  const start = `main(...${asciiJson(args)}).then((value) => host.ask({ type: "result", value }), console.error)`;
  const host = readFileSync(new URL("hermes-host.js", import.meta.url), "utf8");
  enter(`void (0, eval)(${asciiJson(host)})`);
  enter(`try { (0, eval)(${asciiJson(bundle)}); void ${start} } catch (error) { console.error(error) }`);
  const what = () => `Hermes: ${hermes.stdout.slice(-2000)}${hermes.stderr.slice(-2000)}`;
  const { value, text } = await waitFor(() => outcomes[0], { what, timeoutMs: 60_000 });
  if (text !== undefined) throw new Error(`In Hermes: ${text}`);
  return value;
}
