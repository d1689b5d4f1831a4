// Messages and profiles that name files.
import { expect, test } from "vitest";
import { askAll, ofType, overBothTransports, pluck, range } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { UNKNOWN_FILE } from "./transfers.js";

export function sendCases(scene: FileScene): void {
  overBothTransports(scene, () => {
    test("the event, history and the chat list show each file with its name, type and size", async () => {
      const [alice, bob] = scene.users("alice", "bob");
      const photo = await alice.files.upload("a photo", { filename: "cat.png", filetype: "image/png" });
      const preview = await alice.files.upload("small", { filename: "small.jpg", filetype: "image/jpeg" });
      const notes = await alice.files.upload("notes", { filename: "notes.txt", filetype: "text/plain" });
      const live = await bob.connect();
      await alice.must("send", {
        chat: bob.chat,
        files: [{ file: photo, preview, width: 4, height: 3 }, { file: notes }],
      });

      const files = [
        { file: photo, preview, width: 4, height: 3, name: "cat.png", type: "image/png", size: 7 },
        { file: notes, name: "notes.txt", type: "text/plain", size: 5 },
      ];
      const [pushed] = await live.waitForEvents(1);
      const others = [(await bob.inbox())[0], (await bob.history(alice.chat))[0], (await bob.entry(alice.chat)).last];
      for (const message of [pushed, ...others]) expect([message.text, message.files]).toEqual([undefined, files]);
      expect(String(await bob.files.download(preview))).toBe("small");
    });

    test("an id that cannot be sent is named in a refusal, after which the request's id is still free", async () => {
      const [alice, bob] = scene.users("alice", "bob");
      const good = await alice.files.upload("good");
      const deleted = await alice.files.upload("deleted");
      await alice.files.delete(deleted);
      const unfinished = await alice.files.create(2, {}, Buffer.from("a"));
      const request = { id: "k", chat: bob.chat };
      for (const bad of [UNKNOWN_FILE, deleted, unfinished, await bob.files.upload("not hers")]) {
        for (const files of [[{ file: good }, { file: bad }], [{ file: good, preview: bad }]]) {
          const answer = await alice.ask("send", { ...request, files });
          expect(answer).toEqual({ type: "error", id: "k", code: "not_found", file: bad, message: expect.any(String) });
        }
      }
      expect(await bob.inbox()).toEqual([]);
      expect((await bob.files.get(good)).status).toBe(404);

      await alice.files.patch(unfinished, 1, Buffer.from("b"));
      const ok = await alice.must("send", { ...request, files: [{ file: unfinished }] });
      expect([ok.seq, ok.duplicate]).toEqual([1, undefined]);
    });
  });

  test("a send that is refused for another reason is remembered, and leaves its file unsent", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.files.upload("a");
    const request = { id: "k", chat: await scene.group([bob]), files: [{ file }] };
    const refused = await alice.ask("send", request);
    expect([refused.code, refused.file]).toEqual(["not_found", undefined]);
    expect(await alice.ask("send", request)).toEqual({ ...refused, duplicate: true });
    expect((await bob.files.get(file)).status).toBe(404);
    expect((await alice.files.delete(file)).status).toBe(204);
  });

  test("an edit leaves the files, does not repeat them, and still needs text or data", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat, "kept");
    const [{ files }] = await bob.history(alice.chat);
    await alice.must("edit", { chat: bob.chat, seq: 1, text: "a caption" });
    expect(await alice.verdict("edit", { chat: bob.chat, seq: 1, text: "" })).toBe("invalid");
    expect(await bob.history(alice.chat)).toMatchObject([{ text: "a caption", rev: 1, files }]);
    expect((await bob.entry(alice.chat)).last.files).toEqual(files);
    expect(pluck(await bob.inbox(), "files")).toEqual([files, undefined]);
    expect(String(await bob.files.download(file))).toBe("kept");
  });

  test("a forwarded file keeps its id and its name", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const file = await alice.files.upload("once", { filename: "map.png", filetype: "image/png" });
    await alice.sendFiles(bob.chat, file);
    expect((await carol.files.get(file)).status).toBe(404);
    await bob.sendFiles(carol.chat, file);
    expect(await carol.history(bob.chat)).toMatchObject([{ files: [{ file, name: "map.png", size: 4 }] }]);
    expect(String(await carol.files.download(file))).toBe("once");
  });

  test("what one sees only as a preview or an avatar can be passed on only as those", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [file, preview, avatar] = await Promise.all(
      ["photo", "small", "face"].map((text) => alice.files.upload(text)),
    );
    await alice.must("send", { chat: bob.chat, files: [{ file, preview }] });
    await alice.must("profile.set", { avatar: `/v1/files/${avatar}` });
    for (const nameless of [preview, avatar]) {
      const answer = await bob.ask("send", { chat: bob.chat, files: [{ file: nameless }] });
      expect(answer).toMatchObject({ code: "not_found", file: nameless });
      await bob.must("send", { chat: bob.chat, files: [{ file, preview: nameless }] });
      await bob.must("profile.set", { avatar: `/v1/files/${nameless}` });
    }
  });

  test("a back end sends as a user what it or that user uploaded, and nobody else's upload", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const [byAdmin, byAlice, byCarol] = await Promise.all(
      [scene.admin, alice, carol].map(({ files }) => files.upload("a")),
    );
    const request = (file: string) => ({ chat: bob.chat, files: [{ file }] });
    expect(await alice.verdict("send", request(byAdmin))).toBe("not_found");
    expect(await scene.admin.verdict("send", { as: alice.name, ...request(byCarol) })).toBe("not_found");
    for (const file of [byAdmin, byAlice]) await scene.admin.must("send", { as: alice.name, ...request(file) });
    expect(pluck(ofType(await bob.inbox(), "message"), "from")).toEqual([alice.name, alice.name]);
    for (const { files } of [alice, bob]) expect((await files.get(byAdmin)).status).toBe(200);
  });

  test("1,000 messages may hold one file at a time", async () => {
    const [alice] = scene.users("alice");
    const file = await alice.files.upload("popular");
    const send = { chat: alice.chat, files: [{ file }] };
    const answers = await askAll(
      scene.server,
      range(1, 1001).map(() => ({ type: "send", as: alice.name, ...send })),
    );
    expect(answers.slice(-2)).toMatchObject([{ seq: 1000 }, { code: "too_large" }]);
    await alice.must("recall", { chat: alice.chat, seq: 1 });
    expect(await alice.ask("send", send)).toMatchObject({ seq: 1001 });
  });

  test("an avatar is for those who know its user, and goes without its name", async () => {
    const [alice, friend, stranger] = scene.users("alice", "friend", "stranger");
    await alice.send(friend.chat, "hi");
    const file = await alice.files.upload("a face", { filename: "unchecked.png", filetype: "image/png" });
    const avatar = `/v1/files/${file}`;
    await alice.must("profile.set", { avatar });
    expect((await friend.must("profiles", { users: [alice.name] })).profiles).toMatchObject([{ avatar }]);
    const answer = await friend.files.get(file);
    expect(answer).toMatchObject({ status: 200, text: "a face" });
    expect(JSON.stringify(answer.headers)).not.toContain("unchecked");
    expect(await friend.verdict("file.link", { file })).toBe("ok");
    expect((await stranger.files.get(file)).status).toBe(404);
    expect((await alice.files.delete(file)).status).toBe(409);
  });

  test("an avatar that its user could not send is refused as in a send", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    for (const file of [UNKNOWN_FILE, await alice.files.create(1), await bob.files.upload("not hers")]) {
      const answer = await alice.ask("profile.set", { id: "k", avatar: `/v1/files/${file}` });
      expect(answer).toMatchObject({ code: "not_found", file });
    }
    await alice.must("profile.set", { id: "k", avatar: `/v1/files/${await alice.files.upload("hers")}` });
  });
}
