import { expect, test } from "vitest";
import { askAll, deleteUser, inBothSizes, namesOf, overBothTransports, pluck, range } from "./support/index.js";
import { setRole, sharedScene, unique, updatesOf, withoutCursor, type User } from "./support/index.js";

const scene = sharedScene();
const MOST_MODERATORS = 100;

const moderatorsFor = async (user: User, chat: string) => (await user.entry(chat)).moderators;
const remove = (actor: User, chat: string, users: User[]) =>
  actor.verdict("group.remove", { chat, members: namesOf(users) });

inBothSizes(scene, (makeGroup) => {
  test("every member, connected or away, is told the moderators in byte order, and the field goes with the last", async () => {
    const [owner, lower, upper, away] = scene.users("owner", "adam", "Zoe", "away");
    const chat = await makeGroup([owner, lower, upper, away]);
    const device = await lower.connect();
    for (const user of [lower, upper]) await owner.must("group.role", { chat, user: user.name, role: "moderator" });
    expect(withoutCursor(await device.waitForFrame("updated"))).toEqual({
      type: "updated",
      chat,
      set: { moderators: [lower.name] },
    });
    // `JSON.parse` would hide a second `set`.
    expect(device.texts.join()).not.toContain('"set":{"pins"');
    expect(await moderatorsFor(lower, chat)).toEqual(namesOf([upper, lower]));
    const { members } = await owner.must("members", { chat, limit: 3 });
    expect(members.map(({ user, role }: any) => [user, role])).toEqual([
      [upper.name, "moderator"],
      [lower.name, "moderator"],
      [away.name, undefined],
    ]);

    await setRole(scene, chat, "member", [lower, upper]);
    for (const user of [owner, lower, away]) {
      expect(await updatesOf(user, "moderators")).toEqual([[lower.name], namesOf([upper, lower]), [upper.name], null]);
      expect(await user.entry(chat)).not.toHaveProperty("moderators");
    }
  });

  test("two moderators both add, remove, pin and recall, and lose those rights with the role", async () => {
    const [owner, chen, diaz, pupil, newcomer] = scene.users("owner", "chen", "diaz", "pupil", "newcomer");
    const chat = await makeGroup([owner, chen, diaz, pupil]);
    await setRole(scene, chat, "moderator", [chen, diaz]);
    const keepOrder = async (moderator: User) => {
      const { seq } = await pupil.send(chat, "rude");
      return [
        await moderator.verdict("group.add", { chat, members: [newcomer.name] }),
        await remove(moderator, chat, [newcomer]),
        await moderator.verdict("pin", { chat, seq, on: true }),
        await moderator.verdict("recall", { chat, seq }),
      ];
    };
    for (const moderator of [chen, diaz]) expect(await keepOrder(moderator)).toEqual(Array(4).fill("ok"));
    expect((await pupil.inbox()).filter((event) => event.type === "recalled")).toMatchObject([
      { from: pupil.name, by: chen.name },
      { from: pupil.name, by: diaz.name },
    ]);
    await setRole(scene, chat, "member", [diaz]);
    expect(await keepOrder(diaz)).toEqual(Array(4).fill("forbidden"));
  });

  test("the role ends with the membership, whether by leaving, removal or deletion", async () => {
    const [owner, away, leaver, removed, deleted] = scene.users("owner", "away", "a", "b", "c");
    const chat = await makeGroup([owner, away, leaver, removed, deleted]);
    await setRole(scene, chat, "moderator", [leaver, removed, deleted]);
    await remove(leaver, chat, [leaver]);
    await remove(owner, chat, [removed]);
    await owner.must("group.add", { chat, members: namesOf([leaver, removed]) });
    expect((await updatesOf(away, "moderators")).slice(3)).toEqual([namesOf([removed, deleted]), [deleted.name]]);
    expect(await moderatorsFor(leaver, chat)).toEqual([deleted.name]);
    expect(await remove(leaver, chat, [away])).toBe("forbidden");

    const head = await away.head();
    await deleteUser(scene, deleted);
    expect((await away.inbox()).slice(head).filter((event) => event.type !== "filler")).toMatchObject([
      { type: "invalidated", chat },
    ]);
    expect(await away.entry(chat)).not.toHaveProperty("moderators");
  });

  test("the longest-standing moderator who has not blocked the owner takes over a `~` group", async () => {
    const [owner, eldest, blocker, older, newer] = scene.users("owner", "eldest", "blocker", "z", "a");
    const chat = await makeGroup([owner, eldest], { group: unique("~club") });
    for (const user of [blocker, older, newer]) await owner.must("group.add", { chat, members: [user.name] });
    await setRole(scene, chat, "moderator", [blocker, older, newer]);
    await blocker.must("block", { user: owner.name, on: true });
    await remove(owner, chat, [owner]);
    expect(await eldest.entry(chat)).toMatchObject({ owner: older.name, moderators: namesOf([newer, blocker, older]) });
  });
});

overBothTransports(scene, () => {
  test("a moderator removes neither the owner nor another moderator, and such a request removes nobody", async () => {
    const [owner, chen, diaz, pupil] = scene.users("owner", "chen", "diaz", "pupil");
    const chat = await scene.group([owner, chen, diaz, pupil]);
    await setRole(scene, chat, "moderator", [chen, diaz]);
    for (const user of [owner, diaz]) expect(await remove(chen, chat, [pupil, user])).toBe("forbidden");
    expect(await owner.entry(chat)).toMatchObject({ memberCount: 4 });
    expect(await remove(chen, chat, [chen, pupil])).toBe("ok");
    expect(await owner.entry(chat)).toMatchObject({ memberCount: 2, moderators: [diaz.name] });
  });

  test("a role that the member has already makes no event, and a change does not move the chat in the list", async () => {
    const [owner, member] = scene.users("owner", "member");
    const chat = await scene.group([owner, member]);
    await owner.send(member.chat, "later");
    for (const role of ["member", "moderator", "moderator"])
      await owner.must("group.role", { chat, user: member.name, role });
    expect(await updatesOf(member, "moderators")).toEqual([[member.name]]);
    expect(pluck((await member.must("chats")).chats, "chat")).toEqual([owner.chat, chat]);
  });

  test("a role needs a group, a member and one of the two names", async () => {
    const [owner, member, former, stranger] = scene.users("owner", "member", "former", "stranger");
    const chat = await scene.group([owner, member, former]);
    await remove(owner, chat, [former]);
    await owner.send(member.chat, "hello");
    const request = { chat, user: member.name, role: "moderator" };
    for (const change of [{ user: former.name }, { user: stranger.name }, { role: "owner" }, { chat: member.chat }]) {
      expect(await owner.verdict("group.role", { ...request, ...change }), JSON.stringify(change)).toBe("invalid");
    }
    expect(await scene.admin.verdict("group.role", { ...request, chat: "group:none" })).toBe("not_found");
    expect(await updatesOf(owner, "moderators")).toEqual([]);
  });
});

test("an owner who is a moderator stays one after handing the group over, and one who is not becomes a member", async () => {
  const [first, second, third] = scene.users("first", "second", "third");
  const chat = await scene.group([first, second, third]);
  await first.must("group.role", { chat, user: first.name, role: "moderator" });
  await first.must("group.update", { chat, owner: second.name });
  await second.must("group.update", { chat, owner: third.name });
  expect(await moderatorsFor(third, chat)).toEqual([first.name]);
  const { seq } = await third.send(chat, "hello");
  expect(await second.verdict("recall", { chat, seq })).toBe("forbidden");
  expect(await first.verdict("recall", { chat, seq })).toBe("ok");
});

test("a moderator does not take over a group of the app's", async () => {
  const [owner, moderator] = scene.users("owner", "moderator");
  const chat = await scene.group([owner, moderator]);
  await setRole(scene, chat, "moderator", [moderator]);
  await remove(owner, chat, [owner]);
  expect(await moderator.entry(chat)).not.toHaveProperty("owner");
  expect(await moderator.verdict("group.add", { chat, members: [owner.name] })).toBe("ok");
});

test("an owner cannot give the role to one who has blocked them, but can take it, and an admin can give it", async () => {
  const [owner, blocker] = scene.users("owner", "blocker");
  const chat = await scene.group([owner, blocker]);
  await blocker.must("block", { user: owner.name, on: true });
  expect(await owner.verdict("group.role", { chat, user: blocker.name, role: "moderator" })).toBe("forbidden");
  await setRole(scene, chat, "moderator", [blocker]);
  await owner.must("group.role", { chat, user: blocker.name, role: "member" });
  expect(await updatesOf(blocker, "moderators")).toEqual([[blocker.name], null]);
});

test("a group has 100 moderators, and no more", async () => {
  const members = range(0, MOST_MODERATORS).map(() => unique("member"));
  const chat = await scene.group(members);
  const role = (user: string, role: string) => ({ type: "group.role", chat, user, role });
  const answers = await askAll(scene.server, [
    ...members.map((user) => role(user, "moderator")),
    role(members[0], "moderator"),
    role(members[0], "member"),
    role(members[MOST_MODERATORS], "moderator"),
  ]);
  const verdicts = answers.map((answer) => answer.code ?? answer.type);
  expect(verdicts).toEqual([...Array(MOST_MODERATORS).fill("ok"), "too_large", "ok", "ok", "ok"]);
});
