import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIDA_BIN, Process } from "../harness/index.js";
import { BackEnd, webhookArgs } from "../hooks/support.js";
import { cursorOf, KIB, numbered, ownScene, runBida, spawnBida, User, waitFor } from "../server/support/index.js";
import { searchAll, type SceneOptions, type Server } from "../server/support/index.js";
import { expectFailure, expectLoadIntact, expectSuccess, Load, ownDir } from "./support.js";
import { sharedPaths, textsOf, treeOf } from "./support.js";

const OWN_SECRET = { env: { BIDA_SECRET: undefined } };
const NOBODY = 65534;
const AS_NOBODY = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];

const backUp = (server: Server, dest: string, ...flags: string[]) =>
  runBida(["backup", dest, "--data", server.dataDir, ...flags], { timeoutMs: 100_000 });
const restore = (source: string, dataDir: string, ...flags: string[]) =>
  runBida(["restore", source, "--data", dataDir, ...flags], { timeoutMs: 100_000 });
const readSecret = (dir: string) => readFileSync(join(dir, "secret"), "utf8");

/** A running server on which alice has sent m1 to m3 to bob, and a path for its backup. */
async function smallServer(options?: SceneOptions) {
  const { server } = await ownScene(options);
  const secret = options?.env ? readSecret(server.dataDir) : undefined;
  const alice = new User(server, "alice", "HTTP", secret ? { secret } : {});
  for (const text of numbered(1, 3)) await alice.send("user:bob", text, { id: text });
  return { server, alice, dest: join(server.dir, "backups/first") };
}

async function smallBackup(options?: SceneOptions) {
  const made = await smallServer(options);
  expectSuccess(await backUp(made.server, made.dest), /2 users, 1 chat, 3 messages and 6 inbox events/);
  return made;
}

/** Whether a backup has connected to the server: the kernel then lists its socket's name a second time. */
function isCalling(server: Server): boolean {
  const { dev, ino } = statSync(join(server.dataDir, "lock"));
  return readFileSync("/proc/net/unix", "utf8").split(`@bida-backup-${dev}-${ino}\n`).length > 2;
}

function largestFile(dir: string): string {
  const paths = readdirSync(dir).map((name) => join(dir, name));
  return paths.sort((a, b) => statSync(b).size - statSync(a).size)[0];
}

function flipByte(path: string): void {
  const bytes = readFileSync(path);
  bytes[bytes.length >> 1] ^= 0xff;
  writeFileSync(path, bytes);
}

function editManifest(backup: string, edit: (manifest: any) => void): void {
  const manifest = JSON.parse(readFileSync(join(backup, "backup.json"), "utf8"));
  edit(manifest);
  writeFileSync(join(backup, "backup.json"), JSON.stringify(manifest, null, 2).replaceAll("\n", "\r\n"));
}

test("backups under load hold all that was confirmed before them, and devices ahead of one are reset", async () => {
  const { server } = await ownScene();
  const load = await Load.start([server]);
  const backups = [];
  // Each makes a checkpoint, and after eight RocksDB merges tables and deletes files under the later ones.
  for (const name of numbered(1, 10)) {
    await load.advance(50);
    const { confirmed } = load;
    const dest = join(server.dir, name);
    const exit = await backUp(server, dest);
    expectSuccess(exit, /^Backed up \S+ to .*, and verified/);
    backups.push({ dest, confirmed, messages: Number(/(\d+) messages/.exec(exit.stdout)![1]) });
  }
  await load.advance(50);
  const { confirmed: confirmedAtEnd } = load;
  const newest = load.stop();

  await server.kill();
  await server.restart();
  await expectLoadIntact(server, confirmedAtEnd);

  for (const { dest, confirmed, messages } of [backups[0], backups.at(-1)!]) {
    await server.stop();
    expectSuccess(await restore(dest, server.dataDir, "--replace"), /^Restored into/);
    await server.restart();
    expect(await expectLoadIntact(server, confirmed)).toBe(messages);
    expect((await server.connect("writer0", { after: cursorOf(newest) })).welcome!.reset).toBe("diverged");
  }
  const [oldest] = await new User(server, "reader0").connect({ after: "oldest" }).then((c) => c.waitForEvents(1));
  expect((await server.connect("reader0", { after: cursorOf(oldest) })).welcome!.reset).toBeUndefined();
});

test("every kind of record comes back, and the webhooks that were waiting are sent", async () => {
  const app = await BackEnd.start();
  app.stop();
  const scene = await ownScene();
  const { server } = scene;
  await server.restart({ args: webhookArgs(app, "--webhook-types", "message.created") });
  const [alice, bob, carol, gone] = scene.users("alice", "bob", "carol", "gone");
  const chat = await scene.group([alice, bob, carol, gone], { name: "Team", data: { order: 981 } });
  await alice.sendAll(chat, ["edited", "recalled", "long".repeat(KIB)]);
  await alice.must("edit", { chat, seq: 1, text: "since" });
  await alice.must("recall", { chat, seq: 2 });
  await bob.must("react", { chat, seq: 1, emoji: "👍", on: true });
  for (const seq of [3, 1]) await alice.must("pin", { chat, seq, on: true });
  await bob.must("read", { chat, seq: 1 });
  await carol.must("mute", { chat, on: true });
  await carol.must("block", { user: bob.name, on: true });
  await gone.send(alice.chat, "erased with its sender");
  await scene.admin.must("user.delete", { user: gone.name });
  await waitFor(async () => (await new User(server, gone.name).verdict("unread")) === "ok");
  const viewOf = async (user: User) => [
    await user.inbox(),
    await user.history(chat),
    await searchAll(user, "since"),
    (await user.must("chats")).chats,
    await user.must("blocks", { id: "same" }),
  ];
  const views = () => Promise.all([alice, bob, carol].map(viewOf));
  const before = await views();

  const dest = join(server.dir, "backup");
  expectSuccess(await backUp(server, dest), /1 chat, 3 messages/);
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  expectSuccess(await restore(dest, server.dataDir), /^Restored/);
  await app.resume();
  await server.restart();
  expect(await views()).toEqual(before);
  expect((await bob.entry(chat)).pins).toEqual([3, 1]);
  await app.until(() => app.accepted.some((call) => call.data.text === "long".repeat(KIB)));
});

describe("backup", () => {
  test.each(["stop", "kill"] as const)("copies a server after a %s, and changes nothing in its folder", async (end) => {
    const { server, dest } = await smallServer();
    await server[end]();
    const before = treeOf(server.dataDir);
    expectSuccess(await backUp(server, dest), /3 messages/);
    expect(treeOf(server.dataDir)).toEqual(before);

    rmSync(server.dataDir, { recursive: true });
    expectSuccess(await restore(dest, server.dataDir), /Tokens stay valid only if BIDA_SECRET/);
    await server.restart();
    expect(await textsOf(server, "bob", "user:alice")).toEqual(numbered(1, 3));
    const repeat = await server.call("alice", "send", { id: "m2", chat: "user:bob", text: "m2" });
    expect(repeat).toMatchObject({ seq: 2, duplicate: true });
  });

  test("can run twice at once, and leaves the server free to delete its old files", async () => {
    const { server, alice, dest } = await smallServer({ flags: { "--inbox-retention": "1s" } });
    await alice.send("user:bob", "regrettable");
    for (const exit of await Promise.all([backUp(server, dest), backUp(server, `${dest}-too/`)])) {
      expectSuccess(exit, /4 messages/);
    }
    await alice.must("recall", { chat: "user:bob", seq: 4 });
    const grep = ["-c", 'grep -rls regrettable "$0" || true', server.dataDir];
    await waitFor(() => execFileSync("sh", grep).length === 0);
  });

  test("refuses a folder without data, and a destination that is not empty or is in the store", async () => {
    const { server, dest } = await smallBackup();
    const before = treeOf(server.dir);
    expectFailure(await backUp(server, dest), /is not empty/);
    expectFailure(await backUp(server, join(dest, "backup.json")), /cannot make the folder .*: File exists/);
    expectFailure(await runBida(["backup", `${dest}2`, "--data", join(server.dir, "typo")]), /no server's data in/);
    expectFailure(await backUp(server, join(server.dataDir, "store/inside")), /inside the store/);
    expectFailure(await runBida(["backup", `${dest}2`, "--data", ""]), /--data is empty/, 2);
    expectFailure(await runBida(["backup"]), /DEST is required/, 2);
    expect(treeOf(server.dir)).toEqual(before);
  });

  test("fails on a damaged store or a failed write, and leaves nothing behind", async () => {
    const { server, alice, dest } = await smallServer();
    await alice.send("user:bob", "x".repeat(60 * KIB));
    const wrapper = ["prlimit", `--fsize=${16 * KIB}`];
    expectFailure(await runBida(["backup", dest, "--data", server.dataDir], { wrapper }), /File too large/);
    expect(existsSync(join(server.dir, "backups"))).toBe(false);

    await server.stop();
    const holder = execFileSync("grep", ["-rl", "xxxxxxxx", server.dataDir], { encoding: "utf8" }).trim();
    for (const path of holder.split("\n")) {
      const bytes = readFileSync(path);
      writeFileSync(path, bytes.fill("y", bytes.indexOf("xxxxxxxx"), bytes.indexOf("xxxxxxxx") + 4));
    }
    mkdirSync(dest, { recursive: true });
    expectFailure(await backUp(server, dest), /does not read back/);
    expect(treeOf(dest)).toEqual([]);
  });

  test("goes on by itself when the server dies before it has answered", async () => {
    const { server, dest } = await smallServer();
    server.process.child.kill("SIGSTOP");
    const backup = spawnBida(["backup", dest, "--data", server.dataDir]);
    await waitFor(() => isCalling(server));
    await server.kill();
    expectSuccess(await backup.exited(), /3 messages/);
  });

  test("counts an inbox whose events have expired", async () => {
    const { server, alice, dest } = await smallServer({ flags: { "--inbox-retention": "300ms" } });
    await waitFor(async () => (await alice.inbox()).length + (await new User(server, "bob").inbox()).length === 0);
    expectSuccess(await backUp(server, dest), /3 messages and 0 inbox events/);
  });

  test.runIf(process.getuid!() === 0)("tells another user who may run it", async () => {
    const { server, dest } = await smallBackup();
    // That user may not be able to reach the checkout.
    const copy = join(ownDir(), "bida");
    cpSync(BIDA_BIN, copy);
    chmodSync(dirname(copy), 0o755);
    const asNobody = (...args: string[]) => new Process([copy, ...args], { wrapper: AS_NOBODY }).exited();
    const complaint = /^bida: cannot .*: Permission denied; run this as root, or as that folder's owner\n$/;
    expectFailure(await asNobody("backup", `${dest}2`, "--data", server.dataDir), complaint);
    expectFailure(await asNobody("restore", dest, "--verify-only"), complaint);
  });

  test("removes its work when it is interrupted, also while the server does not answer", async () => {
    const { server, dest } = await smallServer();
    server.process.child.kill("SIGSTOP");
    const backup = spawnBida(["backup", dest, "--data", server.dataDir]);
    await waitFor(() => isCalling(server));
    expectFailure(await backup.kill("SIGINT"), /interrupted/);
    expect(existsSync(dest)).toBe(false);
  });
});

describe("the folder's secret", () => {
  test("goes with the backup, so tokens stay valid, and only the owner can read either copy", async () => {
    const { server, alice, dest } = await smallBackup(OWN_SECRET);
    await server.stop();
    rmSync(server.dataDir, { recursive: true });
    expectSuccess(await restore(dest, server.dataDir), /with the secret/);
    expect(sharedPaths(server.dir)).toEqual([]);
    await server.restart();
    expect(await alice.history("user:bob")).toHaveLength(3);
  });

  test("can be left out, and never replaces a newer one", async () => {
    const { server, dest } = await smallBackup(OWN_SECRET);
    expectSuccess(await backUp(server, `${dest}2`, "--without-secret"), /without the secret/);
    expect(treeOf(`${dest}2`)).not.toContain("secret");
    expectSuccess(await backUp(server, `${dest}3`, "--secret", "in the settings".repeat(3)), /without the secret/);

    await server.stop();
    const rotated = "r".repeat(40);
    writeFileSync(join(server.dataDir, "secret"), rotated);
    expectSuccess(await restore(dest, server.dataDir, "--replace"), /NOT the backup's.*\n.*copy \S+secret over/);
    expect(readSecret(server.dataDir)).toBe(rotated);
  });
});

describe("restore", () => {
  test("refuses a folder that is in use or has data, and with --replace sets that data aside", async () => {
    const { server, alice, dest } = await smallBackup();
    await alice.send("user:bob", "m4");
    expectFailure(await restore(dest, server.dataDir, "--replace"), /in use by another bida server/);
    await server.stop();
    const before = treeOf(server.dataDir);
    expectFailure(await restore(dest, server.dataDir), /holds a server's data.*--replace/);
    expect(treeOf(server.dataDir)).toEqual(before);

    const exit = await restore(dest, server.dataDir, "--replace");
    await server.restart();
    expect(await textsOf(server, "bob", "user:alice")).toEqual(numbered(1, 3));
    await server.stop();
    rmSync(join(server.dataDir, "store"), { recursive: true });
    cpSync(/former store is in (\S+);/.exec(exit.stdout)![1], join(server.dataDir, "store"), { recursive: true });
    await server.restart();
    expect(await textsOf(server, "bob", "user:alice")).toEqual(numbered(1, 4));
  });

  test("names what is wrong with a backup, and makes nothing of it", async () => {
    const { server, dest } = await smallBackup();
    const stored = (backup: string) => largestFile(join(backup, "rocksdb"));
    const faults: [(backup: string) => void, RegExp][] = [
      [(backup) => flipByte(stored(backup)), /rocksdb\/.* does not match its checksum/],
      [(backup) => truncateSync(stored(backup), 5), /has 5 bytes in place of/],
      [(backup) => rmSync(stored(backup)), /is missing/],
      [(backup) => rmSync(join(backup, "backup.json")), /not a finished backup/],
      [(backup) => truncateSync(join(backup, "backup.json"), 50), /cannot make sense of/],
      [(backup) => editManifest(backup, (m) => (m.format = 3)), /format version 3.*up to 2/],
      [(backup) => editManifest(backup, (m) => (m.files[0].name = "rocksdb/../../x")), /cannot make sense of/],
      [(backup) => editManifest(backup, (m) => m.messages++), /does not hold what its backup.json says/],
    ];
    for (const [spoil, complaint] of faults) {
      const dir = ownDir();
      cpSync(dest, join(dir, "backup"), { recursive: true });
      spoil(join(dir, "backup"));
      expectFailure(await restore(join(dir, "backup"), join(dir, "new/data")), complaint);
      expect(readdirSync(dir)).toEqual(["backup"]);
    }
    expectSuccess(await restore(dest, server.dataDir, "--verify-only"), /is intact:\n.*3 messages/);
    expectFailure(await restore(dest, `${dest}/`), /into the backup would change it/);
    expectFailure(await restore(dest, ""), /--data is empty/, 2);
    expectFailure(await runBida(["restore", dest, "--postgres", "postgresql:///x"]), /single server's backup/, 2);
  });

  test("leaves the old data in place when a write fails", async () => {
    const { server, dest } = await smallBackup();
    await server.stop();
    const before = treeOf(server.dataDir);
    const wrapper = ["prlimit", "--fsize=100"];
    expectFailure(await runBida(["restore", dest, "--data", server.dataDir, "--replace"], { wrapper }), /too large/);
    expect(treeOf(server.dataDir)).toEqual(before);
  });

  test.runIf(process.getuid!() === 0)("as root gives the files to the folder's owner", async () => {
    const { dest } = await smallBackup(OWN_SECRET);
    const dataDir = ownDir();
    chownSync(dataDir, NOBODY, NOBODY);
    expectSuccess(await restore(dest, dataDir), /^Restored/);
    expect(treeOf(dataDir)).toEqual(expect.arrayContaining(["lock", "secret", "store/CURRENT"]));
    expect(treeOf(dataDir).filter((path) => statSync(join(dataDir, path)).uid !== NOBODY)).toEqual([]);
  });
});
