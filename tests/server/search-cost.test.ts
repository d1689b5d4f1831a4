import { expect, test } from "vitest";
import { askAll, callerOn, foundTexts, KIB, pluck, range, searchAll, searchPage } from "./support/index.js";
import { sendAs, sharedScene, type User } from "./support/index.js";

const BURST = 10;
const SEARCH_CHATS = 10_000;
const scene = sharedScene({ flags: { "--rate-limit": "1" } });

/** Has an admin write to the user's direct chats with those numbers, which leaves the user's budget whole. */
async function beginChats(user: User, numbers: number[]): Promise<void> {
  const sends = numbers.map((n) => ({ type: "send", as: user.name, chat: `user:pal${n}`, text: `hello pal${n}` }));
  await askAll(scene.server, sends);
}

/** The verdicts on as many searches as the burst has room for, one at a time so that each is charged before the next. */
async function verdictsOnBurst(user: User, request: object): Promise<string[]> {
  const verdicts = [];
  while (verdicts.length < BURST) verdicts.push(await user.verdict("search", request));
  return verdicts;
}

test("a cheap search counts as one request", async () => {
  const [alice] = scene.users("alice");
  await beginChats(alice, range(1, 20));
  expect(await foundTexts(callerOn(scene.server, alice.name), "hello")).toHaveLength(20);
  expect(await verdictsOnBurst(alice, { text: "hello" })).toEqual(Array(BURST).fill("ok"));
});

test("a search that reads megabytes uses up its own user's budget, and nobody else's", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  // Each message has both words, so only reading it shows that it lacks the phrase.
  await sendAs(scene.server, alice.name, bob.chat, Array(100).fill("up and down and ".repeat(4 * KIB)));
  expect(await searchAll(callerOn(scene.server, alice.name), '"up down"')).toEqual([]);
  const verdicts = await verdictsOnBurst(alice, { text: '"up down"' });
  expect(verdicts[0]).toBe("ok");
  expect(verdicts).toContain("rate_limited");
  expect(await bob.verdict("search", { text: '"up down"' })).toBe("ok");
});

test("a search covers the 10,000 most recent chats, says if there are more, and weighs by their number", async () => {
  const [alice] = scene.users("alice");
  const asAlice = callerOn(scene.server, alice.name);
  await beginChats(alice, range(0, SEARCH_CHATS - 1));
  expect(await foundTexts(asAlice, "pal0")).toEqual(["hello pal0"]);
  expect(await searchPage(asAlice, { text: "pal0" })).not.toHaveProperty("truncated");

  await beginChats(alice, [SEARCH_CHATS]);
  expect(await searchPage(asAlice, { text: "pal0" })).toMatchObject({ truncated: true });
  expect(await foundTexts(asAlice, `pal${SEARCH_CHATS}`)).toHaveLength(1);
  const named = await searchPage(alice, { text: "pal0", chat: "user:pal0" });
  expect([pluck(named.results, "text"), named.truncated]).toEqual([["hello pal0"], undefined]);

  expect(await alice.verdict("search", { text: "pal0" })).toBe("ok");
  expect(await alice.verdict("unread")).toBe("rate_limited");
});
