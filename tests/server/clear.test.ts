import { expect, test } from "vitest";
import { eventsAfter, inBothSizes, numbered, ofType, outline, overBothTransports, pluck } from "./support/index.js";
import { askAll, range, sharedScene, traceTo, updatesOf, waitFor, withoutCursor, type User } from "./support/index.js";

const scene = sharedScene();

const listed = async (user: User) => pluck((await user.must("chats")).chats, "chat");
const total = async (user: User) => (await user.must("unread")).total;

/** A direct chat in which Alice has sent `count` messages. `chat` is Bob's name for it. */
async function directChat(count: number) {
  const [alice, bob] = scene.users("alice", "bob");
  const sent = await alice.sendAll(bob.chat, numbered(1, count));
  return { alice, bob, chat: alice.chat, sent };
}

overBothTransports(scene, () => {
  test("clearing hides messages on all of the caller's devices, and changes nothing for the other user", async () => {
    const { alice, bob, chat } = await directChat(3);
    const before = await alice.must("chats", { id: "q" });
    const devices = [await bob.connect(), await bob.connect()];
    await bob.must("clear", { chat, seq: 2 });
    for (const device of devices) {
      expect(withoutCursor(await device.waitForFrame("invalidated"))).toEqual({
        type: "invalidated",
        chat,
        cleared: 2,
      });
    }
    expect(await bob.entry(chat)).toMatchObject({ firstSeq: 3, lastSeq: 3, readSeq: 0, unread: 1 });
    for (const page of [{}, { after: 0 }, { around: 1 }]) {
      expect(await bob.must("history", { chat, ...page })).toMatchObject({ messages: [{ seq: 3 }], more: false });
    }
    expect(await alice.must("chats", { id: "q" })).toEqual(before);
    expect(await alice.history(bob.chat)).toHaveLength(3);
    expect(pluck((await alice.must("members", { chat: bob.chat })).members, "readSeq")).toEqual([0, 0]);
    expect(pluck(ofType(await bob.inbox(), "message"), "text")).toEqual(numbered(1, 3));
  });

  test("a request that names a hidden message is not_found", async () => {
    const { alice, bob } = await directChat(2);
    const chat = bob.chat;
    await alice.must("clear", { chat, seq: 1 });
    const requests: [string, object][] = [
      ["edit", { seq: 1, text: "changed" }],
      ["recall", { seq: 1 }],
      ["react", { seq: 1, emoji: "👍", on: true }],
      ["pin", { seq: 1, on: true }],
      ["stream.follow", { seq: 1 }],
      ["send", { text: "reply", replyTo: 1 }],
    ];
    for (const [type, fields] of requests)
      expect(await alice.verdict(type, { chat, ...fields }), type).toBe("not_found");
    expect(await alice.verdict("recall", { chat, seq: 2 })).toBe("ok");
  });

  test("a clear never moves back, and needs a message that exists and the right `sentAt`", async () => {
    const { bob, chat, sent } = await directChat(3);
    expect(await bob.verdict("clear", { chat, seq: 4 })).toBe("invalid");
    expect(await bob.verdict("clear", { chat, seq: 2, sentAt: sent[1].at + 1 })).toBe("not_found");
    await bob.must("clear", { chat, seq: 2, sentAt: sent[1].at });
    for (const seq of [2, 1]) await bob.must("clear", { chat, seq });
    expect(pluck(ofType(await bob.inbox(), "invalidated"), "cleared")).toEqual([2]);
    expect(await bob.entry(chat)).toMatchObject({ firstSeq: 3 });
  });

  test("a direct chat that is cleared to its end leaves the list until either user writes", async () => {
    const { alice, bob, chat } = await directChat(2);
    for (const [seq, writer, itsChat] of [
      [2, alice, bob.chat],
      [3, bob, chat],
    ] as const) {
      await bob.must("clear", { chat, seq });
      expect(withoutCursor((await bob.inbox()).at(-1))).toEqual({
        type: "invalidated",
        chat,
        cleared: seq,
        gone: true,
      });
      expect([await listed(bob), await bob.entry(chat), await bob.history(chat), await total(bob)]).toEqual([
        [],
        undefined,
        [],
        0,
      ]);
      await writer.send(itsChat, "again");
      expect(await listed(bob)).toEqual([chat]);
      expect(await bob.entry(chat)).toMatchObject({
        firstSeq: seq + 1,
        unread: writer === alice ? 1 : 0,
        last: { text: "again" },
      });
    }
  });
});

test("a read that was queued before a clear is harmless, and a later one counts only what is shown", async () => {
  const { bob, chat } = await directChat(5);
  await bob.must("clear", { chat, seq: 3 });
  await bob.must("read", { chat, seq: 2 });
  expect(await bob.entry(chat)).toMatchObject({ unread: 2 });
  await bob.must("read", { chat, seq: 4 });
  expect([await bob.entry(chat), await total(bob)]).toMatchObject([{ readSeq: 4, unread: 1 }, 1]);
});

test("in a chat that is full of pins, a new one takes the place of the oldest that its maker has hidden", async () => {
  const MOST_PINS = 50;
  const { alice, bob, chat } = await directChat(MOST_PINS + 2);
  const pins = range(1, MOST_PINS).reverse();
  await askAll(
    scene.server,
    pins.map((seq) => ({ type: "pin", as: bob.name, chat, seq, on: true })),
  );
  await bob.must("clear", { chat, seq: 2 });
  expect(await alice.verdict("pin", { chat: bob.chat, seq: 51, on: true })).toBe("too_large");
  await bob.must("pin", { chat, seq: 51, on: true });
  expect((await alice.entry(bob.chat)).pins).toEqual([...pins.filter((seq) => seq !== 2), 51]);
});

test("a message that is delivered after it was cleared still gets its receipt", async () => {
  const { alice, bob, chat, sent } = await directChat(1);
  await bob.must("clear", { chat, seq: 1 });
  const device = await alice.connect();
  await bob.connect({ after: "oldest", autoAck: true });
  expect(await device.waitForFrame("delivered")).toMatchObject({ seq: 1, by: bob.name });
  await waitFor(async () => (await traceTo(scene, alice, sent[0], bob)).delivered);
});

inBothSizes(scene, (makeGroup) => {
  test("hidden messages leave the unread count, the mentions and the pins, and their later changes are not told", async () => {
    const [owner, member, other] = scene.users("owner", "member", "other");
    const chat = await makeGroup([owner, member, other]);
    for (const text of numbered(1, 5)) await owner.send(chat, text, { mentions: [member.name] });
    for (const seq of [1, 5, 2]) await owner.must("pin", { chat, seq, on: true });
    await owner.must("recall", { chat, seq: 4 });
    await member.must("clear", { chat, seq: 2 });
    const entry = { firstSeq: 3, readSeq: 0, unread: 2, mentions: 2, firstMention: 3, pins: [5] };
    expect(await member.entry(chat)).toMatchObject(entry);

    const head = await member.head();
    await owner.must("edit", { chat, seq: 1, text: "changed", mentions: [member.name] });
    await other.must("react", { chat, seq: 1, emoji: "👍", on: true });
    await owner.must("recall", { chat, seq: 2 });
    expect(outline(await eventsAfter(member, head)).filter((event) => event !== "updated")).toEqual([]);
    expect([await member.entry(chat), await total(member)]).toMatchObject([entry, 2]);
    await owner.must("pin", { chat, seq: 3, on: true });
    expect((await updatesOf(member, "pins")).at(-1)).toEqual([5, 3]);
    expect(await other.entry(chat)).toMatchObject({ firstSeq: 1, unread: 3, pins: [1, 5, 3] });
  });

  test("a group that is cleared to its end stays out of the list until its next message, and keeps its mute", async () => {
    const [owner, away] = scene.users("owner", "away");
    const chat = await makeGroup([owner, away]);
    await away.must("mute", { chat, on: true });
    await owner.sendAll(chat, numbered(1, 2));
    const head = await away.head();
    await away.must("clear", { chat, seq: 2 });
    expect(await eventsAfter(away, head)).toMatchObject([{ type: "invalidated", cleared: 2, gone: true }]);
    await owner.must("group.update", { chat, name: "Renamed" });
    expect(await listed(away)).toEqual([]);
    expect((await away.must("chats", { chat, unlisted: true })).chats).toMatchObject([
      { chat, name: "Renamed", lastPos: 0, unread: 0 },
    ]);
    expect((await away.must("members", { chat, limit: 1 })).members).toMatchObject([{ user: away.name }]);

    await owner.send(chat, "m3");
    expect(await away.entry(chat)).toMatchObject({ lastSeq: 3 });
    expect((await away.must("chats")).chats).toMatchObject([
      { chat, name: "Renamed", muted: true, firstSeq: 3, unread: 1 },
    ]);
    await away.must("mute", { chat, on: false });
    expect(await total(away)).toBe(1);
  });

  test("a clear that was queued before later messages leaves those, and the chat in the list", async () => {
    const [owner, away] = scene.users("owner", "away");
    const chat = await makeGroup([owner, away], { history: "all" });
    await owner.sendAll(chat, numbered(1, 3));
    await away.must("clear", { chat, seq: 2 });
    expect((await eventsAfter(away, 0)).slice(-2).map(withoutCursor)).toEqual([
      expect.objectContaining({ type: "message", seq: 3 }),
      { type: "invalidated", chat, cleared: 2 },
    ]);
    expect([await listed(away), pluck(await away.history(chat), "seq"), await total(away)]).toEqual([[chat], [3], 1]);
  });

  test("`trace` still finds a cleared message in the member's inbox, and does not call it read", async () => {
    const [owner, member] = scene.users("owner", "a member");
    const chat = await makeGroup([owner, member]);
    const sent = await owner.sendAll(chat, numbered(1, 2));
    const positions = pluck(ofType(await member.inbox(), "message"), "pos");
    for (const seq of [1, 2]) {
      await member.must("clear", { chat, seq });
      for (const [index, message] of sent.entries()) {
        const recipient = { user: member.name, pos: positions[index], delivered: false, read: false };
        expect(await traceTo(scene, owner, message, member)).toEqual(recipient);
        expect(
          (await scene.admin.must("trace", { from: owner.name, id: message.id, limit: 2 })).recipients,
        ).toContainEqual(recipient);
      }
    }
  });
});
