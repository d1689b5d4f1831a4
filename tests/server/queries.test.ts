import { expect, test } from "vitest";
import { numbered, overBothTransports, pluck, range, sharedScene, withoutCursor, type User } from "./support/index.js";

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
