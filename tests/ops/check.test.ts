import { cpSync, existsSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { ownServices, urlOf } from "../cluster/support/index.js";
import { damageText, findInTables, flipByte, KIB, ownScene, range, runBida } from "../server/support/index.js";
import { sceneWithDamagedMessage, stopWithAllInTables, type Server } from "../server/support/index.js";
import { expectFailure, expectSuccess, ownDir, treeOf } from "./support.js";

const check = (server: Server) => runBida(["check", "--data", server.dataDir]);
const backUp = (server: Server, dest: string) => runBida(["backup", dest, "--data", server.dataDir]);

async function expectDamage(server: Server, ...parts: string[]): Promise<void> {
  const exit = await check(server);
  expect(exit).toMatchObject({ code: 6, stderr: "" });
  for (const part of parts) expect(exit.stdout).toContain(part);
  expect(exit.stdout).not.toContain("bida-check-");
}

test("sound data passes, whether the server runs or was killed, and a stopped one's files stay as they are", async () => {
  const { server } = await ownScene();
  await server.call("alice", "send", { chat: "user:bob", text: "hi" });
  expectSuccess(await check(server), /^No damage in /);
  await server.call("alice", "send", { chat: "user:bob", text: "in the journal" });
  await server.kill();
  const store = join(server.dataDir, "store");
  const contentOf = (path: string) => (statSync(path).isDirectory() ? "a folder" : readFileSync(path, "latin1"));
  const contents = () => treeOf(store).map((name) => [name, contentOf(join(store, name))]);
  const before = contents();
  expectSuccess(await check(server), /^No damage in /);
  expect(contents()).toEqual(before);
});

test("it names the file, the messages and the inboxes, and passes once a copy of the file is put back", async () => {
  const scene = await ownScene();
  const { server } = scene;
  await server.admin("group.create", { group: "team", members: ["alice", "bob"] });
  await server.call("alice", "send", { chat: "group:team", text: "intact" });
  await server.restart();
  for (const text of ["damaged text", "beside it"]) await server.call("alice", "send", { chat: "group:team", text });
  await server.call("carol", "send", { chat: "user:bob", text: "beside it too" });
  await server.restart();
  const backup = join(server.dir, "backup");
  expectSuccess(await backUp(server, backup), /verified/);
  const { path } = await damageText(server, "damaged text");

  const report = [
    "What cannot be read:",
    "  chat group:team: messages 2 to 3",
    "  chat of bob and carol: message 1",
    "  user alice: inbox events 3 to 4",
    "  user bob: inbox events 3 to 5",
    "  user carol: inbox event 1",
    "",
    "Requests that",
  ].join("\n");
  await expectDamage(server, `Damaged: ${path}\n`, report);
  await server.stop();
  await expectDamage(server, `Damaged: ${path}\n`, report);

  cpSync(join(backup, "rocksdb", basename(path)), path);
  expectSuccess(await check(server), /^No damage in /);
  await server.restart();
  expect((await server.call("bob", "history", { chat: "group:team" })).messages).toHaveLength(3);
});

test("another store's table of the same name and size does not pass for a copy", async () => {
  const [mine, other] = [await ownScene(), await ownScene()];
  for (const [{ server }, text] of [
    [mine, "my own text"],
    [other, "other text!"],
  ] as const) {
    await server.call("alice", "send", { id: "one", chat: "user:bob", text });
    await stopWithAllInTables(server);
  }
  const { path } = findInTables(mine.server, "my own text");
  cpSync(findInTables(other.server, "other text!").path, path);
  await expectDamage(mine.server, `Damaged: ${path}\n`);
});

test.each([
  ["cut short", (path: string) => truncateSync(path, 10)],
  ["missing", (path: string) => rmSync(path)],
])("it says what is lost with a table that is %s, and that the next start will refuse", async (_, harm) => {
  const { server } = await ownScene();
  await server.call("alice", "send", { chat: "user:bob", text: "lost text" });
  await server.restart();
  const { path } = findInTables(server, "lost text");
  harm(path);
  const parts = [`Damaged: ${path}\n`, "A server cannot start", "chat of alice and bob: message 1\n"];
  await expectDamage(server, ...parts);
  await server.stop();
  await expectDamage(server, ...parts);
});

test("it finds a damaged journal", async () => {
  const { server } = await ownScene();
  await server.call("alice", "send", { chat: "user:bob", text: "in the journal" });
  await server.stop();
  const journals = [0, 1].map((number) => join(server.dataDir, `store/journal-${number}`));
  const journal = journals.find((path) => readFileSync(path).includes("in the journal"))!;
  flipByte(journal, readFileSync(journal).indexOf("in the journal"));
  await expectDamage(server, "A server cannot start", journal);
});

test("it refuses a folder without data, and a cluster's settings", async () => {
  expectFailure(await runBida(["check", "--data", ownDir()]), /no server's data in .*--data/);
  const { server } = await ownScene();
  const env = { BIDA_POSTGRES: "postgresql:///bida" };
  expectFailure(await runBida(["check", "--data", server.dataDir], { env }), /PostgreSQL.*pg_amcheck/);
});

test("a backup of a damaged message fails, names the file and leaves nothing", async () => {
  const { scene, path } = await sceneWithDamagedMessage();
  const dest = join(scene.server.dir, "backup");
  expectFailure(await backUp(scene.server, dest), new RegExp(`${path} is damaged.*"Damaged data"`));
  expect(existsSync(dest)).toBe(false);
});

test("a migration of a damaged message fails, names the file and leaves the database empty", async () => {
  const { scene, path, offset } = await sceneWithDamagedMessage();
  await scene.server.stop();
  const { postgres } = await ownServices();
  const database = await postgres.newDatabase();
  const migrate = () =>
    runBida(["migrate", "--data", scene.server.dataDir, "--postgres", urlOf(database, postgres.port)]);
  expectFailure(await migrate(), new RegExp(path));
  flipByte(path, offset);
  expect(await migrate()).toMatchObject({ code: 0 });
});

test("a backup does not pass a damaged chat list", async () => {
  const { server } = await ownScene();
  const alice = await server.connect("alice");
  const peer = (n: number) => `peer${n}`.padEnd(100, "-");
  for (const n of range(100, 300)) await alice.request("send", { chat: `user:${peer(n)}`, text: "hi" });
  await stopWithAllInTables(server);
  // The keys of her chat list start like this, and one in every few is stored whole.
  const { path, offset } = findInTables(server, "ralice\0", "index");
  flipByte(path, offset + 10 * KIB);

  await expectDamage(server, "What cannot be read:\n  user alice: the chat list\n\n");
  expectFailure(await backUp(server, join(server.dir, "backup")), new RegExp(`${path} is damaged`));
});
