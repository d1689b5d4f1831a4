import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { bundleWithMetro, runInHermes } from "./expo/hermes.js";
import { fromTo, numbered, scratchFile, sendAll, startServer } from "./support/clients.js";

const APP = fileURLToPath(new URL("expo/hermes-app.js", import.meta.url));
/** Hermes's makers publish no binary for Linux on other processors. */
const hasHermes = process.platform === "linux" && process.arch === "x64";

test.runIf(hasHermes)("an app that Metro has bundled chats in Hermes", { timeout: 300_000 }, async () => {
  const bundle = await bundleWithMetro(APP, dirname(scratchFile()));
  const server = await startServer();
  await sendAll(server, fromTo("bob", "alice", numbered(200)));
  const bob = await server.connect("bob");
  const answer = async () => {
    await bob.until(() => bob.ofType("message").some(({ from }) => from === "alice"), { timeoutMs: 70_000 });
    bob.send([{ type: "send", id: "welcome", chat: "user:alice", text: "Welcome 🎉" }]);
  };
  const [seen] = await Promise.all([runInHermes(bundle, server.httpUrl, server.token("alice")), answer()]);
  expect(seen).toMatchObject({
    withoutCrypto: expect.stringContaining("lacks crypto.getRandomValues."),
    withoutStorage: expect.stringContaining('Use Bida.open from "bida/expo"'),
    refusal: "invalid",
    provider: "function",
    sameReactions: [true, true, false],
    latest: [
      { seq: 201, text: "你好 👋 \ufffd!", reactions: { "❤️": ["alice"] } },
      { seq: 202, text: "Welcome 🎉" },
    ],
    oldest: "1",
    streamed: "Bye 👋",
    profile: { user: "bob" },
    file: { name: "海.bin", isIntact: true, withoutBlob: "unsupported" },
  });
});
