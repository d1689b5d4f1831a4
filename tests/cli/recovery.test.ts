// How the client commands, and so the C++ SDK, get past trouble on their own machine and on the server.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BackEnd, checkArgs, textsOf } from "../hooks/support.js";
import { damageText } from "../server/support/index.js";
import { EXIT, startScene, tailed, testDir, texts } from "./support.js";
import { Terminal } from "./terminal.js";

// A suspend shows as a wall clock that has run ahead of the monotonic one.
test("after a suspend it gives its connection up without waiting for a ping to fail", async () => {
  const scene = await startScene();
  const clock = join(testDir(), "offset");
  const setClock = (offset: string) => {
    writeFileSync(`${clock}.new`, offset);
    renameSync(`${clock}.new`, clock);
  };
  setClock("+0");
  const faketime = [
    "env",
    "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
    `FAKETIME_TIMESTAMP_FILE=${clock}`,
    "FAKETIME_NO_CACHE=1",
    "FAKETIME_DONT_FAKE_MONOTONIC=1",
  ];
  const tail = scene.spawn("bob", ["tail"], faketime);
  await scene.say("alice", "user:bob", "before");
  await tailed(tail, 1);

  setClock("+10m");
  await tail.waitForOutput("stderr", /this device has slept.*\n.*connected to/);
  await scene.say("alice", "user:bob", "after");
  expect(texts(await tailed(tail, 2))).toEqual(["before", "after"]);
  // libfaketime removes its shared memory only on a clean exit.
  expect(await tail.kill("SIGTERM")).toMatchObject({ code: EXIT.ok });
});

test("one that is pushed out by its user's other connections says so, and stays away for a while", async () => {
  const scene = await startScene(["--user-connections", "1"]);
  await scene.say("alice", "user:bob", "hello");
  const tail = scene.spawn("bob", ["tail"]);
  await tailed(tail, 1);
  await scene.server.connect("bob");
  const [, seconds] = await tail.waitForOutput("stderr", /disconnected: .*connections.*; trying again in (\d+) s/);
  expect(Number(seconds)).toBeGreaterThanOrEqual(15);
});

test("a chat whose checks fail stops neither receiving, nor opening another chat, nor writing there", async () => {
  const app = await BackEnd.start();
  app.answer = ({ data }) => (data.chat === "user:broken" ? 500 : { action: "allow" });
  const scene = await startScene(checkArgs(app));
  for (const text of ["old", "newer"]) await scene.say("bob", "user:alice", text);
  const alice = await Terminal.open(scene.env("alice"), ["broken"]);
  await alice.enter("stuck");
  await app.until(() => textsOf(app.calls).includes("stuck"));

  await alice.enter("/open bob");
  expect(await alice.shows("#1 bob: old")).not.toContain("rejected");
  await scene.say("bob", "user:alice", "meanwhile");
  await alice.shows("#3 bob: meanwhile");
  await alice.enter("later");
  await alice.shows("#4 alice: later");
  expect(await alice.shows("failed (rejected): the app could not check this")).not.toContain("waiting for the server");
});

test("a damaged message on the server is reported as a reset, and later ones arrive", async () => {
  const scene = await startScene();
  await scene.say("alice", "user:bob", "this will be damaged");
  await damageText(scene.server, "this will be damaged");
  const tail = scene.spawn("bob", ["tail"]);
  await tail.waitForOutput("stderr", /some messages may be missing/);
  await scene.say("alice", "user:bob", "later");
  expect(texts(await tailed(tail, 1))).toEqual(["later"]);
});
