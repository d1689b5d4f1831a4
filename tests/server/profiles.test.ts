import { describe, expect, test } from "vitest";
import { deleteUser, inBothSizes, isInFolder, knownTo, namesOf, ofType, overBothTransports } from "./support/index.js";
import { ownScene, pluck, range, sharedScene, unique, User, waitFor, withoutCursor } from "./support/index.js";
import type { Connection } from "./support/index.js";

const scene = sharedScene();
const MOST_ASKED = 100;
const MOST_FOLLOWED = 4096;
const CHEN = { name: "陈老师 <b>", avatar: "https://school.example/17.png", data: { subjects: ["maths"] } };

const setProfile = (user: User, profile: object) => scene.admin.must("profile.set", { as: user.name, ...profile });
const profilesFor = async (user: User, others: User[]) =>
  (await user.must("profiles", { users: namesOf(others) })).profiles;

/** A device of the user's that has asked for these profiles. */
async function following(user: User, others: User[]): Promise<Connection> {
  const device = await user.connect();
  expect(await device.request("profiles", { users: namesOf(others) })).toMatchObject({ type: "ok" });
  return device;
}

/** Every user that a `profiles` frame has named. */
const outdated = (device: Connection) => pluck(device.ofType("profiles"), "users").flat();
const waitForOutdated = (device: Connection, user: User) => device.until(() => outdated(device).includes(user.name));

overBothTransports(scene, () => {
  test("a profile is replaced as a whole, and an empty one leaves only the id", async () => {
    const [chen, mei] = scene.users("chen", "mei");
    await scene.group([chen, mei]);
    for (const profile of [CHEN, { name: "Ms Chen" }, { data: {} }, {}]) {
      await setProfile(chen, profile);
      for (const user of [chen, mei])
        expect(await profilesFor(user, [chen])).toEqual([{ user: chen.name, ...profile }]);
    }
  });

  test("the event goes to the user alone, and replays without its content once it is replaced", async () => {
    const [chen, mei] = scene.users("chen", "mei");
    await mei.send(chen.chat, "hello");
    const device = await chen.connect();
    await setProfile(chen, CHEN);
    const first = await device.waitForFrame("profile");
    expect(withoutCursor(first)).toEqual({ type: "profile", user: chen.name, ...CHEN });

    await setProfile(chen, { name: "Ms Chen" });
    expect(ofType(await chen.inbox(), "profile")).toEqual([
      { type: "profile", pos: first.pos, at: first.at, user: chen.name, replaced: true },
      { type: "profile", pos: first.pos + 1, at: expect.any(Number), user: chen.name, name: "Ms Chen" },
    ]);
    expect(await mei.head()).toBe(1);
  });

  test("setting the profile that the user has already makes no event", async () => {
    const [chen] = scene.users("chen");
    for (const profile of [{}, CHEN, CHEN]) await setProfile(chen, profile);
    expect(await chen.inbox()).toMatchObject([CHEN]);
  });

  test("profiles come in the order asked, with the head, and an admin gets those of strangers too", async () => {
    const [mei, zoe, omar, stranger] = scene.users("mei", "zoe", "omar", "stranger");
    await scene.group([mei, zoe, omar]);
    for (const user of [zoe, stranger]) await setProfile(user, { name: "Same name" });
    const users = namesOf([zoe, stranger, mei, omar]);
    const all = [
      { user: zoe.name, name: "Same name" },
      { user: stranger.name, name: "Same name" },
      { user: mei.name },
      { user: omar.name },
    ];
    const known = all.filter(({ user }) => user !== stranger.name);
    expect(await mei.must("profiles", { users })).toMatchObject({ head: 1, profiles: known });
    expect((await scene.admin.must("profiles", { users, as: mei.name })).profiles).toEqual(known);
    expect((await scene.admin.must("profiles", { users })).profiles).toEqual(all);
  });

  test.each([
    ["an empty name", { name: "" }],
    ["an empty avatar", { avatar: "" }],
    ["a line break in its name", { name: "Ms\nChen" }],
    ["DEL in its avatar", { avatar: "a\x7f.png" }],
    ["a name that is no string", { name: 17 }],
    ["data that is no object", { data: [1] }],
  ])("a profile with %s is invalid", async (_, fields) => {
    const [chen] = scene.users("chen");
    expect(await scene.admin.verdict("profile.set", { as: chen.name, ...fields })).toBe("invalid");
    expect(await chen.head()).toBe(0);
  });
});

test("without --user-profiles only an admin sets one, and the welcome says so", async () => {
  const [mei] = scene.users("mei");
  const backEnd = new User(scene.server, unique("school"), "HTTP", { admin: true });
  expect(await mei.verdict("profile.set", CHEN)).toBe("forbidden");
  await backEnd.must("profile.set", { name: "The school" });
  await backEnd.send(mei.chat, "welcome");
  expect(await profilesFor(mei, [mei, backEnd])).toEqual([
    { user: mei.name },
    { user: backEnd.name, name: "The school" },
  ]);
  expect((await mei.connect()).welcome!.canSetProfile).toBe(false);
  expect((await backEnd.connect()).welcome!.canSetProfile).toBe(true);
});

test("with --user-profiles users set their own, and nobody else's", async () => {
  const own = await ownScene({ flags: { "--user-profiles": true } });
  const [mei, omar] = own.users("mei", "omar");
  expect((await mei.connect()).welcome!.canSetProfile).toBe(true);
  await mei.must("profile.set", CHEN);
  expect(await omar.verdict("profile.set", { as: mei.name, name: "Forged" })).toBe("forbidden");
  expect(await omar.verdict("profile.set", { user: mei.name, name: "Forged" })).toBe("invalid");
  await own.crash();
  expect(await profilesFor(mei, [mei])).toEqual([{ user: mei.name, ...CHEN }]);
});

describe("who knows whom", () => {
  test("a direct chat's first message makes both users know each other, and a mute or a block does not", async () => {
    const [mei, omar] = scene.users("mei", "omar");
    await mei.ask("mute", { chat: omar.chat, on: true });
    for (const on of [true, false]) await mei.must("block", { user: omar.name, on });
    expect([await knownTo(mei, [omar]), await knownTo(omar, [mei])]).toEqual([[], []]);
    await mei.send(omar.chat, "hello");
    expect([await knownTo(mei, [omar]), await knownTo(omar, [mei])]).toEqual([[omar.name], [mei.name]]);
  });

  test("one who has cleared a chat away still knows the other user", async () => {
    const [mei, omar] = scene.users("mei", "omar");
    await omar.send(mei.chat, "hello");
    await mei.must("clear", { chat: omar.chat, seq: 1 });
    expect(await knownTo(mei, [omar])).toEqual([omar.name]);
  });

  test("a user who is in many groups is known through the oldest of them", async () => {
    const [teacher, mei, stranger] = scene.users("teacher", "mei", "stranger");
    await scene.group([teacher, mei]);
    const admin = await scene.admin.connect();
    const members = [teacher.name];
    admin.send(range(1, 1001).map(() => ({ type: "group.create", id: unique("k"), group: unique("class"), members })));
    await admin.until(() => admin.ofType("ok").length === 1001);
    expect(await knownTo(teacher, [mei, stranger])).toEqual([mei.name]);
    expect([await knownTo(mei, [teacher]), await knownTo(stranger, [teacher])]).toEqual([[teacher.name], []]);
  });

  inBothSizes(scene, (makeGroup) => {
    test("members know each other and all who have written there, and one who has left knows nobody", async () => {
      const [mei, away, author, silent, stranger] = scene.users("mei", "away", "author", "silent", "stranger");
      const backEnd = new User(scene.server, unique("school"), "HTTP", { admin: true });
      const chat = await makeGroup([mei, away, author, silent]);
      for (const user of [author, backEnd]) await user.send(chat, "hello");
      await mei.must("group.remove", { chat, members: namesOf([author, silent]) });

      const everyone = [mei, away, author, silent, stranger, backEnd];
      for (const user of [mei, away])
        expect(await knownTo(user, everyone)).toEqual(namesOf([mei, away, author, backEnd]));
      for (const user of [author, silent, stranger]) expect(await knownTo(user, everyone)).toEqual([user.name]);

      for (const type of ["group.add", "group.remove"])
        await mei.must(type, { chat, members: namesOf([author, silent, backEnd]) });
      expect(await knownTo(mei, everyone), "after a second stay").toEqual(namesOf([mei, away, author, backEnd]));
    });
  });
});

describe("following", () => {
  inBothSizes(scene, (makeGroup) => {
    test("a change reaches each connection that asked as a frame, and costs no member an event", async () => {
      const [chen, mei, away] = scene.users("chen", "mei", "away");
      await makeGroup([chen, mei, away]);
      const heads = [await mei.head(), await away.head()];
      const devices = [await following(mei, [chen]), await following(mei, [chen, away])];
      await setProfile(chen, CHEN);
      for (const device of devices) {
        expect(await device.waitForFrame("profiles")).toEqual({ type: "profiles", users: [chen.name] });
      }
      expect([await mei.head(), await away.head()]).toEqual(heads);
      for (const user of [mei, away]) expect(await profilesFor(user, [chen])).toEqual([{ user: chen.name, ...CHEN }]);
    });
  });

  test("a connection is told once, and again only after it has asked again", async () => {
    const [mei, chen, omar] = scene.users("mei", "chen", "omar");
    await scene.group([mei, chen, omar]);
    const device = await following(mei, [chen, omar]);
    await setProfile(chen, { name: "First" });
    await waitForOutdated(device, chen);
    await setProfile(chen, { name: "Second" });
    await setProfile(omar, { name: "Omar" });
    await waitForOutdated(device, omar);
    expect(outdated(device)).toEqual(namesOf([chen, omar]));

    expect((await device.request("profiles", { users: [chen.name] })).profiles).toMatchObject([{ name: "Second" }]);
    await setProfile(chen, { name: "Third" });
    await device.until(() => outdated(device).length === 3);
    expect(outdated(device)).toEqual(namesOf([chen, omar, chen]));
  });

  test("a connection follows neither a stranger whom it asked for nor those whom another connection follows", async () => {
    const [mei, chen, omar, stranger] = scene.users("mei", "chen", "omar", "stranger");
    await scene.group([mei, chen, omar]);
    const [other, device] = [await following(mei, [chen]), await following(mei, [stranger, omar])];
    for (const user of [stranger, chen]) await setProfile(user, CHEN);
    await waitForOutdated(other, chen);
    await setProfile(omar, CHEN);
    await waitForOutdated(device, omar);
    expect(outdated(device)).toEqual([omar.name]);
  });

  test("a device that asks again after each frame ends with the last of many quick changes", async () => {
    const [mei, chen] = scene.users("mei", "chen");
    await scene.group([mei, chen]);
    const device = await following(mei, [chen]);
    const changing = (async () => {
      for (const n of range(1, 30)) await setProfile(chen, { name: `Name ${n}` });
    })();
    for (let name, handled = 0; name !== "Name 30";) {
      await device.until(() => outdated(device).length > handled);
      handled = outdated(device).length;
      [{ name }] = (await device.request("profiles", { users: [chen.name] })).profiles;
    }
    await changing;
    expect(await profilesFor(mei, [chen])).toEqual([{ user: chen.name, name: "Name 30" }]);
  });

  test("past 4,096 followed users, one frame without `users` stands for them all", async () => {
    const device = await scene.admin.connect();
    const users = range(1, MOST_FOLLOWED).map(() => unique("pupil"));
    for (let first = 0; first < users.length; first += MOST_ASKED) {
      await device.request("profiles", { users: users.slice(first, first + MOST_ASKED) });
    }
    await device.request("profiles", { users: users.slice(0, MOST_ASKED) });
    await scene.admin.must("profile.set", { as: users[0], name: "Changed" });
    expect(await device.waitForFrame("profiles")).toEqual({ type: "profiles", users: [users[0]] });

    await device.request("profiles", { users: [unique("pupil"), unique("pupil")] });
    expect(await device.until(() => device.ofType("profiles")[1])).toEqual({ type: "profiles" });
  });
});

describe("erasure", () => {
  test("deleting a user erases their profile at once, and tells those who follow it", async () => {
    const [mei, chen] = scene.users("mei", "chen");
    await chen.send(await scene.group([mei, chen]), "hello");
    await setProfile(chen, CHEN);
    const device = await following(mei, [chen]);
    await scene.admin.must("user.delete", { user: chen.name });
    for (const user of [scene.admin, mei])
      expect(JSON.stringify(await profilesFor(user, [chen]))).not.toMatch(/name|avatar|data/);
    await waitForOutdated(device, chen);
  });

  test("a replaced profile and a deleted user's leave the files of the data folder", async () => {
    const own = await ownScene({ flags: { "--user-profiles": true } });
    const [chen, leaver] = own.users("chen", "leaver");
    const profileOf = (word: string) => ({ name: `${word} name`, avatar: `${word}.png`, data: { bio: `${word} bio` } });
    const onDisk = (word: string) =>
      [`${word} name`, `${word}.png`, `${word} bio`].filter((text) => isInFolder(own.server.dataDir, text));
    await chen.must("profile.set", profileOf("tabled"));
    await leaver.must("profile.set", profileOf("departed"));
    await own.server.restart();
    expect(["tabled", "departed"].flatMap(onDisk)).toHaveLength(6);
    await chen.must("profile.set", profileOf("journalled"));
    expect(onDisk("journalled")).toHaveLength(3);

    await chen.must("profile.set", profileOf("current"));
    await deleteUser(own, leaver);
    await own.server.restart();
    const erased = ["tabled", "departed", "journalled"];
    await waitFor(() => erased.flatMap(onDisk).length === 0, { what: () => `${erased.flatMap(onDisk)} to go` });
    expect(await profilesFor(chen, [chen])).toEqual([{ user: chen.name, ...profileOf("current") }]);
  });
});
