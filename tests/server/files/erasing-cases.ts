// Each way in which a file goes.
import { expect, test } from "vitest";
import { deleteUser, KIB, largeGroup, ofType, range, seededBytes, waitFor, type User } from "../support/index.js";
import type { FileScene, Home } from "./homes.js";
import { PART_BYTES, refusal } from "./transfers.js";

const setAvatar = (user: User, file: string) => user.must("profile.set", { avatar: `/v1/files/${file}` });

/** Most of these wait for a background job, so they run side by side. */
export function erasingCases(scene: FileScene, home: Home): void {
  /** Bytes go in the background. Once those of a file that is erased now have gone, earlier ones would have too. */
  async function expectKept(reader: User, file: string): Promise<void> {
    const marker = await reader.files.upload("marker");
    await reader.files.delete(marker);
    await scene.expectErased(marker);
    expect(await scene.stored()).toContain(file);
    await reader.files.download(file);
  }

  test.concurrent(
    "a recall erases a message's files and previews, for their uploader too, and takes them out of its events",
    async () => {
      const [alice, bob] = scene.users("alice", "bob");
      const bytes = seededBytes(PART_BYTES + KIB);
      const large = await alice.files.create(bytes.length, { filename: "private name" }, bytes.subarray(0, KIB));
      await alice.files.patch(large, KIB, bytes.subarray(KIB));
      const [preview, empty] = [await alice.files.upload("small"), await alice.files.upload("")];
      await alice.must("send", { chat: bob.chat, files: [{ file: large, preview }, { file: empty }] });
      await alice.must("edit", { chat: bob.chat, seq: 1, text: "a caption" });
      const { url } = await bob.must("file.link", { file: large });
      expect(await scene.stored()).toEqual(expect.arrayContaining([large, preview]));

      await alice.must("recall", { chat: bob.chat, seq: 1 });
      expect(await scene.server.http(url)).toMatchObject(refusal(404, "not_found"));
      expect((await alice.files.head(large)).status).toBe(404);
      expect(await alice.verdict("send", { chat: bob.chat, files: [{ file: large }] })).toBe("not_found");
      await scene.expectErased(large, preview, empty);
      const seen = [await bob.inbox(), await bob.history(alice.chat), await bob.entry(alice.chat)];
      expect(JSON.stringify(seen)).not.toMatch(/private name|"files"/);
    },
  );

  test.concurrent("a file goes with the last of its messages, however often each holds it", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await scene.group([carol, bob]);
    const file = await alice.files.upload("shared");
    await alice.must("send", { chat: bob.chat, files: [{ file, preview: file }, { file }] });
    await bob.sendFiles(chat, file);
    for (let count = 0; count < 2; count++) await alice.must("recall", { chat: bob.chat, seq: 1 });
    await expectKept(carol, file);
    await carol.must("recall", { chat, seq: 1 });
    await scene.expectErased(file);
  });

  test.concurrent("a repeated send does not hold its file a second time", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.files.upload("once");
    await Promise.all(range(1, 4).map(() => alice.must("send", { id: "k", chat: bob.chat, files: [{ file }] })));
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await scene.expectErased(file);
  });

  test.concurrent("a forward that races the recall either keeps the file or is refused", async () => {
    const races = range(1, 10).map(async () => {
      const [alice, bob, carol] = scene.users("alice", "bob", "carol");
      const file = await alice.uploadAndSend(bob.chat);
      const forward = bob.verdict("send", { chat: carol.chat, files: [{ file }] });
      await alice.must("recall", { chat: bob.chat, seq: 1 });
      expect(["ok", "not_found"]).toContain(await forward);
      await ((await forward) === "ok" ? expectKept(carol, file) : scene.expectErased(file));
    });
    await Promise.all(races);
  });

  test.concurrent("DELETE erases an upload, finished or not", async () => {
    const [alice] = scene.users("alice");
    const files = [await alice.files.upload("all"), await alice.files.create(10, {}, Buffer.from("some"))];
    expect(await scene.stored()).toEqual(expect.arrayContaining(files));
    for (const file of files) expect((await alice.files.delete(file)).status).toBe(204);
    for (const file of files) expect(await alice.files.delete(file)).toMatchObject(refusal(404, "not_found"));
    await scene.expectErased(...files);
  });

  test.concurrent("an avatar goes when the profile no longer has it, unless a message holds it too", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const [first, second] = [await alice.files.upload("first"), await alice.files.upload("second")];
    await setAvatar(alice, first);
    await alice.must("profile.set", { name: "Alice", avatar: `/v1/files/${first}` });
    await expectKept(alice, first);
    await setAvatar(alice, second);
    await scene.expectErased(first);

    await alice.sendFiles(bob.chat, second);
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await expectKept(alice, second);
    await alice.sendFiles(bob.chat, second);
    await alice.must("profile.set", { name: "Alice" });
    await expectKept(bob, second);
    await alice.must("recall", { chat: bob.chat, seq: 2 });
    await scene.expectErased(second);
  });

  test.concurrent(
    "user.delete erases the user's files and their direct chats', but not what others have forwarded",
    async () => {
      const [alice, bob, carol] = scene.users("alice", "bob", "carol");
      const [small, large] = [await scene.group([bob, alice]), await largeGroup(scene, [bob, alice])];
      const left = await scene.group([bob, alice]);
      const doomed = [await alice.files.upload("unsent"), await alice.files.create(10, {}, Buffer.from("some"))];
      for (const chat of [bob.chat, alice.chat, small, large, left]) doomed.push(await alice.uploadAndSend(chat));
      await alice.must("group.remove", { chat: left, members: [alice.name] });
      doomed.push(await bob.uploadAndSend(alice.chat));
      const [avatar, preview] = [await alice.files.upload("a face"), await alice.files.upload("small")];
      await setAvatar(alice, avatar);
      await alice.must("send", { chat: small, files: [{ file: doomed[2], preview }] });
      const forwarded = await alice.uploadAndSend(bob.chat);
      await bob.sendFiles(carol.chat, forwarded);
      const ofBob = await bob.uploadAndSend(small);
      await alice.sendFiles(large, ofBob);

      await deleteUser(scene, alice);
      await scene.expectErased(...doomed, avatar, preview);
      await expectKept(carol, forwarded);
      await expectKept(bob, ofBob);
      expect(ofType(await bob.inbox(), "message").filter(({ from, files }) => from === alice.name && files)).toEqual(
        [],
      );
      await bob.must("recall", { chat: carol.chat, seq: 1 });
      await bob.must("recall", { chat: small, seq: 3 });
      await scene.expectErased(forwarded, ofBob);
    },
  );

  test("an upload that is not sent expires, finished or not, and its message can then be sent with a new one", async () => {
    const own = await home.ownScene({ flags: { "--upload-expiry": "2s" } });
    const [alice, bob] = own.users("alice", "bob");
    const sent = await alice.uploadAndSend(bob.chat, "sent");
    const [idle, unfinished] = [await alice.files.create(10), await alice.files.create(10, {}, Buffer.from("some"))];
    const finished = await alice.files.upload("all");
    // Each stored byte puts off the expiry of this one, which is older than the last to expire.
    const active = await alice.files.create(100 * KIB);
    const last = await alice.files.upload("last");
    let offset = 0;
    await waitFor(async () => {
      expect((await alice.files.patch(active, offset++, Buffer.from("a"))).status).toBe(204);
      return (await alice.files.head(last)).status === 404;
    });
    await own.expectErased(idle, unfinished, finished, last);
    expect(await alice.files.patch(unfinished, 4, Buffer.from("more"))).toMatchObject(refusal(404, "not_found"));
    const request = { id: "k", chat: bob.chat };
    expect(await alice.ask("send", { ...request, files: [{ file: finished }] })).toMatchObject({ file: finished });
    const again = await alice.files.upload("all");
    expect(await alice.must("send", { ...request, files: [{ file: again }] })).toMatchObject({ seq: 2 });

    await own.crash();
    await own.waitForBytesToGo(active);
    expect(await own.stored()).toEqual([sent, again].sort());
    expect(String(await bob.files.download(sent))).toBe("sent");
  });
}
