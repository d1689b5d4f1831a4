// A caller finds only what `history` would show them now.
import { describe, expect, test } from "vitest";
import { deleteUser, foundAtOnce, foundSeqs, foundTexts, inBothSizes, largeGroup, padding } from "./support/index.js";
import { pluck, searchAll, searchPage, sendAs, sharedScene, traceTo, User, waitFor } from "./support/index.js";

const scene = sharedScene({ flags: { "--stream-timeout": "10m" } });

test("nobody finds the messages of other people's chats, not even with their page", async () => {
  const [alice, bob, stranger] = scene.users("alice", "bob", "stranger");
  const chat = await scene.group([alice, bob]);
  for (const place of [chat, bob.chat]) await alice.sendAll(place, ["secret 1", "secret 2"]);
  await stranger.send(alice.chat, "hello");
  const { results, next } = await searchPage(bob, { text: "secret", limit: 1 });
  expect([results.length, typeof next]).toEqual([1, "string"]);
  for (const fields of [{}, { from: alice.name }, { chat: alice.chat }, { chat: bob.chat }, { page: next }]) {
    const answer = await searchPage(stranger, { id: "k", text: "secret", ...fields });
    expect(answer).toEqual({ type: "ok", id: "k", head: 1, results: [] });
  }
  for (const group of [chat, "group:nowhere"]) {
    expect(await stranger.verdict("search", { text: "secret", chat: group })).toBe("not_found");
  }
});

inBothSizes(scene, (makeGroup) => {
  test.each([
    ["joined", ["news after"]],
    ["all", ["news after", "news before"]],
  ])('with history "%s", a late joiner finds %j', async (history, texts) => {
    const [alice, late] = scene.users("alice", "late");
    const chat = await makeGroup([alice], { history });
    await alice.send(chat, "news before");
    await alice.must("group.add", { chat, members: [late.name] });
    await alice.send(chat, "news after");
    for (const fields of [{}, { chat }]) expect(await foundTexts(late, "news", fields)).toEqual(texts);
  });

  test("a member who leaves finds nothing at once, and after rejoining only what is new", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await makeGroup([alice, bob]);
    await alice.sendAll(chat, ["news 1", "news 2"]);
    const { results, next } = await searchPage(bob, { text: "news", limit: 1 });
    expect(pluck(results, "text")).toEqual(["news 2"]);

    await alice.must("group.remove", { chat, members: [bob.name] });
    for (const fields of [{}, { page: next }]) expect(await foundAtOnce(bob, "news", fields)).toEqual([]);
    expect(await bob.verdict("search", { text: "news", chat })).toBe("not_found");

    await alice.send(chat, "news 3");
    await alice.must("group.add", { chat, members: [bob.name] });
    await alice.send(chat, "news 4");
    expect(await foundTexts(bob, "news")).toEqual(["news 4"]);
  });

  test("`clear` hides messages at once, from the caller alone", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await makeGroup([alice, bob], { history: "all" });
    await alice.sendAll(chat, ["news 1", "news 2"]);
    expect(await foundSeqs(bob, "news")).toEqual([2, 1]);
    await bob.must("clear", { chat, seq: 1 });
    expect(await foundAtOnce(bob, "news")).toEqual(["news 2"]);
    await bob.must("clear", { chat, seq: 2 });
    for (const fields of [{}, { chat }]) expect(await foundAtOnce(bob, "news", fields)).toEqual([]);

    await alice.send(chat, "news 3");
    expect([await foundSeqs(bob, "news"), await foundSeqs(alice, "news")]).toEqual([[3], [3, 2, 1]]);
  });
});

test("a member who is away from a large group finds its messages, and stays away", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const sent = await alice.send(await largeGroup(scene, [alice, bob]), "to all");
  expect(await foundTexts(bob, "all")).toEqual(["to all"]);
  expect(await traceTo(scene, alice, sent, bob)).toMatchObject({ away: true });
});

describe.each([
  ["a recent", () => []],
  ["an old", padding],
])("%s message", (_, laterTexts) => {
  /** A group in which Bob has found Alice's messages 1 and 2, of which the first has a file. */
  async function groupWithMessages() {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([bob, alice]);
    const files = [{ file: await alice.files.upload("a file", { filename: "invoice.pdf" }) }];
    await alice.send(chat, "first draft 草稿", { files });
    await alice.send(chat, "second draft");
    await sendAs(scene.server, bob.name, chat, laterTexts());
    expect(await foundSeqs(bob, "draft")).toEqual([2, 1]);
    return { alice, bob, chat };
  }

  test("is found by its latest text alone, and after a recall not at all", async () => {
    const { alice, bob, chat } = await groupWithMessages();
    await alice.must("edit", { chat, seq: 1, text: "final version 定稿" });
    for (const text of ["first", "草稿", "draft invoice"]) expect(await foundAtOnce(bob, text)).toEqual([]);
    for (const text of ["final", "定稿", "version invoice"]) expect(await foundSeqs(bob, text)).toEqual([1]);

    await alice.must("edit", { chat, seq: 1, data: { text: "final" } });
    expect(await foundAtOnce(bob, "final")).toEqual([]);
    await alice.must("edit", { chat, seq: 1, text: "first again" });
    expect(await foundSeqs(bob, "first")).toEqual([1]);

    await bob.must("recall", { chat, seq: 1 });
    for (const text of ["first", "invoice"]) expect(await foundAtOnce(alice, text)).toEqual([]);
    expect(await foundSeqs(alice, "draft")).toEqual([2]);
  });

  test("is not found once its author is deleted", async () => {
    const { alice, bob, chat } = await groupWithMessages();
    await bob.send(chat, "another draft");
    await deleteUser(scene, alice);
    expect(await foundAtOnce(bob, "invoice")).toEqual([]);
    expect(await foundTexts(bob, "draft")).toEqual(["another draft"]);
  });

  test("of a deleted user's direct chat is gone at once, and is not taken for one of the chat begun again", async () => {
    const [alice, leaver] = scene.users("alice", "leaver");
    await sendAs(scene.server, leaver.name, alice.chat, ["former words", "former words", ...laterTexts()]);
    expect(await foundSeqs(alice, "words")).toEqual([2, 1]);
    await scene.admin.must("user.delete", { user: leaver.name });
    expect(await foundAtOnce(alice, "words")).toEqual([]);

    await waitFor(async () => (await scene.admin.verdict("unread", { as: leaver.name })) === "ok");
    expect(await alice.send(leaver.chat, "fresh words")).toMatchObject({ seq: 1 });
    await alice.send(leaver.chat, "something else");
    expect(await foundTexts(alice, "words")).toEqual(["fresh words"]);
    expect(await foundTexts(alice, "former")).toEqual([]);
  });
});

test("a streamed reply is found by what is stored of it, and not by its pieces", async () => {
  const [bot, mei] = scene.users("bot", "mei");
  const stream = { chat: mei.chat, seq: 1 };
  await bot.send(mei.chat, "Thinking…", { streaming: true });
  await bot.must("stream", { ...stream, text: "The answer" });
  expect(await searchAll(mei, "thinking")).toMatchObject([{ seq: 1, streaming: true }]);
  expect(await foundTexts(mei, "answer")).toEqual([]);

  // The closing edit leaves `rev` at 0, so nothing but the content shows the change.
  await bot.must("edit", { ...stream, text: "The answer is 42." });
  expect(await foundAtOnce(mei, "thinking")).toEqual([]);
  expect(await foundTexts(mei, "answer")).toEqual(["The answer is 42."]);

  await bot.must("send", { chat: mei.chat, streaming: true });
  expect(await foundSeqs(mei, "answer")).toEqual([1]);
  await bot.must("edit", { chat: mei.chat, seq: 2, text: "Half an answer", interrupted: true });
  expect(await searchAll(mei, "half")).toMatchObject([{ seq: 2, interrupted: true }]);
});

test("muted chats, notices and the messages of a blocked user are found, as history shows them", async () => {
  const [alice, pest] = scene.users("alice", "pest");
  const chat = await scene.group([alice, pest]);
  await pest.send(alice.chat, "sale in private");
  await alice.must("block", { user: pest.name, on: true });
  await alice.must("mute", { chat, on: true });
  await pest.send(chat, "sale for all");
  await scene.admin.send(chat, "sale forbidden", { system: true });
  expect((await foundTexts(alice, "sale")).sort()).toEqual(["sale for all", "sale forbidden", "sale in private"]);
});

test("an admin searches a group by naming it, and with `as` finds what that user does", async () => {
  const [alice, late] = scene.users("alice", "late");
  const chat = await scene.group([alice]);
  await alice.send(chat, "report 1");
  await alice.must("group.add", { chat, members: [late.name] });
  await alice.send(chat, "report 2");
  const admin = new User(scene.server, "operator", "HTTP", { admin: true });
  expect(await foundSeqs(admin, "report")).toEqual([]);
  expect(await foundSeqs(admin, "report", { chat })).toEqual([2, 1]);
  for (const fields of [{}, { chat }])
    expect(await foundSeqs(admin, "report", { as: late.name, ...fields })).toEqual([2]);
  expect(await admin.verdict("search", { text: "report", chat, as: "stranger" })).toBe("not_found");
  expect(await late.verdict("search", { text: "report", as: alice.name })).toBe("forbidden");
});

test("a banned user cannot search, and their messages are still found, also `as` them", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.send(bob.chat, "rude words");
  await scene.admin.must("user.ban", { user: alice.name, on: true });
  expect(await alice.verdict("search", { text: "rude" })).toBe("banned");
  expect(await foundTexts(scene.admin, "rude", { as: alice.name })).toEqual(["rude words"]);
  expect(await foundTexts(bob, "rude")).toEqual(["rude words"]);
});

test("a search right behind a write on one connection reflects that write, or says that it is behind", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const connection = await alice.connect();
  const writes = [
    { type: "send", text: "step one" },
    { type: "edit", seq: 1, text: "step two" },
    { type: "edit", seq: 1, text: "step three" },
  ];
  for (const { type, seq, text } of writes) {
    const [, answer] = await Promise.all([
      connection.request(type, { chat: bob.chat, seq, text }),
      connection.request("search", { text: "step" }),
    ]);
    expect(answer.behind ? [[], [text]] : [[text]]).toContainEqual(pluck(answer.results, "text"));
    expect(await foundTexts(bob, text)).toEqual([text]);
  }
});
