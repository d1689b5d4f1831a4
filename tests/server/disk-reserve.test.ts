import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { OpenRequest } from "./files/transfers.js";
import { bye, KIB, METRICS_ARGS, MIB, ownScene, pluck, Process, range, removeDir } from "./support/index.js";
import { foundSeqs, isInFolder, scrape, scratchDir, waitFor, waitForMetric } from "./support/index.js";

const DISK_BYTES = 512 * MIB;
const RESERVE_BYTES = DISK_BYTES / 4;

/** A real file system of that size. It is mounted in a namespace of its own, which needs no privileges. */
async function smallDisk() {
  const mountPoint = scratchDir();
  const script = `mount -t tmpfs -o size=${DISK_BYTES} disk "$0" && echo mounted && exec cat`;
  const holder = new Process(["unshare", "--map-root-user", "--mount", "sh", "-c", script, mountPoint]);
  onTestFinished(async () => {
    await holder.kill();
    removeDir(mountPoint);
  });
  await holder.waitForOutput("stdout", /mounted/);
  return {
    disk: `/proc/${holder.pid}/root${mountPoint}`,
    serverOnIt: {
      dataDir: join(mountPoint, "data"),
      wrapper: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    },
  };
}

async function sceneOnSmallDisk() {
  const { disk, serverOnIt } = await smallDisk();
  const scene = await ownScene({ ...serverOnIt, flags: { [METRICS_ARGS[0]]: METRICS_ARGS[1] } });
  const otherFile = join(disk, "another program's file");
  const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize;
  /** The server's indexing may take some of the bytes first, and then this takes all that is left. */
  const takeRoom = (bytes: number) => {
    try {
      appendFileSync(otherFile, Buffer.alloc(bytes));
    } catch (error: any) {
      if (error.code !== "ENOSPC") throw error;
    }
  };
  return {
    scene,
    server: scene.server,
    dataFolder: join(disk, "data"),
    freeBytes,
    takeRoom,
    giveRoomBack: () => rmSync(otherFile),
  };
}

test("messages stop at the reserve, after a warning, and all else goes on until there is room again", async () => {
  const { scene, server, takeRoom, giveRoomBack } = await sceneOnSmallDisk();
  const [alice, bob, leaver] = scene.users("alice", "bob", "leaver");
  await leaver.send(bob.chat, "private");
  const atStart = await scrape(server);
  expect(atStart).toMatchObject({ bida_disk_reserve_bytes: RESERVE_BYTES, bida_disk_low: 0 });

  takeRoom(atStart.bida_disk_free_bytes - RESERVE_BYTES - 40 * MIB);
  await waitForMetric(server, "bida_disk_low", 1);
  await server.process.waitForOutput("stderr", /warning: the disk has \d+ MiB free; at 128 MiB new content will/);
  let sent = 0;
  const refusal = await waitFor(async () => {
    const answer = await alice.ask("send", { chat: bob.chat, text: randomBytes(48 * KIB).toString("base64") });
    if (answer.type === "ok") sent++;
    return answer.type !== "ok" && answer;
  });
  expect(sent).toBeGreaterThan(0);
  expect(refusal).toMatchObject({ ...bye("unavailable", true), message: expect.stringContaining("disk") });
  // The store's own tidying must not take the disk back above its reserve while this test looks.
  takeRoom(16 * MIB);

  await scene.crash();
  expect(await scrape(server)).toMatchObject({ bida_disk_reserve_reached: 1, bida_store_up: 1 });
  expect((await server.http("/readyz")).status).toBe(200);
  expect(await scene.admin.verdict("send", { chat: bob.chat, text: "a notice" })).toBe("unavailable");
  const sender = await alice.connect({ autoAck: true });
  sender.send(range(1, 3).map((n) => ({ type: "send", id: `waits ${n}`, chat: bob.chat, text: `${n}` })));

  const recipient = await bob.connect({ after: "oldest", autoAck: true });
  await sender.waitForFrame("delivered", { seq: sent });
  expect(await bob.history(alice.chat, { limit: 1 })).toMatchObject([{ seq: sent }]);
  await bob.must("read", { chat: alice.chat, seq: sent });
  await alice.must("recall", { chat: bob.chat, seq: 1 });
  await scene.admin.must("user.delete", { user: leaver.name });
  await recipient.waitForFrame("invalidated", { gone: true });
  await sender.ping();
  expect(sender.answers).toEqual([]);

  giveRoomBack();
  await recipient.waitForFrame("message", { text: "3" });
  await sender.waitForFrame("ok", { id: "waits 3" });
  expect(pluck(sender.answers, "seq")).toEqual(range(sent + 1, sent + 3));
  expect(server.logs).toContain("the disk has room for new content again");
});

test.each(["running", "stopped"])("a server that is %s when another program fills the disk has room", async (state) => {
  const { scene, server, freeBytes, takeRoom, giveRoomBack } = await sceneOnSmallDisk();
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, Array(50).fill("x".repeat(60 * KIB)));
  if (state === "stopped") await server.kill();
  takeRoom(freeBytes());
  if (state === "stopped") await server.restart();

  await waitForMetric(server, "bida_disk_reserve_reached", 1);
  await waitFor(async () => (await alice.verdict("recall", { chat: bob.chat, seq: 50 })) === "ok");
  expect(await bob.history(alice.chat, { limit: 2 })).toMatchObject([{ seq: 49 }, { seq: 50, recalled: true }]);

  giveRoomBack();
  expect(await foundSeqs(bob, "x")).toEqual(range(1, 49).reverse());
});

test("one user's loop of writes without content cannot use up the reserve", async () => {
  const { scene, server, takeRoom } = await sceneOnSmallDisk();
  await scene.restartWith({ "--rate-limit": "10000", [METRICS_ARGS[0]]: METRICS_ARGS[1] });
  const [careless, bob] = scene.users("careless", "bob");
  takeRoom((await scrape(server)).bida_disk_free_bytes - RESERVE_BYTES + 16 * MIB);
  await waitForMetric(server, "bida_disk_reserve_reached", 1);
  const block = { user: "someone", on: true };
  const device = await careless.connect();
  await Promise.all(range(1, 1000).map(() => device.request("block", block)));
  const verdicts = await Promise.all(range(1, 20).map(() => careless.verdict("block", block)));
  expect(verdicts).toContain("unavailable");
  expect(await careless.verdict("blocks")).toBe("ok");
  await bob.must("block", block);
});

test("compactions and purges that find no room leave it to all that must go on, and catch up later", async () => {
  const { scene, server, dataFolder, freeBytes, takeRoom, giveRoomBack } = await sceneOnSmallDisk();
  const [alice, bob, leaver] = scene.users("alice", "bob", "leaver");
  await leaver.send(bob.chat, "private");
  await alice.send(bob.chat, "regretted");
  // The purge has to rewrite a table of 30 MiB, and a compaction as much of the groups' data.
  await alice.sendAll(bob.chat, Array(500).fill("x".repeat(60 * KIB)));
  await server.restart();
  for (let groups = 0; groups < 500; groups++) {
    await scene.group([], { data: { filler: randomBytes(45 * KIB).toString("base64") } });
  }
  // A purge empties the journal's files, which would otherwise make room later.
  await alice.send(alice.chat, "purged first");
  await alice.must("recall", { chat: alice.chat, seq: 1 });
  await server.restart();
  await waitFor(() => !isInFolder(dataFolder, "purged first"));

  takeRoom(freeBytes() - MIB);
  await waitFor(() => freeBytes() > 32 * MIB);
  takeRoom(freeBytes() - 24 * MIB);
  await alice.must("recall", { chat: bob.chat, seq: 1 });
  await scene.admin.must("user.delete", { user: leaver.name });
  // Each start begins a purge and adds a table, and eight tables begin a compaction.
  for (const seq of range(2, 12)) {
    await scene.crash();
    await waitForMetric(server, "bida_compaction_up", 0);
    const [sender, recipient] = [await alice.connect(), await bob.connect({ autoAck: true })];
    await alice.must("recall", { chat: bob.chat, seq });
    await recipient.waitForFrame("recalled", { seq });
    await bob.must("read", { chat: alice.chat, seq });
    await sender.waitForFrame("read", { seq });
    expect(await bob.history(alice.chat, { after: seq - 1, limit: 1 })).toMatchObject([{ recalled: true }]);
  }
  expect(server.logs).toContain("what is left is kept for commits");
  expect(isInFolder(dataFolder, "regretted")).toBe(true);

  giveRoomBack();
  await server.restart();
  await waitFor(() => !isInFolder(dataFolder, "regretted") && !isInFolder(dataFolder, "private"));
  expect(await scrape(server)).toMatchObject({ bida_compaction_up: 1, bida_disk_reserve_reached: 0 });
  expect(server.logs).not.toContain("the store has failed");
});

test("the reserve can be set, but not to the whole disk", async () => {
  const { scene, server } = await sceneOnSmallDisk();
  await scene.restartWith({ "--disk-reserve": "20MiB", [METRICS_ARGS[0]]: METRICS_ARGS[1] });
  expect((await scrape(server)).bida_disk_reserve_bytes).toBe(20 * MIB);
  await expect(scene.restartWith({ "--disk-reserve": "1GiB" })).rejects.toThrow("must be less than the disk");
});

test("files stop 16 MiB before messages do, also those that were created while there was room", async () => {
  const { scene, freeBytes, takeRoom, giveRoomBack } = await sceneOnSmallDisk();
  const [alice, bob] = scene.users("alice", "bob");
  const sent = await alice.uploadAndSend(bob.chat, "from before");
  const early = await alice.files.create(60 * MIB);
  // The server has set a quarter of the reserve aside, which it counts as free.
  takeRoom(freeBytes() - (RESERVE_BYTES * 3) / 4 - 40 * MIB);
  // The server may have measured the disk while it was still being filled.
  await waitForMetric(scene.server, "bida_disk_free_bytes", (free) => free < RESERVE_BYTES + 44 * MIB);

  const noRoom = { status: 503, json: { ...bye("unavailable", true), message: expect.stringContaining("disk") } };
  const post = new OpenRequest(alice.files, "POST", "/v1/files", { "upload-length": 30 * MIB, expect: "100-continue" });
  expect([await post.reply, post.continued]).toMatchObject([noRoom, false]);
  await alice.files.upload(Buffer.alloc(MIB));
  expect(await OpenRequest.patch(alice.files, early, 0, 60 * MIB).end(Buffer.alloc(60 * MIB))).toMatchObject(noRoom);
  expect(freeBytes()).toBeGreaterThan(RESERVE_BYTES);
  await alice.send(bob.chat, "still accepted");
  expect(String(await bob.files.download(sent))).toBe("from before");

  giveRoomBack();
  await waitForMetric(scene.server, "bida_disk_free_bytes", (free) => free > RESERVE_BYTES + 100 * MIB);
  const offset = await alice.files.offset(early);
  expect((await alice.files.patch(early, offset, Buffer.alloc(60 * MIB - offset))).status).toBe(204);
});
