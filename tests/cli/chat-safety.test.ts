import { expect, test } from "vitest";
import { output } from "./script.js";
import { startScene } from "./support.js";
import { Terminal } from "./terminal.js";

test("/report gives staff the message, with or without a reason", async () => {
  const scene = await startScene();
  for (const text of ["Rude", "Ruder"]) await scene.server.call("bob", "send", { chat: "user:alice", text });
  const lines = await output(scene, "alice", "/open bob", "/report 1 not nice", "/report #2");
  expect(lines).toContain("* reporting #1 to the staff; nobody in the chat is told");
  const { reports } = await scene.server.admin("reports");
  expect(reports.map(({ message, reason }: any) => [message.text, reason])).toEqual([
    ["Rude", "not nice"],
    ["Ruder", undefined],
  ]);
});

test("an open chat says how long it keeps messages, and which have expired", async () => {
  const scene = await startScene();
  await scene.server.call("bob", "send", { chat: "user:alice", text: "Brief" });
  const alice = await Terminal.open(scene.env("alice"), ["bob"]);
  await alice.shows("#1 bob: Brief");
  await scene.server.admin("keep", { as: "alice", chat: "user:bob", forMs: 1000 });
  await alice.shows("* messages now expire after 1 second");
  await alice.shows("* messages up to #1 have expired");
});
