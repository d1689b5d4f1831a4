import { expect, test } from "vitest";
import { askAll, foundSeqs, foundTexts, KIB, overBothTransports, pluck, range, searchAll } from "./support/index.js";
import { searchPage, sendAs, sharedScene, waitFor } from "./support/index.js";

const scene = sharedScene();
const newestFirst = (first: number, last: number) => range(first, last).reverse();

overBothTransports(scene, () => {
  test("a result is the message as history has it, with the caller's name for its chat", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await bob.send(alice.chat, "hello");
    const files = [{ file: await alice.files.upload("a file", { filename: "menu.txt" }) }];
    await alice.send(bob.chat, "draft", { files, replyTo: 1 });
    await alice.must("edit", { chat: bob.chat, seq: 2, text: "Lunch?", data: { n: 1 }, mentions: [bob.name] });
    await bob.must("react", { chat: alice.chat, seq: 2, emoji: "👍", on: true });
    const [, message] = await bob.history(alice.chat);
    expect(await searchPage(bob, { id: "k", text: "lunch" })).toEqual({
      type: "ok",
      id: "k",
      head: await bob.head(),
      results: [{ chat: alice.chat, ...message }],
    });
    expect(await searchAll(alice, "lunch")).toEqual([{ chat: bob.chat, ...message }]);
  });

  test("a user without chats finds nothing", async () => {
    const [alice] = scene.users("alice");
    const answer = await alice.must("search", { id: "k", text: "anything" });
    expect(answer).toEqual({ type: "ok", id: "k", head: 0, results: [] });
  });

  test("`chat` and `from` narrow a search, alone and together", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob]);
    await alice.send(chat, "plan a");
    await bob.send(chat, "plan b");
    await alice.send(bob.chat, "plan c");
    await bob.send(alice.chat, "plan d");
    await alice.send(alice.chat, "plan e");
    const found = async (fields: object) => (await foundTexts(alice, "plan", fields)).sort();
    expect(await found({})).toEqual(["plan a", "plan b", "plan c", "plan d", "plan e"]);
    expect(await found({ chat })).toEqual(["plan a", "plan b"]);
    expect(await found({ chat: bob.chat })).toEqual(["plan c", "plan d"]);
    expect(await found({ chat: alice.chat })).toEqual(["plan e"]);
    expect(await found({ from: bob.name })).toEqual(["plan b", "plan d"]);
    expect(await found({ chat, from: bob.name })).toEqual(["plan b"]);
    expect(await found({ from: bob.name.toUpperCase() })).toEqual([]);
    expect(await found({ chat: "user:nobody" })).toEqual([]);
  });
});

test("results come newest first over all chats, and an edit does not move one", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chats = [bob.chat, await scene.group([alice]), await scene.group([alice])];
  const texts = range(1, 7).map((n) => `news ${n}`);
  for (const [index, text] of texts.entries()) {
    const { at } = await alice.send(chats[index % chats.length], text);
    await waitFor(() => Date.now() > at);
  }
  await alice.must("edit", { chat: bob.chat, seq: 1, text: texts[0] });
  expect(await foundTexts(alice, "news")).toEqual(texts.reverse());
});

test("pages of any size add up to the same results, also where many messages have the same time", async () => {
  const [alice] = scene.users("alice");
  const sends = range(1, 45).map((n) => ({ type: "send", as: alice.name, chat: `user:pal${n % 9}`, text: "burst" }));
  await askAll(scene.server, sends);
  const whole = await searchAll(alice, "burst");
  expect(new Set(whole.map(({ chat, seq }) => `${chat} ${seq}`)).size).toBe(sends.length);
  expect(new Set(pluck(whole, "at")).size).toBeLessThan(sends.length);
  for (const limit of [1, 2, 7]) expect(await searchAll(alice, "burst", { limit })).toEqual(whole);
});

test("messages that come or go between two pages make no repeat and no gap", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, Array(6).fill("item"));
  const first = await searchPage(bob, { text: "item", limit: 2 });
  expect(pluck(first.results, "seq")).toEqual([6, 5]);
  await alice.send(bob.chat, "item");
  for (const seq of [5, 3]) await alice.must("recall", { chat: bob.chat, seq });
  const second = await searchPage(bob, { text: "item", page: first.next });
  expect([pluck(second.results, "seq"), second.next]).toEqual([[4, 2, 1], undefined]);
});

test("a page has 20 results by default, and never over 100", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await sendAs(scene.server, alice.name, bob.chat, Array(101).fill("item"));
  const seqsWith = async (limit?: number) => pluck((await searchPage(bob, { text: "item", limit })).results, "seq");
  expect(await seqsWith()).toEqual(newestFirst(82, 101));
  expect(await seqsWith(100)).toEqual(newestFirst(2, 101));
  expect(await seqsWith(101)).toEqual(newestFirst(2, 101));
  expect(await foundSeqs(bob, "item")).toEqual(newestFirst(1, 101));
});

test("a page stops at 256 KiB, but has at least one result", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, ["big".padEnd(64 * KIB, "\x01"), ...Array(6).fill("big".padEnd(60 * KIB))]);
  const first = await searchPage(bob, { text: "big" });
  expect(pluck(first.results, "seq")).toEqual(newestFirst(4, 7));
  expect(await foundSeqs(bob, "big")).toEqual(newestFirst(1, 7));
});

test.each([
  ["empty text", { text: "" }],
  ["text that is no string", { text: 5 }],
  ["a chat without a kind", { chat: "bob" }],
  ["an empty author", { from: "" }],
  ["a list of authors", { from: ["bob"] }],
  ["a negative limit", { limit: -1 }],
  ["a fraction for a limit", { limit: 1.5 }],
  ["a number for a page", { page: 1 }],
  ["a page that no answer gave", { page: "the second one" }],
  ["NUL for a page", { page: "\0" }],
])("a search with %s is invalid", async (_, fields) => {
  const [alice] = scene.users("alice");
  expect(await alice.verdict("search", { text: "hi", ...fields })).toBe("invalid");
});
