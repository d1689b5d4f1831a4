import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { numbered, ownScene, range, runBida, sharedScene, User, waitFor } from "../server/support/index.js";
import { expectFailure, expectSuccess, ownDir } from "./support.js";
import { expectTruePositions, traceCases, traceOf } from "./trace-cases.js";

const scene = sharedScene();

traceCases(scene);

test("a clock that jumps back and forth hides no message", async () => {
  const offsetFile = join(ownDir(), "offset");
  const setClock = (offset: string) => {
    writeFileSync(`${offsetFile}.new`, offset);
    renameSync(`${offsetFile}.new`, offsetFile);
  };
  setClock("+0");
  const own = await ownScene({
    wrapper: ["env", "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1"],
    env: { FAKETIME_TIMESTAMP_FILE: offsetFile, FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" },
  });
  const [rare, busy, bob] = own.users("rare", "busy", "bob");
  for (const offset of ["+20m", "-3h", "+0", "-1h", "+30m", "-5h", "+10m", "-2h"]) {
    setClock(offset);
    await rare.sendAll(bob.chat, numbered(1, 2));
    await busy.sendAll(bob.chat, numbered(1, 300));
  }
  await expectTruePositions(own, rare, bob);
  await expectTruePositions(own, busy, bob, 97);
  // libfaketime removes its shared memory only on a clean exit.
  await own.server.stop();
});

test("a search that would read too much says so", async () => {
  const [alice, busy, bob] = scene.users("alice", "busy", "bob");
  const chat = await scene.group([alice, bob]);
  await bob.must("group.remove", { chat, members: [bob.name] });
  await alice.send(chat, "bob never got this", { id: "k" });
  expect((await traceOf(scene, alice, "k", { user: bob.name })).recipients).toEqual([]);
  await busy.sendAll(bob.chat, numbered(1, 33_000));
  const entry = { user: bob.name, unlocated: true, delivered: false, read: false, left: true };
  expect((await traceOf(scene, alice, "k", { user: bob.name })).recipients).toEqual([entry]);
});

test("an expired event has no position, but its receipts remain", async () => {
  const own = await ownScene({ flags: { "--inbox-retention": "300ms" } });
  const [alice, bob, carol] = own.users("alice", "bob", "carol");
  const chat = await own.group([alice, bob, carol]);
  await alice.send(chat, "hello", { id: "k" });
  await bob.must("read", { chat, seq: 1 });
  await waitFor(async () => (await traceOf(own, alice, "k")).recipients.every((entry) => entry.expired));
  expect((await traceOf(own, alice, "k")).recipients).toEqual([
    { user: bob.name, expired: true, delivered: false, read: true },
    { user: carol.name, expired: true, delivered: false, read: false },
  ]);
});

describe("bida trace", () => {
  const trace = (args: string[], token = scene.admin.token) =>
    runBida(["trace", ...args, "--url", scene.server.wsUrl], { env: { BIDA_TOKEN: token } });

  test("says where the message is for each recipient", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const mallory = new User(scene.server, "z\u202emallory");
    const chat = await scene.group([alice, bob, carol, mallory]);
    const { at } = await alice.send(chat, "hello", { id: "k7" });
    for (const user of [bob, carol]) (await user.connect({ after: "oldest" })).send({ type: "ack", pos: 2 });
    await bob.must("read", { chat, seq: 1 });
    await waitFor(async () => (await traceOf(scene, alice, "k7")).recipients.filter((r) => r.delivered).length === 2);

    const time = new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");
    const exit = await trace([alice.name, "k7"]);
    expect(exit.stdout.replaceAll(/ +/g, " ").split("\n")).toEqual([
      `Stored as message 1 of ${chat} at ${time}.`,
      ` ${bob.name} pos 2 delivered, read`,
      ` ${carol.name} pos 2 delivered, not read`,
      " z\\u202emallory pos 2 not delivered, not read",
      "3 recipients: 2 delivered, 1 read.",
      "",
    ]);
    expectSuccess(await trace([alice.name, "k7", "--user", "nobody"]), /did not go to nobody/);
  });

  test("goes through all pages, and prints them as one with --json", async () => {
    const members = range(1000, 2199).map((n) => `many${n}`);
    const chat = await scene.group(members);
    await scene.admin.send(chat, "notice", { id: chat });
    const answer = JSON.parse((await trace(["admin", chat, "--json"])).stdout);
    const recipients = members.map((user) => ({ user, pos: 2, delivered: false, read: false }));
    expect(answer).toEqual({ chat, seq: 1, at: expect.any(Number), recipients });
  });

  test("fails with the cause", async () => {
    const [alice] = scene.users("alice");
    expectFailure(await trace([alice.name, "unknown"]), /no request with this id/);
    expectFailure(await trace([alice.name, "k"], alice.token), /needs an admin token/, 3);
    const forged = scene.server.token("admin", { admin: true, secret: "x".repeat(32) });
    expectFailure(await trace([alice.name, "k"], forged), /does not accept the token/, 3);
    expectFailure(await trace([alice.name]), /ID is required/, 2);

    const stopped = (await ownScene()).server;
    await stopped.stop();
    const args = ["trace", "alice", "k", "--url", stopped.wsUrl, "--token", scene.admin.token];
    expectFailure(await runBida(args), /Connection refused/);
  });
});
