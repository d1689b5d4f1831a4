import { expect, test } from "vitest";
import { askAll, deleteUser, eventsAfter, inBothSizes, largeGroup, namesOf, ofType } from "./support/index.js";
import { overBothTransports, pluck, range, sharedScene, traceTo, type Frame, type User } from "./support/index.js";

const scene = sharedScene();
const MOST_UNREAD_MENTIONS = 1000;

const mention = (from: User, chat: string, users: User[]) => from.send(chat, "look", { mentions: namesOf(users) });

/** `mentions` and `firstMention` in the user's chat list. */
async function counted(user: User, chat: string): Promise<unknown[]> {
  const { mentions, firstMention } = await user.entry(chat);
  return [mentions, firstMention];
}
const NONE = [undefined, undefined];

/** "message 3" for most events, and "2 from 3" for an `updated` with 2 mentions of which message 3 is the first. */
const story = (events: Frame[]) =>
  events.map(({ type, seq, set }) =>
    type === "updated" ? `${set.mentions} from ${set.firstMention}` : `${type} ${seq}`,
  );

overBothTransports(scene, () => {
  test("mentions are kept as given without repeats, replaced by an edit and erased by a recall", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = bob.chat;
    const shown = async () => [
      (await bob.history(alice.chat))[0].mentions,
      (await bob.entry(alice.chat)).last.mentions,
    ];
    await alice.send(chat, "hello", { mentions: ["zoe", bob.name, "zoe", 42] });
    const given = ["zoe", bob.name, "42"];
    expect(await shown()).toEqual([given, given]);
    await alice.must("edit", { chat, seq: 1, text: "without" });
    expect(await shown()).toEqual(NONE);
    await alice.must("edit", { chat, seq: 1, text: "with", mentions: ["omar"] });
    expect(await shown()).toEqual([["omar"], ["omar"]]);
    const replayed = async () => pluck((await alice.inbox()).slice(0, 3), "mentions");
    expect(await replayed()).toEqual([given, undefined, ["omar"]]);

    await alice.must("recall", { chat, seq: 1 });
    expect([...(await shown()), ...(await replayed())]).toEqual(Array(5).fill(undefined));
  });

  test("a mention counts in a direct chat, and is told under the user's own name for it", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await mention(alice, bob.chat, [alice, bob]);
    expect(await bob.inbox()).toMatchObject([
      { type: "message" },
      { type: "updated", chat: alice.chat, set: { mentions: 1, firstMention: 1 } },
    ]);
    expect([await counted(bob, alice.chat), await counted(alice, bob.chat)]).toEqual([[1, 1], NONE]);
  });

  test("an `@` in the text mentions nobody, an empty list is none, and mentions are no content", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, `@${bob.name}`, { mentions: [] });
    expect(await counted(bob, alice.chat)).toEqual(NONE);
    expect((await bob.history(alice.chat))[0]).not.toHaveProperty("mentions");
    expect(await alice.verdict("send", { chat: bob.chat, mentions: [bob.name] })).toBe("invalid");
  });
});

inBothSizes(scene, (makeGroup) => {
  test("the count follows each message, edit, recall and read that changes it, for members connected or away", async () => {
    const [author, online, away, bystander] = scene.users("author", "online", "away", "bystander");
    const chat = await makeGroup([author, online, away, bystander]);
    const device = await online.connect({ autoAck: true });
    const { head } = device.welcome!;
    const both = [online, away];
    await author.send(chat, "plain");
    for (let n = 0; n < 3; n++) await mention(author, chat, both);
    await author.must("edit", { chat, seq: 1, text: "added", mentions: namesOf(both) });
    await author.must("edit", { chat, seq: 1, text: "kept", mentions: namesOf(both) });
    await author.must("edit", { chat, seq: 2, text: "removed" });
    await author.must("recall", { chat, seq: 1 });
    const expected = [
      ...["message 1", "message 2", "1 from 2", "message 3", "2 from 2", "message 4", "3 from 2"],
      ...["edited 1", "4 from 1", "edited 1", "edited 2", "3 from 1", "recalled 1", "2 from 3"],
    ];
    await device.until(() => device.ofType("updated").length === 6);
    expect(story(device.events.filter((event) => event.type !== "filler"))).toEqual(expected);
    expect(story(await eventsAfter(away, head))).toEqual(expected);
    expect(ofType(await bystander.inbox(), "updated")).toEqual([]);
    expect([await counted(away, chat), await counted(bystander, chat)]).toEqual([[2, 3], NONE]);

    const beforeReading = await away.head();
    for (const seq of [2, 3, 4]) await away.must("read", { chat, seq });
    expect(story(await eventsAfter(away, beforeReading))).toEqual([
      "read 2",
      "read 3",
      "1 from 4",
      "read 4",
      "null from null",
    ]);
    expect([await counted(away, chat), await counted(online, chat)]).toEqual([NONE, [2, 3]]);
  });

  test("a mention counts through a mute, but not for its author, a blocker, a stranger, or one who has read it", async () => {
    const users = scene.users("author", "muter", "blocker", "reader", "late", "stranger");
    const [author, muter, blocker, reader, late, stranger] = users;
    const chat = await makeGroup([author, muter, blocker, reader], { history: "all" });
    await muter.must("mute", { chat, on: true });
    await blocker.must("block", { user: author.name, on: true });
    await mention(author, chat, [author, muter, blocker, late, stranger]);
    await blocker.must("block", { user: author.name, on: false });
    await muter.must("block", { user: author.name, on: true });
    await reader.must("read", { chat, seq: 1 });
    await author.must("group.add", { chat, members: [late.name] });
    await author.must("edit", { chat, seq: 1, text: "everyone", mentions: namesOf(users) });

    expect(await counted(muter, chat)).toEqual([1, 1]);
    expect(await muter.must("unread")).toMatchObject({ total: 0 });
    for (const user of [author, blocker, reader, late]) {
      expect([await counted(user, chat), ofType(await user.inbox(), "updated")], user.name).toEqual([NONE, []]);
    }
    expect(await stranger.head()).toBe(0);
  });

  test("mentions end with the membership, and with the deletion of their author", async () => {
    const [owner, author, returner, away] = scene.users("owner", "author", "returner", "away");
    const chat = await makeGroup([owner, author, returner, away], { history: "all" });
    for (const user of [author, owner, author]) await mention(user, chat, [returner, away]);
    for (const type of ["group.remove", "group.add"]) await owner.must(type, { chat, members: [returner.name] });
    expect(await counted(returner, chat)).toEqual(NONE);
    await mention(owner, chat, [returner]);
    expect(await counted(returner, chat)).toEqual([1, 4]);

    const head = await away.head();
    await deleteUser(scene, author);
    expect(pluck(await eventsAfter(away, head), "type")).toEqual(["invalidated"]);
    expect([await counted(away, chat), await counted(returner, chat)]).toEqual([
      [1, 2],
      [1, 4],
    ]);
  });
});

test("in a large group a mention reaches the inbox of the member whom it names, and of no other who is away", async () => {
  const [author, named, other] = scene.users("author", "named", "other");
  const chat = await largeGroup(scene, [author, named, other]);
  const sent = await mention(author, chat, [named]);
  expect(await traceTo(scene, author, sent, named)).toMatchObject({ pos: expect.any(Number) });
  expect(await traceTo(scene, author, sent, other)).toMatchObject({ away: true });
});

test("a mention and a recall in one array leave no count", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await askAll(scene.server, [
    { type: "send", as: alice.name, chat: bob.chat, text: "oops", mentions: [bob.name] },
    { type: "recall", as: alice.name, chat: bob.chat, seq: 1 },
  ]);
  expect(story(await bob.inbox())).toEqual(["message 1", "1 from 1", "recalled 1", "null from null"]);
  expect(await counted(bob, alice.chat)).toEqual(NONE);
});

test("only the newest 1,000 unread mentions of a chat count", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const send = { type: "send", as: alice.name, chat: bob.chat, text: "look", mentions: [bob.name] };
  await askAll(
    scene.server,
    range(1, MOST_UNREAD_MENTIONS + 2).map(() => send),
  );
  expect(await counted(bob, alice.chat)).toEqual([MOST_UNREAD_MENTIONS, 3]);
  expect((await bob.inbox()).at(-1)!.set).toEqual({ mentions: MOST_UNREAD_MENTIONS, firstMention: 3 });
  await bob.must("read", { chat: alice.chat, seq: 1000 });
  expect(await counted(bob, alice.chat)).toEqual([2, 1001]);
});
