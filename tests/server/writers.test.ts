import { describe, expect, test } from "vitest";
import { deleteUser, inBothSizes, knownTo, namesOf, ofType, overBothTransports, pluck } from "./support/index.js";
import { setRole, sharedScene, unique, updatesOf, withoutCursor } from "./support/index.js";
import type { Connection, MakeGroup, User } from "./support/index.js";

const scene = sharedScene({ flags: { "--user-groups": true } });
const smallGroup: MakeGroup = (users, fields) => scene.group(users, fields);

/** The ids of all other readers, those who fill a large group included, match this. */
const OTHER_READERS = /hidden\d|extra\d/;

/** A group in which `reader` and `hidden` only read. */
async function channel(makeGroup: MakeGroup, writers = "moderators") {
  const [owner, moderator, reader, hidden] = scene.users("owner", "moderator", "reader", "hidden");
  const chat = await makeGroup([owner, moderator, reader, hidden], { writers });
  await setRole(scene, chat, "moderator", [moderator]);
  return { chat, owner, moderator, reader, hidden };
}

const listedFor = async (user: User, chat: string) => pluck((await user.must("members", { chat })).members, "user");
const presenceOf = (watcher: Connection, user: User) =>
  pluck(
    watcher.ofType("presence").filter((frame) => frame.user === user.name),
    "online",
  );

inBothSizes(scene, (makeGroup, isLarge) => {
  test("`writers` says who may send, and members who were away get each change of it", async () => {
    const { chat, owner, moderator, reader, hidden: away } = await channel(makeGroup, "all");
    expect(await reader.entry(chat)).not.toHaveProperty("writers");
    for (const [writers, verdicts] of [
      ["moderators", ["forbidden", "ok", "ok"]],
      ["none", ["forbidden", "forbidden", "forbidden"]],
      ["all", ["ok", "ok", "ok"]],
    ] as const) {
      await owner.must("group.update", { chat, writers });
      const send = (user: User) => user.verdict("send", { chat, text: writers });
      expect(await Promise.all([reader, moderator, owner].map(send))).toEqual(verdicts);
      expect(await scene.admin.verdict("send", { chat, text: writers, as: reader.name })).toBe(verdicts[0]);
      expect(await send(scene.admin)).toBe("ok");
      expect((await reader.entry(chat)).writers).toBe(writers === "all" ? undefined : writers);
    }
    expect(pluck(ofType(await away.inbox(), "group"), "writers")).toEqual(["moderators", "none", undefined]);
    expect(await away.entry(chat)).toMatchObject({ unread: 9 });
  });

  test("`members` gives a reader the owner, the moderators and themselves, on whatever pages", async () => {
    const { chat, owner, moderator, reader, hidden } = await channel(makeGroup);
    const { memberCount } = await owner.entry(chat);
    const visible = namesOf([moderator, owner, reader]);
    for (const asked of [
      await reader.must("members", { chat }),
      await scene.admin.must("members", { chat, as: reader.name }),
    ]) {
      expect([pluck(asked.members, "user"), asked.memberCount, asked.next]).toEqual([visible, memberCount, undefined]);
    }

    const paged: string[] = [];
    let page: string | undefined;
    do {
      const answer = await reader.must("members", { chat, limit: 1, page });
      expect(JSON.stringify(answer)).not.toMatch(OTHER_READERS);
      paged.push(...pluck(answer.members, "user"));
      page = answer.next;
    } while (page);
    expect(paged).toEqual(visible);

    const ofModerator = await moderator.must("members", { chat, limit: 1 });
    expect(ofModerator.members[0].user).toMatch(OTHER_READERS);
    expect(pluck((await reader.must("members", { chat, page: ofModerator.next })).members, "user")).toEqual(visible);
    expect(await knownTo(moderator, [hidden])).toEqual([hidden.name]);
  });

  test.each(["moderators", "none"])(
    'with writers "%s", nothing that a reader gets names another reader',
    async (writers) => {
      const { chat, owner, moderator, reader, hidden } = await channel(makeGroup, writers);
      const [away, leaver, removed, deleted] = scene.users("away", "hidden", "hidden", "hidden");
      const device = await reader.connect({ autoAck: true });
      await moderator.must("group.add", { chat, members: namesOf([away, leaver, removed, deleted]) });
      await scene.admin.send(chat, "news");
      await hidden.must("read", { chat, seq: 1 });
      await hidden.must("mute", { chat, on: true });
      await hidden.must("clear", { chat, seq: 1 });
      await leaver.must("group.remove", { chat, members: [leaver.name] });
      await deleteUser(scene, deleted);
      const answers = [await reader.must("chats"), await reader.must("history", { chat })];
      await owner.must("group.remove", { chat, members: namesOf([reader, removed]) });

      await device.until(() => device.ofType("members")[0]);
      const [inbox, inboxOfAway] = [await reader.inbox(), await away.inbox()];
      expect(JSON.stringify([device.frames, answers, inbox, inboxOfAway])).not.toMatch(OTHER_READERS);
      expect(ofType(inbox, "members").map(withoutCursor)).toEqual([
        { type: "members", chat, added: [reader.name], removed: [], by: "admin" },
        { type: "members", chat, added: [], removed: [reader.name], by: owner.name },
      ]);
      expect(ofType(inboxOfAway, "members")).toMatchObject([{ added: [away.name], removed: [] }]);
      expect(await updatesOf(away, "memberCount")).toEqual(isLarge ? [] : expect.arrayContaining([7, 4]));
    },
  );

  test("a reader knows the owner, the moderators and those who have written, and sees only the first two online", async () => {
    const { chat, owner, moderator, reader, hidden } = await channel(makeGroup, "all");
    const [author] = scene.users("author");
    await owner.must("group.add", { chat, members: [author.name] });
    await author.send(chat, "from before");
    await owner.must("group.update", { chat, writers: "moderators" });
    const others = [hidden, author, owner, moderator];
    expect(await knownTo(reader, others)).toEqual(namesOf([author, owner, moderator]));

    for (const user of others) await user.connect();
    const watcher = await reader.connect();
    watcher.send({ type: "watch", users: namesOf(others) });
    for (const user of [owner, moderator]) await watcher.waitForFrame("presence", { user: user.name, online: true });
    await watcher.request("unread");
    expect([presenceOf(watcher, hidden), presenceOf(watcher, author)]).toEqual([[], []]);
  });
});

overBothTransports(scene, () => {
  test("a reader cannot edit an earlier message, but reacts, reads, mutes and recalls it", async () => {
    const { chat, owner, reader, hidden } = await channel(smallGroup, "all");
    await reader.send(chat, "from before");
    await owner.must("group.update", { chat, writers: "none" });
    expect(await reader.verdict("edit", { chat, seq: 1, text: "an announcement" })).toBe("forbidden");
    await hidden.must("react", { chat, seq: 1, emoji: "👍", on: true });
    await hidden.must("read", { chat, seq: 1 });
    await hidden.must("mute", { chat, on: true });
    expect(await reader.history(chat)).toMatchObject([{ text: "from before", reactions: { "👍": [hidden.name] } }]);
    expect(await reader.verdict("recall", { chat, seq: 1 })).toBe("ok");
  });

  test("`writers` is one of three words, is kept by other updates, and setting it again makes no event", async () => {
    const [owner, member] = scene.users("owner", "member");
    const request = { group: unique("~news"), members: [member.name] };
    expect(await owner.verdict("group.create", { ...request, writers: "owner" })).toBe("invalid");
    const { chat } = await owner.must("group.create", { ...request, writers: "moderators" });
    expect(await owner.verdict("group.update", { chat, writers: "" })).toBe("invalid");
    await owner.must("group.update", { chat, writers: "moderators" });
    await owner.must("group.update", { chat, name: "News" });
    expect(ofType(await member.inbox(), "group").map(withoutCursor)).toEqual([
      { type: "group", chat, name: "News", owner: owner.name, writers: "moderators" },
    ]);
  });
});

describe("among readers", () => {
  test("the owner and the moderators get every `members` event in full, and a reader the count", async () => {
    const { chat, owner, moderator, reader } = await channel(smallGroup);
    const added = namesOf(scene.users("first", "second"));
    await owner.must("group.add", { chat, members: added });
    for (const user of [owner, moderator])
      expect((await user.inbox()).at(-1)).toMatchObject({ type: "members", added });
    expect(withoutCursor((await reader.inbox()).at(-1))).toEqual({ type: "updated", chat, set: { memberCount: 6 } });
  });

  test("a reader's receipts reach the owner and the moderators, and no reader, even the message's author", async () => {
    const { chat, owner, moderator, reader, hidden } = await channel(smallGroup, "all");
    await reader.send(chat, "from before");
    await owner.must("group.update", { chat, writers: "moderators" });
    const head = await reader.head();
    await moderator.send(chat, "news");
    const device = await moderator.connect();
    await hidden.connect({ after: "oldest", autoAck: true });
    await device.waitForFrame("delivered", { by: hidden.name, seq: 2 });
    for (const user of [hidden, owner]) await user.must("read", { chat, seq: 2 });

    expect(pluck(ofType(await moderator.inbox(), "read"), "by")).toEqual(namesOf([hidden, owner]));
    const events = (await reader.inbox()).slice(head);
    expect(pluck(ofType(events, "read"), "by")).toEqual([owner.name]);
    expect(JSON.stringify(events)).not.toMatch(OTHER_READERS);
  });

  test("typing is dropped from those who may not write", async () => {
    const { chat, moderator, reader, hidden } = await channel(smallGroup);
    const watcher = await reader.connect();
    for (const user of [hidden, moderator]) {
      const typist = await user.connect();
      typist.send({ type: "typing", chat });
      await typist.request("unread");
    }
    await watcher.waitForFrame("typing", { from: moderator.name });
    expect(pluck(watcher.ofType("typing"), "from")).toEqual([moderator.name]);
  });

  test("a request that names another reader gets the same answer as one that names a stranger", async () => {
    const { chat, reader, hidden } = await channel(smallGroup);
    const [stranger] = scene.users("stranger");
    const probe = async ({ name }: User) => {
      const answers = [
        await reader.ask("group.add", { chat, members: [name] }),
        await reader.ask("group.remove", { chat, members: [name] }),
        await reader.ask("group.remove", { chat, members: [reader.name, name] }),
        await reader.ask("group.role", { chat, user: name, role: "member" }),
        await reader.ask("group.update", { chat, owner: name }),
        await reader.ask("send", { chat, text: "hello", mentions: [name] }),
      ];
      return answers.map(({ code, message }) => ({ code, message }));
    };
    const answers = await probe(hidden);
    expect(pluck(answers, "code")).toEqual(Array(6).fill("forbidden"));
    expect(await probe(stranger)).toEqual(answers);
  });

  test("a member is hidden as soon as they are a reader, and seen as soon as they are not", async () => {
    const { chat, owner, moderator, reader, hidden } = await channel(smallGroup, "all");
    await hidden.connect();
    const watcher = await reader.connect();
    watcher.send({ type: "watch", users: [hidden.name] });
    const expectSeen = async (seen: boolean) => {
      expect(await listedFor(reader, chat)).toEqual(namesOf([...(seen ? [hidden] : []), moderator, owner, reader]));
      expect(await knownTo(reader, [hidden])).toEqual(seen ? [hidden.name] : []);
    };
    const waitForPresence = (online: boolean) => watcher.until(() => presenceOf(watcher, hidden).at(-1) === online);
    await expectSeen(true);
    await waitForPresence(true);
    await owner.must("group.update", { chat, writers: "moderators" });
    await expectSeen(false);
    await waitForPresence(false);

    await setRole(scene, chat, "moderator", [hidden]);
    await expectSeen(true);
    watcher.send({ type: "watch", users: [hidden.name] });
    await waitForPresence(true);
    await setRole(scene, chat, "member", [hidden]);
    await expectSeen(false);
    await waitForPresence(false);
  });

  test("readers who also share an ordinary group know each other, and are still not listed here", async () => {
    const { chat, reader, hidden } = await channel(smallGroup);
    await scene.group([reader, hidden]);
    expect(await knownTo(reader, [hidden])).toEqual([hidden.name]);
    expect(await listedFor(reader, chat)).not.toContain(hidden.name);
  });
});
