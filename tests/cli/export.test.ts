import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Files, pathInFolder, seededBytes, waitFor, type Server } from "../harness/index.js";
import {
  asAdmin,
  expectSameViews,
  exportFrom,
  inputFile,
  jsonLines,
  liveALittle,
  message,
  succeeds,
  wholeHistory,
} from "./archive.js";
import { EXIT, startScene, testDir, texts } from "./support.js";

const start = async () => (await startScene()).server;

async function shareFiles(server: Server) {
  const files = new Files(server, server.token("bob"));
  const file = await files.upload(seededBytes(5 << 20), { filename: "../报告 1.pdf", filetype: "application/pdf" });
  const preview = await files.upload("small", { filetype: "image/webp" });
  const empty = await files.upload("", { filename: "empty" });
  const avatar = await files.upload("a face", { filetype: "image/png" });
  await server.call("bob", "send", {
    chat: "group:team",
    files: [{ file, preview, width: 3, height: 4 }, { file: empty }],
  });
  await server.call("carol", "send", { chat: "user:alice", text: "forwarded", files: [{ file }] });
  await server.call("bob", "send", { chat: "group:team", text: "after the files" });
  await server.admin("profile.set", { as: "bob", name: "Bob", avatar: `/v1/files/${avatar}` });
  return file;
}

test("an export imports into an empty server, where every user then sees the same", async () => {
  const [original, copy] = await Promise.all([start(), start()]);
  await liveALittle(original);
  await shareFiles(original);
  const { path } = await exportFrom(original);
  for (const name of readdirSync(dirname(path), { recursive: true }) as string[]) {
    expect(statSync(join(dirname(path), name)).mode & 0o077, name).toBe(0);
  }

  expect((await succeeds(asAdmin(copy, ["import", path]))).stdout).toMatch(/^Imported 16 messages and \d files/);
  await expectSameViews(original, copy);
  const again = await succeeds(asAdmin(copy, ["import", path]));
  expect(again.stdout).toMatch(/^Imported 0 messages and 0 files .* 16 messages had been imported before/);
  await expectSameViews(original, copy);
});

test("a round trip keeps a large group's members, what retention has left, and the messages of deleted users", async () => {
  const [original, copy] = await Promise.all([start(), start()]);
  const crowd = Array.from({ length: 2100 }, (_, index) => ({
    type: "member",
    group: "crowd",
    user: `u${index}`,
    firstSeq: 1 + (index % 3),
  }));
  const lines = [
    ...crowd,
    ...[1, 2].map((id) => message(id, { chat: "group:crowd" })),
    { type: "group", group: "team", members: ["alice", "bob", "x", "y"], keepMs: 86_400_000 },
    message(1),
    message(2),
    message(3, { at: Date.now(), replyToId: 1 }),
  ];
  await succeeds(asAdmin(original, ["import", inputFile(lines)]));
  for (const user of ["x", "y"]) {
    await original.call(user, "send", { id: "same", chat: "group:team", text: "bye" });
    await original.admin("user.delete", { user });
  }
  const authors = async (server: Server) =>
    (await wholeHistory(server, "group:team")).map((each) => `${each.seq} ${each.from}`).join();
  await waitFor(async () => (await authors(original)) === "3 alice,4 ~deleted,5 ~deleted");

  await succeeds(asAdmin(copy, ["import", (await exportFrom(original)).path]));
  expect(await authors(copy)).toBe("3 alice,4 ~deleted,5 ~deleted");
  expect((await wholeHistory(copy, "group:team", "bob"))[0]).toEqual(
    (await wholeHistory(original, "group:team", "bob"))[0],
  );
  await expectSameViews(original, copy, ["u0", "u1", "u2099"]);
});

test("--user has all that the user wrote, and of the rest only what they can see", async () => {
  const server = await start();
  await liveALittle(server);
  await shareFiles(server);
  await server.admin("group.update", { chat: "group:team", name: "Renamed" });
  const inChat = (lines: any[], ...chats: string[]) =>
    lines.filter((line) => line.type === "message" && chats.includes(line.chat));

  const dave = await exportFrom(server, "--user", "dave");
  expect(inChat(dave.lines, "group:team")).toEqual([
    {
      type: "message",
      chat: "group:team",
      seq: 2,
      from: "dave",
      text: "by dave, who leaves",
      data: { deep: { x: null } },
      id: expect.any(String),
      at: expect.any(String),
    },
  ]);
  expect(dave.lines).toContainEqual({ type: "reaction", chat: "group:team", seq: 1, from: "dave", emoji: "👍" });
  expect(dave.lines).toContainEqual({ type: "group", group: "team", left: true });
  expect(readFileSync(dave.path, "utf8")).not.toMatch(/bob|mallory|alice|Renamed|cleared off/);

  const alice = await exportFrom(server, "--user", "alice");
  expect(alice.lines[1]).toMatchObject({ type: "user", user: "alice", name: "Alice 爱", blocks: ["mallory"] });
  expect(readFileSync(alice.path, "utf8")).toMatch(/"hello"[^]*"and more"/);
  expect(readFileSync(alice.path, "utf8")).not.toContain("something rude");

  const carol = await exportFrom(server, "--user", "carol");
  expect(inChat(carol.lines, "group:team")[0].seq).toBe(3);
  const [file] = carol.lines.find((line) => line.text === "forwarded").files;
  expect(readFileSync(join(dirname(carol.path), "chat.files", file.path)).equals(seededBytes(5 << 20))).toBe(true);

  const mallory = await exportFrom(server, "--user", "mallory");
  expect(mallory.lines[1]).toEqual({ type: "user", user: "mallory", banned: true, blocks: ["alice"] });
  expect(texts(inChat(mallory.lines, "user:alice", "user:mallory"))).toEqual(["hello", "something rude", "and more"]);

  expect(await asAdmin(server, ["import", mallory.path])).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringContaining("one user's export"),
  });
  expect(await asAdmin(server, ["export", join(testDir(), "x"), "--user", "mall"])).toMatchObject({
    code: EXIT.failure,
    stderr: expect.stringContaining("no user 'mall'"),
  });
});

test("--user has the user's open reports, without the copy of the message", async () => {
  const scene = await startScene();
  const { server } = scene;
  await scene.say("mallory", "user:alice", "something rude");
  await server.call("alice", "report", { chat: "user:mallory", seq: 1, reason: "an insult" });
  await server.call("mallory", "recall", { chat: "user:alice", seq: 1 });

  const alice = await exportFrom(server, "--user", "alice");
  expect(alice.lines.filter((line) => line.type === "report")).toEqual([
    { type: "report", chat: "user:mallory", seq: 1, at: expect.any(String), reason: "an insult" },
  ]);
  expect(readFileSync(alice.path, "utf8")).not.toContain("something rude");
  expect(JSON.stringify((await exportFrom(server, "--user", "mallory")).lines)).not.toContain("report");
});

test("an export that does not finish leaves nothing, and one that was cut off later is refused", async () => {
  const scene = await startScene();
  await scene.say("alice", "user:bob", "hello");
  const { path, lines } = await exportFrom(scene.server);
  expect(await asAdmin(scene.server, ["export", path])).toMatchObject({
    code: EXIT.failure,
    stderr: expect.stringContaining("exists already"),
  });
  writeFileSync(path, jsonLines(lines.slice(0, -1)));
  expect(await asAdmin(scene.server, ["import", path])).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringContaining("line 1: this export is cut off"),
  });

  const dir = testDir();
  expect((await scene.run("alice", ["export", join(dir, "a")])).code).toBe(EXIT.unauthorized);
  await scene.server.kill();
  expect((await scene.run("admin", ["export", join(dir, "b"), "--timeout", "200ms"])).code).toBe(EXIT.unfinished);
  const waiting = scene.spawn("admin", ["export", join(dir, "c")]);
  await waiting.waitForOutput("stderr", /waiting for the server/);
  expect(readdirSync(dir)).toEqual([expect.stringMatching(/^c\.unfinished-/)]);
  expect(await waiting.kill("SIGINT")).toMatchObject({
    code: EXIT.unfinished,
    stderr: expect.stringContaining("nothing was exported"),
  });
  expect(readdirSync(dir)).toEqual([]);
});

test("a file that is damaged on the server is named and left out", async () => {
  const server = await start();
  const file = await new Files(server, server.token("bob")).upload("sound", { filename: "a.txt" });
  await server.call("bob", "send", { chat: "user:alice", text: "see this", files: [{ file }] });
  writeFileSync(pathInFolder(server.dataDir, file), "Sound");
  const path = join(testDir(), "chat.jsonl");
  expect(await asAdmin(server, ["export", path])).toMatchObject({
    code: 6,
    stderr: expect.stringContaining(`${file}/a.txt, which is damaged`),
  });
  expect(readFileSync(path, "utf8")).toContain('"text":"see this"}');
});
