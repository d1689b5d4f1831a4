// What retention, `group.delete` and `report.close` erase must in time leave the files of the data folder.
import { expect, test } from "vitest";
import { createAnew, deleteUser, expireAll, filesInFolder, foundSeqs, importAll } from "./support/index.js";
import { indexFolderOf, isInFolder, largeGroup, ownScene, padding, pastMessages, reportsBy } from "./support/index.js";
import { sha256, waitFor, type Scene } from "./support/index.js";

const wordOf = (name: string) => sha256(name).slice(0, 24);
/** The index may store only the part in which a word differs from its neighbour. */
const heldIn = (folder: string, names: string[]) => names.filter((name) => isInFolder(folder, wordOf(name).slice(8)));

/** A purge may move a word to a new file just as the folder is searched, so one miss proves nothing. */
async function expectHeld(folder: string, names: string[]): Promise<void> {
  await waitFor(() => heldIn(folder, names).length === names.length, { what: `${names.join("; ")} in ${folder}` });
}

async function waitUntilGone(left: () => string[]): Promise<void> {
  await waitFor(() => left().length === 0, { what: () => `these to leave the data folder: ${left().join("; ")}` });
}

/** Fills a group with a word in each place that content can have. Gives their names, and the file that it holds. */
async function groupOfWords(scene: Scene, label: string, isLarge: boolean) {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = isLarge ? await largeGroup(scene, [alice, bob]) : await scene.group([alice, bob]);
  const names = ["imported", "recent", "file name", "replaced", "data", "file content"].map(
    (place) => `${label}, ${place}`,
  );
  const [imported, recent, filename, replaced, data, content] = names.map(wordOf);
  await importAll(scene, chat, pastMessages(alice.name, [imported, ...padding()]));
  const file = await alice.files.upload(content, { filename });
  const { seq } = await alice.send(chat, replaced, { data: { data }, files: [{ file }] });
  await alice.must("edit", { chat, seq, text: recent });
  for (const word of [imported, recent]) expect(await foundSeqs(bob, word)).toHaveLength(1);
  await expectHeld(indexFolderOf(scene.server), names.slice(0, 3));
  await expectHeld(scene.server.dataDir, names);
  return { chat, bob, names, file };
}

test.each([
  ["while the server runs", { "--inbox-retention": "1s" }, async () => {}],
  ["at the start after a kill", {}, (scene: Scene) => scene.crash()],
])("expired messages and deleted groups leave every file %s", async (_, flags, bringAboutPurge) => {
  const scene = await ownScene({ flags });
  const inBothSizes = (fate: string) =>
    Promise.all(
      [false, true].map((isLarge) => groupOfWords(scene, `${fate}, ${isLarge ? "large" : "small"}`, isLarge)),
    );
  const [expired, deleted] = [await inBothSizes("expired"), await inBothSizes("deleted")];
  const kept = await groupOfWords(scene, "kept", false);

  await Promise.all(expired.map(({ chat }) => expireAll(scene, chat)));
  for (const { chat } of deleted) {
    await scene.admin.must("group.delete", { chat });
    await createAnew(scene, chat);
  }
  await bringAboutPurge(scene);
  const erased = [...expired, ...deleted].flatMap(({ names }) => names);
  await waitUntilGone(() => heldIn(scene.server.dataDir, erased));
  expect(filesInFolder(scene.server.dataDir)).toEqual([kept.file]);
  await expectHeld(scene.server.dataDir, kept.names);
  expect(await foundSeqs(kept.bob, wordOf(kept.names[0]))).toEqual([1]);
});

test("a report's copy stays in the files until it is closed, and a deleted reporter's reason does not", async () => {
  const scene = await ownScene({ flags: { "--inbox-retention": "1s" } });
  const { dataDir } = scene.server;
  const [author, reporter, leaver] = scene.users("author", "reporter", "leaver");
  const chat = await scene.group([author, reporter, leaver]);
  const copied = ["version", "text", "file name", "file content", "reason"];
  const [version, text, filename, content, reason] = copied.map(wordOf);
  await author.send(chat, version, { files: [{ file: await author.files.upload(content, { filename }) }] });
  await author.must("edit", { chat, seq: 1, text });
  await author.send(chat, wordOf("not reported"));
  const reports = [
    await reporter.must("report", { chat, seq: 1, reason }),
    await leaver.must("report", { chat, seq: 1, reason: wordOf("the leaver's reason") }),
  ];
  const others = ["not reported", "the leaver's reason"];
  await expectHeld(dataDir, others);
  for (const seq of [1, 2]) await author.must("recall", { chat, seq });
  await deleteUser(scene, leaver);

  await waitUntilGone(() => [...heldIn(dataDir, others), ...heldIn(indexFolderOf(scene.server), copied)]);
  expect(await reportsBy(scene, reporter)).toMatchObject([
    { reason, message: { text }, versions: [{ text: version }] },
  ]);
  await expectHeld(dataDir, copied);
  for (const { report } of reports) await scene.admin.must("report.close", { report });
  await waitUntilGone(() => heldIn(dataDir, copied));
});

test("a group's earlier names and lists of members leave the bodies once their events have expired", async () => {
  const scene = await ownScene();
  const [alice] = scene.users("alice");
  const chats = [await scene.group([alice]), await largeGroup(scene, [alice]), await scene.group([alice])];
  // Only a body has these in JSON. The index keeps single ids, also in the event that names one user of a large group.
  const traces: string[] = [];
  for (const chat of chats) {
    const [name, data, visitor] = ["name", "data", "visitor"].map((field) => wordOf(`${field} of ${chat}`));
    await alice.must("group.update", { chat, name, data: { data } });
    await alice.must("group.update", { chat, name: "Current", data: {} });
    const members = [`${visitor}1`, `${visitor}2`];
    for (const type of ["group.add", "group.remove"]) await alice.must(type, { chat, members });
    const list = JSON.stringify(members);
    traces.push(`"name":"${name}"`, `"data":{"data":"${data}"}`, `"added":${list}`, `"removed":${list}`);
  }
  await scene.admin.must("group.delete", { chat: chats.pop() });
  const held = () => traces.filter((trace) => isInFolder(scene.server.dataDir, trace));
  expect(held()).toEqual(traces);

  await scene.restartWith({ "--inbox-retention": "500ms" });
  await waitUntilGone(held);
  for (const chat of chats) expect(await alice.entry(chat)).toMatchObject({ name: "Current", data: {} });
});
