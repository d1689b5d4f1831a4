// Requests for files have a share of their own, apart from that of a user's messages.
import { expect, test } from "vitest";
import { bye, ownScene, range, waitFor } from "../support/index.js";
import { OpenRequest, waitForOffset } from "./transfers.js";

test("too many requests for files get 429, by token and by link, and cost messages and other users nothing", async () => {
  const scene = await ownScene({ flags: { "--rate-limit": "1" } });
  const [alice, bob] = scene.users("alice", "bob");
  const file = await alice.uploadAndSend(bob.chat);
  const { url } = await bob.must("file.link", { file });
  for (const download of [() => bob.files.get(file), () => scene.server.http(url)]) {
    const answers = await Promise.all(range(1, 40).map(download));
    const refused = answers.find(({ status }) => status !== 200);
    expect(refused).toMatchObject({ status: 429, json: bye("rate_limited", true), headers: { "retry-after": "1" } });
  }
  for (const n of range(1, 5)) await bob.send(alice.chat, `m${n}`);
  await alice.files.download(file);
  await waitFor(async () => (await bob.files.get(file)).status === 200);
});

test("a tus HEAD that is over the share gets 423, after which a tus client keeps its upload", async () => {
  const scene = await ownScene({ flags: { "--rate-limit": "1" } });
  const [alice] = scene.users("alice");
  const file = await alice.files.create(2);
  const answers = await Promise.all(range(1, 40).map(() => alice.files.head(file)));
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 423]));
  expect(answers.find(({ status }) => status === 423)!.headers).toMatchObject({ "retry-after": "1" });
});

test("past a user's connections one transfer makes way, and their WebSocket stays", async () => {
  const scene = await ownScene({ flags: { "--user-connections": "3" } });
  const [alice] = scene.users("alice");
  const device = await alice.connect();
  const files = [];
  for (let count = 0; count < 4; count++) files.push(await alice.files.create(2));
  const patches = files.map((file) => OpenRequest.patch(alice.files, file, 0, 2));
  for (const patch of patches) await patch.write(Buffer.from("a"));

  const ended = await Promise.race(patches.map(async (patch, index) => ({ index, reply: await patch.reply })));
  expect(ended.reply).toMatchObject({ status: 429, json: bye("too_many_connections", true) });
  for (const patch of patches)
    if (patch !== patches[ended.index]) expect((await patch.end(Buffer.from("b")))?.status).toBe(204);
  expect(await device.request("send", { chat: alice.chat, text: "hi" })).toMatchObject({ seq: 1 });
});

test("an upload that goes silent is ended after --idle-timeout and keeps its bytes, and one that trickles is not", async () => {
  const scene = await ownScene({ flags: { "--idle-timeout": "2s" } });
  const [alice] = scene.users("alice");
  const [slowFile, silentFile] = [await alice.files.create(100_000), await alice.files.create(2)];
  const slow = OpenRequest.patch(alice.files, slowFile, 0, 100_000);
  const silent = OpenRequest.patch(alice.files, silentFile, 0, 2);
  await silent.write(Buffer.from("a"));
  let ended = false;
  void silent.reply.then(() => (ended = true));
  let sent = 0;
  await waitFor(async () => {
    await slow.write(Buffer.from("a"));
    sent++;
    return ended;
  });
  await waitForOffset(alice.files, silentFile, 1);
  expect(await slow.end(Buffer.alloc(100_000 - sent))).toMatchObject({ status: 204 });
});
