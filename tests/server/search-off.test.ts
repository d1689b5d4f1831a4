import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { foundTexts, indexFolderOf, ownScene } from "./support/index.js";

test("with --no-search a search is forbidden, and when it is on again it knows all that happened meanwhile", async () => {
  const scene = await ownScene();
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, ["note kept", "note recalled", "note outdated"]);
  expect(await foundTexts(bob, "note")).toHaveLength(3);

  await scene.restartWith({ "--no-search": true });
  expect((await bob.connect()).welcome!.limits.searchBytes).toBe(0);
  for (const caller of [bob, scene.admin]) expect(await caller.verdict("search", { text: "note" })).toBe("forbidden");
  expect(existsSync(indexFolderOf(scene.server))).toBe(false);
  await alice.must("recall", { chat: bob.chat, seq: 2 });
  await alice.must("edit", { chat: bob.chat, seq: 3, text: "note edited" });
  await alice.send(bob.chat, "note added");

  await scene.restartWith({});
  expect(await foundTexts(bob, "note")).toEqual(["note added", "note edited", "note kept"]);
  expect(await foundTexts(bob, "edited")).toEqual(["note edited"]);
  expect(await foundTexts(bob, "outdated")).toEqual([]);
});
