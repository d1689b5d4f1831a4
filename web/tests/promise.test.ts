import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { button, composer, connected, expectStatus, expectTexts, openTab, say, storedTexts, useStage } from "./stage";

const { serve, signIn } = useStage();
const numbered = (word: string, count: number) => Array.from({ length: count }, (_, index) => `${word} ${index + 1}`);

test("messages written offline survive a reload with the server down, and then arrive once", async () => {
  const server = await serve();
  const alice = await signIn(server, "alice", "user:bob", { serviceWorkers: "allow" });
  await say(alice, "before");
  await expectStatus(alice, "before", "Sent");
  await alice.evaluate(() => navigator.serviceWorker.ready);

  await server.stop();
  await alice.getByText("The server cannot be reached").waitFor();
  await say(alice, "one", "two");
  await expectStatus(alice, "two", "Sending");
  await alice.reload();
  await expectTexts(alice, ["before", "one", "two"]);
  await expectStatus(alice, "two", "Unconfirmed");

  await server.restart();
  await button(alice, "Try now").or(alice.locator(".account [data-online]")).first().dispatchEvent("click");
  await expectStatus(alice, "two", "Sent");
  expect(await alice.getByText("The server cannot be reached").count()).toBe(0);
  await expectTexts(alice, ["before", "one", "two"]);
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(["before", "one", "two"]);
});

test("two tabs share one connection, and the second sends what the first left in the outbox", async () => {
  const server = await serve();
  const first = await signIn(server, "alice", "user:bob");
  let socketsOfSecond = 0;
  const second = await openTab(first, "user:bob", (tab) => tab.on("websocket", () => socketsOfSecond++));
  await connected(second);

  await say(second, "from the second");
  await expectStatus(first, "from the second", "Sent");
  expect(socketsOfSecond).toBe(0);

  await server.kill();
  await say(first, ...numbered("queued", 3));
  const all = ["from the second", ...numbered("queued", 3)];
  await expectTexts(second, all);
  await first.close();
  await server.restart();

  await expectStatus(second, "queued 3", "Sent");
  await expectTexts(second, all);
  expect(await storedTexts(server, "bob", "user:alice")).toEqual(all);
});

test("a server killed mid-conversation loses and repeats nothing", async () => {
  const server = await serve();
  const [alice, bob] = await Promise.all([signIn(server, "alice", "user:bob"), signIn(server, "bob", "user:alice")]);
  const fromAlice = numbered("alice", 8);
  const fromBob = numbered("bob", 8);

  const talking = Promise.all([say(alice, ...fromAlice), say(bob, ...fromBob)]);
  await bob.locator(".text", { hasText: "alice 2" }).waitFor();
  await server.kill();
  await server.restart();
  await talking;

  await expect.poll(() => storedTexts(server, "alice", "user:bob")).toHaveLength(16);
  const stored = await storedTexts(server, "alice", "user:bob");
  expect(stored.filter((text) => text.startsWith("alice"))).toEqual(fromAlice);
  expect(stored.filter((text) => text.startsWith("bob"))).toEqual(fromBob);
  await expectTexts(alice, stored);
  await expectTexts(bob, stored);
});

test("after the server goes back to an older copy, the page says so, reloads the chat and keeps its outbox", async () => {
  const server = await serve();
  const backup = join(server.dir, "backup");
  await server.call("alice", "send", { chat: "user:bob", text: "in the backup" });
  await server.stop();
  cpSync(server.dataDir, backup, { recursive: true });
  await server.restart();
  const bob = await signIn(server, "bob", "user:alice");
  await server.call("alice", "send", { chat: "user:bob", text: "rolled back" });
  await expectTexts(bob, ["in the backup", "rolled back"]);

  await server.stop();
  await say(bob, "unsent");
  rmSync(server.dataDir, { recursive: true });
  cpSync(backup, server.dataDir, { recursive: true });
  await server.restart();

  await bob.getByText("went back to an earlier copy").waitFor();
  await expectStatus(bob, "unsent", "Sent");
  await expectTexts(bob, ["in the backup", "unsent"]);
});

test("when the browser cannot save, the page says so, keeps the draft and catches up afterwards", async () => {
  const server = await serve(["--demo", "--ack-timeout", "500ms"]);
  const bob = await signIn(server, "bob", "user:alice");
  await bob.getByText("No messages yet").waitFor();
  await bob.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    (window as any).freeSpace = () => (IDBObjectStore.prototype.put = put);
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("No space", "QuotaExceededError");
    };
  });

  await say(bob, "my draft");
  await bob.getByRole("alert").getByText("out of space").waitFor();
  expect(await composer(bob).inputValue()).toBe("my draft");
  await server.call("alice", "send", { chat: "user:bob", text: "waited" });
  await bob.getByText("This browser cannot save messages").waitFor();

  await bob.evaluate(() => void (window as any).freeSpace());
  await expectTexts(bob, ["waited"]);
  await bob.getByText("This browser cannot save messages").waitFor({ state: "detached" });
});
