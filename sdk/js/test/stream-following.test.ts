import { waitFor } from "bida-tests/harness";
import { expect, test } from "vitest";
import { memoryStorage } from "../src/node.js";
import { numbered, startServer, textsOf, untilSynced } from "./support/clients.js";
import { httpStream } from "./support/streams.js";
import { record, tappedDevice } from "./support/windows.js";

async function scene(...args: string[]) {
  const storage = memoryStorage();
  const device = await tappedDevice(await startServer(...args), { storage });
  const follows = () => device.wire.sent.filter(({ type }) => type === "stream.follow").map(({ seq }) => seq);
  return { ...device, storage, follows, chat: device.alice.chat("user:bob") };
}

test("only a subscriber follows a stream, whose text then shows in the chat list too and is never stored", async () => {
  const { server, alice, chat, storage, follows } = await scene();
  const stream = await httpStream(server, { text: "…" });
  await stream.piece("Secret");
  await expect.poll(() => textsOf(chat)).toEqual(["…"]);
  await alice.query({ type: "unread" });
  expect(follows()).toEqual([]);

  const lists = record(alice.chats);
  const unsubscribe = chat.messages.subscribe(() => {});
  await expect.poll(() => textsOf(chat)).toEqual(["Secret"]);
  expect(lists.at(-1)![0].last).toMatchObject({ text: "Secret", streaming: true });
  expect(JSON.stringify(await storage.scan({ prefix: "" }))).not.toContain("Secret");
  unsubscribe();
  await expect.poll(() => lists.at(-1)![0].last!.text).toBe("…");
});

test("a window and a quote follow too, and a later subscriber sees the text so far", async () => {
  const { server, chat, follows } = await scene();
  const stream = await httpStream(server);
  const quotes = record(chat.message(1));
  await stream.piece("One");
  await expect.poll(() => quotes.at(-1)?.text).toBe("One");
  const lists = record(chat.window({ around: 1 }).messages);
  await expect.poll(() => lists.at(-1)).toMatchObject([{ text: "One" }]);
  await stream.close("One two");
  await expect.poll(() => [quotes.at(-1)!.text, lists.at(-1)![0].streaming]).toEqual(["One two", undefined]);
  expect(follows()).toEqual([1]);
});

test("the text stays while the connection is down, and goes on after it", async () => {
  const { server, proxy, alice, chat, goOffline } = await scene();
  const stream = await httpStream(server);
  record(chat.messages);
  await stream.piece("One");
  await expect.poll(() => textsOf(chat)).toEqual(["One"]);
  await goOffline();
  await stream.piece("One two");
  expect(textsOf(chat)).toEqual(["One"]);
  proxy.restore();
  await untilSynced(alice);
  await expect.poll(() => textsOf(chat)).toEqual(["One two"]);
});

test("after a dropped frame it asks again, and never shows a text with a hole", async () => {
  const { server, wire, chat } = await scene();
  const stream = await httpStream(server);
  const lists = record(chat.messages);
  await stream.piece("a");
  await expect.poll(() => textsOf(chat)).toEqual(["a"]);
  wire.hold(({ type, text }) => type === "stream" && text === "b");
  await stream.piece("ab");
  await waitFor(() => wire.held.length);
  await stream.piece("abc");
  await expect.poll(() => textsOf(chat)).toEqual(["abc"]);
  expect(lists.flat().map(({ text }) => text)).not.toContain("ac");
});

test("a timeout or a recall takes the pieces away", async () => {
  const { server, chat } = await scene("--stream-timeout", "3s");
  record(chat.messages);
  const streams = [await httpStream(server, { text: "…" }), await httpStream(server)];
  for (const stream of streams) await stream.piece("Half");
  await expect.poll(() => textsOf(chat)).toEqual(["Half", "Half"]);
  await server.call("bob", "recall", { chat: "user:alice", seq: 2 });
  await expect.poll(chat.messages.get).toMatchObject([{ interrupted: true }, { recalled: true }]);
  expect(textsOf(chat)).toEqual(["…", undefined]);
  expect(chat.messages.get().filter(({ streaming }) => streaming)).toEqual([]);
});

test("a stream that replays as recalled never shows as streaming", async () => {
  const { server, proxy, wire, chat, goOffline } = await scene();
  record(chat.messages);
  await goOffline();
  await httpStream(server);
  await server.call("bob", "recall", { chat: "user:alice", seq: 1 });
  wire.hold(({ type }) => type === "recalled");
  proxy.restore();
  await expect.poll(chat.messages.get).toMatchObject([{ recalled: true }]);
  expect(chat.messages.get()[0]).not.toHaveProperty("streaming");
});

test("of more streams than a connection follows, the newest are followed, and the others as those end", async () => {
  const { server, alice, chat } = await scene("--stream-timeout", "120s");
  const streams = [];
  for (const text of numbered(alice.limits.followedStreams + 1)) {
    streams.push(await httpStream(server));
    await streams.at(-1)!.piece(text);
  }
  await waitFor(() => chat.summary.get()?.lastSeq === streams.length);
  record(chat.messages);
  await expect.poll(() => textsOf(chat)).toEqual([undefined, ...numbered(streams.length).slice(1)]);
  await streams.at(-1)!.close("Done");
  await expect.poll(() => textsOf(chat)[0]).toBe("1");
});

test("a stream on show is asked for again when others have pushed it off the connection", async () => {
  const { server, alice, chat } = await scene("--stream-timeout", "120s");
  const first = await httpStream(server);
  const quotes = record(chat.message(first.seq));
  for (const text of numbered(alice.limits.followedStreams)) {
    const { seq, piece } = await httpStream(server);
    await piece(text);
    const unsubscribe = chat.message(seq).subscribe(() => {});
    await waitFor(() => chat.message(seq).get()?.text === text);
    unsubscribe();
  }
  await first.piece("Still here");
  await expect.poll(() => quotes.at(-1)?.text).toBe("Still here");
});
