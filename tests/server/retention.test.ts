// `keep` and --message-retention. No test races the clock: what must stay is days younger than what must go.
import { expect, test } from "vitest";
import { asStandIns, cursorOf, DAY_MS, eventsAfter, expireAll, foundAtOnce, foundSeqs } from "./support/index.js";
import { importAll, inBothSizes, listAll, listedGroup, numbered, ofType, ownScene, padding } from "./support/index.js";
import { pastMessages, pluck, range, sharedScene, updatesOf, waitFor, waitForExpiry } from "./support/index.js";
import { waitForInvalidated, waitForNoDownload, withoutCursor } from "./support/index.js";

const scene = sharedScene({ flags: { "--stream-timeout": "10m" } });

inBothSizes(scene, (makeGroup) => {
  test.concurrent("`keep` erases the messages that are older, and tells the members how far", async () => {
    const [alice, online, away, late] = scene.users("alice", "online", "away", "late");
    const chat = await makeGroup([alice, online, away], { history: "all" });
    await importAll(scene, chat, [...pastMessages(alice.name, numbered(1, 3)), ...pastMessages(alice.name, ["m4"], 1)]);
    for (const seq of [4, 2]) await alice.must("pin", { chat, seq, on: true });
    await alice.send(chat, "m5", { replyTo: 2 });
    const device = await online.connect();
    await scene.admin.must("keep", { chat, forMs: 5 * DAY_MS });
    expect(withoutCursor(await device.waitForFrame("invalidated", { expired: 3 }))).toEqual({
      type: "invalidated",
      chat,
      expired: 3,
    });

    await alice.must("group.add", { chat, members: [late.name] });
    await waitForInvalidated(away, chat, "expired", 3);
    for (const user of [online, away, late]) {
      const unread = user === late ? 0 : 1;
      expect(await user.entry(chat)).toMatchObject({ firstSeq: 4, lastSeq: 5, unread, pins: [4], keepMs: 5 * DAY_MS });
      for (const bounds of [{}, { after: 0 }, { around: 1 }]) {
        expect(await user.must("history", { chat, ...bounds })).toMatchObject({
          messages: [{ text: "m4" }, { text: "m5", replyTo: 2 }],
          more: false,
        });
      }
      expect(await user.history(chat, { before: 4 })).toEqual([]);
    }
    expect(pluck(await scene.admin.history(chat, { whole: true }), "seq")).toEqual([4, 5]);
    expect(await listedGroup(scene, chat)).toMatchObject({ firstSeq: 4, pins: [4] });
  });

  test.concurrent("expired messages leave the counts, and their events replay without them", async () => {
    const [alice, reader, away, muter] = scene.users("alice", "reader", "away", "muter");
    const members = [reader, away, muter];
    const chat = await makeGroup([alice, ...members]);
    for (const member of members) await alice.send(member.chat, "direct");
    await muter.must("mute", { chat, on: true });
    await alice.send(chat, "private 1", { mentions: [reader.name, muter.name] });
    await alice.send(chat, "private 2", { mentions: [reader.name] });
    await alice.must("edit", { chat, seq: 1, text: "private, edited" });
    await alice.send(chat, "private 3");
    await alice.must("recall", { chat, seq: 3 });
    await alice.must("pin", { chat, seq: 2, on: true });
    await reader.must("read", { chat, seq: 1 });
    const before = await reader.inbox();
    await expireAll(scene, chat);

    for (const member of members) {
      await waitForInvalidated(member, chat, "expired", 3);
      const entry = await member.entry(chat);
      expect(entry).toMatchObject({ firstSeq: 4, lastSeq: 3, unread: 0 });
      for (const field of ["last", "pins", "mentions", "firstMention", "keepMs"])
        expect(entry).not.toHaveProperty(field);
      expect(await member.must("unread")).toMatchObject({ total: 1 });
      expect(await member.history(chat)).toEqual([]);
      expect(pluck(await eventsAfter(member, 0), "text").filter(Boolean)).toEqual(["direct"]);
    }
    const standIns = asStandIns(before, chat);
    expect(await reader.inbox()).toEqual(expect.arrayContaining(standIns));
    const device = await reader.connect({ after: cursorOf(standIns[0]) });
    expect(device.welcome).not.toHaveProperty("reset");

    expect(await alice.send(chat, "m4", { mentions: [reader.name] })).toMatchObject({ seq: 4 });
    await device.waitForFrame("message", { text: "m4" });
    expect(await reader.entry(chat)).toMatchObject({ unread: 1, mentions: 1, firstMention: 4 });
    await muter.must("mute", { chat, on: false });
    for (const member of members) expect(await member.must("unread")).toMatchObject({ total: 2 });
  });

  test.concurrent("a queued request about an expired message goes through if it can", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await makeGroup([alice, bob]);
    const sent = await alice.send(chat, "m1");
    await alice.must("send", { chat, streaming: true });
    await expireAll(scene, chat);

    const requests: [string, object][] = [
      ["edit", { text: "changed" }],
      ["stream", { text: "changed" }],
      ["stream.follow", {}],
      ["react", { emoji: "👍", on: true }],
      ["pin", { on: true }],
      ["recall", {}],
      ["report", {}],
    ];
    for (const [type, fields] of requests)
      expect(await alice.verdict(type, { chat, seq: 2, ...fields }), type).toBe("not_found");
    expect(await alice.send(chat, "m1", { id: sent.id })).toEqual({ ...sent, duplicate: true });
    expect(await scene.admin.must("trace", { from: alice.name, id: sent.id })).toMatchObject({ seq: 1, deleted: true });

    const expired = { chat, seq: 1, sentAt: sent.at };
    expect(await alice.send(chat, "a late reply", { replyTo: 1, sentAt: sent.at })).toMatchObject({ seq: 3 });
    for (const type of ["read", "clear"]) await bob.must(type, expired);
    expect(await bob.entry(chat)).toMatchObject({ firstSeq: 3, unread: 1, last: { text: "a late reply" } });
  });

  test.concurrent("an expired message releases its files, and search forgets it", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await makeGroup([alice, bob]);
    await importAll(scene, chat, pastMessages(alice.name, ["needle old", ...padding()]));
    const [file, preview] = [await alice.files.upload("a photo"), await alice.files.upload("small")];
    await alice.send(chat, "needle recent", { files: [{ file, preview }] });
    const forwarded = await alice.uploadAndSend(chat);
    await bob.sendFiles(carol.chat, forwarded);
    expect(await foundSeqs(bob, "needle")).toEqual([1002, 1]);
    await expireAll(scene, chat);

    expect([await foundAtOnce(bob, "needle"), await foundAtOnce(scene.admin, "needle", { chat })]).toEqual([[], []]);
    for (const gone of [file, preview]) await waitForNoDownload(gone, [alice, bob, scene.admin]);
    await carol.files.download(forwarded);
    await alice.send(chat, "needle new");
    expect(await foundSeqs(bob, "needle")).toEqual([1004]);
  });

  test.concurrent("each change of `keep` is an event, and once it has ended nothing expires", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [chat, marker] = [await makeGroup([alice, bob]), await scene.group([alice])];
    for (const forMs of [0, DAY_MS, DAY_MS, 1, 0, 0]) await scene.admin.must("keep", { chat, forMs });
    expect(await updatesOf(bob, "keepMs")).toEqual([DAY_MS, 1, null]);
    for (const target of [chat, marker]) await alice.send(target, "m1");
    await expireAll(scene, marker);
    expect(await bob.history(chat)).toMatchObject([{ text: "m1" }]);
  });
});

test.concurrent("in a direct chat each message goes after its time, and not before", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.send(bob.chat, "m1");
  await scene.admin.must("keep", { as: bob.name, chat: alice.chat, forMs: 500 });
  const devices = await Promise.all([alice, bob].map((user) => user.connect({ after: "oldest" })));
  await devices[0].waitForFrame("invalidated", { chat: bob.chat, expired: 1 });
  // The chat is empty now, so this message has to start its clock again.
  const { at } = await alice.send(bob.chat, "m2");
  const invalidated = await devices[1].waitForFrame("invalidated", { chat: alice.chat, expired: 2 });
  expect(invalidated.at).toBeGreaterThanOrEqual(at + 500);
  expect(await bob.entry(alice.chat)).toMatchObject({ keepMs: 500, firstSeq: 3, unread: 0 });
  expect(await bob.must("unread")).toMatchObject({ total: 0 });
  expect(await listAll(scene.admin, "user.chats", { user: alice.name })).toEqual([
    { chat: bob.chat, firstSeq: 3, lastSeq: 2, keepMs: 500 },
  ]);
  expect(ofType(await bob.inbox(), "message")).toEqual([]);
});

test.concurrent("what is imported past its time expires, and is skipped by the next import", async () => {
  const chat = await scene.group(["x"]);
  await scene.admin.must("keep", { chat, forMs: 5 * DAY_MS });
  const messages = [...pastMessages("x", numbered(1, 2)), ...pastMessages("x", numbered(3, 4), 1)];
  await importAll(scene, chat, messages.slice(0, 3));
  await waitForExpiry(scene, chat, 2);
  expect(await scene.admin.must("import", { chat, messages })).toMatchObject({ skipped: 3, imported: 1, lastSeq: 4 });
  expect(pluck(await scene.admin.history(chat), "text")).toEqual(["m3", "m4"]);
});

test("a long expiry goes on to its end after a kill", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await scene.group([alice, bob]);
  await importAll(scene, chat, pastMessages(alice.name, numbered(1, 5000)));
  await alice.send(chat, "stays");
  await scene.admin.must("keep", { chat, forMs: DAY_MS });
  await scene.crash();
  await waitForInvalidated(bob, chat, "expired", 5000);
  expect(await bob.history(chat)).toMatchObject([{ seq: 5001 }]);
  expect(await bob.entry(chat)).toMatchObject({ firstSeq: 5001, unread: 1 });
});

test("--message-retention reaches the chats that were there before it, and the shorter time counts", async () => {
  const own = await ownScene();
  const [alice, bob] = own.users("alice", "bob");
  const fill = (chat: string, fields?: object) =>
    importAll(
      own,
      chat,
      [100, 20, 1].flatMap((ageDays) => pastMessages(alice.name, [`${ageDays} days`], ageDays)),
      fields,
    );
  const [plain, longer, shorter, ended, later] = await Promise.all(range(1, 5).map(() => own.group([alice])));
  for (const chat of [plain, longer, shorter, ended]) await fill(chat);
  await fill(bob.chat, { as: alice.name });
  for (const chat of [longer, ended]) await own.admin.must("keep", { chat, forMs: 365 * DAY_MS });

  await own.restartWith({ "--message-retention": "40d" });
  await own.admin.must("keep", { chat: shorter, forMs: 5 * DAY_MS });
  await own.admin.must("keep", { chat: ended, forMs: 0 });
  await fill(later);
  for (const chat of [shorter, plain, longer, ended, later, bob.chat]) {
    const kept = chat === shorter ? ["1 days"] : ["20 days", "1 days"];
    await waitFor(async () => (await alice.history(chat)).length <= kept.length, { what: `${chat} to expire` });
    expect(pluck(await alice.history(chat), "text")).toEqual(kept);
  }
});
