import { execFileSync } from "node:child_process";
import { cpSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Device } from "./support/device.js";
import { bye, cursorOf, numbered, ofType, ownScene, pluck, range, removeDir } from "./support/index.js";
import { scratchDir, searchAll, sendFrames, User, waitFor } from "./support/index.js";

test("seq and pos go on without a hole after a crash", async () => {
  const scene = await ownScene();
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, numbered(1, 5));
  await scene.crash();
  await alice.sendAll(bob.chat, numbered(6, 10));
  expect(await bob.inbox()).toMatchObject(range(1, 10).map((n) => ({ pos: n, seq: n, text: `m${n}` })));
});

test("crashes in the middle of a burst lose nothing that was answered or pushed", async () => {
  const scene = await ownScene();
  const [alice, bob] = scene.users("alice", "bob");
  const device = new Device(bob);
  const texts = numbered(1, 10_000);
  const answers = [];
  while (answers.length < texts.length) {
    await device.reconnect();
    const sender = await alice.connect();
    const batch = texts.slice(answers.length, answers.length + 3000);
    for (const frame of sendFrames(bob.chat, batch)) sender.send(frame);
    await sender.until(() => sender.answers.length >= Math.min(1000, batch.length));
    await scene.crash();
    await sender.closed();
    answers.push(...sender.answers);
  }
  await device.reconnect();
  const events = await device.catchUp(texts.length);
  expect(pluck(events, "text")).toEqual(texts);
  expect(pluck(answers, "at")).toEqual(pluck(events, "at"));
  expect(await bob.inbox()).toEqual(events);
});

test("a restart under 1,000 clients with pending sends stores everything once", async () => {
  const scene = await ownScene();
  const [bob, ...senders] = scene.users("bob", ...Array(1000).fill("sender"));
  const frames = sendFrames(bob.chat, numbered(1, 3));
  const before = await Promise.all(senders.map((sender) => sender.connect()));
  for (const connection of before) connection.send(frames.slice(0, 2));
  await before[0].waitForFrame("ok");
  await scene.server.restart();

  const resend = async (sender: User, index: number) => {
    expect(await before[index].closed()).toMatchObject(bye("shutdown", true));
    const connection = await sender.connect();
    connection.send(frames.slice(before[index].answers.length));
    await connection.waitForFrame("ok", { id: "m3" });
  };
  await Promise.all(senders.map(resend));
  const textsFrom = new Map(senders.map((sender) => [sender.name, [] as string[]]));
  for (const event of await bob.inbox()) textsFrom.get(event.from)!.push(event.text);
  expect([...textsFrom.values()]).toEqual(Array(1000).fill(numbered(1, 3)));
});

test("a device is told when the server has gone back to an older copy, even one that has grown past it", async () => {
  const scene = await ownScene();
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  const copy = join(server.dir, "copy");
  await server.stop();
  cpSync(server.dataDir, copy, { recursive: true });
  await server.restart();
  const [lost] = await alice.sendAll(bob.chat, numbered(101, 110));
  const after = cursorOf((await bob.inbox()).at(-1));

  await server.stop();
  removeDir(server.dataDir);
  renameSync(copy, server.dataDir);
  await server.restart();
  expect((await bob.connect({ after })).welcome).toMatchObject({ reset: "diverged", head: 0 });
  await alice.sendAll(bob.chat, numbered(1, 15));
  expect((await bob.connect({ after })).welcome).toMatchObject({ reset: "diverged", cursor: { pos: 15 }, head: 15 });
  expect(await alice.verdict("recall", { chat: bob.chat, seq: 1, sentAt: lost.at })).toBe("not_found");
  expect(pluck(await bob.history(alice.chat), "text")).toEqual(numbered(1, 15));
});

test("while the disk takes no writes nothing is confirmed or pushed, and then delivery resumes by itself", async () => {
  const scene = await ownScene();
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  // A limit on the size of files stands in for a full disk, since setting it needs no privileges.
  const limitFiles = (bytes: string) => execFileSync("prlimit", [`--pid=${server.process.pid}`, `--fsize=${bytes}:`]);
  const readyStatus = async () => (await server.http("/readyz")).status;
  await alice.sendAll(bob.chat, numbered(1, 3));
  const [sender, recipient] = await Promise.all([alice.connect(), bob.connect()]);

  limitFiles("1");
  const pending = sendFrames(bob.chat, numbered(4, 6));
  sender.send(pending);
  for (const connection of [sender, recipient]) {
    expect(await connection.closed()).toMatchObject(bye("unavailable", true));
    expect([connection.answers, connection.events]).toEqual([[], []]);
  }
  const refusal = await server.post(alice.token, "send", { id: "m4", chat: bob.chat, text: "m4" });
  expect(refusal).toMatchObject({ status: 503, json: bye("unavailable", true) });
  expect(refusal.headers["retry-after"]).toMatch(/^\d+$/);
  expect([await readyStatus(), (await server.http("/healthz")).status]).toEqual([503, 200]);

  limitFiles("unlimited");
  await waitFor(async () => (await readyStatus()) === 200);
  const again = await alice.connect();
  again.send(pending);
  await again.waitForFrame("ok", { id: "m6" });
  expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 6));
  await scene.crash();
  expect(pluck(await bob.history(alice.chat), "text")).toEqual(numbered(1, 6));
});

test("order and delivery are unchanged when the server's clock jumps two hours ahead and back", async () => {
  const dir = scratchDir();
  onTestFinished(() => removeDir(dir));
  const setClock = (offset: string) => {
    writeFileSync(join(dir, "next"), offset);
    renameSync(join(dir, "next"), join(dir, "offset"));
  };
  setClock("+0");
  const scene = await ownScene({
    wrapper: ["env", "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1"],
    env: { FAKETIME_TIMESTAMP_FILE: join(dir, "offset"), FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" },
  });
  const [alice, bob, carol] = ["alice", "bob", "carol"].map(
    (name) => new User(scene.server, name, "HTTP", { ttlSeconds: 86_400 }),
  );
  const [steady, returning] = [new Device(bob), new Device(bob)];
  await steady.reconnect();

  for (const [index, offset] of ["+0", "+2h", "+0"].entries()) {
    setClock(offset);
    await alice.sendAll(bob.chat, numbered(index * 2 + 1, index * 2 + 2));
    await returning.reconnect();
    await returning.catchUp(index * 2 + 2);
    if (offset === "+2h") await carol.send(alice.chat, "from the future");
  }
  const events = await steady.catchUp(6);
  const hoursAhead = ofType(events, "message").map(({ at }) => Math.round((at - events[0].at) / 3_600_000));
  expect(hoursAhead).toEqual([0, 0, 2, 2, 0, 0]);
  expect(returning.events).toEqual(events);
  expect(pluck(events, "text")).toEqual(numbered(1, 6));
  expect(pluck(await bob.history(alice.chat), "text")).toEqual(numbered(1, 6));
  expect(pluck(await searchAll(bob, "m", { limit: 1 }), "text")).toEqual(numbered(1, 6).reverse());
  expect(pluck((await alice.must("chats")).chats, "chat")).toEqual([bob.chat, carol.chat]);
  // libfaketime removes its shared memory only on a clean exit.
  expect(await scene.server.stop()).toMatchObject({ code: 0 });
});
