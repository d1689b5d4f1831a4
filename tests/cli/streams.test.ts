import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { waitFor } from "../harness/index.js";
import { output } from "./script.js";
import { EXIT, linesOf, startScene, tailed } from "./support.js";
import { Terminal, withoutTimes } from "./terminal.js";

const STREAM = ["send", "user:bob", "--stream"];

test("a streamed reply grows in a terminal, is printed once when piped, and ends in a line of tail", async () => {
  const { env, spawn, say, history, server } = await startScene();
  const terminal = await Terminal.open(env("bob"), ["alice"], 40);
  const piped = spawn("bob", ["chat", "alice", "--state", `${server.dir}/piped.db`]);
  await piped.waitForOutput("stdout", /no messages yet/);
  const tail = spawn("bob", ["tail"]);

  const writer = spawn("alice", [...STREAM, "Thinking…", "--id", "s1"]);
  await terminal.shows("~ #1 alice is writing…\n~ | Thinking…");
  writer.child.stdin.write("The\x1b[2J");
  await terminal.shows("~ | The\\u001b[2J\n");
  await say("alice", "user:bob", "meanwhile");
  await piped.waitForOutput("stdout", /meanwhile/);
  writer.child.stdin.write(`\n${"长".repeat(20)}`);
  await terminal.shows(`~ | ${"长".repeat(17)}\n~ | 长长长\n`);
  writer.child.stdin.end("!\n");
  expect(await writer.exited()).toMatchObject({ code: EXIT.ok, stderr: "" });

  const text = `The\x1b[2J\n${"长".repeat(20)}!`;
  expect((await history("bob", "user:alice"))[0]).toEqual({
    seq: 1,
    at: expect.anything(),
    from: "alice",
    id: "s1",
    text,
  });
  expect(await terminal.shows("#1 alice: The")).not.toContain("edited");
  await piped.waitForOutput("stdout", /!\n/);
  expect(linesOf(withoutTimes(piped.stdout)).filter((line) => /^[# *]/.test(line))).toEqual([
    "* no messages yet",
    "#2 alice: meanwhile",
    "#1 alice: The\\u001b[2J",
    `    | ${"长".repeat(20)}!`,
  ]);
  expect(await tailed(tail, 3)).toMatchObject([
    { type: "message", seq: 1, streaming: true },
    { type: "message", seq: 2 },
    { type: "edited", seq: 1, rev: 0, from: "alice", id: "s1", text },
  ]);
});

test("a signal closes a stream as interrupted, with the input so far", async () => {
  const { env, spawn } = await startScene();
  const terminal = await Terminal.open(env("bob"), ["alice"]);
  const writer = spawn("alice", STREAM);
  writer.child.stdin.write("half");
  await terminal.shows("~ | half");
  expect((await writer.kill("SIGTERM")).code).toBe(EXIT.unfinished);
  await terminal.shows("#1 alice: half (interrupted)");
});

test("a killed stream times out, and a second run with its id completes it", async () => {
  const { env, spawn, run, history } = await startScene(["--stream-timeout", "1s"]);
  const terminal = await Terminal.open(env("bob"), ["alice"]);
  const writer = spawn("alice", [...STREAM, "--id", "s1"]);
  await waitFor(async () => (await history("bob", "user:alice")).length);
  await writer.kill("SIGKILL");
  await terminal.shows(/#1 alice: +\(interrupted\)/);
  expect(await run("alice", [...STREAM, "--id", "s1"], "whole\n")).toMatchObject({ code: EXIT.ok, stderr: "" });
  await terminal.shows("#1 alice: whole\n");
  expect(await tailed(spawn("bob", ["tail"]), 3)).toMatchObject([
    { streaming: true },
    { type: "updated", from: "alice", set: { interrupted: true } },
    { type: "edited", rev: 0, text: "whole" },
  ]);
});

test("a stream that is too long, empty or refused says so, and leaves no message open", async () => {
  const { run, history, server } = await startScene();
  const long = await run("alice", STREAM, "x".repeat(70_000));
  expect(long).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("65536 bytes") });
  expect((await run("alice", STREAM, "")).code).toBe(EXIT.ok);
  expect((await run("alice", [...STREAM, "--system"], "")).code).toBe(EXIT.usage);
  await server.call("bob", "block", { user: "alice", on: true });
  const blocked = await run("alice", STREAM, "hello");
  expect(blocked.code).toBe(EXIT.refused);
  expect(linesOf(blocked.stderr)).toEqual([expect.stringMatching(/^bida: the stream: .*blocked/)]);
  expect(await history("bob", "user:alice")).toMatchObject([
    { text: "x".repeat(65_536), interrupted: true },
    { recalled: true },
  ]);
});

test("a stream that was read while the server was away is sent by the next run", async () => {
  const { run, history, server } = await startScene();
  await server.stop();
  expect((await run("alice", [...STREAM, "--timeout", "100ms"], "later")).code).toBe(EXIT.unfinished);
  await server.restart();
  expect((await run("alice", ["send", "user:bob"], "")).code).toBe(EXIT.ok);
  expect(await history("bob", "user:alice")).toMatchObject([{ text: "later" }]);
});

test("a second run with the id of a finished stream succeeds only with the same text", async () => {
  const { run, history } = await startScene();
  const again = (text: string) => run("alice", [...STREAM, "--id", "s1"], text);
  for (const text of ["first", "first"]) expect(await again(text)).toMatchObject({ code: EXIT.ok, stderr: "" });
  expect(await again("second")).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringMatching(/^bida: the stream: .*id_conflict/),
  });
  expect(await history("bob", "user:alice")).toMatchObject([{ text: "first" }]);
});

test("a second run without input leaves the text of an interrupted stream", async () => {
  const { run, history } = await startScene();
  expect((await run("alice", [...STREAM, "--id", "s1"], "x".repeat(70_000))).code).toBe(EXIT.refused);
  expect(await run("alice", [...STREAM, "--id", "s1"], "")).toMatchObject({ code: EXIT.ok, stderr: "" });
  expect(await history("bob", "user:alice")).toMatchObject([{ text: "x".repeat(65_536), interrupted: true }]);
});

test("a reply that began before this run, or far back, is printed once when it closes, unless it is muted", async () => {
  const scene = await startScene();
  const { server, say } = scene;
  for (const user of ["alice", "carol", "dave", "erin"]) {
    await server.call(user, "send", { chat: "user:bob", streaming: true });
  }
  await scene.run("alice", ["send", "user:bob"], "filler\n".repeat(120));
  for (const chat of ["user:dave", "user:erin"]) await server.call("bob", "mute", { chat, on: true });
  await output(scene, "bob", "/chats");
  const chat = scene.spawn("bob", ["chat", "alice"]);
  await chat.waitForOutput("stdout", /#121 /);
  for (const user of ["alice", "carol", "dave", "erin"]) {
    await server.call(user, "edit", { chat: "user:bob", seq: 1, text: "42", mentions: user === "erin" ? ["bob"] : [] });
  }
  await say("carol", "user:bob", "the end");
  await chat.waitForOutput("stdout", /the end/);
  expect(linesOf(withoutTimes(chat.stdout)).filter((line) => line.endsWith(": 42"))).toEqual([
    "#1 alice: 42",
    "[user:carol] #1 carol: 42",
    "[user:erin] #1 erin (mentions you): 42",
  ]);
});

test("a reply and its mention stay unread until it is printed", async () => {
  const scene = await startScene();
  const { server, say } = scene;
  const entry = async () => (await server.call("bob", "chats", { chat: "user:alice" })).chats[0];
  await say("alice", "user:bob", "before");
  await server.call("alice", "send", { chat: "user:bob", streaming: true, mentions: ["bob"] });
  await say("alice", "user:bob", "after");
  await output(scene, "bob", "/open alice");
  expect(await entry()).toMatchObject({ readSeq: 1, mentions: 1 });
  const chat = scene.spawn("bob", ["chat", "alice"]);
  await chat.waitForOutput("stdout", /after/);
  await server.call("alice", "edit", { chat: "user:bob", seq: 2, text: "the answer", mentions: ["bob"] });
  await chat.waitForOutput("stdout", /the answer/);
  await waitFor(async () => (await entry()).readSeq === 3);
});

test("a reply of many lines and characters without width costs the terminal little more than its size", async () => {
  const { env, server } = await startScene();
  const terminal = await Terminal.open(env("bob"), ["alice"]);
  const log = `${server.dir}/terminal.log`;
  await terminal.tmux("pipe-pane", `cat > '${log}'`);
  const text = `${"a\n".repeat(1000)}b${"\u0301".repeat(20_000)}\nlast`;
  await server.call("alice", "send", { chat: "user:bob", streaming: true });
  await server.call("alice", "stream", { chat: "user:bob", seq: 1, text });
  await terminal.shows("~ | last");
  await server.call("alice", "edit", { chat: "user:bob", seq: 1, text });
  await waitFor(() => readFileSync(log, "utf8").includes("    | last"));
  expect(readFileSync(log).length).toBeLessThan(2 * Buffer.byteLength(text));
});
