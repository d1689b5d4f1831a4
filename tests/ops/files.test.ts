// Files in backups, restores, `bida migrate` and `bida check`.
import { existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sharedServices, urlOf } from "../cluster/support/index.js";
import { inBucket, inFolder, onCluster, sharedS3, type FileScene } from "../server/files/homes.js";
import { expectSameBytes, expectToFinishOrStartAgain, PART_BYTES } from "../server/files/transfers.js";
import { filesInBucket, filesInFolder, flipByte, KIB, MIB, pathInFolder, Proxy } from "../server/support/index.js";
import { runBida, seededBytes, Server, User, waitFor, type Bucket } from "../server/support/index.js";
import { expectFailure, expectSuccess, ownDir, sharedPaths, treeOf } from "./support.js";

const services = sharedServices();
const s3 = sharedS3();
const [single, cluster] = [inBucket(s3), onCluster(services, s3)];

const LARGE = seededBytes(PART_BYTES + KIB);
const UNFINISHED = Buffer.from("0123456789");

const postgresArgs = (database: string) => ["--postgres", urlOf(database, services.postgres.port)];
/** What names the scene's rows to a command. */
const storeArgs = (scene: FileScene) =>
  scene.database ? postgresArgs(scene.database) : ["--data", scene.server.dataDir];

/** A file in each state that one can be in. */
async function populate(scene: FileScene) {
  const [alice, bob] = scene.users("alice", "bob");
  const large = await alice.files.create(LARGE.length, { filename: "写真.jpg" }, LARGE.subarray(0, KIB));
  await alice.files.patch(large, KIB, LARGE.subarray(KIB));
  const [preview, empty] = [await alice.files.upload("small"), await alice.files.upload("")];
  await alice.must("send", { chat: bob.chat, files: [{ file: large, preview }, { file: empty }] });
  const recalled = await alice.uploadAndSend(bob.chat);
  await alice.must("recall", { chat: bob.chat, seq: 2 });
  const avatar = await alice.files.upload("a face");
  await scene.admin.must("profile.set", { as: alice.name, avatar: `/v1/files/${avatar}` });
  const unsent = await alice.files.upload("unsent");
  const unfinished = await alice.files.create(UNFINISHED.length, {}, UNFINISHED.subarray(0, 5));
  const history = await bob.history(alice.chat);
  return { alice, bob, history, large, preview, empty, recalled, avatar, unsent, unfinished };
}

type Made = Awaited<ReturnType<typeof populate>>;

/** Expects the files on that server, and expects them to be erased there in the usual way. */
async function expectCarried(server: Server, made: Made, bucket?: Bucket): Promise<void> {
  const [alice, bob] = [made.alice, made.bob].map(({ name }) => new User(server, name));
  expect(await bob.history(alice.chat)).toEqual(made.history);
  expectSameBytes(await bob.files.download(made.large), LARGE);
  const small = [made.preview, made.empty, made.avatar].map(async (file) => String(await bob.files.download(file)));
  expect(await Promise.all(small)).toEqual(["small", "", "a face"]);
  expect((await alice.files.get(made.recalled)).status).toBe(404);
  await alice.sendFiles(bob.chat, made.unsent);
  expect(String(await bob.files.download(made.unsent))).toBe("unsent");
  await expectToFinishOrStartAgain(alice.files, made.unfinished, UNFINISHED);

  const stored = async () => (bucket ? filesInBucket(bucket) : filesInFolder(server.dataDir));
  expect(await stored()).toContain(made.large);
  expect(await stored()).not.toContain(made.recalled);
  await alice.must("recall", { chat: bob.chat, seq: 1 });
  await waitFor(async () => !(await stored()).includes(made.large));
}

async function backUp(scene: FileScene, args = scene.bucket?.args ?? []) {
  const dest = join(ownDir(), "backup");
  return { dest, exit: await runBida(["backup", dest, ...storeArgs(scene), ...args]) };
}

async function backupOf(scene: FileScene, args?: string[]): Promise<string> {
  const { dest, exit } = await backUp(scene, args);
  expectSuccess(exit, /^Backed up/);
  return dest;
}

/** A single server on what the backup restores. */
async function restoredServer(backup: string, args: string[] = []): Promise<Server> {
  const dataDir = join(ownDir(), "data");
  expectSuccess(await runBida(["restore", backup, "--data", dataDir]), /^Restored/);
  const server = await Server.start({ dataDir, args });
  onTestFinished(() => server.dispose());
  return server;
}

const filesInBackup = (backup: string) =>
  treeOf(join(backup, "files"))
    .map((path) => basename(path))
    .filter((name) => name.length === 32);
const pathInBackup = (backup: string, file: string) =>
  join(
    backup,
    treeOf(backup).find((path) => path.endsWith(file))!,
  );

describe("a single server's backup", () => {
  test.each(["running", "killed"])(
    "of a %s server holds the finished files, which a restore puts in the folder",
    async (state) => {
      const scene = await inFolder.ownScene();
      const made = await populate(scene);
      if (state === "killed") await scene.server.kill();
      const backup = await backupOf(scene);

      // An empty file has no bytes to keep.
      const finished = [made.large, made.preview, made.avatar, made.unsent].sort();
      expect(filesInBackup(backup)).toEqual(finished);
      expect(
        readFileSync(join(backup, "files.txt"), "utf8")
          .match(/\b[0-9a-f]{32}\b/g)!
          .sort(),
      ).toEqual(finished);
      expect(JSON.parse(readFileSync(join(backup, "backup.json"), "utf8")).format).toBe(2);
      expect(sharedPaths(backup)).toEqual([]);
      // The backup has bytes of its own, and not a link to the server's.
      await scene.damage(made.large);
      await expectCarried(await restoredServer(backup), made);
    },
  );

  test("from a bucket needs its flags, and restores into a folder or on into another bucket", async () => {
    const scene = await single.ownScene();
    const made = await populate(scene);
    const refused = await backUp(scene, []);
    expect(refused.exit).toMatchObject({ stdout: "", stderr: expect.stringMatching(/--s3-url.*--without-files/s) });
    expect(existsSync(refused.dest)).toBe(false);

    const misplaced = await backUp(scene, s3.bucket().args);
    expect(misplaced.exit).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("check --s3-url") });
    expect(existsSync(misplaced.dest)).toBe(false);

    const backup = await backupOf(scene);
    await expectCarried(await restoredServer(backup), made);
    const bucket = s3.bucket();
    await expectCarried(await restoredServer(backup, bucket.args), made, bucket);
  });

  test("--without-files leaves them in the bucket, where a server on the restored data finds them", async () => {
    const scene = await single.ownScene();
    const made = await populate(scene);
    const backup = await backupOf(scene, ["--without-files"]);
    expect(treeOf(backup).filter((path) => path.includes(made.large))).toEqual([]);
    await scene.waitForBytesToGo(made.recalled);
    await scene.server.stop();
    await expectCarried(await restoredServer(backup, scene.bucket!.args), made, scene.bucket);
  });

  test("with a file that is changed, short or missing, or a list that is, does not verify or restore", async () => {
    const scene = await inFolder.ownScene();
    const made = await populate(scene);
    const backup = await backupOf(scene);
    expectSuccess(await runBida(["restore", backup, "--verify-only"]), /./);
    const [file, list] = [pathInBackup(backup, made.large), join(backup, "files.txt")];
    const harms: [string, () => void][] = [
      [file, () => flipByte(file, PART_BYTES)],
      [file, () => truncateSync(file, PART_BYTES)],
      [file, () => rmSync(file)],
      [list, () => truncateSync(list, readFileSync(list).indexOf("\n") + 1)],
    ];
    for (const [path, harm] of harms) {
      const original = readFileSync(path);
      harm();
      const dataDir = join(ownDir(), "data");
      for (const args of [["--verify-only"], ["--data", dataDir]]) {
        expectFailure(await runBida(["restore", backup, ...args]), new RegExp(basename(path)));
      }
      expect(existsSync(join(dataDir, "store"))).toBe(false);
      writeFileSync(path, original);
    }
  });

  test("leaves out a damaged file, names it, and holds the rest", async () => {
    const scene = await inFolder.ownScene();
    const made = await populate(scene);
    await scene.damage(made.large);
    const { dest, exit } = await backUp(scene);
    expect(exit).toMatchObject({ code: 6, stderr: expect.stringContaining(made.large) });
    expectSuccess(await runBida(["restore", dest, "--verify-only"]), /without 1 damaged file/);
    const bob = new User(await restoredServer(dest), made.bob.name);
    expect(await bob.history(made.alice.chat)).toEqual(made.history);
    expect(String(await bob.files.download(made.preview))).toBe("small");
    expect((await bob.files.get(made.large)).status).toBe(500);
  });

  test("--without-files, restored over the same folder, keeps the folder's files", async () => {
    const scene = await inFolder.ownScene();
    const made = await populate(scene);
    const backup = await backupOf(scene, ["--without-files"]);
    await scene.server.stop();
    expectSuccess(await runBida(["restore", backup, ...storeArgs(scene), "--replace"]), /^Restored/);
    await scene.server.restart();
    await expectCarried(scene.server, made);
  });
});

test("a cluster's backup and its restore each need a bucket, or --without-files", async () => {
  const scene = await cluster.ownScene();
  const made = await populate(scene);
  expect((await backUp(scene, [])).exit).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/--s3-url.*--without-files/s),
  });
  const backup = await backupOf(scene);

  const [database, bucket] = [await services.postgres.newDatabase(), s3.bucket()];
  const restore = (database: string, ...args: string[]) =>
    runBida(["restore", backup, ...postgresArgs(database), ...args]);
  expect(await restore(database)).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/--s3-url.*--without-files/s),
  });
  expectSuccess(await restore(database, ...bucket.args), /^Restored/);
  await expectCarried(await services.node(database, { args: bucket.args }), made, bucket);

  await scene.waitForBytesToGo(made.recalled);
  await scene.server.stop();
  const withOldBucket = await services.postgres.newDatabase();
  expectSuccess(await restore(withOldBucket, "--without-files"), /^Restored/);
  await expectCarried(await services.node(withOldBucket, { args: scene.bucket!.args }), made, scene.bucket);
});

test.each([
  ["a single server", single],
  ["a cluster", cluster],
])("on %s, the bytes of a recalled file wait for a backup that is under way", async (_, home) => {
  const scene = await home.ownScene();
  const [alice, bob] = scene.users("alice", "bob");
  const file = await alice.uploadAndSend(bob.chat, LARGE);
  const proxy = await Proxy.start(scene.bucket!.port);
  onTestFinished(() => proxy.close());
  // The file's first object then takes longer than erasing does, and only afterwards is its second asked for.
  proxy.throttle(1.5 * MIB, "down");
  const dest = join(ownDir(), "backup");
  const backup = runBida(["backup", dest, ...storeArgs(scene), ...scene.bucket!.argsThrough(proxy.port)]);
  await waitFor(() => existsSync(join(dest, "files")) && filesInBackup(dest).length > 0);

  await alice.must("recall", { chat: bob.chat, seq: 1 });
  expect((await bob.files.get(file)).status).toBe(404);
  expectSuccess(await backup, /^Backed up/);
  expectSameBytes(readFileSync(pathInBackup(dest, file)), LARGE);
  await scene.expectErased(file);
});

describe("bida migrate", () => {
  test("needs a bucket for the files of a folder, and carries them there", async () => {
    const scene = await inFolder.ownScene();
    const made = await populate(scene);
    await scene.server.stop();
    const [database, bucket] = [await services.postgres.newDatabase(), s3.bucket()];
    const command = ["migrate", ...storeArgs(scene), ...postgresArgs(database)];
    expect(await runBida(command)).toMatchObject({ stdout: "", stderr: expect.stringContaining("--s3-url") });
    expect(await runBida([...command, ...bucket.args])).toMatchObject({ code: 0 });
    await expectCarried(await services.node(database, { args: bucket.args }), made, bucket);
    expect(filesInFolder(scene.server.dataDir)).toContain(made.large);
  });

  test("leaves files that are in a bucket where they are", async () => {
    const scene = await single.ownScene();
    const made = await populate(scene);
    await scene.waitForBytesToGo(made.recalled);
    await scene.server.stop();
    const database = await services.postgres.newDatabase();
    expect(await runBida(["migrate", ...storeArgs(scene), ...postgresArgs(database)])).toMatchObject({ code: 0 });
    await expectCarried(await services.node(database, { args: scene.bucket!.args }), made, scene.bucket);
  });
});

test("bida check names each file of the folder that is damaged or missing, and no other", async () => {
  const scene = await inFolder.ownScene();
  const made = await populate(scene);
  const check = () => runBida(["check", ...storeArgs(scene)]);
  expectSuccess(await check(), /^No damage in /);
  await scene.damage(made.large);
  rmSync(pathInFolder(scene.server.dataDir, made.avatar));
  const exit = await check();
  expect(exit).toMatchObject({ code: 6, stderr: "" });
  expect(new Set(exit.stdout.match(/\b[0-9a-f]{32}\b/g))).toEqual(new Set([made.large, made.avatar]));
});
