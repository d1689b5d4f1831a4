import { Process, removeDir, scratchDir, waitFor } from "bida-tests/harness";
import { build } from "esbuild";
import { cpSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bundle } from "./support/browser.js";
import { numbered, startServer } from "./support/clients.js";

const MAX_GZIPPED_BYTES = 30_000;
const SDK = fileURLToPath(new URL("..", import.meta.url));
const { resolve } = createRequire(import.meta.url);
const app = scratchDir();

async function run(command: string[], cwd = app) {
  const { code, stdout, stderr } = await new Process(command, { cwd }).exited({ timeoutMs: 110_000 });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Stands in for installing the optional dependency, which would compile SQLite once more. */
function addSqlite() {
  const link = join(app, "node_modules/better-sqlite3");
  rmSync(link, { recursive: true, force: true });
  symlinkSync(dirname(resolve("better-sqlite3/package.json")), link);
  onTestFinished(() => rmSync(link));
}

beforeAll(async () => {
  await run(["npm", "pack", "--pack-destination", app], SDK);
  const [tarball] = readdirSync(app);
  writeFileSync(join(app, "package.json"), '{"type":"module"}');
  await run(["npm", "install", "--omit=optional", "--prefer-offline", "--no-audit", `./${tarball}`]);
  cpSync(join(SDK, "test/apps"), app, { recursive: true });
});
afterAll(() => removeDir(app));

test("the browser's bundle is under 30 KB gzipped", async () => {
  expect(gzipSync(await bundle("esm"), { level: 9 }).length).toBeLessThan(MAX_GZIPPED_BYTES);
});

test("the installed package sends a message and logs out", async () => {
  addSqlite();
  const server = await startServer();
  const output = await run(["node", "hello.js", server.httpUrl, server.token("42")]);
  expect(JSON.parse(output)).toEqual({ seq: 1, shown: ["Hello"] });
  expect((await server.call("bob", "history", { chat: "user:42" })).messages).toMatchObject([{ text: "Hello" }]);
  expect(readdirSync(app).filter((name) => name.startsWith("bida-42"))).toEqual([]);
});

test("a bot that is killed again and again skips nothing and answers each message once", async () => {
  addSqlite();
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

test("without the optional dependency, the default storage says what to install", async () => {
  const { code, stderr } = await new Process(["node", "hello.js", "ws://127.0.0.1", "t"], { cwd: app }).exited();
  expect([code, stderr]).toEqual([1, expect.stringContaining("needs the package better-sqlite3")]);
});

test("the installed package has types, and bundles for a browser without anything of Node's", async () => {
  const source = `import { Bida, indexedDbStorage, type Message } from "bida";
    const bida: Bida = await Bida.open({ url: "", user: "", token: "", storage: indexedDbStorage("a") });
    export const messages: readonly Message[] = bida.chat("user:bob").messages.get();
    // @ts-expect-error: an edit needs a seq
    await bida.write({ type: "edit", chat: "user:bob" });`;
  writeFileSync(join(app, "typed.ts"), source);
  await run(["node", resolve("typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts"]);
  const { outputFiles } = await build({
    entryPoints: [join(app, "typed.ts")],
    bundle: true,
    format: "esm",
    write: false,
  });
  expect(outputFiles[0].text).toContain("indexedDB.open");
});
