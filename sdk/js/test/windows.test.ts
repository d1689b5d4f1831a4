import { waitFor } from "bida-tests/harness";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memoryStorage } from "../src/node.js";
import { fromTo, numbered, openDevice, say, sendAll, startServer } from "./support/clients.js";
import { longChat, range, record, seqsOf, shown, tappedDevice } from "./support/windows.js";

const isEvent = (frame) => "pos" in frame;

test("opening anywhere costs one request, and none where the messages are stored", async () => {
  const storage = memoryStorage();
  const { chat, wire } = await longChat(500, { storage });
  chat.members.subscribe(() => {});
  const window = chat.window({ around: 10 });
  expect([window.messages.get(), window.paging.get().loading]).toEqual([[], true]);
  await shown(window);
  expect(seqsOf(window)).toEqual(range(1, 50));
  expect(window.paging.get()).toEqual({ hasOlder: false, hasNewer: true, loading: false });
  expect(wire.histories()).toMatchObject([{ around: 10 }]);
  expect(await storage.scan({ prefix: "message/" })).toHaveLength(1);

  const lists = record(window.messages);
  await window.moveTo(300);
  await window.moveTo();
  expect(lists.map((list) => list.map(({ seq }) => seq))).toEqual([range(1, 50), range(275, 324), range(451, 500)]);
  await window.loadOlder(100);
  await window.moveTo(5);
  expect(wire.histories()).toHaveLength(5);
  await window.moveTo(400);
  expect(seqsOf(window)).toEqual(range(375, 424));
  await window.moveTo(9999);
  expect(seqsOf(window)).toEqual(range(451, 500));
  expect(wire.histories()).toHaveLength(5);
  expect(() => chat.window({ around: 1.5 })).toThrow("around must be a whole number");
  await expect(window.loadNewer(0)).rejects.toMatchObject({ code: "invalid" });
});

test("paging past 1,000 messages drops from the other end, and the rest keep their identity", async () => {
  const { chat } = await longChat(1300);
  const window = await shown(chat.window({ around: 1 }));
  await window.loadNewer(950);
  const before = window.messages.get();
  await window.loadNewer(100);
  expect(seqsOf(window)).toEqual(range(101, 1100));
  expect(window.messages.get().filter((message, index) => message === before[index + 100])).toHaveLength(900);
  await window.loadNewer(5000);
  expect(seqsOf(window)).toEqual(range(301, 1300));
  expect(window.paging.get()).toEqual({ hasOlder: true, hasNewer: false, loading: false });
  await window.loadOlder();
  expect(seqsOf(window)).toEqual(range(251, 1250));
  expect(window.paging.get().hasNewer).toBe(true);
});

test("a page that the server cuts short for its size is completed", async () => {
  const server = await startServer();
  for (const text of numbered(70, "x".repeat(20_000))) await server.call("bob", "send", { chat: "user:alice", text });
  const { alice } = await tappedDevice(server);
  expect(seqsOf(await shown(alice.chat("user:bob").window({ around: 40 })))).toEqual(range(15, 64));
});

test("a window at the end fills up in a flood, skips nothing, and then stays as it is", async () => {
  const { server, alice, chat, wire } = await longChat(60);
  const window = await shown(chat.window());
  await sendAll(server, fromTo("bob", "alice", numbered(1500)));
  await expect.poll(alice.unread.get).toBe(1560);
  expect(seqsOf(window)).toEqual(range(11, 1010));
  expect(window.paging.get().hasNewer).toBe(true);
  const lists = record(window.messages);
  await sendAll(server, fromTo("bob", "alice", numbered(1500)));
  await expect.poll(alice.unread.get).toBe(3060);
  expect(lists).toHaveLength(1);
  await window.loadNewer();
  expect(seqsOf(window)).toEqual(range(61, 1060));
  expect(wire.histories()).toHaveLength(1);
});

test("an own message stays in view from pending to stored, also in a new chat and in a full window", async () => {
  const { alice, chat } = await longChat(1000);
  const full = await shown(chat.window());
  await full.loadOlder(950);
  const middle = await shown(chat.window({ around: 100 }));
  const fresh = alice.chat("user:carol");
  for (const [each, window] of [
    [chat, full],
    [fresh, await shown(fresh.window())],
  ] as const) {
    const lists = record(window.messages);
    await say(each, "mine");
    await waitFor(() => each.summary.get()?.lastSeq === window.messages.get().at(-1)?.seq);
    expect(new Set(lists.slice(1).map((list) => list.at(-1)?.text))).toEqual(new Set(["mine"]));
    expect(window.paging.get().hasNewer).toBe(false);
  }
  expect(seqsOf(full)).toEqual(range(2, 1001));
  expect(seqsOf(middle)).toEqual(range(75, 124));
});

test("events that race with a page are neither lost nor applied twice", async () => {
  const { chat, wire, asBob } = await longChat(300);
  const react = (on: boolean) => asBob("react", { seq: 20, emoji: "👍", on });

  // The page is ahead of the events that it includes.
  wire.hold(isEvent);
  await react(true);
  await react(false);
  await asBob("edit", { seq: 21, text: "edited" });
  const window = chat.window({ around: 20 });
  const lists = record(window.messages);
  await waitFor(() => wire.histories().length);
  // This answer comes behind the page's.
  await chat.markRead(1);
  await waitFor(() => wire.held.some(({ type }) => type === "read"));
  await asBob("recall", { seq: 22 });
  await waitFor(() => wire.held.some(({ type }) => type === "recalled"));
  expect(window.messages.get()).toEqual([]);
  wire.release();
  await expect.poll(() => window.messages.get()[21]?.recalled).toBe(true);
  expect(window.messages.get()[20]).toMatchObject({ text: "edited", rev: 1 });
  expect(lists.flat().filter(({ reactions }) => reactions)).toEqual([]);

  // The events arrive together with a page that does not include them.
  wire.hold((frame) => isEvent(frame) || !!frame.messages);
  const paged = window.loadNewer();
  await waitFor(() => wire.held.some(({ messages }) => messages));
  await asBob("recall", { seq: 60 });
  await waitFor(() => wire.held.some(({ type }) => type === "recalled"));
  wire.release();
  await paged;
  expect(window.messages.get()[59]).toMatchObject({ seq: 60, recalled: true });
  expect(lists.flat().filter(({ text }) => text === "60")).toEqual([]);
});

test("a message that only a window holds can be edited, and shows its queued changes", async () => {
  const { server, chat, wire, proxy, goOffline } = await longChat(200, { from: "alice" });
  await server.call("alice", "edit", { chat: "user:bob", seq: 5, text: "once" });
  const window = await shown(chat.window({ around: 5 }));
  const before = window.messages.get();
  await goOffline();
  const edit = await chat.edit(5, { text: "twice" });
  await chat.recall(6);
  await chat.react(7, "👍");
  expect(window.messages.get().filter((message, index) => message !== before[index])).toMatchObject([
    { text: "twice", changing: true },
    { recalled: true, changing: true },
    { reactions: { "👍": ["alice"] }, changing: true },
  ]);
  proxy.restore();
  expect(await edit.stored).toMatchObject({ rev: 2 });
  expect(wire.sent.find(({ type }) => type === "edit")).toMatchObject({ baseRev: 1, sentAt: before[4].at });
  await expect.poll(() => window.messages.get()[4]).toEqual({ ...before[4], text: "twice", rev: 2 });
});

test("offline, a window opens at the nearest stored messages, and stays as it is when it cannot move", async () => {
  const { chat, proxy, goOffline } = await longChat(300);
  await chat.loadOlder(100);
  const firstStored = seqsOf(chat)[0]!;
  await goOffline();
  const window = await shown(chat.window({ around: 10 }));
  const before = window.messages.get();
  expect(seqsOf(window)).toEqual(range(firstStored, firstStored + 49));
  await expect(window.loadOlder()).rejects.toMatchObject({ code: "offline" });
  await expect(window.moveTo(10)).rejects.toMatchObject({ code: "offline" });
  expect(window.messages.get()).toBe(before);
  expect(window.paging.get()).toEqual({ hasOlder: true, hasNewer: true, loading: false });
  await window.moveTo();
  expect(seqsOf(window)).toEqual(range(251, 300));
  proxy.restore();
});

test("a window that shows nothing for want of a connection loads once there is one", async () => {
  const { server, proxy } = await longChat(300);
  proxy.refuse();
  const offline = await openDevice(server, "alice", { url: proxy.wsUrl });
  const late = await shown(offline.chat("user:bob").window({ around: 100 }));
  expect(seqsOf(late)).toEqual([]);
  proxy.restore();
  await expect.poll(() => seqsOf(late)).toEqual(range(75, 124));

  const connecting = await openDevice(server, "alice");
  expect(seqsOf(await shown(connecting.chat("user:bob").window({ around: 100 })))).toEqual(range(75, 124));
});

test("a window waits for a message that the device has yet to catch up with", async () => {
  const storage = memoryStorage();
  const { server, alice } = await longChat(10, { storage });
  await alice.close();
  await sendAll(server, fromTo("bob", "alice", numbered(200)));
  const window = await shown((await openDevice(server, "alice", { storage })).chat("user:bob").window({ around: 100 }));
  await expect.poll(() => seqsOf(window).slice(0, 50)).toEqual(range(75, 124));
});

test("the latest move wins", async () => {
  const { chat, wire } = await longChat(300);
  const window = await shown(chat.window());
  const lists = record(window.messages);
  wire.hold(({ messages }) => !!messages);
  const slow = window.moveTo(10);
  await waitFor(() => wire.held.length);
  expect(window.paging.get().loading).toBe(true);
  await window.moveTo(280);
  wire.release();
  await slow;
  await window.loadOlder(1);
  expect(lists.map((list) => list[0].seq)).toEqual([251, 250]);
});

test("a window lives through a quick unsubscribe, and after a real one lets go and reopens in its place", async () => {
  const { chat, wire } = await longChat(300);
  const window = chat.window({ around: 100 });
  window.messages.subscribe(() => {})();
  const leave = window.messages.subscribe(() => {});
  await expect.poll(() => seqsOf(window)).toEqual(range(75, 124));
  expect(wire.histories()).toHaveLength(1);
  await window.moveTo(200);
  leave();
  await expect.poll(() => [seqsOf(window), chat.message(200).get()]).toEqual([[], undefined]);
  expect(seqsOf(await shown(window))).toEqual(range(175, 224));
});

test("a deleted user's text leaves every window and quote, which stay in their places", async () => {
  const server = await startServer();
  const group = "group:team";
  await server.admin("group.create", { group: "team", members: ["alice", "bob", "carol"] });
  await sendAll(server, [
    ...numbered(200).map((text, n) => ({ as: n % 2 ? "carol" : "bob", chat: group, text })),
    ...fromTo("bob", "alice", numbered(100)),
  ]);
  const { alice } = await tappedDevice(server);
  const [inGroup, direct] = [group, "user:bob"].map((chat) => alice.chat(chat).window({ around: 40 }));
  const quotes = [group, "user:bob"].map((chat) => alice.chat(chat).message(71));
  for (const window of [inGroup, direct]) await shown(window);
  for (const quote of quotes) quote.subscribe(() => {});
  await waitFor(() => quotes.every((quote) => quote.get()?.text === "71"));

  await server.admin("user.delete", { user: "bob" });
  await expect
    .poll(() => inGroup.messages.get().map(({ text }) => text))
    .toEqual(range(15, 64).map((seq) => (seq % 2 ? undefined : String(seq))));
  await expect.poll(() => quotes.map((quote) => quote.get()?.recalled)).toEqual([true, undefined]);
  await expect.poll(() => [direct.messages.get(), quotes[1].get()]).toEqual([[], undefined]);
});

test("after the server goes back to a copy, windows and quotes show what it has now", async () => {
  const { server, chat, proxy, goOffline } = await longChat(200);
  const copy = join(server.dir, "copy");
  await server.stop();
  cpSync(server.dataDir, copy, { recursive: true });
  await server.restart();
  await sendAll(server, fromTo("bob", "alice", numbered(200, "lost ")));
  await expect.poll(() => chat.summary.get()?.lastSeq).toBe(400);
  const windows = [100, 330, undefined].map((around) => chat.window({ around }));
  for (const window of windows) await shown(window);
  const quote = chat.message(210);
  quote.subscribe(() => {});
  await expect.poll(() => quote.get()?.text).toBe("lost 10");

  await goOffline();
  await server.stop();
  rmSync(server.dataDir, { recursive: true });
  cpSync(copy, server.dataDir, { recursive: true });
  await server.restart();
  await sendAll(server, fromTo("bob", "alice", numbered(20, "new ")));
  proxy.restore();
  await expect.poll(() => windows.map(seqsOf)).toEqual([range(75, 124), range(171, 220), range(171, 220)]);
  await expect.poll(() => quote.get()?.text).toBe("new 10");
});

test("a quote follows its message, and asks nothing about one that does not exist", async () => {
  const { chat, wire, asBob } = await longChat(100);
  const [quote, future] = [chat.message(7), chat.message(101)];
  expect(chat.message(7)).toBe(quote);
  const [values] = [quote, future].map(record);
  await waitFor(quote.get);
  await asBob("edit", { seq: 7, text: "edited" });
  await waitFor(() => quote.get()?.rev);
  await asBob("recall", { seq: 7 });
  await asBob("send", { text: "101" });
  await expect.poll(() => future.get()?.text).toBe("101");
  expect(values.map((message) => message && (message.text ?? "recalled"))).toEqual([
    undefined,
    "7",
    "edited",
    "recalled",
  ]);
  expect(wire.histories()).toMatchObject([{ before: 8, limit: 1 }]);
});

test("120 quotes at once share requests, go a few at a time, and let a send pass", async () => {
  const { chat, wire } = await longChat(1300);
  wire.hold((frame) => frame.type === "ok");
  const seqs = range(1, 120).map((n) => ((n * 37) % 120) * 10 + 1);
  for (const seq of seqs) chat.message(seq).subscribe(() => {});
  await chat.send({ text: "mine" });
  await waitFor(() => wire.sent.some(({ type }) => type === "send"));
  expect(wire.histories().length).toBeLessThanOrEqual(4);
  wire.release();
  await expect.poll(() => seqs.map((seq) => chat.message(seq).get()?.text)).toEqual(seqs.map(String));
  expect(wire.histories().length).toBeLessThan(seqs.length / 2);
});
