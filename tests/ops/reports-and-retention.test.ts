// Reports, the audit log, retention, imports and a group's deletion come through a backup and through `bida migrate`.
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedServices, urlOf } from "../cluster/support/index.js";
import { sharedS3 } from "../server/files/homes.js";
import {
  createAnew,
  DAY_MS,
  expireAll,
  foundSeqs,
  importAll,
  isInFolder,
  largeGroup,
} from "../server/support/index.js";
import { listAll, listedGroup, ownScene, pastMessages, runBida, type Scene } from "../server/support/index.js";
import { User, waitForExpiry, waitForInvalidated, waitForNoDownload } from "../server/support/index.js";
import { expectSuccess, ownDir } from "./support.js";

const services = sharedServices();
const s3 = sharedS3();

const IMPORTED = [...pastMessages("mei", ["old needle"], 100), ...pastMessages("pest", ["newer needle"], 1)];
const usersOn = (scene: Scene) => ["mei", "pest"].map((name) => new User(scene.server, name));

/** All that staff can find out about Mei's chats, but for the one that is being deleted. */
async function everything(scene: Scene): Promise<unknown[]> {
  const { admin } = scene;
  const found = [await listAll(admin, "reports"), await listAll(admin, "audit"), await listAll(admin, "groups")];
  for (const chat of ["group:imported", "group:expired"]) found.push(await admin.history(chat, { as: "mei" }));
  const inbox = await usersOn(scene)[0].inbox();
  return [
    ...found,
    await listAll(admin, "users", { prefix: "pest" }),
    inbox,
    await listAll(admin, "user.chats", { user: "mei" }),
  ];
}

async function populate(scene: Scene) {
  const [mei, pest] = usersOn(scene);
  const imported = await scene.group([mei, pest], { group: "imported" });
  await importAll(scene, imported, IMPORTED);
  await scene.admin.must("keep", { chat: imported, forMs: 365 * DAY_MS });

  const chat = await scene.group([mei, pest], { group: "expired" });
  const file = await pest.files.upload("a photo");
  await pest.send(chat, "a threat", { files: [{ file }] });
  await pest.must("edit", { chat, seq: 1, text: "kind words" });
  const { report } = await mei.must("report", { chat, seq: 1, reason: "threats" });
  await pest.send(chat, "erased by retention");
  await expireAll(scene, chat);
  await waitForInvalidated(mei, chat, "expired", 2);
  await pest.send(chat, "sent since");
  await scene.support("sam").must("user.ban", { user: "pest", on: true });

  const doomed = await largeGroup(scene, [new User(scene.server, "zoe")], { group: "doomed" });
  await importAll(scene, doomed, pastMessages("zoe", Array(2000).fill("hi")));
  await scene.admin.must("group.delete", { chat: doomed });
  return { file, report };
}

async function expectToGoOn(scene: Scene, { file, report }: { file: string; report: string }): Promise<void> {
  const [mei] = usersOn(scene);
  await createAnew(scene, "group:doomed");
  await waitForInvalidated(new User(scene.server, "zoe"), "group:doomed", "gone", true);
  expect(await listedGroup(scene, "group:doomed")).toMatchObject({ memberCount: 0, lastSeq: 0 });

  const chat = "group:imported";
  expect(await scene.admin.must("import", { chat, messages: IMPORTED })).toMatchObject({ imported: 0, skipped: 2 });
  await scene.admin.must("keep", { chat, forMs: 10 * DAY_MS });
  await waitForExpiry(scene, chat, 1);
  expect([await foundSeqs(mei, "needle"), await foundSeqs(mei, "since")]).toEqual([[2], [3]]);

  const support = scene.support("sam");
  expect(String(await support.files.download(file))).toBe("a photo");
  await waitForNoDownload(file, [mei]);
  const later = await mei.must("report", { chat, seq: 2 });
  expect(await listAll(scene.admin, "reports")).toMatchObject([{ report }, { report: later.report }]);
  await support.must("report.close", { report });
  await waitForNoDownload(file, [scene.admin]);
  expect(await listAll(scene.admin, "audit")).toMatchObject([
    { type: "report.close" },
    { type: "file" },
    { type: "user.ban" },
  ]);
}

/** Where a server keeps its data: the flags and the environment that name the place to `bida`'s commands. */
interface Place {
  args: string[];
  env: Record<string, string>;
  start(): Promise<Scene>;
}

function newFolder(): Place {
  const dataDir = join(ownDir(), "data");
  return { args: ["--data", dataDir], env: {}, start: () => ownScene({ dataDir }) };
}

async function newDatabase(): Promise<Place> {
  const [database, env] = [await services.postgres.newDatabase(), s3.bucket().env()];
  const start = () => ownScene({ env: { ...services.env(database), ...env } });
  return { args: ["--postgres", urlOf(database, services.postgres.port)], env, start };
}

async function backUpAndRestore(from: Place, to: Place): Promise<void> {
  const backup = join(ownDir(), "backup");
  expectSuccess(await runBida(["backup", backup, ...from.args], { env: from.env }), /verified/);
  expect(isInFolder(backup, "erased by retention")).toBe(false);
  expectSuccess(await runBida(["restore", backup, ...to.args], { env: to.env }), /^Restored/);
}

async function checkAndMigrate(from: Place, to: Place): Promise<void> {
  expect(await runBida(["check", ...from.args])).toMatchObject({ code: 0, stderr: "" });
  expect(await runBida(["migrate", ...from.args, ...to.args], { env: to.env })).toMatchObject({ code: 0 });
}

test.each([
  ["a single server's backup", newFolder, backUpAndRestore, newFolder],
  ["bida migrate", newFolder, checkAndMigrate, newDatabase],
  ["a cluster's backup", newDatabase, backUpAndRestore, newDatabase],
])("all of it comes through %s, and a group's deletion goes on", async (_, newSource, move, newTarget) => {
  const [from, to] = [await newSource(), await newTarget()];
  const original = await from.start();
  const held = await populate(original);
  const before = await everything(original);
  await original.server.kill();
  await move(from, to);
  const copy = await to.start();
  expect(await everything(copy)).toEqual(before);
  await expectToGoOn(copy, held);
});
