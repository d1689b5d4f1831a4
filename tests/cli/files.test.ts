import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Proxy, runBida, waitFor } from "../harness/index.js";
import { output, script } from "./script.js";
import { EXIT, linesOf, startScene, tailed, testDir, texts } from "./support.js";

const MIB = 2 ** 20;
const TO_BOB = ["send", "user:bob"];
const FIRST = ["download", "user:alice", "1"];

function fileWith(name: string, content: string | Uint8Array): string {
  const path = join(testDir(), name);
  writeFileSync(path, content);
  return path;
}

async function proxyTo(port: number): Promise<Proxy> {
  const proxy = await Proxy.start(port);
  onTestFinished(() => proxy.close());
  return proxy;
}

test("files go in one message, tail shows them, and download saves them", async () => {
  const { run, spawn, env } = await startScene();
  const photo = randomBytes(MIB);
  const files = ["--file", fileWith("假期, day 1.JPG", photo), "--file", fileWith("notes", "hello")];
  expect(await run("alice", [...TO_BOB, ...files, "Look"])).toMatchObject({ code: EXIT.ok, stdout: "", stderr: "" });
  const [event] = await tailed(spawn("bob", ["tail"]), 1);
  expect(event).toMatchObject({
    text: "Look",
    files: [
      { name: "假期, day 1.JPG", type: "image/jpeg", size: MIB },
      { name: "notes", type: "application/octet-stream", size: 5 },
    ],
  });

  const cwd = testDir();
  const download = (args: string[]) => runBida(args, { env: env("bob"), cwd });
  expect(await download(FIRST)).toMatchObject({ code: EXIT.ok, stdout: "假期, day 1.JPG\nnotes\n", stderr: "" });
  expect(readFileSync(join(cwd, "假期, day 1.JPG")).equals(photo)).toBe(true);
  expect((await download(["download", event.files[0].file])).stdout).toBe("假期, day 1.JPG\n");
  expect((await download(["download", event.files[1].file, "--output", "-"])).stdout).toBe("hello");
  expect((await download([...FIRST, "--output", "one-file"])).code).toBe(EXIT.usage);
  expect(readdirSync(cwd)).toHaveLength(2);
});

test("a file that cannot be sent is named, and nothing goes", async () => {
  const { run, history } = await startScene(["--file-size", "1MiB"]);
  const good = ["--file", fileWith("good.txt", "good")];
  const cases: [string, RegExp][] = [
    [join(testDir(), "missing.txt"), /missing\.txt: No such file/],
    [testDir(), /it is a folder/],
    [fileWith("big.bin", Buffer.alloc(MIB + 1)), /limit/],
  ];
  for (const [path, cause] of cases) {
    const { code, stderr } = await run("alice", [...TO_BOB, ...good, "--file", path]);
    expect({ code, lines: linesOf(stderr) }).toEqual({ code: EXIT.refused, lines: [expect.stringMatching(cause)] });
  }
  expect((await run("alice", [...TO_BOB, ...good, "--stream"])).code).toBe(EXIT.usage);
  expect(await history("bob", "user:alice")).toEqual([]);
});

test("the same --id delivers once, from any state file and after a recall, and other bytes are refused", async () => {
  const { server, run, history } = await startScene();
  const path = fileWith("report.pdf", "first");
  const send = [...TO_BOB, "--id", "r1", "--file", path];
  for (const state of [[], [], ["--state", join(testDir(), "other.db")]]) {
    expect(await run("alice", [...send, ...state])).toMatchObject({ code: EXIT.ok, stderr: "" });
  }
  writeFileSync(path, "other");
  expect(await run("alice", send)).toMatchObject({ code: EXIT.refused, stderr: expect.stringMatching(/id_conflict/) });
  writeFileSync(path, "first");
  await server.call("alice", "recall", { chat: "user:bob", seq: 1 });
  expect(await run("alice", send)).toMatchObject({ code: EXIT.ok, stderr: "" });
  expect(await history("bob", "user:alice")).toHaveLength(1);
});

test("a send that is killed while it uploads is finished by the next run, without its source", async () => {
  const { server, run, spawn, history } = await startScene();
  const proxy = await proxyTo(server.port);
  const bytes = randomBytes(4 * MIB);
  const source = fileWith("video.mp4", bytes);
  const state = join(testDir(), "state.db");
  proxy.throttle(200_000, "up");
  const send = spawn("alice", [...TO_BOB, "--file", source, "--state", state, "--url", proxy.wsUrl]);
  // The connections are the WebSocket, the POST and the PATCH.
  await waitFor(() => proxy.connectionCount >= 3);
  await send.kill();
  rmSync(source);

  expect(await run("alice", [...TO_BOB, "--state", state], "after\n")).toMatchObject({ code: EXIT.ok });
  expect(texts(await history("bob", "user:alice"))).toEqual([undefined, "after"]);
  expect(existsSync(`${state}-files`)).toBe(false);
  const saved = join(testDir(), "saved");
  await run("bob", [...FIRST, "--output", saved]);
  expect(readFileSync(saved).equals(bytes)).toBe(true);
});

test("neither command holds a file in memory", async () => {
  const { spawn } = await startScene();
  const source = fileWith("large.bin", "");
  truncateSync(source, 96 * MIB);
  const commands = { alice: [...TO_BOB, "--file", source], bob: [...FIRST, "--output", testDir()] };
  for (const [user, args] of Object.entries(commands)) {
    const command = spawn(user, args);
    let peakBytes = 0;
    await waitFor(() => {
      try {
        peakBytes = command.peakRssBytes() || peakBytes;
      } catch {
        // The process has just ended.
      }
      return command.exit;
    });
    expect(command.exit?.code).toBe(EXIT.ok);
    expect(peakBytes).toBeGreaterThan(0);
    expect(peakBytes).toBeLessThan(80 * MIB);
  }
});

test("a sender's name is never a path, and is only text in a terminal", async () => {
  const scene = await startScene();
  const names = ["../../evil", "..", ".bashrc", "-rf", "a\u001b[2J\nb\u202e.txt", `${"长".repeat(300)}.pdf`];
  const files = [];
  for (const name of names) {
    const answer = await fetch(`${scene.server.httpUrl}/v1/files`, {
      method: "POST",
      body: "x",
      headers: {
        Authorization: `Bearer ${scene.server.token("alice")}`,
        "Tus-Resumable": "1.0.0",
        "Content-Type": "application/offset+octet-stream",
        "Upload-Length": "1",
        "Upload-Metadata": `filename ${Buffer.from(name).toString("base64")}`,
      },
    });
    files.push((await answer.json()) as { file: string });
  }
  await scene.server.call("alice", "send", { chat: "user:bob", files });

  const folder = join(testDir(), "a", "b");
  mkdirSync(folder, { recursive: true });
  expect((await scene.run("bob", [...FIRST, "--output", folder])).code).toBe(EXIT.ok);
  const safe = ["evil", "file", "_.bashrc", "_-rf", "a_u001b[2J_u000ab_u202e.txt", `${"长".repeat(66)}.pdf`];
  expect(readdirSync(folder).sort()).toEqual(safe.sort());
  expect(await output(scene, "bob", "/open alice")).toContain("    + 1 byte · a\\u001b[2J\\u000ab\\u202e.txt");
});

test("download replaces only a file that --output names, and only with --overwrite", async () => {
  const { run } = await startScene();
  await run("alice", [...TO_BOB, "--file", fileWith("notes.txt", "theirs")]);
  const own = fileWith("notes.txt", "mine");
  const refused = await run("bob", [...FIRST, "--output", own]);
  expect(refused).toMatchObject({ code: EXIT.failure, stderr: expect.stringContaining("--overwrite") });
  expect((await run("bob", [...FIRST, "--output", join(own, ".."), "--overwrite"])).stdout).toContain("notes (2).txt");
  expect(readFileSync(own, "utf8")).toBe("mine");
  await run("bob", [...FIRST, "--output", own, "--overwrite"]);
  expect(readFileSync(own, "utf8")).toBe("theirs");
});

test("files of one name get a number each, also when saved at once, and none is saved twice", async () => {
  const { run } = await startScene();
  const contents = ["first", "other", "third"];
  for (const content of contents) await run("alice", [...TO_BOB, "--file", fileWith("image.png", content)]);
  const folder = testDir();
  const download = (seq: string) => run("bob", ["download", "user:alice", seq, "--output", folder]);
  const paths = async () => (await Promise.all(["1", "2", "3"].map(download))).map(({ stdout }) => stdout.trim());
  const first = await paths();
  expect(first.map((path) => readFileSync(path, "utf8"))).toEqual(contents);
  expect(await paths()).toEqual(first);
  expect(readdirSync(folder).sort()).toEqual(["image (2).png", "image (3).png", "image.png"]);
});

test("download says why it has nothing to save", async () => {
  const { server, run, say } = await startScene();
  await say("alice", "user:bob", "no files");
  const id = "0".repeat(32);
  const proxy = await proxyTo(server.port);
  proxy.refuse();
  const cases: [string[], number, RegExp][] = [
    [FIRST, EXIT.failure, /has no files/],
    [["download", "user:alice", "2"], EXIT.failure, /no message #2/],
    [["download", id], EXIT.failure, /file/],
    [["download", "user:alice"], EXIT.usage, /seq/],
    [["download", id, "out.txt"], EXIT.usage, /--output/],
    [["download", id, "--token", `${server.token("bob")}x`], EXIT.unauthorized, /token/],
    [["download", id, "--url", proxy.wsUrl, "--timeout", "300ms"], EXIT.unfinished, /gave up/],
  ];
  for (const [args, code, cause] of cases) {
    expect(await run("bob", args)).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(cause) });
  }
});

test("a download that a signal has stopped leaves no file under its name, and goes on later", async () => {
  const { server, run, spawn } = await startScene();
  const bytes = randomBytes(4 * MIB);
  await run("alice", [...TO_BOB, "--file", fileWith("a.bin", bytes)]);
  const proxy = await proxyTo(server.port);
  proxy.throttle(200_000, "down");
  const folder = testDir();
  const download = spawn("bob", [...FIRST, "--output", folder, "--url", proxy.wsUrl]);
  await waitFor(() => readdirSync(folder).some((name) => readFileSync(join(folder, name)).length > 0));
  expect((await download.kill("SIGINT")).code).toBe(EXIT.unfinished);
  expect(readdirSync(folder)).toEqual([expect.stringMatching(/^\.bida-.*\.part$/)]);
  await run("bob", [...FIRST, "--output", folder]);
  expect(readdirSync(folder)).toEqual(["a.bin"]);
  expect(readFileSync(join(folder, "a.bin")).equals(bytes)).toBe(true);
});

test("chat sends, shows and saves a file", async () => {
  const scene = await startScene();
  const source = fileWith("my plan.txt", "x".repeat(1500));
  await output(scene, "alice", "/open bob", `/file "${source}" Read this`, `/file "${source}"`);
  const folder = testDir();
  expect((await output(scene, "bob", "/open alice", `/save 2 ${folder}`)).slice(1)).toEqual([
    "#1 alice: Read this",
    "    + 1.5 kB · my plan.txt",
    "#2 alice: (1 file)",
    "    + 1.5 kB · my plan.txt",
    `* saved ${join(folder, "my plan.txt")}`,
  ]);
  expect(readFileSync(join(folder, "my plan.txt"), "utf8")).toHaveLength(1500);

  const refused = await script(scene, "bob", ["/open alice", `/save 1 "${source}"`, "/save 3", "/file /no/such"]);
  expect(refused.code).toBe(EXIT.refused);
  expect(linesOf(refused.stderr)).toEqual(
    [/exists/, /no files/, /No such file/].map((cause) => expect.stringMatching(cause)),
  );
});

test("chat cancels a file that is waiting", async () => {
  const scene = await startScene();
  const proxy = await proxyTo(scene.server.port);
  proxy.refuse();
  const lines = ["/open bob", `/file ${fileWith("a.txt", "a")}`, "/cancel"];
  const result = await script(scene, "alice", lines, ["--url", proxy.wsUrl]);
  expect(result).toMatchObject({ code: EXIT.ok, lines: expect.arrayContaining(["* cancelled a.txt"]) });
});
