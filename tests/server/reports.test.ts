// A report keeps a copy of a message for staff, whatever becomes of the original, until it is closed.
import { describe, expect, test } from "vitest";
import { createAnew, deleteUser, expireAll, foundTexts, inBothSizes, KIB, listAll, numbered } from "./support/index.js";
import { overBothTransports, ownScene, pluck, range, reportsBy, sharedScene, waitFor } from "./support/index.js";
import { waitForNoDownload, type MakeGroup, type User } from "./support/index.js";

const scene = sharedScene();

/** A group whose message 1 has two earlier versions, a file with a preview and a reaction, and has been reported. */
async function reportedMessage(makeGroup: MakeGroup = (users) => scene.group(users)) {
  const [owner, author, reporter] = scene.users("owner", "author", "reporter");
  const chat = await makeGroup([owner, author, reporter]);
  const files = [await author.files.upload("a photo", { filename: "proof.png" }), await author.files.upload("small")];
  await author.send(chat, "first threat", { data: { n: 1 }, files: [{ file: files[0], preview: files[1] }] });
  await author.must("edit", { chat, seq: 1, text: "second threat" });
  await author.must("edit", { chat, seq: 1, text: "kind words", mentions: [reporter.name] });
  const [message] = await reporter.history(chat);
  await owner.must("react", { chat, seq: 1, emoji: "👍", on: true });
  const { report } = await reporter.must("report", { chat, seq: 1, sentAt: message.at, reason: "threats" });
  const versions = [
    { rev: 0, text: "first threat", data: { n: 1 } },
    { rev: 1, text: "second threat" },
  ];
  const copy = { report, at: expect.any(Number), by: reporter.name, reason: "threats", chat, message, versions };
  return { owner, author, reporter, chat, files, report, copy };
}

overBothTransports(scene, () => {
  test("a report shows the message as it was then, with its earlier versions", async () => {
    const { author, reporter, chat, copy } = await reportedMessage();
    expect(copy.report).toEqual(expect.any(String));
    await author.must("edit", { chat, seq: 1, text: "later still" });
    expect(await reportsBy(scene, reporter)).toEqual([copy]);
    expect(await listAll(scene.support(), "reports")).toContainEqual(copy);
  });

  test("a report in a direct chat is followed to a ban after its author has recalled the message", async () => {
    const [pest, victim] = scene.users("pest", "victim");
    const support = scene.support();
    const { id, at } = await pest.send(victim.chat, "a threat");
    await victim.must("block", { user: pest.name, on: true });
    const heads = () => Promise.all([pest.head(), victim.head()]);
    const before = await heads();
    const { report } = await victim.must("report", { chat: pest.chat, seq: 1 });
    expect(await heads()).toEqual(before);
    await pest.must("recall", { chat: victim.chat, seq: 1 });

    const message = { seq: 1, at, from: pest.name, id, text: "a threat" };
    const copy = { report, at: expect.any(Number), by: victim.name, chat: pest.chat, message, erased: true };
    for (const on of [true, false]) {
      await support.must("user.ban", { user: pest.name, on });
      expect(await reportsBy(scene, victim)).toEqual([{ ...copy, banned: on || undefined }]);
    }
    await support.must("report.close", { report });
    expect(await reportsBy(scene, victim)).toEqual([]);
    expect(await support.verdict("report.close", { report })).toBe("not_found");
  });

  test("only a message that the reporter can see, and that is not recalled, can be reported", async () => {
    const [alice, late] = scene.users("alice", "late");
    const chat = await scene.group([alice]);
    await alice.send(chat, "before they joined");
    await alice.must("group.add", { chat, members: [late.name] });
    const [, , visible] = await alice.sendAll(chat, ["cleared", "recalled", "visible"]);
    const verdictOn = (seq: number, sentAt?: number) => late.verdict("report", { chat, seq, sentAt });
    expect(await verdictOn(1)).toBe("not_found");
    await late.must("clear", { chat, seq: 2 });
    await alice.must("recall", { chat, seq: 3 });
    for (const seq of [2, 3, 5]) expect(await verdictOn(seq)).toBe("not_found");
    expect(await verdictOn(4, visible.at + 1)).toBe("not_found");
    expect(await reportsBy(scene, late)).toEqual([]);
    expect(await verdictOn(4, visible.at)).toBe("ok");
  });
});

test("a second report is the same one, unless it is another user's, or follows an edit or the closing", async () => {
  const { owner, author, reporter, chat, report } = await reportedMessage();
  const reportBy = async (user: User) => (await user.must("report", { chat, seq: 1 })).report;
  expect(await Promise.all(range(1, 3).map(() => reportBy(reporter)))).toEqual(Array(3).fill(report));
  expect(await reportBy(owner)).not.toBe(report);
  await author.must("edit", { chat, seq: 1, text: "a new threat" });
  const afterEdit = await reportBy(reporter);
  expect(pluck(await reportsBy(scene, reporter), "report")).toEqual([report, afterEdit]);

  await scene.admin.must("report.close", { report });
  expect(await reportBy(reporter)).toBe(afterEdit);
  await scene.admin.must("report.close", { report: afterEdit });
  const afterClosing = await reportBy(reporter);
  expect([report, afterEdit]).not.toContain(afterClosing);
  expect(await reportsBy(scene, reporter)).toMatchObject([{ report: afterClosing, message: { text: "a new threat" } }]);
});

test("reports come oldest first, a page at a time, and are there after a kill", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, numbered(1, 12));
  const seqs = range(1, 12).reverse();
  for (const seq of seqs) await bob.must("report", { chat: alice.chat, seq });
  await scene.crash();
  expect((await reportsBy(scene, bob)).map(({ message }) => message.seq)).toEqual(seqs);
  expect(await listAll(scene.admin, "reports", { limit: 5 })).toEqual(await listAll(scene.admin, "reports"));
});

test("earlier versions share 128 KiB, and neither the first nor the message itself is cut short", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const texts = [..."一二三四五"].map((character) => character.repeat(20 * KIB));
  await alice.send(bob.chat, texts[0]);
  for (const text of texts.slice(1)) await alice.must("edit", { chat: bob.chat, seq: 1, text });
  const { report } = await bob.must("report", { chat: alice.chat, seq: 1 });
  const [{ message, versions }] = await reportsBy(scene, bob);
  await scene.admin.must("report.close", { report });

  expect(message.text).toBe(texts[4]);
  expect(pluck(versions, "rev")).toEqual(range(0, 3));
  expect(versions[0].text).toBe(texts[0]);
  expect(Buffer.byteLength(pluck(versions.slice(1), "text").join(""))).toBeLessThanOrEqual(128 * KIB);
  for (const { rev, text = "", truncated } of versions) {
    expect([texts[rev].startsWith(text), truncated]).toEqual([true, text === texts[rev] ? undefined : true]);
  }
});

type Reported = Awaited<ReturnType<typeof reportedMessage>>;

const ERASURES: Record<string, (reported: Reported) => Promise<unknown>> = {
  "a recall": ({ author, chat }) => author.must("recall", { chat, seq: 1 }),
  retention: ({ chat }) => expireAll(scene, chat),
  "the deletion of its author": ({ author }) => deleteUser(scene, author),
  "the deletion of its group": async ({ owner, author, reporter, chat }) => {
    await scene.admin.must("group.delete", { chat });
    await createAnew(scene, chat, [owner.name, author.name, reporter.name]);
    await author.send(chat, "another message 1");
  },
};

inBothSizes(scene, (makeGroup) => {
  test.concurrent.each(Object.keys(ERASURES))("the copy and its files outlast %s, for staff alone", async (erasure) => {
    const reported = await reportedMessage(makeGroup);
    const { owner, author, reporter, files, report, copy } = reported;
    const support = scene.support();
    await ERASURES[erasure](reported);

    expect(await reportsBy(scene, reporter)).toEqual([{ ...copy, erased: true }]);
    const users = erasure.includes("author") ? [owner, reporter] : [owner, reporter, author];
    for (const file of files) await waitForNoDownload(file, users);
    expect(await scene.admin.verdict("send", { as: author.name, chat: owner.chat, files: [{ file: files[0] }] })).toBe(
      "not_found",
    );
    expect(await foundTexts(reporter, "kind")).toEqual([]);
    const { url } = await support.must("file.link", { file: files[0] });
    expect((await scene.server.http(url)).text).toBe("a photo");
    expect(String(await scene.admin.files.download(files[1]))).toBe("small");

    await support.must("report.close", { report });
    expect(await reportsBy(scene, reporter)).toEqual([]);
    for (const file of files) await waitForNoDownload(file, [support, scene.admin]);
    expect((await scene.server.http(url)).status).toBe(404);
  });
});

describe("closing a report", () => {
  test("leaves the message, and a file that the message or another report holds", async () => {
    const { owner, author, reporter, chat, files, report } = await reportedMessage();
    const history = await reporter.history(chat);
    await scene.admin.must("report.close", { report });
    expect(await reporter.history(chat)).toEqual(history);
    await reporter.files.download(files[0]);

    const reports = await Promise.all([owner, reporter].map((user) => user.must("report", { chat, seq: 1 })));
    await author.must("recall", { chat, seq: 1 });
    for (const { report } of reports) {
      await scene.admin.files.download(files[0]);
      await scene.admin.must("report.close", { report });
    }
    await waitForNoDownload(files[0], [scene.admin]);
  });

  test("happens by itself after --report-expiry, and not before", async () => {
    const own = await ownScene({ flags: { "--report-expiry": "1s" } });
    const [alice, bob] = own.users("alice", "bob");
    expect((await bob.connect()).welcome!.limits.reportMs).toBe(1000);
    const file = await alice.uploadAndSend(bob.chat);
    const reportedAt = Date.now();
    const { report } = await bob.must("report", { chat: alice.chat, seq: 1 });
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await waitFor(async () => (await reportsBy(own, bob)).length === 0);
    expect(Date.now()).toBeGreaterThanOrEqual(reportedAt + 1000);
    await waitForNoDownload(file, [own.admin]);
    expect(await own.admin.verdict("report.close", { report })).toBe("not_found");
  });
});

test("deleting the reporter erases their reason, and leaves the copy", async () => {
  const { reporter, copy } = await reportedMessage();
  await deleteUser(scene, reporter);
  expect(await reportsBy(scene, reporter)).toEqual([{ ...copy, reason: undefined }]);
  await scene.admin.must("report.close", { report: copy.report });
});

test("the copy of a direct message outlasts its author's deletion, and a new chat between the same users", async () => {
  const [pest, victim] = scene.users("pest", "victim");
  const file = await pest.uploadAndSend(victim.chat, "a photo");
  const { report } = await victim.must("report", { chat: pest.chat, seq: 1 });
  await deleteUser(scene, pest);
  await scene.admin.send(victim.chat, "a new message 1", { as: pest.name });
  expect((await victim.must("report", { chat: pest.chat, seq: 1 })).report).not.toBe(report);

  const reports = await reportsBy(scene, victim);
  expect(reports).toMatchObject([
    { message: { from: pest.name, files: [{ file }] } },
    { message: { text: "a new message 1" } },
  ]);
  expect(pluck(reports, "erased")).toEqual([true, undefined]);
  expect(String(await scene.support().files.download(file))).toBe("a photo");
  await waitForNoDownload(file, [victim]);
});
