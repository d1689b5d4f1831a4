// The bot in examples/streaming-bot.

import { waitFor, type Server } from "bida-tests/harness";
import { buildSync } from "esbuild";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { connectDevice, say, startServer } from "./support/clients.js";
import { startCheckedServer } from "./support/streams.js";
import { record } from "./support/windows.js";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const ANSWER = /^You wrote 3 words, and the longest is “streams\?”\. .* when it ends\.$/;

/** Builds the bot on the SDK's sources, so that the test does not depend on an earlier build. */
function buildBot(server: Server) {
  const outfile = join(server.dir, "bot.mjs");
  buildSync({
    entryPoints: [pathOf("../../../examples/streaming-bot/bot.js")],
    alias: { "bida/node": pathOf("../src/node.ts") },
    banner: { js: 'import { createRequire as load } from "node:module"; const require = load(import.meta.url);' },
    ...{ outfile, bundle: true, platform: "node", format: "esm", external: ["better-sqlite3"] },
  });
  symlinkSync(pathOf("../../node_modules"), join(server.dir, "node_modules"));
  return async (...args: string[]) => {
    const bot = spawn(process.execPath, [outfile, "--url", server.httpUrl, ...args], {
      stdio: ["ignore", "pipe", "pipe"],
    });
    onTestFinished(() => void bot.kill("SIGKILL"));
    let output = "";
    for (const stream of [bot.stdout, bot.stderr]) stream.on("data", (chunk) => (output += chunk));
    await waitFor(() => output.includes("online"), { what: () => `the bot, which said: ${output}` });
    return Object.assign(bot, { output: () => output });
  };
}

test("the example bot names itself and streams its answer on a demo server", async () => {
  const server = await startServer("--demo");
  await buildBot(server)();
  const alice = await connectDevice(server, "alice");
  const chat = alice.chat("user:tutor");
  const [lists, profiles] = [record(chat.messages), record(alice.profile("tutor"))];
  await say(chat, "What are streams?");
  await expect.poll(() => chat.messages.get()[1]?.text).toMatch(ANSWER);
  await expect.poll(() => chat.messages.get()[1].streaming).toBeUndefined();
  const answer = chat.messages.get()[1];
  expect([answer.replyTo, answer.rev, answer.interrupted]).toEqual([1, undefined, undefined]);
  const beginnings = lists.filter(([, reply]) => reply?.streaming && answer.text!.startsWith(reply.text!));
  expect(beginnings.length).toBeGreaterThan(0);
  await expect.poll(() => profiles.at(-1)?.name).toBe("Tutor Bot");
});

test("with a store, it finishes the reply that it was killed in", async () => {
  const server = await startServer("--demo");
  const [startBot, store] = [buildBot(server), join(server.dir, "bot.db")];
  const bot = await startBot("--store", store);
  const chat = (await connectDevice(server, "alice")).chat("user:tutor");
  chat.messages.subscribe(([, reply]) => reply?.streaming && bot.kill("SIGKILL"));
  await Promise.all([once(bot, "exit"), say(chat, "What are streams?")]);
  await startBot("--store", store);
  await expect
    .poll(async () => (await server.call("alice", "history", { chat: chat.id })).messages.slice(1))
    .toEqual([
      {
        seq: 2,
        at: expect.any(Number),
        from: "tutor",
        id: expect.any(String),
        replyTo: 1,
        text: expect.stringMatching(ANSWER),
      },
    ]);
});

test("it reports what the app's check rejects, and ends such a reply as interrupted", async () => {
  const judge = ({ text, name }: any) =>
    name || text?.includes("longest") ? { action: "reject", reason: "Not here" } : { action: "allow" };
  const { server } = await startCheckedServer(judge, "--demo");
  const bot = await buildBot(server)();
  const chat = (await connectDevice(server, "alice")).chat("user:tutor");
  record(chat.messages);
  await say(chat, "What are streams?");
  await expect.poll(() => chat.messages.get()[1]?.interrupted).toBe(true);
  await expect.poll(bot.output).toContain("No answer in user:alice: Not here");
  await expect.poll(bot.output).toContain("The server refused a write (profile.set): Not here");
});
