import { expect, test } from "vitest";
import { foundSeqs, indexFolderOf, isInFolder, ownScene, waitFor, type Server } from "./support/index.js";
import { ERASED, eraseWords, expectKeptWordsFound, KEPT, REPLACED } from "./support/search-erasure.js";
import { sendWords, traceOf } from "./support/search-erasure.js";

const heldIn = (folder: string, names: string[]) => names.filter((name) => isInFolder(folder, traceOf(name)));

test.each([
  ["while the server runs", { "--inbox-retention": "1s" }, async () => {}],
  ["at the start after a kill", {}, (server: Server) => server.kill().then(() => server.restart())],
])("erased words leave every file of the data folder %s", async (_, flags, bringAboutPurge) => {
  const { server } = await ownScene({ flags });
  await sendWords(server);
  const all = [...KEPT, ...REPLACED, ...ERASED];
  expect(heldIn(indexFolderOf(server), all)).toEqual(all);

  await eraseWords(server);
  await bringAboutPurge(server);
  const left = () => [...heldIn(server.dataDir, ERASED), ...heldIn(indexFolderOf(server), REPLACED)];
  await waitFor(() => left().length === 0, { what: () => `these words to leave: ${left().join("; ")}` });
  await expectKeptWordsFound(server);
});

test("the name of a recalled file leaves the data folder", async () => {
  const scene = await ownScene();
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendFiles(bob.chat, await alice.files.upload("a file", { filename: "diagnosis.pdf" }));
  expect(await foundSeqs(bob, "diagnosis")).toEqual([1]);
  expect(isInFolder(indexFolderOf(scene.server), "diagnosis")).toBe(true);
  await alice.must("recall", { chat: bob.chat, seq: 1 });
  await scene.restartWith({ "--inbox-retention": "1s" });
  await waitFor(() => !isInFolder(scene.server.dataDir, "diagnosis"));
});
