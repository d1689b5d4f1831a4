import { once } from "node:events";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor } from "../harness/index.js";
import { EXIT, linesOf, startScene, tailed, texts } from "./support.js";

const TO_BOB = ["send", "user:bob"];

test("the argument is one message, whatever it looks like", async () => {
  const { run, history } = await startScene();
  const sent = ["你好 👋\nsecond line", "tail", "[a,b]", "++", "--help"];
  for (const text of sent) {
    expect(await run("alice", [...TO_BOB, "--", text])).toMatchObject({ code: EXIT.ok, stdout: "", stderr: "" });
  }
  expect(texts(await history("bob", "user:alice"))).toEqual(sent);
});

test("input with a byte order mark, CRLF, blank lines and no last break is sent like clean input", async () => {
  const { run, history } = await startScene();
  const { code } = await run("alice", TO_BOB, "\uFEFFone\r\n\r\n  indented \r\n \t\nnul\0\n最后");
  expect(code).toBe(EXIT.ok);
  expect(texts(await history("bob", "user:alice"))).toEqual(["one", "  indented ", "nul\0", "最后"]);
});

test("a line goes out while the input is still open", async () => {
  const { spawn, history } = await startScene();
  const send = spawn("alice", TO_BOB);
  send.child.stdin.write("first\nhalf");
  await waitFor(async () => (await history("bob", "user:alice")).length > 0);
  send.child.stdin.end(" and half\n");
  expect((await send.exited()).code).toBe(EXIT.ok);
  expect(texts(await history("bob", "user:alice"))).toEqual(["first", "half and half"]);
});

test("bad lines are reported by number, and the others still go", async () => {
  const { run, history } = await startScene();
  const longest = "x".repeat(65_536);
  const input = [`\uFEFF${longest}\r\n\n${longest}y\n`, [0x66, 0xff, 0x0a], "last\n"].map((part) => Buffer.from(part));
  const { code, stderr } = await run("alice", TO_BOB, Buffer.concat(input));
  expect(code).toBe(EXIT.refused);
  expect(linesOf(stderr)).toEqual([expect.stringMatching(/line 3: longer/), expect.stringMatching(/line 4: .*UTF-8/)]);
  expect(texts(await history("bob", "user:alice"))).toEqual([longest, "last"]);
});

test("an endless line costs no memory", async () => {
  const { spawn, history } = await startScene();
  const send = spawn("alice", TO_BOB);
  const mebibyte = Buffer.alloc(2 ** 20, "x");
  for (let i = 0; i < 256; i++) if (!send.child.stdin.write(mebibyte)) await once(send.child.stdin, "drain");
  send.child.stdin.write("\nafter\n");
  await waitFor(async () => texts(await history("bob", "user:alice")).includes("after"));
  expect(send.peakRssBytes()).toBeLessThan(100 * 2 ** 20);
});

test("the server's refusal is reported at once by line, and only in that run", async () => {
  const { spawn, run } = await startScene();
  const send = spawn("alice", ["send", "group:none"]);
  send.child.stdin.write("\nhello\n");
  await send.waitForOutput("stderr", /line 2: refused \(not_found\)/);
  send.child.stdin.end();
  expect((await send.exited()).code).toBe(EXIT.refused);
  expect(await run("alice", [...TO_BOB, "fine"])).toMatchObject({ code: EXIT.ok, stderr: "" });
});

test("it says that it waits for the server, and ends once the server is back", async () => {
  const { server, spawn, history } = await startScene();
  await server.stop();
  const send = spawn("alice", [...TO_BOB, "patient"]);
  await send.waitForOutput("stderr", /waiting for the server at ws:/);
  await server.restart();
  expect((await send.exited()).code).toBe(EXIT.ok);
  expect(texts(await history("bob", "user:alice"))).toEqual(["patient"]);
});

test("what a timeout or a signal leaves in the outbox goes first in the next run", async () => {
  const { server, run, spawn, history } = await startScene();
  await server.stop();
  const timedOut = await run("alice", [...TO_BOB, "--timeout", "100ms"], "one\ntwo\n");
  expect(timedOut).toMatchObject({ code: EXIT.unfinished, stderr: expect.stringContaining("2 messages left") });
  const send = spawn("alice", [...TO_BOB, "three"]);
  await send.waitForOutput("stderr", /waiting/);
  expect(await send.kill("SIGINT")).toMatchObject({
    code: EXIT.unfinished,
    stderr: expect.stringContaining("3 messages"),
  });
  await server.restart();
  expect((await run("alice", ["send", "user:carol"], "")).code).toBe(EXIT.ok);
  expect(texts(await history("bob", "user:alice"))).toEqual(["one", "two", "three"]);
});

test("with --id, running again stores nothing twice", async () => {
  const { run, history } = await startScene();
  for (const input of ["a\nb\n", "a\nb\nc\n"])
    expect((await run("alice", [...TO_BOB, "--id", "job"], input)).code).toBe(0);
  expect((await history("bob", "user:alice")).map(({ id }) => id)).toEqual(["job:1", "job:2", "job:3"]);
  const conflict = await run("alice", [...TO_BOB, "--id", "job"], "other\n");
  expect(conflict).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringContaining("line 1: refused (id_conflict)"),
  });
});

test("--reply-to and --system reach the message", async () => {
  const { run, say, history } = await startScene();
  await say("bob", "user:admin", "help");
  await run("admin", [...TO_BOB, "done", "--reply-to", "1", "--system"]);
  expect((await history("bob", "user:admin"))[1]).toMatchObject({ text: "done", replyTo: 1, system: true });
});

test.each([
  ["signed by another secret", { secret: "x".repeat(32) }, "does not accept the token"],
  ["expired", { ttlSeconds: -600 }, "the token has expired"],
])("a token that is %s ends it, though its input is open", async (_, options, message) => {
  const { server, spawn } = await startScene();
  const token = server.token("alice", options);
  const { code, stderr } = await spawn("alice", [...TO_BOB, "--token", token]).exited();
  expect(code).toBe(EXIT.unauthorized);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain(token);
});

test("--token-file is read again when the token has expired", async () => {
  const { server, spawn } = await startScene();
  const path = join(server.dir, "token");
  writeFileSync(path, server.token("alice", { ttlSeconds: -600 }));
  const send = spawn("alice", [...TO_BOB, "hi", "--token-file", path]);
  await send.waitForOutput("stderr", /waiting/);
  writeFileSync(path, `${server.token("alice")}\r\n`);
  expect((await send.exited()).code).toBe(EXIT.ok);
});

test("one user's tail and send run side by side, on private state files that any user id can name", async () => {
  const { server, run, spawn } = await startScene();
  const tail = spawn("../a/b", ["tail"]);
  expect((await run("../a/b", [...TO_BOB, "hi", "--url", `${server.httpUrl}/`])).code).toBe(EXIT.ok);
  expect(texts(await tailed(tail, 1))).toEqual(["hi"]);
  const files = readdirSync(join(server.dir, "bida", `127.0.0.1:${server.port}`));
  expect(files.filter((name) => name.endsWith(".db"))).toHaveLength(2);
  expect(statSync(join(server.dir, "bida")).mode & 0o077).toBe(0);
  const second = await run("../a/b", ["tail"]);
  expect(second).toMatchObject({ code: EXIT.failure, stderr: expect.stringContaining("--state") });
});

test("a token's user may be a number", async () => {
  const { server, run, history } = await startScene();
  await run("42", [...TO_BOB, "hi", "--token", server.token(42)]);
  expect(texts(await history("bob", "user:42"))).toEqual(["hi"]);
});

test("an id that another device used for other text is refused, also while that event is still to come", async () => {
  const { server, run, history } = await startScene();
  const second = ["--state", join(server.dir, "second.db")];
  await run("alice", [...TO_BOB, "zero", ...second]);
  await run("alice", [...TO_BOB, "one", "--id", "x"]);
  const clash = await run("alice", [...TO_BOB, "two", "--id", "x", ...second]);
  expect(clash).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("id_conflict") });
  expect(texts(await history("bob", "user:alice"))).toEqual(["zero", "one"]);
});
