// The request `import`. tests/cli has the command that makes it.
import { expect, test } from "vitest";
import { deleteUser, eventsAfter, foundSeqs, importAll, inBothSizes, knownTo, listAll } from "./support/index.js";
import { numbered, overBothTransports, padding, pastMessages, pluck, range, sharedScene } from "./support/index.js";
import { unique, withoutCursor, type User } from "./support/index.js";

const scene = sharedScene({ flags: { "--stream-timeout": "10m" } });

const importInto = (chat: string, messages: object[], fields?: object) =>
  scene.admin.ask("import", { chat, messages, ...fields });
const numberedFrom = (firstSeq: number, messages: object[]) =>
  messages.map((message, index) => ({ seq: firstSeq + index, ...message }));
const refusalNaming = (code: string, { id }: { id: string }) => ({ code, message: expect.stringContaining(id) });
const seqsSeenBy = async (user: User, chat: string) => pluck(await user.history(chat), "seq");

inBothSizes(scene, (makeGroup) => {
  test("imported messages keep their times and count as read, and members get one event for each request", async () => {
    const [alice, online, away] = scene.users("alice", "online", "away");
    const chat = await makeGroup([alice, online, away]);
    const head = await away.head();
    const device = await online.connect();
    const messages = [...pastMessages(alice.name, numbered(1, 2)), ...pastMessages("outsider", numbered(3, 4), 9)];
    messages[3] = { ...messages[3], mentions: [away.name, online.name] };
    const answer = { type: "ok", id: expect.any(String), chat, imported: 2, skipped: 0 };
    expect(await importInto(chat, messages.slice(0, 2))).toEqual({ ...answer, lastSeq: 2 });
    expect(await importInto(chat, messages.slice(2))).toEqual({ ...answer, lastSeq: 4 });
    await device.until(() => device.ofType("invalidated").length === 2);

    for (const user of [online, away]) {
      expect((await eventsAfter(user, head)).map(withoutCursor)).toEqual(Array(2).fill({ type: "invalidated", chat }));
      expect(await user.history(chat)).toEqual(numberedFrom(1, messages));
      const entry = await user.entry(chat);
      expect(entry).toMatchObject({ firstSeq: 1, lastSeq: 4, readSeq: 4, unread: 0, last: messages[3] });
      expect(entry).not.toHaveProperty("mentions");
      expect(await user.must("unread")).toMatchObject({ total: 0 });
    }
    const { members } = await alice.must("members", { chat, limit: 3 });
    expect(members.map(({ readSeq, deliveredSeq }: any) => [readSeq, deliveredSeq])).toEqual(Array(3).fill([4, 4]));
    expect(await scene.admin.verdict("trace", { from: alice.name, id: messages[0].id })).toBe("not_found");
  });

  test("the chat goes on after an import, and its old messages can be changed like any other", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await makeGroup([alice, bob]);
    const [first, second] = pastMessages(alice.name, numbered(1, 2));
    await importAll(scene, chat, [{ ...first, rev: 2, reactions: { "👍": [bob.name, alice.name] } }, second]);
    expect(await alice.send(chat, "m3", { replyTo: 1, sentAt: first.at })).toMatchObject({ seq: 3 });
    expect(await alice.must("edit", { chat, seq: 1, text: "better", baseRev: 2 })).toMatchObject({ rev: 3 });
    await bob.must("react", { chat, seq: 1, emoji: "👍", on: false });
    await alice.must("recall", { chat, seq: 2 });
    await alice.must("pin", { chat, seq: 1, on: true });
    expect(await bob.history(chat)).toMatchObject([
      { text: "better", rev: 3, reactions: { "👍": [alice.name] } },
      { recalled: true },
      { text: "m3" },
    ]);
    expect(await bob.entry(chat)).toMatchObject({ readSeq: 2, unread: 1, pins: [1] });
    await alice.must("recall", { chat, seq: 1 });
    expect((await bob.history(chat))[0]).toEqual({ seq: 1, ...first, text: undefined, recalled: true });
  });

  test("`members` sets where each one's history begins, at the latest behind the last message", async () => {
    const [alice, late, latest, stranger] = scene.users("alice", "late", "latest", "stranger");
    const chat = await makeGroup([alice, late, latest]);
    const messages = pastMessages(alice.name, numbered(1, 4));
    const from = (user: User, firstSeq: number) => ({ members: [{ user: user.name, firstSeq }] });
    expect(await importInto(chat, messages, from(stranger, 1))).toMatchObject({ code: "invalid" });
    expect(await importInto(chat, messages, from(late, 3))).toMatchObject({ imported: 4 });
    expect(await importInto(chat, [], from(latest, 50))).toMatchObject({ imported: 0, lastSeq: 4 });

    expect(await Promise.all([alice, late, latest].map((user) => seqsSeenBy(user, chat)))).toEqual([
      range(1, 4),
      [3, 4],
      [],
    ]);
    expect(await late.entry(chat)).toMatchObject({ firstSeq: 3, unread: 0 });
    expect(await latest.entry(chat)).toMatchObject({ firstSeq: 5, unread: 0 });
    expect([await foundSeqs(late, "m2"), await foundSeqs(late, "m3")]).toEqual([[], [3]]);
  });

  test("`user.delete` erases the imported messages and reactions of someone who was never a member", async () => {
    const [alice, author, fan] = scene.users("alice", "author", "fan");
    const chat = await makeGroup([alice]);
    const [stays] = pastMessages(alice.name, ["stays"]);
    const messages = [...pastMessages(author.name, ["private"]), { ...stays, reactions: { "👍": [fan.name] } }];
    await importAll(scene, chat, messages);
    expect(await knownTo(alice, [author])).toEqual([author.name]);
    expect(await listAll(scene.admin, "user.chats", { user: author.name })).toEqual([{ chat, lastSeq: 2, left: true }]);
    for (const user of [author, fan]) await deleteUser(scene, user);
    const history = await alice.history(chat);
    expect(history[0]).toMatchObject({ from: "~deleted", recalled: true });
    expect(history[1]).toEqual({ seq: 2, ...stays });
    expect(await scene.admin.must("import", { chat, messages })).toMatchObject({ imported: 0, skipped: 2 });
  });
});

overBothTransports(scene, () => {
  test("a chat's history, passed on, makes the same history", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [source, copy] = [await scene.group([alice, bob]), await scene.group([alice, bob])];
    const metadata = { filename: "cat.png", filetype: "image/png" };
    const upload = async (user: User) => ({
      file: await user.files.upload("a cat", metadata),
      preview: await user.files.upload("small"),
    });
    const size = { width: 4, height: 3 };
    await alice.send(source, "draft", { data: { order: 7 } });
    await alice.must("edit", { chat: source, seq: 1, text: "@bob", data: { order: 8 }, mentions: [bob.name] });
    for (const user of [bob, alice]) await user.must("react", { chat: source, seq: 1, emoji: "👍", on: true });
    await bob.must("send", { chat: source, replyTo: 1, files: [{ ...(await upload(bob)), ...size }] });
    await bob.send(source, "regret");
    await bob.must("recall", { chat: source, seq: 3 });
    await scene.admin.send(source, "a notice", { system: true });
    await alice.must("send", { chat: source, streaming: true });

    const history = await alice.history(source);
    const uploaded = await upload(scene.admin);
    history[4] = { ...history[4], streaming: undefined, interrupted: true };
    history[1].files = [{ ...history[1].files[0], ...uploaded }];
    await importAll(scene, copy, [
      history[0],
      { ...history[1], files: [{ ...uploaded, ...size }] },
      ...history.slice(2),
    ]);
    expect(await bob.history(copy)).toEqual(history);
    expect(String(await bob.files.download(uploaded.file))).toBe("a cat");
    await bob.must("recall", { chat: copy, seq: 2 });
    expect((await scene.admin.files.get(uploaded.file)).status).toBe(404);
  });

  test("what was imported before is skipped, whatever has become of it, and makes no event", async () => {
    const [alice] = scene.users("alice");
    const [chat, other] = [await scene.group([alice]), await scene.group([alice])];
    const messages = numberedFrom(1, pastMessages(alice.name, numbered(1, 4)));
    await importAll(scene, chat, messages.slice(0, 2));
    expect(await importInto(chat, messages)).toMatchObject({ imported: 2, skipped: 2, lastSeq: 4 });
    const namesake = { ...messages[0], seq: undefined, from: "another" };
    expect(await importInto(chat, [namesake, namesake])).toMatchObject({ imported: 1, skipped: 1, lastSeq: 5 });
    expect(await importInto(other, messages)).toMatchObject({ imported: 4, skipped: 0 });

    await alice.must("edit", { chat, seq: 1, text: "edited" });
    await alice.must("recall", { chat, seq: 2 });
    await alice.send(chat, "live");
    const head = await alice.head();
    expect(await importInto(chat, messages)).toMatchObject({ imported: 0, skipped: 4, lastSeq: 6 });
    expect(await alice.head()).toBe(head);
    expect(pluck(await alice.history(chat), "text")).toEqual(["edited", undefined, "m3", "m4", "m1", "live"]);
  });

  test("a refusal names the message, and leaves nothing of its request", async () => {
    const [alice] = scene.users("alice");
    const chat = await scene.group([alice]);
    const [old, good, bad] = pastMessages(alice.name, numbered(1, 3));
    await importAll(scene, chat, [old]);
    const head = await alice.head();
    const refusals: [string, any][] = [
      ["id_conflict", { ...old, at: old.at + 1 }],
      ["id_conflict", { ...old, text: "other" }],
      ["id_conflict", { ...old, data: {} }],
      ["conflict", { ...bad, seq: 2 }],
      ["conflict", { ...bad, seq: 4 }],
      ["invalid", { ...bad, at: Date.now() + 3_600_000 }],
      ["invalid", { ...bad, text: undefined }],
      ["not_found", { ...bad, files: [{ file: "0".repeat(32) }] }],
    ];
    for (const [code, message] of refusals) {
      expect(await importInto(chat, [good, message])).toMatchObject(refusalNaming(code, message));
    }
    expect([await alice.head(), await seqsSeenBy(alice, chat)]).toEqual([head, [1]]);
    expect(await importInto(chat, [good, bad])).toMatchObject({ imported: 2, lastSeq: 3 });
  });

  test("a direct chat is named with `as`, also for a banned user, and appears in both lists", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await scene.admin.must("user.ban", { user: alice.name, on: true });
    const as = alice.name;
    const [foreign] = pastMessages("carol", ["hi"]);
    expect(await importInto(bob.chat, [foreign], { as })).toMatchObject(refusalNaming("invalid", foreign));
    const messages = [...pastMessages(alice.name, ["m1"]), ...pastMessages(bob.name, ["m2"], 9)];
    expect(await importInto(bob.chat, messages, { as })).toMatchObject({ chat: bob.chat, imported: 2 });
    expect(await importInto(alice.chat, messages, { as: bob.name })).toMatchObject({ chat: alice.chat, skipped: 2 });
    await scene.admin.must("user.ban", { user: alice.name, on: false });

    for (const [user, { chat }] of [
      [alice, bob],
      [bob, alice],
    ]) {
      expect((await user.must("chats")).chats).toMatchObject([{ chat, lastSeq: 2, readSeq: 2, unread: 0 }]);
      expect(await user.history(chat)).toEqual(numberedFrom(1, messages));
      expect((await user.inbox()).map(withoutCursor)).toEqual([{ type: "invalidated", chat }]);
    }
    await importInto(bob.chat, [], { as, members: [{ user: bob.name, firstSeq: 3 }] });
    expect([(await bob.must("chats")).chats, await seqsSeenBy(alice, bob.chat)]).toEqual([[], [1, 2]]);
    await alice.send(bob.chat, "m3");
    expect((await bob.must("chats")).chats).toMatchObject([{ firstSeq: 3, unread: 1 }]);
  });
});

test("the group must exist, and have no message that was sent", async () => {
  const [alice] = scene.users("alice");
  const messages = pastMessages(alice.name, numbered(1, 2));
  expect(await importInto(`group:${unique("none")}`, messages)).toMatchObject({ code: "not_found" });
  const chat = await scene.group([alice]);
  await importAll(scene, chat, messages.slice(0, 1));
  await alice.send(chat, "live");
  expect(await importInto(chat, messages)).toMatchObject({ code: "invalid" });
  expect(await importInto(chat, [], { members: [{ user: alice.name, firstSeq: 2 }] })).toMatchObject({
    code: "invalid",
  });
  expect(await importInto(chat, [], { members: [{ user: alice.name, firstSeq: 1 }] })).toMatchObject({ type: "ok" });
  expect(pluck(await alice.history(chat), "text")).toEqual(["m1", "live"]);
});

test("a message can come with as many reactions as it may have, from users with long ids", async () => {
  const [alice] = scene.users("alice");
  const chat = await scene.group([alice]);
  const reactions = { "👍": Array.from({ length: 4000 }, (_, index) => String(index).padStart(36, "u")) };
  await scene.admin.must("import", { chat, messages: [{ ...pastMessages(alice.name, ["liked"])[0], reactions }] });
  expect(await alice.history(chat)).toMatchObject([{ reactions }]);
});

test("the author of a deleted user's messages does not become a user", async () => {
  const chat = await scene.group(scene.users("alice"));
  await scene.admin.must("import", { chat, messages: [{ id: "gone", from: "~deleted", at: 1, recalled: true }] });
  expect(await listAll(scene.admin, "users", { prefix: "~deleted" })).toEqual([]);
});

test("a chat without messages starts at the first `seq` given", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await scene.group([alice, bob]);
  const [first, second] = pastMessages(alice.name, ["first", "second"]);
  expect(await importInto(chat, [{ ...first, seq: 50_000, replyTo: 7 }, second])).toMatchObject({ lastSeq: 50_001 });
  await alice.send(chat, "live");
  expect(await bob.must("history", { chat })).toMatchObject({
    messages: [{ seq: 50_000, replyTo: 7 }, { seq: 50_001 }, { seq: 50_002 }],
    more: false,
  });
  expect(await bob.entry(chat)).toMatchObject({ firstSeq: 50_000, unread: 1 });
  expect(await foundSeqs(bob, "second")).toEqual([50_001]);
});

test("`replyToId` finds a message of this request or an earlier one, and ids may be integers", async () => {
  const chat = await scene.group(["17"]);
  const message = (id: number | string, replyToId?: number | string) => ({
    id,
    from: 17,
    at: 1000,
    text: "hi",
    replyToId,
  });
  expect(await importInto(chat, [message(1), { ...message(2, "1"), from: "other" }])).not.toHaveProperty("unlinked");
  const later = [message("1"), message(3, 2), message(4, 5), message(5, "unknown"), message(6, 6)];
  expect(await importInto(chat, later)).toMatchObject({ imported: 4, skipped: 1, unlinked: 3 });
  const history = await scene.admin.history(chat);
  expect(history[0]).toMatchObject({ id: "1", from: "17" });
  expect(pluck(history, "replyTo")).toEqual([undefined, 1, 2, undefined, undefined, undefined]);
});

test("imports that race store each message once, and a search finds the old ones", async () => {
  const [alice] = scene.users("alice");
  const chat = await scene.group([alice]);
  const texts = ["needle", ...padding(), ...numbered(1, 500)];
  const messages = pastMessages(alice.name, texts);
  await Promise.all(range(1, 3).map(() => importAll(scene, chat, messages)));
  const history = [...(await alice.history(chat, { after: 0 })), ...(await alice.history(chat, { after: 1000 }))];
  expect(pluck(history, "text")).toEqual(texts);
  expect(await foundSeqs(alice, "needle")).toEqual([1]);

  await scene.crash();
  expect(await importInto(chat, messages.slice(0, 1000))).toMatchObject({ skipped: 1000, lastSeq: texts.length });
});
