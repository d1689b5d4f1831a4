import type { Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { isSameReaction } from "../src/node.js";
import { connectDevice, say, startProxy, startServer, textsOf } from "./support/clients.js";

const onServer = async (server: Server) => (await server.call("bob", "history", { chat: "user:alice" })).messages[0];

/** Alice has said one thing to bob. Her laptop's link goes through a proxy. */
async function laptopWithMessage() {
  const server = await startServer();
  const proxy = await startProxy(server);
  const laptop = await connectDevice(server, "alice", { url: proxy.wsUrl });
  const chat = laptop.chat("user:bob");
  await say(chat, "original");
  await expect.poll(() => chat.summary.get()?.lastSeq).toBe(1);
  const editOnPhone = (text: string) => server.call("alice", "edit", { chat: "user:bob", seq: 1, text });
  return { server, proxy, laptop, chat, editOnPhone };
}

test("edits made offline both conflict with a later one, keep their text, and can be retried", async () => {
  const { server, proxy, laptop, chat, editOnPhone } = await laptopWithMessage();
  proxy.refuse();
  const edits = await Promise.all(["laptop 1", "laptop 2"].map((text) => chat.edit(1, { text })));
  await editOnPhone("phone");
  proxy.restore();
  for (const { stored } of edits) await expect(stored).rejects.toMatchObject({ code: "conflict" });
  expect(await onServer(server)).toMatchObject({ text: "phone", rev: 1 });
  await expect.poll(() => textsOf(chat)).toEqual(["phone"]);
  expect(laptop.outbox.get()).toMatchObject([
    { state: "failed", request: { text: "laptop 1" } },
    { state: "failed", request: { text: "laptop 2" } },
  ]);
  expect(await (await laptop.retry(edits[1].id)).stored).toMatchObject({ rev: 2 });
  expect(await onServer(server)).toMatchObject({ text: "laptop 2" });
});

test("queued edits build on each other, hold up only their own chat, and skip one that is discarded", async () => {
  const { server, proxy, laptop, chat } = await laptopWithMessage();
  proxy.refuse();
  const edits = await Promise.all(["1", "2", "3", "4"].map((text) => chat.edit(1, { text })));
  const answered: string[] = [];
  const sends = [await chat.send({ text: "same chat" }), await laptop.chat("user:carol").send({ text: "other chat" })];
  for (const { stored } of sends) void stored.then(({ chat }) => answered.push(chat));
  await laptop.discard(edits[0].id);
  await laptop.discard(edits[2].id);
  proxy.restore();
  await expect.poll(() => answered).toEqual(["user:carol", "user:bob"]);
  expect(await onServer(server)).toMatchObject({ text: "4", rev: 2 });
});

test("an explicit baseRev is the one that counts, also on top of a queued edit", async () => {
  const { server, proxy, chat, editOnPhone } = await laptopWithMessage();
  await editOnPhone("phone 1");
  await expect.poll(() => textsOf(chat)).toEqual(["phone 1"]);
  await expect((await chat.edit(1, { text: "stale", baseRev: 0 })).stored).rejects.toMatchObject({ code: "conflict" });

  proxy.refuse();
  await chat.edit(1, { text: "laptop 1" });
  const second = await chat.edit(1, { text: "laptop 2", baseRev: chat.messages.get()[0].rev });
  await editOnPhone("phone 2");
  proxy.restore();
  await expect(second.stored).rejects.toMatchObject({ code: "conflict" });
  expect(await onServer(server)).toMatchObject({ text: "phone 2" });
});

test("an admin, who holds no copy, gets the current rev in a retry and can go on editing", async () => {
  const { server, editOnPhone } = await laptopWithMessage();
  const admin = await connectDevice(server, "backend", { token: server.token("backend", { admin: true }) });
  const edit = (text: string) => admin.write({ type: "edit", as: "alice", chat: "user:bob", seq: 1, text });
  await editOnPhone("phone");
  const first = await edit("admin 1");
  await expect(first.stored).rejects.toMatchObject({ code: "conflict" });
  expect(await (await admin.retry(first.id)).stored).toMatchObject({ rev: 2 });
  expect(await (await edit("admin 2")).stored).toMatchObject({ rev: 3 });
});

test("an edit that is repeated under its id, as a bot's is after a crash, is applied once", async () => {
  const { server, laptop, chat } = await laptopWithMessage();
  const edit = async (id: string) => (await laptop.write({ type: "edit", id, chat: chat.id, seq: 1, text: id })).stored;
  for (const id of ["first", "second"]) await edit(id);
  expect(await edit("first")).toMatchObject({ rev: 1, duplicate: true });
  expect(await edit("third")).toMatchObject({ rev: 3 });
  expect(await onServer(server)).toMatchObject({ text: "third" });
});

test("a queued reaction joins, or leaves, the one that looks the same", async () => {
  const { server, proxy, laptop, chat } = await laptopWithMessage();
  const [coloured, plain] = ["\u2764\ufe0f", "\u2764"];
  const reactions = () => chat.messages.get()[0]?.reactions;
  await server.call("bob", "react", { chat: "user:alice", seq: 1, emoji: coloured, on: true });
  await expect.poll(reactions).toEqual({ [coloured]: ["bob"] });
  for (const users of [["bob", "alice"], ["bob"]]) {
    proxy.refuse();
    await chat.react(1, plain, users.includes("alice"));
    expect(reactions()).toEqual({ [coloured]: users });
    proxy.restore();
    await expect.poll(laptop.outbox.get).toEqual([]);
    await expect.poll(reactions).toEqual({ [coloured]: users });
  }
});

test.each([
  ["\u2764\ufe0f", " \u2764\u200b"],
  ["\u00e9", "e\u0301"],
  ["\u{1f469}\u200d\u{1f4bb}", "\u{1f469}\u{1f4bb}"],
  ["\u{1f3f4}", "\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}"],
  ["\u{1f44d}", "\u{1f44d}\u{1f3fd}"],
])("isSameReaction agrees with the server on %s and %s", async (first, second) => {
  const { server } = await laptopWithMessage();
  for (const emoji of [first, second])
    await server.call("bob", "react", { chat: "user:alice", seq: 1, emoji, on: true });
  expect(isSameReaction(first, second)).toBe(Object.keys((await onServer(server)).reactions).length === 1);
});

test("a send is refused when its id belongs to a message that replays as recalled", async () => {
  const { server, proxy, chat } = await laptopWithMessage();
  proxy.refuse();
  const { stored } = await chat.send({ id: "taken", text: "laptop" });
  await server.call("alice", "send", { id: "taken", chat: "user:bob", text: "phone" });
  await server.call("alice", "recall", { chat: "user:bob", seq: 2 });
  proxy.restore();
  await expect(stored).rejects.toMatchObject({ code: "id_conflict" });
});
