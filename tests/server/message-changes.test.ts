import { expect, test } from "vitest";
import { cursorOf, ofType, overBothTransports, ownScene, pluck, sharedScene } from "./support/index.js";
import { START, withoutCursor } from "./support/index.js";

const scene = sharedScene();

overBothTransports(scene, () => {
  test("an edit replaces text and data, and the inbox replays each step as it was", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const { at, id } = await alice.send(bob.chat, "first", { data: { v: 0 } });
    expect(await alice.must("edit", { chat: bob.chat, seq: 1, data: { v: 1 } })).toMatchObject({ rev: 1 });
    expect(await alice.must("edit", { chat: bob.chat, seq: 1, text: "third" })).toMatchObject({ rev: 2 });
    expect(await bob.history(alice.chat)).toEqual([{ seq: 1, at, from: alice.name, id, text: "third", rev: 2 }]);
    expect((await bob.inbox()).map(withoutCursor)).toEqual([
      { type: "message", chat: alice.chat, seq: 1, from: alice.name, id, text: "first", data: { v: 0 } },
      { type: "edited", chat: alice.chat, seq: 1, rev: 1, data: { v: 1 } },
      { type: "edited", chat: alice.chat, seq: 1, rev: 2, text: "third" },
    ]);
    expect(pluck(await alice.inbox(), "type")).toEqual(["message", "edited", "edited"]);
  });

  test("an edit of another rev than the message has is a conflict, and stays one", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const message = { chat: bob.chat, seq: (await alice.send(bob.chat, "first")).seq };
    const onPhone = { ...message, id: "phone", text: "later", baseRev: 0 };
    const onLaptop = { ...message, id: "laptop", text: "made offline", baseRev: 0 };
    expect(await alice.must("edit", onPhone)).toMatchObject({ rev: 1 });
    expect(await alice.ask("edit", onLaptop)).toMatchObject({ code: "conflict" });
    expect(await alice.ask("edit", onLaptop)).toMatchObject({ code: "conflict", duplicate: true });
    expect(await alice.verdict("edit", { ...message, text: "ahead", baseRev: 2 })).toBe("conflict");
    expect(await alice.must("edit", onPhone)).toMatchObject({ rev: 1, duplicate: true });
    expect(await alice.verdict("edit", { ...onPhone, baseRev: 1 })).toBe("id_conflict");
    expect(pluck(await bob.inbox(), "text")).toEqual(["first", "later"]);
    expect(await alice.must("edit", { ...message, text: "merged", baseRev: 1 })).toMatchObject({ rev: 2 });
  });

  test("a recalled message keeps its seq and nothing of its content", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([bob, alice]);
    await bob.send(chat, "question");
    const { at, id } = await alice.send(chat, "answer", { data: { k: 1 }, replyTo: 1 });
    await alice.must("edit", { chat, seq: 2, text: "better answer" });
    await bob.must("react", { chat, seq: 2, emoji: "👍", on: true });
    await bob.must("recall", { chat, seq: 2 });

    const recalled = { seq: 2, at, from: alice.name, id, recalled: true };
    expect((await bob.history(chat))[1]).toEqual(recalled);
    expect((await bob.entry(chat)).last).toEqual(recalled);
    expect(await alice.verdict("edit", { chat, seq: 2, text: "again" })).toBe("not_found");
    expect(await bob.verdict("react", { chat, seq: 2, emoji: "🎉", on: true })).toBe("not_found");
    await alice.must("recall", { chat, seq: 2 });
    expect(ofType(await alice.inbox(), "recalled").map(withoutCursor)).toEqual([
      { type: "recalled", chat, seq: 2, by: bob.name, from: alice.name },
    ]);
    expect(await alice.send(chat, "next")).toMatchObject({ seq: 3 });
  });

  test("reactions list their users in the order that they reacted", async () => {
    const [alice, zoe] = scene.users("alice", "zoe");
    const chat = await scene.group([alice, zoe]);
    await alice.send(chat, "hi");
    const react = (user: typeof alice, emoji: string, on: boolean) => user.must("react", { chat, seq: 1, emoji, on });
    const reactions = async () => (await alice.history(chat))[0].reactions;
    await react(zoe, "👍", true);
    await react(alice, "👍", true);
    await react(zoe, "👍", true);
    await react(zoe, '"<b>', true);
    await react(alice, "🎉", false);
    expect(await reactions()).toEqual({ "👍": [zoe.name, alice.name], '"<b>': [zoe.name] });
    const events = ofType(await alice.inbox(), "reacted").map(withoutCursor);
    expect(events).toHaveLength(3);
    expect(events[0]).toEqual({ type: "reacted", chat, seq: 1, from: zoe.name, emoji: "👍", on: true });

    await react(zoe, "👍", false);
    await react(zoe, '"<b>', false);
    await alice.must("edit", { chat, seq: 1, text: "an edit keeps them" });
    expect(await reactions()).toEqual({ "👍": [alice.name] });
    await react(alice, "👍", false);
    expect(await reactions()).toBeUndefined();
  });

  test.each([
    ["a heart with and without its variation selector", "\u2764", "\u2764\uFE0F"],
    ["a rainbow flag with and without it", "\u{1F3F3}\uFE0F\u200D\u{1F308}", "\u{1F3F3}\u200D\u{1F308}"],
    ["a thumb with and without a space and an invisible character", "👍", "\u200B👍\u200D "],
    ["an accent composed and not", "ol\u00E9", "ole\u0301"],
  ])("%s are one reaction, in the spelling that came first", async (_, first, second) => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob]);
    await alice.send(chat, "hi");
    const react = (user: typeof alice, emoji: string, on: boolean) => user.must("react", { chat, seq: 1, emoji, on });
    await react(alice, first, true);
    await react(alice, second, true);
    await react(bob, second, true);
    expect((await bob.history(chat))[0].reactions).toEqual({ [first]: [alice.name, bob.name] });
    await react(alice, second, false);
    expect((await bob.history(chat))[0].reactions).toEqual({ [first]: [bob.name] });
    expect(pluck(await bob.inbox(), "emoji").filter(Boolean)).toEqual([first, first, first]);
  });

  test("reactions that look different stay apart", async () => {
    const [alice] = scene.users("alice");
    await alice.send(alice.chat, "hi");
    const tagOf = (letter: string) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0));
    const flagOf = (region: string) => `🏴${[...region].map(tagOf).join("")}\u{E007F}`;
    const emojis = ["👍", "👍🏽", "ok", "OK", "²", "2", "👩💻", "👩\u200D💻", flagOf("gbsct"), flagOf("gbwls")];
    for (const emoji of emojis) await alice.must("react", { chat: alice.chat, seq: 1, emoji, on: true });
    expect(Object.keys((await alice.history(alice.chat))[0].reactions).sort()).toEqual(emojis.sort());
  });

  test("a reply names a message of its chat, and stays a reply when edited", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "question");
    expect(await bob.verdict("send", { chat: alice.chat, text: "answer", replyTo: 2 })).toBe("not_found");
    await bob.send(alice.chat, "answer", { replyTo: 1 });
    await bob.must("edit", { chat: alice.chat, seq: 2, text: "better answer" });
    expect((await alice.inbox())[1]).toMatchObject({ seq: 2, replyTo: 1 });
    expect((await alice.history(bob.chat))[1]).toMatchObject({ replyTo: 1, rev: 1 });
  });

  test.each([
    ["edit", { seq: 1, text: "changed" }],
    ["recall", { seq: 1 }],
    ["react", { seq: 1, emoji: "👍", on: true }],
    ["read", { seq: 1 }],
    ["send", { replyTo: 1, text: "reply" }],
  ])("%s with a sentAt that is not the message's is not_found", async (type, fields) => {
    const [alice, bob] = scene.users("alice", "bob");
    const { at } = await alice.send(bob.chat, "hi");
    expect(await alice.verdict(type, { chat: bob.chat, ...fields, sentAt: at + 1 })).toBe("not_found");
    expect(await alice.verdict(type, { chat: bob.chat, ...fields, sentAt: at })).toBe("ok");
  });

  test("a message that does not exist cannot be changed", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    const target = { chat: bob.chat, seq: 2 };
    expect(await alice.verdict("edit", { ...target, text: "x" })).toBe("not_found");
    expect(await alice.verdict("recall", target)).toBe("not_found");
    expect(await alice.verdict("react", { ...target, emoji: "👍", on: true })).toBe("not_found");
  });
});

test("recalled content is gone from every answer and replay, also after a restart", async () => {
  const own = await ownScene();
  const [alice, bob] = own.users("alice", "bob");
  await alice.send(bob.chat, "secret one", { data: { k: "secret two" } });
  await alice.must("edit", { chat: bob.chat, seq: 1, text: "secret three" });

  const everythingSeen = async () => {
    const seen = [];
    for (const [user, chat] of [[alice, bob.chat] as const, [bob, alice.chat] as const]) {
      const replay = await (await user.connect({ after: START })).waitForEvents(await user.head());
      seen.push(replay, await user.inbox(), await user.history(chat), await user.entry(chat));
    }
    return JSON.stringify(seen);
  };
  expect(await everythingSeen()).toContain("secret");
  const [message, edited] = await bob.inbox();
  await alice.must("recall", { chat: bob.chat, seq: 1 });

  for (const restart of [async () => {}, () => own.crash(), () => own.server.restart()]) {
    await restart();
    expect(await everythingSeen()).not.toContain("secret");
    expect(await bob.inbox()).toMatchObject([
      { type: "message", ...cursorOf(message), seq: 1, from: alice.name, recalled: true },
      { type: "edited", ...cursorOf(edited), seq: 1, recalled: true },
      { type: "recalled" },
    ]);
  }
});

test("a push that is repeated after a recall has no content", async () => {
  const own = await ownScene({ flags: { "--ack-timeout": "1s" } });
  const [alice, bob] = own.users("alice", "bob");
  const connection = await bob.connect();
  await alice.send(bob.chat, "secret");
  await connection.waitForFrame("message", { text: "secret" });
  await alice.must("recall", { chat: bob.chat, seq: 1 });
  const recalled = await connection.waitForFrame("recalled");
  const later = () => connection.events.slice(connection.events.indexOf(recalled));
  const repeat = await connection.until(() => later().find((event) => event.pos === 1));
  expect([repeat.recalled, repeat.text]).toEqual([true, undefined]);
});
