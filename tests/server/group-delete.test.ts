import { expect, test } from "vitest";
import { Device } from "./support/device.js";
import { asStandIns, askAll, createAnew, cursorOf, DAY_MS, deleteUser, eventsAfter, extra } from "./support/index.js";
import { foundAtOnce, foundSeqs, groupIdOf, importAll, inBothSizes, knownTo, largeGroup } from "./support/index.js";
import { listAll, listedGroup, moveExtras, namesOf, numbered, ofType, padding, pastMessages } from "./support/index.js";
import { pluck, range, sharedScene, SMALL_GROUP_MEMBERS, START, User, waitForInvalidated } from "./support/index.js";
import { waitForNoDownload, withoutCursor, type Frame } from "./support/index.js";

const scene = sharedScene({ flags: { "--stream-timeout": "10m" } });

const goneEvents = (events: Frame[]) => ofType(events, "invalidated").filter(({ gone }) => gone);
const textsOf = (events: Frame[]) => pluck(events, "text").filter(Boolean);

inBothSizes(scene, (makeGroup, isLarge) => {
  test("from the `ok` on, the group is there for nobody", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await makeGroup([alice, bob]);
    const file = await alice.files.upload("a photo");
    await alice.send(chat, "needle", { streaming: true });
    await alice.sendFiles(chat, file);
    const [as, seq] = [alice.name, 1];
    const requests = [
      { type: "send", text: "hi" },
      { type: "send", as, text: "hi" },
      { type: "edit", as, seq, text: "hi" },
      { type: "recall", as, seq },
      { type: "react", as, seq, emoji: "👍", on: true },
      { type: "pin", as, seq, on: true },
      { type: "read", as, seq },
      { type: "clear", as, seq },
      { type: "mute", as, on: true },
      { type: "report", as, seq },
      { type: "keep", forMs: DAY_MS },
      { type: "import", messages: [] },
      { type: "group.add", members: ["new"] },
      { type: "group.remove", as, members: [as] },
      { type: "group.update", name: "New" },
      { type: "group.role", user: as, role: "moderator" },
      { type: "group.delete" },
      { type: "history" },
      { type: "history", as },
      { type: "members" },
      { type: "search", as, text: "needle" },
      { type: "stream", as, seq, text: "hi" },
      { type: "stream.follow", as, seq },
    ];
    const answers = await askAll(scene.server, [
      { type: "group.delete", chat },
      ...requests.map((request) => ({ chat, ...request })),
      { type: "file.link", as: bob.name, file },
      { type: "chats", as },
      { type: "search", as, text: "needle" },
      { type: "groups", prefix: groupIdOf(chat) },
    ]);
    const [found, listed] = answers.splice(-2);
    expect([answers.pop()!.chats, found.results]).toEqual([[], []]);
    expect(pluck(listed.groups, "chat")).not.toContain(chat);
    expect(pluck(answers, "code")).toEqual([undefined, ...Array(requests.length + 1).fill("not_found")]);
  });

  test("members are told once, and lose its messages, counts and files", async () => {
    const [alice, online, away, muter, clearer, leaver] = scene.users(
      "alice",
      "online",
      "away",
      "muter",
      "clearer",
      "leaver",
    );
    const members = [online, away, muter, clearer];
    const chat = await makeGroup([alice, ...members, leaver]);
    for (const member of members) await scene.admin.send(member.chat, "direct");
    await muter.must("mute", { chat, on: true });
    const [file, forwarded] = [await alice.uploadAndSend(chat), await alice.uploadAndSend(chat)];
    await alice.sendFiles(alice.chat, forwarded);
    await alice.send(chat, "private", { mentions: namesOf([online, muter]) });
    await alice.must("edit", { chat, seq: 3, text: "private, edited", mentions: namesOf([online, muter]) });
    await clearer.must("clear", { chat, seq: 3 });
    await leaver.must("group.remove", { chat, members: [leaver.name] });
    const before = await Promise.all([online, leaver].map((user) => user.inbox()));
    const device = await online.connect();

    await scene.admin.must("group.delete", { chat });
    await device.waitForFrame("invalidated", { chat, gone: true });
    await createAnew(scene, chat);
    for (const member of members) {
      const events = await eventsAfter(member, 0);
      expect(withoutCursor(events.at(-1))).toEqual({ type: "invalidated", chat, gone: true });
      expect(goneEvents(events).filter(({ cleared }) => !cleared)).toHaveLength(1);
      expect(textsOf(events)).toEqual(["direct"]);
      expect(pluck((await member.must("chats")).chats, "chat")).toEqual([scene.admin.chat]);
      expect(await member.must("unread")).toMatchObject({ total: 1 });
      expect(await foundAtOnce(member, "private")).toEqual([]);
    }
    for (const [index, user] of [online, leaver].entries()) {
      expect(await user.inbox()).toEqual(expect.arrayContaining(asStandIns(before[index], chat)));
    }
    await waitForNoDownload(file, [alice, online, scene.admin]);
    await alice.files.download(forwarded);
  });

  test("a group that is made anew under its id has nothing of the old one", async () => {
    const [alice, bob, former, leaver, newcomer] = scene.users("alice", "bob", "former", "leaver", "newcomer");
    const chat = await makeGroup([alice, bob, former, leaver], { name: "Old", data: { year: 7 }, history: "all" });
    const imported = pastMessages(former.name, ["needle", ...padding()]);
    await importAll(scene, chat, imported);
    const sent = await leaver.send(chat, "needle", { mentions: [bob.name] });
    await leaver.must("group.remove", { chat, members: [leaver.name] });
    await alice.must("recall", { chat, seq: 2 });
    await alice.must("react", { chat, seq: 1, emoji: "👍", on: true });
    await alice.must("pin", { chat, seq: 1, on: true });
    await alice.must("group.role", { chat, user: bob.name, role: "moderator" });
    await alice.must("group.update", { chat, writers: "moderators" });
    await bob.must("mute", { chat, on: true });
    await scene.admin.must("keep", { chat, forMs: 365 * DAY_MS });
    expect(await foundSeqs(bob, "needle")).toEqual([1002, 1]);
    const device = await bob.connect({ autoAck: true });

    await scene.admin.must("group.delete", { chat });
    await createAnew(scene, chat, namesOf([alice, bob, newcomer]));
    const empty = { chat, history: "joined", memberCount: 3, firstSeq: 1, lastSeq: 0 };
    expect(await listedGroup(scene, chat)).toEqual(empty);
    expect(await bob.entry(chat)).toEqual({ ...empty, lastPos: expect.any(Number), readSeq: 0, unread: 0 });
    expect(await listAll(scene.admin, "members", { chat, whole: true })).toEqual(
      namesOf([alice, bob, newcomer]).map((user) => ({ user, readSeq: 0, deliveredSeq: 0, firstSeq: 1 })),
    );
    expect(await knownTo(newcomer, [former, leaver])).toEqual([]);
    for (const user of [former, leaver]) {
      expect(await user.verdict("history", { chat })).toBe("not_found");
      expect(await listAll(scene.admin, "user.chats", { user: user.name }), user.name).toEqual([]);
    }

    const again = { ...imported[0], text: "fresh" };
    expect(await scene.admin.must("import", { chat, messages: [again] })).toMatchObject({ imported: 1, lastSeq: 1 });
    if (isLarge) await moveExtras(scene.server, "group.add", chat, 1, SMALL_GROUP_MEMBERS);
    await newcomer.sendAll(chat, ["fresh", "fresh"]);
    await device.waitForFrame("message", { chat, seq: 3 });
    await deleteUser(scene, leaver);
    expect((await bob.history(chat))[0]).toEqual({ seq: 1, ...again });
    expect(await bob.must("unread")).toMatchObject({ total: 2 });
    expect([await foundSeqs(bob, "needle"), await foundSeqs(bob, "fresh")]).toEqual([[], [3, 2, 1]]);
    expect(await scene.admin.must("trace", { from: leaver.name, id: sent.id })).toMatchObject({ deleted: true });
    expect(textsOf(await former.inbox())).toEqual([]);
  });
});

test("no device of a large group's member is reset or misses another message, wherever its cursor is", async () => {
  const users = scene.users("alice", "online", "away", "forwarded", "midway", "leaver");
  const [alice, online, away, forwarded, midway, leaver] = users;
  const members = users.slice(1);
  const chat = await largeGroup(scene, users);
  const other = await largeGroup(scene, users);
  const device = new Device(online);
  await device.reconnect();
  const expected: string[] = [];
  for (const round of range(1, 3)) {
    await alice.sendAll(chat, Array(400).fill("private"));
    await alice.send(other, `other ${round}`);
    // A query puts what the logs have into the inbox, as ranges that no device has read.
    for (const user of [forwarded, midway]) await user.head();
    for (const member of members) await alice.send(member.chat, `direct ${round}`);
    expected.push(`other ${round}`, `direct ${round}`);
  }
  await leaver.must("group.remove", { chat, members: [leaver.name] });
  const insideRange = ofType(await midway.inbox(), "message").find((event) => event.chat === chat && event.seq === 200);
  await alice.send(chat, "private, and forwarded to nobody who is away");

  await scene.admin.must("group.delete", { chat });
  await createAnew(scene, chat, [alice.name]);
  await moveExtras(scene.server, "group.add", chat, 1, SMALL_GROUP_MEMBERS);
  await alice.sendAll(chat, Array(10).fill("of the new group"));
  await device.catchUp(await online.head());
  expect(
    textsOf(device.events)
      .filter((text) => !text.startsWith("private"))
      .sort(),
  ).toEqual([...expected].sort());
  expect(goneEvents(device.events)).toHaveLength(1);
  await scene.crash();

  for (const member of [away, forwarded, midway, leaver]) {
    const after = member === midway ? cursorOf(insideRange) : START;
    const connection = await member.connect({ after, autoAck: true });
    const { head, cursor, reset } = connection.welcome!;
    expect([cursor, reset], member.name).toEqual([after, undefined]);
    await connection.until(() => connection.events.at(-1)?.pos >= head);
    const { events } = connection;
    expect(pluck(events, "pos")).toEqual(range(after.pos + 1, after.pos + events.length));
    expect(textsOf(events).sort(), member.name).toEqual([...expected].sort());
    if (member !== leaver) expect(goneEvents(events), member.name).toHaveLength(1);
    expect(await member.must("unread")).toMatchObject({ total: expected.length });
  }
});

test("the id is taken until the erasing has ended, which goes on after each of several kills", async () => {
  const [alice, zoe] = scene.users("alice", "zoe");
  const chat = await largeGroup(scene, [alice, zoe]);
  await importAll(scene, chat, pastMessages(alice.name, numbered(1, 4000)));
  const file = await alice.uploadAndSend(chat);
  await alice.send(chat, "private");
  const device = await alice.connect();
  const admin = await scene.admin.connect();
  admin.send([
    { type: "group.delete", id: `delete ${chat}`, chat },
    { type: "group.create", id: `create ${chat}`, group: groupIdOf(chat), members: [] },
  ]);
  // Alice is the first member by id and Zoe the last, so the first kill comes while members are being told.
  await Promise.all([
    admin.until(() => admin.answers.length === 2),
    device.waitForFrame("invalidated", { gone: true }),
  ]);
  await scene.crash();
  expect(admin.answers).toMatchObject([{ type: "ok" }, { code: "exists" }]);
  expect(await zoe.verdict("history", { chat })).toBe("not_found");
  await waitForInvalidated(zoe, chat, "gone", true);
  await scene.crash();

  await createAnew(scene, chat);
  const sample = [1, 255, 256, 257, 1000, 1024, 1025, 2008].map((n) => new User(scene.server, extra(n)));
  for (const member of [alice, zoe]) expect(await member.must("unread")).toMatchObject({ total: 0 });
  for (const member of [alice, ...sample, zoe]) {
    const events = (await member.inbox()).filter((event) => event.chat === chat);
    expect([goneEvents(events).length, textsOf(events)], member.name).toEqual([1, []]);
    expect(await member.entry(chat)).toBeUndefined();
  }
  await waitForNoDownload(file, [scene.admin]);
  expect(await scene.admin.history(chat)).toEqual([]);
});
