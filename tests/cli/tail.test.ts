import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { removeDir } from "../harness/index.js";
import { EXIT, startScene, tailed, texts } from "./support.js";

/** Runs the program with this redirection of its output. */
const redirected = (redirection: string) => ["sh", "-c", `exec "$@" ${redirection}`, "sh"];

test("it starts at the oldest message, follows new ones, and resumes where it stopped", async () => {
  const { spawn, say } = await startScene();
  const { at } = await say("alice", "user:bob", "before");
  const first = spawn("bob", ["tail"]);
  await tailed(first, 1);
  await say("bob", "user:alice", "live");
  expect(await tailed(first, 2)).toMatchObject([
    { type: "message", pos: 1, at, chat: "user:alice", seq: 1, from: "alice", text: "before" },
    { seq: 2, from: "bob", text: "live" },
  ]);
  expect(await first.kill("SIGTERM")).toMatchObject({ code: EXIT.ok, stderr: "" });
  await say("alice", "user:bob", "while away");
  expect(texts(await tailed(spawn("bob", ["tail"]), 1))).toEqual(["while away"]);
});

test("any text arrives unchanged, on one line that cannot steer a terminal", async () => {
  const { spawn, say } = await startScene();
  const text = `nul\0 中文 👨‍👩‍👧 \u200f \u2028 \u202e <b> \x1b[2J \x9b2J \x7f \\\x85\r\n${"长".repeat(20_000)}`;
  await say("alice", "user:bob", text);
  const tail = spawn("bob", ["tail"]);
  expect(texts(await tailed(tail, 1))).toEqual([text]);
  expect(tail.stdout.trimEnd()).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
});

test("it ends quietly when its reader goes away", async () => {
  const { spawn, say } = await startScene();
  await say("alice", "user:bob", "one");
  const tail = spawn("bob", ["tail"]);
  await tailed(tail, 1);
  tail.child.stdout.destroy();
  expect(await tail.exited()).toMatchObject({ code: EXIT.ok, stderr: "" });
});

test("a line that its reader left in the pipe is printed by the next run", async () => {
  const { spawn, say } = await startScene();
  await say("alice", "user:bob", "precious");
  const readsOneByte = ["sh", "-c", '"$@" | dd bs=1 count=1 2>/dev/null', "sh"];
  expect(await spawn("bob", ["tail"], readsOneByte).exited()).toMatchObject({ stdout: "{", stderr: "" });
  await say("alice", "user:bob", "later");
  expect(texts(await tailed(spawn("bob", ["tail"]), 1))[0]).toBe("precious");
});

test.each([
  [">/dev/full", "No space left"],
  [">&-", "Bad file descriptor"],
])("a line that cannot be written (%s) is printed by the next run", async (redirection, cause) => {
  const { spawn, say } = await startScene();
  await say("alice", "user:bob", "precious");
  const failed = await spawn("bob", ["tail"], redirected(redirection)).exited();
  expect(failed).toMatchObject({ code: EXIT.failure, stderr: expect.stringContaining(cause) });
  expect(texts(await tailed(spawn("bob", ["tail"]), 1))).toEqual(["precious"]);
});

test("it says when the server has gone back to an older copy, and goes on", async () => {
  const { server, spawn, say } = await startScene();
  const backup = `${server.dataDir}.backup`;
  await server.stop();
  cpSync(server.dataDir, backup, { recursive: true });
  await server.restart();
  await say("alice", "user:bob", "lost");
  const tail = spawn("bob", ["tail"]);
  await tailed(tail, 1);

  await server.stop();
  await tail.waitForOutput("stderr", /waiting for the server/);
  removeDir(server.dataDir);
  cpSync(backup, server.dataDir, { recursive: true });
  await server.restart();
  await tail.waitForOutput("stderr", /reset \(diverged\)/);
  await say("alice", "user:bob", "new");
  expect(texts(await tailed(tail, 2))).toEqual(["lost", "new"]);
});

test("a signal does not cut a long line short for a slow reader", async () => {
  const { spawn, say } = await startScene();
  for (let i = 0; i < 16; i++) await say("alice", "user:bob", "x".repeat(60_000));
  const tail = spawn("bob", ["tail"]);
  const output = tail.child.stdout;
  output.on("data", () => {
    output.pause();
    setTimeout(() => output.resume(), 100);
  });
  await tailed(tail, 2);
  const { code, stdout } = await tail.kill("SIGTERM");
  expect({ code, end: stdout.slice(-3) }).toEqual({ code: EXIT.ok, end: '"}\n' });
});

test("a ban ends it", async () => {
  const { server, spawn, say } = await startScene();
  await say("alice", "user:bob", "one");
  const tail = spawn("bob", ["tail"]);
  await tailed(tail, 1);
  await server.admin("user.ban", { user: "bob", on: true });
  expect((await tail.exited()).code).toBe(EXIT.unauthorized);
});
