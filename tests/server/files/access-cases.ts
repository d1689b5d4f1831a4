// Who may download and forward a file, as members come and go.
import { expect, test } from "vitest";
import { deleteUser, inBothSizes, User } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { refusal, UNKNOWN_FILE } from "./transfers.js";

/** Tries each way to the file that leaves no trace. */
async function expectAccess(user: User, file: string): Promise<void> {
  expect((await user.files.get(file)).status, user.name).toBe(200);
  expect(await user.verdict("file.link", { file }), user.name).toBe("ok");
}

async function expectNoAccess(user: User, file: string): Promise<void> {
  const answer = await user.files.get(file);
  expect(answer, user.name).toMatchObject(refusal(404, "not_found"));
  expect(answer.headers).not.toHaveProperty("bida-sha256");
  expect(await user.verdict("file.link", { file })).toBe("not_found");
  expect(await user.verdict("send", { chat: user.chat, files: [{ file }] })).toBe("not_found");
  expect(await user.verdict("profile.set", { avatar: `/v1/files/${file}` })).toBe("not_found");
}

export function accessCases(scene: FileScene): void {
  test("an unsent file is for its uploader and an admin, and an unfinished one for nobody", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    const [finished, unfinished] = [await alice.files.upload("a"), await alice.files.create(2, {}, Buffer.from("a"))];
    for (const user of [alice, scene.admin]) await expectAccess(user, finished);
    await expectNoAccess(bob, finished);
    for (const user of [alice, bob, scene.admin]) await expectNoAccess(user, unfinished);
    expect((await scene.server.http(`/v1/files/${finished}`)).status).toBe(401);
  });

  test("a stranger cannot tell a file from an id that nothing has", async () => {
    const [alice, bob, stranger] = scene.users("alice", "bob", "stranger");
    const file = await alice.uploadAndSend(bob.chat);
    const answerFor = async (id: string) => {
      const { status, text } = await stranger.files.get(id, { range: "bytes=900-", "if-none-match": "*" });
      return [status, text.replaceAll(id, "ID")];
    };
    expect(await answerFor(file)).toEqual(await answerFor(UNKNOWN_FILE));
    await expectNoAccess(stranger, file);
  });

  inBothSizes(scene, (makeGroup) => {
    test("a member loses a file, its preview and their links by leaving, but the uploader does not", async () => {
      const [owner, alice, bob] = scene.users("owner", "alice", "bob");
      const chat = await makeGroup([owner, alice, bob]);
      const [file, preview] = [await alice.files.upload("photo"), await alice.files.upload("small")];
      await alice.must("send", { chat, files: [{ file, preview }] });
      for (const id of [file, preview]) await expectAccess(bob, id);
      const { url } = await bob.must("file.link", { file });
      expect((await scene.server.http(url)).status).toBe(200);

      await owner.must("group.remove", { chat, members: [alice.name, bob.name] });
      for (const id of [file, preview]) await expectNoAccess(bob, id);
      expect(await scene.server.http(url)).toMatchObject(refusal(404, "not_found"));
      for (const user of [owner, alice]) await expectAccess(user, file);
    });

    test.each(["joined", "all"])(
      "with history %s, a joiner has the files of the messages that they see",
      async (history) => {
        const [owner, returner, joiner] = scene.users("owner", "returner", "joiner");
        const chat = await makeGroup([owner, returner], { history });
        const earlier = await owner.uploadAndSend(chat);
        await owner.must("group.remove", { chat, members: [returner.name] });
        await owner.must("group.add", { chat, members: [returner.name, joiner.name] });
        const later = await owner.uploadAndSend(chat);
        for (const user of [returner, joiner]) {
          await expectAccess(user, later);
          await (history === "all" ? expectAccess : expectNoAccess)(user, earlier);
        }
      },
    );

    test("`clear` hides the files of the cleared messages from the caller alone", async () => {
      const [alice, bob, carol] = scene.users("alice", "bob", "carol");
      const chat = await makeGroup([alice, bob, carol]);
      const [cleared, later] = [await alice.uploadAndSend(chat), await alice.uploadAndSend(chat)];
      await bob.must("clear", { chat, seq: 1 });
      await expectNoAccess(bob, cleared);
      await expectAccess(bob, later);
      await expectAccess(carol, cleared);
    });
  });

  test("a file is there for as long as any message that one can see holds it", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await scene.group([alice, bob]);
    const file = await alice.uploadAndSend(carol.chat);
    for (const to of [chat, bob.chat]) await alice.sendFiles(to, file);
    await bob.must("clear", { chat: alice.chat, seq: 1 });
    await expectAccess(bob, file);
    await alice.must("recall", { chat, seq: 1 });
    await expectNoAccess(bob, file);
    await expectAccess(carol, file);
  });

  test("an admin who asks `as` a user has that user's rights, and so has the link", async () => {
    const [alice, bob, stranger] = scene.users("alice", "bob", "stranger");
    const file = await alice.uploadAndSend(bob.chat);
    expect(await scene.admin.verdict("file.link", { file, as: stranger.name })).toBe("not_found");
    expect(await stranger.verdict("file.link", { file, as: bob.name })).toBe("forbidden");
    const { url } = await scene.admin.must("file.link", { file, as: bob.name });
    expect((await scene.server.http(url)).status).toBe(200);
    await bob.must("clear", { chat: alice.chat, seq: 1 });
    expect((await scene.server.http(url)).status).toBe(404);
  });

  test("a banned user's link works again only when the ban is lifted, and their files stay for the others", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat);
    const { url } = await alice.must("file.link", { file });
    await scene.admin.must("user.ban", { user: alice.name, on: true });
    expect(await scene.server.http(url)).toMatchObject(refusal(401, "banned"));
    await expectAccess(bob, file);
    await scene.admin.must("user.ban", { user: alice.name, on: false });
    expect((await scene.server.http(url)).status).toBe(200);
  });

  test("a new account under a deleted user's id inherits neither their files nor their links", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const file = await alice.uploadAndSend(bob.chat);
    await bob.sendFiles(carol.chat, file);
    const { url } = await alice.must("file.link", { file });
    await deleteUser(scene, alice);
    const successor = new User(scene.server, alice.name, "HTTP", { claims: { iat: Date.now() / 1000 + 2 } });
    await expectNoAccess(successor, file);
    expect((await successor.files.head(file)).status).toBe(404);

    await bob.sendFiles(successor.chat, file);
    await expectAccess(successor, file);
    expect((await scene.server.http(url)).status).toBe(401);
  });
}
