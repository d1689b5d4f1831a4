import { describe, expect, test } from "vitest";
import { deleteUser, inBothSizes, overBothTransports, runBida, setRole, sharedScene } from "./support/index.js";
import type { Scene, User } from "./support/index.js";

const begin = (from: User, to: User) => from.verdict("send", { chat: to.chat, text: "hello" });
const welcomed = async (user: User) => (await user.connect()).welcome!.directChats;

/** What holds under both values that keep strangers apart. */
function testStrangers(scene: Scene, value: string): void {
  overBothTransports(scene, () => {
    test("a stranger cannot begin one, even with a stream, and the other user learns nothing of it", async () => {
      const [mei, omar] = scene.users("mei", "omar");
      await mei.ask("mute", { chat: omar.chat, on: true });
      expect(await begin(mei, omar)).toBe("forbidden");
      expect(await mei.verdict("send", { chat: omar.chat, streaming: true })).toBe("forbidden");
      expect([await omar.head(), await omar.entry(mei.chat)]).toEqual([0, undefined]);
    });

    test("once an admin has begun one, both users write, even after its messages are recalled and cleared", async () => {
      const [mei, omar] = scene.users("mei", "omar");
      await scene.admin.send(omar.chat, "introduced", { as: mei.name });
      await mei.must("recall", { chat: omar.chat, seq: 1 });
      await omar.must("clear", { chat: mei.chat, seq: 1 });
      expect([await begin(omar, mei), await begin(mei, omar)]).toEqual(["ok", "ok"]);
    });
  });

  test("a user begins one with themselves, and answers an admin's", async () => {
    const [mei] = scene.users("mei");
    expect([await begin(mei, mei), await begin(mei, scene.admin)]).toEqual(["ok", "forbidden"]);
    expect([await begin(scene.admin, mei), await begin(mei, scene.admin)]).toEqual(["ok", "ok"]);
  });

  test("a chat that a deletion has erased must be begun afresh", async () => {
    const [mei, omar] = scene.users("mei", "omar");
    await scene.admin.send(omar.chat, "introduced", { as: mei.name });
    await deleteUser(scene, omar);
    expect(await begin(mei, omar)).toBe("forbidden");
  });

  test("the welcome has the value for its token", async () => {
    expect([await welcomed(scene.users("mei")[0]), await welcomed(scene.admin)]).toEqual([value, "any"]);
  });
}

describe("by default", () => {
  const scene = sharedScene();

  test("anyone begins a direct chat, and the welcome says so", async () => {
    const [mei, omar] = scene.users("mei", "omar");
    expect([await welcomed(mei), await begin(mei, omar)]).toEqual(["any", "ok"]);
  });

  test("an unknown value of the flag is refused, with the known ones", async () => {
    const exit = await runBida(["serve", "--listen", "127.0.0.1:0", "--direct-chats", "friends"], {
      cwd: scene.server.dir,
    });
    expect(exit).toMatchObject({ code: 2, stderr: expect.stringMatching(/--direct-chats.*any.*shared.*none/) });
  });
});

describe("with --direct-chats none", () => {
  const scene = sharedScene({ flags: { "--direct-chats": "none" } });
  testStrangers(scene, "none");

  test("members of one group cannot begin one either", async () => {
    const [owner, member] = scene.users("owner", "member");
    await scene.group([owner, member]);
    expect([await begin(owner, member), await begin(member, owner)]).toEqual(["forbidden", "forbidden"]);
  });
});

describe("with --direct-chats shared", () => {
  const scene = sharedScene({ flags: { "--direct-chats": "shared" } });
  testStrangers(scene, "shared");

  inBothSizes(scene, (makeGroup) => {
    test("members begin one while both are in the group, and go on after one has left", async () => {
      const [mei, away, author] = scene.users("mei", "away", "author");
      const chat = await makeGroup([mei, away, author]);
      await author.send(chat, "hello");
      expect(await begin(author, away)).toBe("ok");
      await author.must("group.remove", { chat, members: [author.name] });
      expect([await begin(mei, author), await begin(author, mei)]).toEqual(["forbidden", "forbidden"]);
      expect([await begin(away, author), await begin(author, away)]).toEqual(["ok", "ok"]);
    });

    test("a reader begins one with the owner or a moderator, and is refused for a reader as for a stranger", async () => {
      const [owner, moderator, reader, other, stranger] = scene.users(
        "owner",
        "moderator",
        "reader",
        "other",
        "stranger",
      );
      const chat = await makeGroup([owner, moderator, reader, other]);
      await other.send(chat, "from before");
      await setRole(scene, chat, "moderator", [moderator]);
      await owner.must("group.update", { chat, writers: "moderators" });
      const { code, message } = await reader.ask("send", { chat: stranger.chat, text: "hello" });
      expect(code).toBe("forbidden");
      expect(await reader.ask("send", { chat: other.chat, text: "hello" })).toMatchObject({ code, message });
      expect([await begin(reader, owner), await begin(reader, moderator), await begin(moderator, other)]).toEqual([
        "ok",
        "ok",
        "ok",
      ]);
    });
  });

  test("a block holds between members of one group", async () => {
    const [mei, pest] = scene.users("mei", "pest");
    await scene.group([mei, pest]);
    await mei.must("block", { user: pest.name, on: true });
    expect(await begin(pest, mei)).toBe("forbidden");
  });
});
