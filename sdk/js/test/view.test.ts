import { expect, test, vi } from "vitest";
import { Exchange } from "./support/exchange.js";

const BOB = "user:bob";
const stored = (seq: number, from = "bob") => ({ seq, at: 1000 + seq, from, id: `m${seq}`, text: `${seq}` });
const message = (seq: number, from?: string) => ({ type: "message", pos: seq, chat: BOB, ...stored(seq, from) });
const upTo = (count: number) => Array.from({ length: count }, (_, n) => n + 1);

/** A new device of alice's, whose chat with bob has `count` messages on the server. */
async function chatWithBob(count: number) {
  const exchange = await Exchange.start();
  const history = upTo(count).map((seq) => stored(seq));
  const entry = { chat: BOB, firstSeq: 1, lastSeq: count, lastPos: count, readSeq: 0, unread: count };
  const members = ["alice", "bob"].map((user) => ({ user, readSeq: 0, deliveredSeq: 0 }));
  await exchange.play(
    {
      server: { chats: [{ ...entry, last: history.at(-1) }], history: { [BOB]: history }, members: { [BOB]: members } },
    },
    { connect: { welcome: { cursor: { pos: count, at: 1000 + count } } } },
    { follow: BOB },
  );
  const sentFrames = (type: string) => exchange.peer.frames.filter((frame) => frame.type === type);
  return { exchange, bida: exchange.bida, chat: exchange.bida.chat(BOB), sentFrames };
}

test("a subscriber is called at once, then only for changes, and not after it has left", async () => {
  const { exchange, bida } = await chatWithBob(1);
  const totals: number[] = [];
  const leave = bida.unread.subscribe((total) => totals.push(total));
  expect(totals).toEqual([1]);
  await exchange.play({ push: [message(2)] }, { push: [message(3, "alice")] });
  leave();
  await exchange.play({ push: [message(4)] });
  expect(totals).toEqual([1, 2]);
});

test("every value keeps its identity while nothing changes it", async () => {
  const { exchange, bida, chat } = await chatWithBob(3);
  const values = [bida.status, bida.chats, bida.outbox, bida.blocks];
  const read = () =>
    [...values, chat.summary, chat.messages, chat.paging, chat.members, chat.typing].map((live) => live.get());
  read();
  await exchange.settle();
  const before = read();
  await exchange.play({
    push: [
      { type: "pinned", pos: 4 },
      { type: "presence", user: "carol", online: true },
    ],
  });
  read().forEach((value, index) => expect(value).toBe(before[index]));
});

test("among 10,000 messages, only those that change get new objects", async () => {
  const { exchange, chat } = await chatWithBob(10_000);
  await chat.loadOlder(20_000);
  const before = chat.messages.get();
  expect(before.map(({ seq }) => seq)).toEqual(upTo(10_000));
  await exchange.play({
    push: [message(10_001), { type: "edited", pos: 10_002, chat: BOB, seq: 7, rev: 1, text: "new" }],
  });
  await chat.send({ text: "mine" });
  const changed = chat.messages.get().filter((each, index) => each !== before[index]);
  expect(changed.map(({ text }) => text)).toEqual(["new", "10001", "mine"]);
});

test("a message keeps its key through every state", async () => {
  const { exchange, chat } = await chatWithBob(1);
  const { id, stored } = await chat.send({ text: "2" });
  const [keys, states] = [new Set(), new Set()];
  chat.messages.subscribe((messages) => {
    keys.add(messages[1].key);
    states.add(messages[1].state);
  });
  await exchange.play(
    { wait: 10_000 },
    { connect: {} },
    { push: [{ type: "ok", id, chat: BOB, seq: 2, at: 1002 }] },
    { push: [{ ...message(2, "alice"), id }] },
    { push: [{ type: "delivered", pos: 3, chat: BOB, seq: 2, by: "bob" }] },
    { push: [{ type: "read", pos: 4, chat: BOB, seq: 2, by: "bob" }] },
  );
  expect([...states]).toEqual(["pending", "unconfirmed", "sent", "delivered", "read"]);
  expect(keys.size).toBe(1);
  expect(await stored).toEqual({ id, chat: BOB, seq: 2, at: 1002 });
});

test("older pages come from the local store when offline, and the rest says offline", async () => {
  const { exchange, chat: first } = await chatWithBob(200);
  await first.loadOlder(70);
  await exchange.play({ restart: true }, { connect: {} }, { cut: true }, { follow: BOB });
  const chat = exchange.bida.chat(BOB);
  expect(chat.messages.get()).toHaveLength(50);
  await chat.loadOlder(100);
  expect(chat.messages.get()).toHaveLength(120);
  await expect(chat.loadOlder()).rejects.toMatchObject({ code: "offline" });
  expect(chat.paging.get()).toEqual({ hasOlder: true, loading: false });
  await exchange.play({ connect: {} });
  await chat.loadOlder(100);
  expect(chat.messages.get().map(({ seq }) => seq)).toEqual(upTo(200));
  expect(chat.paging.get()).toEqual({ hasOlder: false, loading: false });
});

test("an edit or reaction shows while it is queued, and is undone when refused", async () => {
  const { exchange, bida, chat } = await chatWithBob(1);
  const edit = await chat.edit(1, { text: "changed" });
  await chat.react(1, "👍");
  expect(chat.messages.get()).toMatchObject([{ text: "changed", reactions: { "👍": ["alice"] }, changing: true }]);
  await exchange.play(
    {
      sent: [
        { type: "edit", sentAt: 1001 },
        { type: "react", sentAt: 1001 },
      ],
    },
    { push: [{ type: "error", id: edit.id, code: "forbidden", message: "Not yours" }] },
  );
  await expect(edit.stored).rejects.toMatchObject({ name: "BidaError", code: "forbidden", message: "Not yours" });
  expect(chat.messages.get()).toMatchObject([{ text: "1", reactions: { "👍": ["alice"] } }]);
  expect(bida.outbox.get().map(({ state }) => state)).toEqual(["failed", "pending"]);
});

test("markRead clears the badge at once, and queues nothing for what is read", async () => {
  const { exchange, bida, chat } = await chatWithBob(3);
  await chat.markRead();
  await chat.markRead();
  await chat.markRead(2);
  expect(bida.unread.get()).toBe(0);
  await exchange.play({ sent: [{ type: "read", seq: 3 }] });
});

test("a first message puts its chat on top of the list, and discarding it takes the chat away", async () => {
  const { exchange, bida } = await chatWithBob(1);
  await exchange.play({ cut: true });
  const { id, stored } = await bida.chat("user:carol").send({ text: "hi" });
  expect(bida.chats.get()).toMatchObject([{ chat: "user:carol", last: { state: "pending" } }, { chat: BOB }]);
  await bida.discard(id);
  await expect(stored).rejects.toMatchObject({ code: "discarded" });
  expect(bida.chats.get()).toMatchObject([{ chat: BOB }]);
  await exchange.play({ connect: {} }, { sent: [] });
});

test("typing is sent at most every 3 s, and is forgotten after 6 s or a message", async () => {
  const { exchange, chat, sentFrames } = await chatWithBob(1);
  for (let key = 0; key < 8; key++) {
    chat.setTyping();
    await exchange.play({ wait: 500 });
  }
  chat.setTyping(false);
  chat.setTyping(false);
  expect(sentFrames("typing").map(({ on }) => on)).toEqual([true, true, false]);
  const typing = { push: [{ type: "typing", chat: BOB, from: "bob", on: true }] };
  await exchange.play(typing, { wait: 5900 });
  expect(chat.typing.get()).toEqual(["bob"]);
  await exchange.play({ wait: 200 });
  expect(chat.typing.get()).toEqual([]);
  await exchange.play(typing, { push: [message(2)] });
  expect(chat.typing.get()).toEqual([]);
});

test("presence is watched while subscribed, again on each connection, and is unknown offline", async () => {
  const { exchange, bida, sentFrames } = await chatWithBob(1);
  const seen: unknown[] = [];
  const leave = bida.presence("bob").subscribe((online) => seen.push(online));
  await exchange.play(
    { wait: 0 },
    { push: [{ type: "presence", user: "bob", online: true }] },
    { cut: true },
    { connect: {} },
  );
  leave();
  await exchange.settle();
  expect(seen).toEqual([undefined, true, undefined]);
  expect(sentFrames("watch").map(({ users }) => users)).toEqual([["bob"], []]);
});

test("storage trouble shows in the status, and an unsaved verdict is saved once it ends", async () => {
  const { exchange, bida, chat } = await chatWithBob(1);
  const { id, stored } = await chat.send({ text: "2" });
  await exchange.play({ disk: "failing" }, { push: [{ type: "ok", id, chat: BOB, seq: 2, at: 1002 }] });
  expect(bida.status.get().storageError?.code).toBe("storage_full");
  await expect(chat.send({ text: "3" })).rejects.toMatchObject({ code: "storage_full" });
  await exchange.play({ disk: "working" }, { wait: 1000 });
  expect(await stored).toMatchObject({ seq: 2 });
  expect(bida.status.get()).toEqual({ state: "online", syncing: false });
});

test("a listener that throws is reported, and disturbs nothing else", async () => {
  const { exchange, bida } = await chatWithBob(1);
  const report = vi.spyOn(console, "error").mockImplementation(() => {});
  const totals: number[] = [];
  bida.unread.subscribe(() => JSON.parse("not JSON"));
  bida.unread.subscribe((total) => totals.push(total));
  await exchange.play({ push: [message(2)] }, { acked: 2 });
  expect([totals, report.mock.calls.length]).toEqual([[1, 2], 2]);
  report.mockRestore();
});

test("a closed client refuses writes, ends its waits and leaves no timer", async () => {
  const { bida, chat } = await chatWithBob(1);
  const { stored } = await chat.send({ text: "2" });
  await bida.close({ wipe: true });
  await expect(stored).rejects.toMatchObject({ code: "closed" });
  await expect(chat.send({ text: "3" })).rejects.toMatchObject({ code: "closed" });
  expect([bida.status.get().state, bida.chats.get(), chat.messages.get()]).toEqual(["stopped", [], []]);
  expect(vi.getTimerCount()).toBe(0);
});
