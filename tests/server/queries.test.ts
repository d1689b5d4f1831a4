import { expect, test } from "vitest";
import {
  KIB,
  numbered,
  overBothTransports,
  pluck,
  range,
  sharedScene,
  withoutCursor,
  type User,
} from "./support/index.js";

const scene = sharedScene();
const listOf = async (user: User) => pluck((await user.must("chats")).chats, "chat");
const totalOf = async (user: User) => (await user.must("unread")).total;

overBothTransports(scene, () => {
  test("history pages in both directions between exclusive bounds", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 10));
    const pages: [object, number[], boolean][] = [
      [{}, range(1, 10), false],
      [{ limit: 10 }, range(1, 10), false],
      [{ limit: 3 }, [8, 9, 10], true],
      [{ before: 8, limit: 3 }, [5, 6, 7], true],
      [{ before: 4, limit: 3 }, [1, 2, 3], false],
      [{ before: 1 }, [], false],
      [{ before: 99, limit: 1 }, [10], true],
      [{ after: 0, limit: 3 }, [1, 2, 3], true],
      [{ after: 7, limit: 3 }, [8, 9, 10], false],
      [{ after: 10 }, [], false],
      [{ after: 99 }, [], false],
      [{ after: 2, before: 8, limit: 2 }, [6, 7], true],
      [{ after: 2, before: 6 }, [3, 4, 5], false],
    ];
    for (const [bounds, seqs, more] of pages) {
      const page = await bob.must("history", { chat: alice.chat, ...bounds });
      expect([pluck(page.messages, "seq"), page.more, page.head], JSON.stringify(bounds)).toEqual([seqs, more, 10]);
    }
  });

  test("history around a seq has it in the middle, and is shifted near either end", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 300));
    const all = await bob.history(alice.chat);
    const pages: [object, first: number, last: number][] = [
      [{ around: 150 }, 125, 174],
      [{ around: 150, limit: 1 }, 150, 150],
      [{ around: 150, limit: 2 }, 149, 150],
      [{ around: 150, limit: 5, before: null, after: null }, 148, 152],
      [{ around: 150, limit: 201 }, 50, 250],
      [{ around: 150, limit: 1000 }, 1, 300],
      [{ around: 4, limit: 5 }, 2, 6],
      [{ around: 3, limit: 5 }, 1, 5],
      [{ around: 1, limit: 5 }, 1, 5],
      [{ around: 0, limit: 5 }, 1, 5],
      [{ around: 297, limit: 5 }, 295, 299],
      [{ around: 298, limit: 5 }, 296, 300],
      [{ around: 300, limit: 5 }, 296, 300],
      [{ around: 2 ** 53 - 1, limit: 5 }, 296, 300],
    ];
    for (const [fields, first, last] of pages) {
      const { messages, more, moreAfter, head } = await bob.must("history", { chat: alice.chat, ...fields });
      expect({ messages, more, moreAfter, head }, JSON.stringify(fields)).toEqual({
        messages: all.slice(first - 1, last),
        more: first > 1,
        moreAfter: last < 300,
        head: 300,
      });
    }
  });

  test("history around a seq shows nothing that the caller may not see", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const nothing = { messages: [], more: false, moreAfter: false };
    const chat = await scene.group([alice]);
    await alice.sendAll(chat, numbered(1, 5));
    await alice.must("group.add", { chat, members: [bob.name] });
    expect(await bob.must("history", { chat, around: 3 })).toMatchObject(nothing);
    await alice.sendAll(chat, numbered(6, 10));
    for (const around of [2, 6]) {
      const page = await bob.must("history", { chat, around, limit: 4 });
      expect([pluck(page.messages, "seq"), page.more, page.moreAfter]).toEqual([range(6, 9), false, true]);
    }
    expect(await carol.verdict("history", { chat, around: 7 })).toBe("not_found");
    expect(await carol.must("history", { chat: bob.chat, around: 1 })).toMatchObject(nothing);
  });

  test("history around a seq keeps that message when the page's bytes run out", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [large, overAPage] = ["x".repeat(50 * KIB), "\x01".repeat(64 * KIB)];
    await alice.sendAll(bob.chat, [...Array(9).fill(large), overAPage, "m11"]);
    const pages: [around: number, number[], more: boolean, moreAfter: boolean][] = [
      [5, range(3, 7), true, true],
      [1, range(1, 5), false, true],
      [10, [10], true, true],
      [11, [11], true, false],
    ];
    for (const [around, ...expected] of pages) {
      const page = await bob.must("history", { chat: alice.chat, around });
      expect([pluck(page.messages, "seq"), page.more, page.moreAfter], `around ${around}`).toEqual(expected);
    }
  });

  test("history around a seq takes no other bound", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    for (const fields of [{ around: 1, before: 5 }, { around: 1, after: 0 }, { around: -1 }, { around: "1" }]) {
      expect(await bob.ask("history", { chat: alice.chat, ...fields })).toMatchObject({
        code: "invalid",
        message: expect.stringContaining("`around`"),
      });
    }
  });

  test("a direct chat has one seq for both sides, and nobody else sees it", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    await alice.send(bob.chat, "m1");
    expect(await bob.send(alice.chat, "m2")).toMatchObject({ seq: 2 });
    expect(await alice.history(bob.chat)).toEqual(await bob.history(alice.chat));
    expect(await carol.must("history", { chat: bob.chat })).toMatchObject({ messages: [], more: false, head: 0 });
    expect(await carol.entry(bob.chat)).toBeUndefined();
  });

  test("a chat with oneself has each message once, and nothing unread", async () => {
    const [alice] = scene.users("alice");
    await alice.send(alice.chat, "note");
    expect(await alice.inbox()).toMatchObject([{ chat: alice.chat, from: alice.name }]);
    expect((await alice.must("chats")).chats).toMatchObject([{ chat: alice.chat, lastSeq: 1, unread: 0 }]);
    expect((await alice.must("members", { chat: alice.chat })).members).toHaveLength(1);
  });

  test("chats are listed by their last message or the caller's joining, which nothing else changes", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    await bob.send(alice.chat, "m1");
    await carol.send(alice.chat, "m1");
    const group = await scene.group([alice]);
    expect(await listOf(alice)).toEqual([group, carol.chat, bob.chat]);
    await alice.send(bob.chat, "m2");
    await carol.must("edit", { chat: alice.chat, seq: 1, text: "changed" });
    await alice.must("read", { chat: carol.chat, seq: 1 });
    await alice.must("group.add", { chat: group, members: [bob.name] });

    const { chats, next, head } = await alice.must("chats");
    expect([next, head]).toEqual([undefined, 7]);
    expect(chats).toMatchObject([
      { chat: bob.chat, lastPos: 4, firstSeq: 1, lastSeq: 2, readSeq: 0, unread: 1 },
      { chat: group, lastPos: 3 },
      { chat: carol.chat, lastPos: 2, readSeq: 1, unread: 0 },
    ]);
    expect(chats[2].last).toEqual((await alice.history(carol.chat))[0]);
  });

  test("chats come 100 to a page, and a chat that moves up meanwhile hides no other", async () => {
    const [alice] = scene.users("alice");
    const chats = range(1, 105).map((n) => `user:friend${n}`);
    const connection = await alice.connect();
    connection.send(chats.map((chat) => ({ type: "send", id: chat, chat, text: "hi" })));
    await connection.waitForEvents(chats.length);
    chats.reverse();

    const first = await alice.must("chats");
    expect(pluck(first.chats, "chat")).toEqual(chats.slice(0, 100));
    await alice.send(chats[104], "moved up");
    const second = await alice.must("chats", { page: first.next, limit: 3 });
    const third = await alice.must("chats", { page: second.next });
    expect(pluck([...second.chats, ...third.chats], "chat")).toEqual(chats.slice(100, 104));
    expect(third).not.toHaveProperty("next");
    expect(await alice.verdict("chats", { page: "made up" })).toBe("invalid");
  });

  test("unread counts others' messages after the read position that are not recalled", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const expectUnread = async (unread: number) =>
      expect([(await bob.entry(alice.chat)).unread, await totalOf(bob)]).toEqual([unread, unread]);
    await alice.sendAll(bob.chat, numbered(1, 3));
    await bob.send(alice.chat, "m4");
    await alice.sendAll(bob.chat, numbered(5, 6));
    expect(await bob.entry(alice.chat)).toMatchObject({ readSeq: 0 });
    await expectUnread(5);
    await alice.must("recall", { chat: bob.chat, seq: 5 });
    await alice.must("recall", { chat: bob.chat, seq: 5 });
    await expectUnread(4);
    await bob.must("read", { chat: alice.chat, seq: 2 });
    await expectUnread(2);
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await bob.must("recall", { chat: alice.chat, seq: 4 });
    await alice.must("edit", { chat: bob.chat, seq: 2, text: "changed" });
    await expectUnread(2);
    await bob.must("read", { chat: alice.chat, seq: 6 });
    await expectUnread(0);
  });

  test("a muted chat still gets and counts its messages, but is left out of the total", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    await alice.send(bob.chat, "m1");
    await carol.send(bob.chat, "m1");
    await bob.must("mute", { chat: alice.chat, on: true });
    expect(withoutCursor((await bob.inbox())[2])).toEqual({ type: "muted", chat: alice.chat, on: true });
    await alice.sendAll(bob.chat, numbered(2, 3));
    await bob.must("read", { chat: alice.chat, seq: 1 });
    expect(await bob.entry(alice.chat)).toMatchObject({ muted: true, unread: 2 });
    expect(await totalOf(bob)).toBe(1);
    expect(pluck(await alice.inbox(), "type")).not.toContain("muted");
    await bob.must("mute", { chat: alice.chat, on: false });
    expect(await totalOf(bob)).toBe(3);
  });

  test("leaving a group takes its messages out of the total", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob]);
    await alice.sendAll(chat, numbered(1, 2));
    expect(await totalOf(bob)).toBe(2);
    await bob.must("group.remove", { chat, members: [bob.name] });
    expect(await totalOf(bob)).toBe(0);
  });
});
