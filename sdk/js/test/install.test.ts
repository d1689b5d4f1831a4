// Installs the package as a user does, into empty folders. Everything is built in a copy of the repository, which has
// no C++ build, and so the dist folders that other tests read are left alone.

import { launchChromium, Process, removeDir, REPO_ROOT, scratchDir, waitFor } from "bida-tests/harness";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Browser } from "playwright-core";
import { build, preview } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { numbered, startServer } from "./support/clients.js";

const INSTALL_TIMEOUT_MS = 600_000;
const NPM_ENV = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
const { resolve } = createRequire(import.meta.url);
const scratch = scratchDir();
const repository = join(scratch, "repository");
const apps = { git: join(scratch, "from-git"), tarball: join(scratch, "from-tarball") };
let browser: Browser;

async function run(cwd: string, ...command: string[]) {
  // What `npm test` tells its scripts, such as where the project is, would mislead another npm.
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_local_prefix)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited.map((name) => [name, undefined])), ...NPM_ENV };
  const { code, stdout, stderr } = await new Process(command, { cwd, env }).exited({ timeoutMs: INSTALL_TIMEOUT_MS });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** A repository of the sources as they are now, committed or not. */
async function copyRepository() {
  const listed = await run(REPO_ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listed.split("\0")) {
    if (file && existsSync(join(REPO_ROOT, file))) cpSync(join(REPO_ROOT, file), join(repository, file));
  }
  const identity = ["user.name=test", "user.email=test", "commit.gpgsign=false"].flatMap((value) => ["-c", value]);
  await run(repository, "git", "init", "--quiet");
  await run(repository, "git", "add", ".");
  await run(repository, "git", ...identity, "commit", "--quiet", "--message=Sources");
}

async function pack() {
  await run(repository, "npm", "ci", "--ignore-scripts");
  const output = await run(repository, "npm", "pack", "--workspace", "sdk/js");
  return join(repository, output.trim().split("\n").at(-1)!);
}

async function install(app: string, source: string) {
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), '{"type":"module"}');
  await run(app, "npm", "install", source);
  for (const files of ["apps", "install/app"]) cpSync(new URL(files, import.meta.url), app, { recursive: true });
}

/** Stands in for the app's own `npm install` of these, which for better-sqlite3 would compile SQLite once more. */
function addPackages(app: string, ...names: string[]) {
  for (const name of names) {
    const link = join(app, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(dirname(resolve(`${name}/package.json`)), link);
    onTestFinished(() => rmSync(link));
  }
}

beforeAll(async () => {
  await copyRepository();
  await Promise.all([
    install(apps.git, `git+file://${repository}`),
    pack().then((file) => install(apps.tarball, file)),
  ]);
  browser = await launchChromium();
}, INSTALL_TIMEOUT_MS);
afterAll(async () => {
  await browser?.close();
  removeDir(scratch);
});

test("nothing that npm installs to build the package compiles native code", () => {
  const files = readdirSync(join(repository, "node_modules"), { recursive: true }) as string[];
  expect(files.filter((file) => file.endsWith("binding.gyp"))).toEqual([]);
});

describe.each(Object.entries(apps))("installed from %s, the package", (_source, app) => {
  test("brings only ws with it, and the kit's licences", () => {
    const { packages } = JSON.parse(readFileSync(join(app, "node_modules/.package-lock.json"), "utf8"));
    expect(Object.keys(packages)).toEqual(["bida", "ws"].map((name) => `node_modules/${name}`));
    const kit = dirname(createRequire(join(app, "package.json")).resolve("bida/ui"));
    expect(readFileSync(join(kit, "licenses.txt"), "utf8")).toMatch(/lucide.*preact|preact.*lucide/is);
  });

  test("sends a message from Node and logs out", async () => {
    addPackages(app, "better-sqlite3");
    const server = await startServer();
    const output = await run(app, "node", "hello.js", server.httpUrl, server.token("42"));
    expect(JSON.parse(output)).toEqual({ seq: 1, shown: ["Hello"] });
    expect((await server.call("bob", "history", { chat: "user:42" })).messages).toMatchObject([{ text: "Hello" }]);
    expect(readdirSync(app).filter((name) => name.startsWith("bida-42"))).toEqual([]);
  });

  test("says what to install when Node's default storage lacks better-sqlite3", async () => {
    const { code, stderr } = await new Process(["node", "hello.js", "ws://127.0.0.1", "t"], { cwd: app }).exited();
    expect([code, stderr]).toEqual([1, expect.stringContaining("npm install better-sqlite3")]);
  });

  test("can be imported by a server that renders React, and marks its hooks as client code", async () => {
    addPackages(app, "react");
    await run(app, "node", "--input-type=module", "-e", 'import "bida/node"; import "bida/react"; import "bida/ui";');
    const hooks = createRequire(join(app, "package.json")).resolve("bida/react");
    expect(readFileSync(hooks, "utf8")).toMatch(/^"use client";/);
  });

  test("works in a Vite app, with the hooks and the kit", async () => {
    addPackages(app, "react", "react-dom");
    const warnings: string[] = [];
    // Vite's React plugin hides this one, which is about "use client".
    const onwarn = ({ code, message }) => void (code === "MODULE_LEVEL_DIRECTIVE" || warnings.push(message));
    const config = { root: app, configFile: false, logLevel: "error" } as const;
    await build({ ...config, build: { rollupOptions: { onwarn } } });
    expect(warnings).toEqual([]);
    const site = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
    onTestFinished(() => site.close());
    const server = await startServer();
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    const query = new URLSearchParams({ url: server.httpUrl, token: server.token("42") });
    await page.goto(`${site.resolvedUrls!.local[0]}?${query}`);
    await page.locator("main > p:not(.pending, .unconfirmed, .failed)", { hasText: "Hello" }).waitFor();
    await page.locator("bida-inbox .chat-link", { hasText: "Hello" }).waitFor();
  });

  test("has types for every entry point, which need no other package's but React's", async () => {
    addPackages(app, "@types/react");
    const flags = ["--noEmit", "--strict", "--skipDefaultLibCheck", "--module", "nodenext"];
    await run(app, "node", resolve("typescript/bin/tsc"), ...flags, "types.ts");
  });
});

test("a bot that is killed again and again skips nothing and answers each message once", async () => {
  const app = apps.tarball;
  addPackages(app, "better-sqlite3");
  const server = await startServer();
  const alice = await server.connect("alice");
  const answers = () => alice.ofType("message").filter(({ from }) => from === "bot");
  const texts = numbered(600);
  for (let round = 0; round < 4; round++) {
    const bot = new Process(["node", "echo-bot.js", server.httpUrl, server.token("bot")], { cwd: app });
    onTestFinished(async () => void (await bot.kill()));
    alice.send(
      texts.slice(round * 150, (round + 1) * 150).map((text) => ({ type: "send", id: text, chat: "user:bot", text })),
    );
    await waitFor(() => answers().length >= (round < 3 ? round * 150 + 20 : texts.length), { what: () => bot.stderr });
    await bot.kill();
  }
  expect(answers().map(({ text }) => text)).toEqual(texts);
});
