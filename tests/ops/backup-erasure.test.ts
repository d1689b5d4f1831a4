import { join } from "node:path";
import { expect, test } from "vitest";
import { foundSeqs, isInFolder, ownScene, runBida } from "../server/support/index.js";
import { expectSuccess } from "./support.js";

test.each(["running", "stopped"])(
  "a backup of a %s server has no erased content that its files still hold",
  async (state) => {
    const scene = await ownScene();
    const { server } = scene;
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, ["kept text", "erased from a table"]);
    expect(await foundSeqs(bob, "erased")).toEqual([2]);
    await server.restart();
    await alice.send(bob.chat, "erased from the journal");
    for (const seq of [2, 3]) await alice.must("recall", { chat: bob.chat, seq });
    if (state === "stopped") await server.kill();

    const backup = join(server.dir, "backup");
    expectSuccess(await runBida(["backup", backup, "--data", server.dataDir]), /3 messages/);
    const texts = ["kept text", "erased from a table", "erased from the journal"];
    expect(texts.filter((text) => isInFolder(server.dataDir, text))).toEqual(texts);
    expect(texts.filter((text) => isInFolder(backup, text))).toEqual(["kept text"]);
  },
);
