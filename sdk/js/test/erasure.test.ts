import { waitFor, type Server } from "bida-tests/harness";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sqliteStorage, type IncomingMessage } from "../src/node.js";
import { connectDevice, fromTo, numbered, openDevice, scratchFile, sendAll, startServer } from "./support/clients.js";
import { Exchange } from "./support/exchange.js";

/** A bot on a SQLite file, whose handler fails until `work` is called. */
async function stuckBot(server: Server) {
  const path = scratchFile();
  const handled: IncomingMessage[] = [];
  let works = false;
  const bida = await connectDevice(server, "bot", {
    storage: sqliteStorage(path),
    onMessage(message) {
      if (!works) throw new Error("Not yet");
      handled.push(message);
    },
  });
  const files = () => readdirSync(dirname(path)).map((name) => join(dirname(path), name));
  return {
    bida,
    files,
    filesHold: (text: string) => files().some((file) => readFileSync(file).includes(text)),
    async work(count: number) {
      works = true;
      await waitFor(() => handled.length >= count);
      return handled.map(({ text, recalled }) => (recalled ? "recalled" : text));
    },
  };
}

test("a recall erases every version of a message from the open file and from the handler's queue", async () => {
  const server = await startServer();
  const bot = await stuckBot(server);
  await sendAll(server, fromTo("alice", "bot", [...numbered(300), "first secret", ...numbered(300)]));
  await server.call("alice", "edit", { chat: "user:bot", seq: 301, text: "second secret" });
  await waitFor(() => bot.filesHold("second secret"));
  await server.call("alice", "recall", { chat: "user:bot", seq: 301 });
  await expect.poll(bot.bida.unread.get).toBe(600);
  expect(bot.filesHold("secret")).toBe(false);
  expect(await bot.work(601)).toEqual([...numbered(300), "recalled", ...numbered(300)]);
});

test("deleting a user erases their direct and group messages there too, and nobody else's", async () => {
  const server = await startServer();
  const bot = await stuckBot(server);
  await server.admin("group.create", { group: "team", members: ["alice", "bob", "bot"] });
  const inTeam = numbered(500).map((text, n) => ({
    as: n % 2 ? "alice" : "bob",
    chat: "group:team",
    text: n % 2 ? "secret" : text,
  }));
  await sendAll(server, [...fromTo("alice", "bot", ["secret"]), ...inTeam]);
  await expect.poll(bot.bida.unread.get).toBe(501);
  await server.admin("user.delete", { user: "alice" });
  await waitFor(() => !bot.filesHold("secret"));
  expect(await bot.work(501)).toEqual(["recalled", ...inTeam.map(({ text }) => text.replace("secret", "recalled"))]);
});

test("a deleted user's device stops and removes its file", async () => {
  const server = await startServer();
  const { bida, files } = await stuckBot(server);
  await server.call("alice", "send", { chat: "user:bot", text: "secret" });
  await expect.poll(bida.unread.get).toBe(1);
  await server.admin("user.delete", { user: "bot" });
  await expect.poll(bida.status.get).toMatchObject({ state: "stopped", reason: { code: "revoked" }, wiped: true });
  expect([files(), bida.chats.get()]).toEqual([[], []]);
  await expect(bida.chat("user:alice").send({ text: "again" })).rejects.toMatchObject({ code: "revoked" });
});

test("a device that was offline when its user was deleted sends nothing of its outbox", async () => {
  const server = await startServer();
  const token = server.token("alice");
  await server.admin("user.delete", { user: "alice" });
  await server.stop();
  const alice = await openDevice(server, "alice", { token });
  await alice.chat("user:bob").send({ text: "late" });
  await server.restart();
  await expect.poll(alice.status.get).toMatchObject({ state: "stopped", reason: { code: "revoked" } });
  expect([alice.outbox.get(), (await server.call("bob", "chats")).chats]).toEqual([[], []]);
});

const TEAM = "group:team";
const inTeam = (seq: number, fields: object) => ({ seq, at: 1000 + seq, from: "bob", id: `m${seq}`, ...fields });
const event = (seq: number, fields: object) => ({ type: "message", pos: seq, chat: TEAM, ...inTeam(seq, fields) });
const team = (history: any[]) => ({
  chats: [
    { chat: TEAM, firstSeq: 1, lastSeq: history.length, lastPos: 1, readSeq: 0, unread: 0, last: history.at(-1) },
  ],
  history: { [TEAM]: history },
});

test.each([
  ["a user is deleted", [{ push: [{ type: "invalidated", pos: 3, chat: TEAM }] }]],
  ["events expire", [{ cut: true }, { connect: { welcome: { reset: "expired", cursor: { pos: 9, at: 1009 } } } }]],
])("when %s, the handler waits to hear which messages are erased, also over a restart", async (_what, steps) => {
  const exchange = await Exchange.start();
  await exchange.play(
    { connect: {} },
    { handler: "failing" },
    { push: [event(1, { text: "secret" }), event(2, { text: "kept" })] },
    { server: { silent: true } },
    ...steps,
    { restart: true },
    { handler: "working" },
    { wait: 60_000 },
    { expect: { handled: [] } },
    { server: { silent: false, ...team([inTeam(1, { recalled: true }), inTeam(2, { text: "edited", rev: 1 })]) } },
    { connect: {} },
    { wait: 1000 },
    { expect: { handled: [{ text: null, recalled: true }, { text: "kept" }] } },
  );
});

test("a message that replayed as recalled comes back if the server has gone back to before its recall", async () => {
  const exchange = await Exchange.start();
  await exchange.play(
    { server: team([]) },
    { connect: {} },
    { follow: TEAM },
    { push: [event(1, { recalled: true })] },
    { cut: true },
    { server: team([inTeam(1, { text: "not recalled after all" })]) },
    { connect: {} },
    { expect: { messages: { [TEAM]: [{ text: "not recalled after all", recalled: null }] } } },
  );
});

test("a message that the server cannot read holds up neither the handler nor the erasing of its neighbours", async () => {
  const exchange = await Exchange.start();
  exchange.server.isDamaged = (_, { messages }) => messages?.some(({ seq }) => seq === 2);
  const texts = ["secret", "damaged", "secret", "kept"];
  await exchange.play(
    { connect: {} },
    { handler: "failing" },
    { push: texts.map((text, n) => event(n + 1, { text })) },
    { server: team(texts.map((text, n) => inTeam(n + 1, text === "secret" ? { recalled: true } : { text }))) },
    { push: [{ type: "invalidated", pos: 5, chat: TEAM }] },
    { handler: "working" },
    { wait: 1000 },
    { expect: { handled: [{ text: null }, { text: "damaged" }, { text: null }, { text: "kept" }] } },
  );
});
