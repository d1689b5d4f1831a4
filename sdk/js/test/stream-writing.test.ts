import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { sqliteStorage, type StreamSource } from "../src/node.js";
import { PieceBudget } from "../src/stream/pieces.js";
import { connectDevice, numbered, openDevice, say, scratchFile, startServer, textsOf } from "./support/clients.js";
import { manualStream } from "./support/streams.js";
import { record, tappedDevice } from "./support/windows.js";

/** Alice's messages to bob as the server has them, without the fields that every message has. */
async function stored(server: Server) {
  const { messages } = await server.call("bob", "history", { chat: "user:alice", limit: 1000 });
  return messages.map(({ seq, at, from, id, ...content }) => content);
}

async function scene(...args: string[]) {
  const device = await tappedDevice(await startServer(...args));
  const reader = (await connectDevice(device.server, "bob")).chat("user:alice");
  const pieces = () => device.wire.sent.filter(({ type }) => type === "stream");
  return { ...device, chat: device.alice.chat("user:bob"), reader, read: record(reader.messages), pieces };
}

/** A source that gives one piece and then waits for ever, and tells whether it was told to stop. */
function endless() {
  const pieces = ["So"];
  const source = {
    wasStopped: false,
    [Symbol.asyncIterator]: () => ({
      next: () => (pieces.length ? Promise.resolve({ value: pieces.pop()! }) : new Promise<never>(() => {})),
      return: async () => ({ done: (source.wasStopped = true) as true, value: undefined }),
    }),
  };
  return source;
}

test("a reply appears piece by piece, and is stored twice and not as edited", async () => {
  const { server, alice, chat, reader } = await scene();
  const content = { mentions: ["bob"], data: { model: "m" } };
  const stream = await manualStream(chat, { placeholder: "Thinking…", ...content });
  await expect.poll(() => textsOf(reader)).toEqual(["Thinking…"]);
  stream.write("The");
  await expect.poll(reader.messages.get).toMatchObject([{ text: "The", streaming: true }]);
  stream.write(" answer");
  await expect.poll(() => textsOf(reader)).toEqual(["The answer"]);
  stream.write(" is 42.");
  stream.finish();
  const closed = await stream.closed;
  expect([closed.seq, (await closed.stored).rev]).toEqual([1, 0]);
  expect(await stored(server)).toEqual([{ text: "The answer is 42.", ...content }]);
  const fresh = record((await connectDevice(server, "bob")).chat("user:alice").messages);
  await expect.poll(() => fresh.at(-1)).toHaveLength(1);
  await expect.poll(reader.messages.get).toEqual(fresh.at(-1));
  const { events } = (await server.post(server.token("bob"), "events", { after: "oldest" })).json;
  expect(events.map(({ type }) => type).filter((type) => type !== "updated")).toEqual(["message", "edited"]);
  expect(alice.outbox.get()).toEqual([]);
});

test("every kind of source gives the same message", async () => {
  const { server, chat } = await scene();
  const pieces = ["a", "", "b\ud83d", "\udc4b", "\ud83d"];
  const sources: StreamSource[] = [
    pieces,
    (async function* () {
      yield* pieces;
    })(),
    new ReadableStream<string>({ start: (to) => (pieces.forEach((piece) => to.enqueue(piece)), to.close()) }),
    (writer) => pieces.forEach((piece) => writer.write(piece)),
  ];
  for (const source of sources) await (await chat.stream(source)).stored;
  expect(await stored(server)).toEqual(sources.map(() => ({ text: "ab👋\ufffd" })));
  await expect(chat.stream(7 as never)).rejects.toMatchObject({ code: "invalid" });
  await expect(chat.stream(pieces, { id: "x".repeat(118) })).rejects.toMatchObject({ code: "invalid" });
  expect(await stored(server)).toHaveLength(sources.length);
});

test("a piece never ends in half of a character, and waits for the answer to the one before", async () => {
  const { chat, reader, wire, pieces } = await scene();
  const stream = await manualStream(chat);
  await waitFor(() => reader.messages.get().length && !chat.messages.get().some(({ state }) => state === "pending"));
  wire.hold(({ type, id }) => type === "ok" && pieces().some((piece) => piece.id === id));
  stream.write("Hi \ud83d");
  await expect.poll(() => textsOf(reader)).toEqual(["Hi "]);
  for (const piece of ["\udc4b", " there"]) stream.write(piece);
  await waitFor(() => wire.held.length);
  expect(pieces()).toHaveLength(1);
  wire.release();
  await expect.poll(() => pieces().map(({ text }) => text)).toEqual(["Hi ", "Hi 👋 there"]);
});

test("a silent writer repeats its last piece, and outlasts the timeout", async () => {
  const { server, chat, pieces } = await scene("--stream-timeout", "3s");
  const stream = await manualStream(chat);
  await waitFor(() => pieces().length > 4);
  expect(new Set(pieces().map(({ text }) => text))).toEqual(new Set([""]));
  expect(await stored(server)).toEqual([{ streaming: true }]);
  stream.finish();
  await stream.closed;
});

test("offline it gathers the text, and closes once the send is stored", async () => {
  const { server, proxy, chat, goOffline } = await scene();
  const lists = record(chat.messages);
  await goOffline();
  const closed = chat.stream(["Late", " answer"], { placeholder: "…" });
  await expect.poll(chat.messages.get).toMatchObject([{ text: "…", streaming: true, state: "pending" }]);
  proxy.restore();
  await (
    await closed
  ).stored;
  expect(await stored(server)).toEqual([{ text: "Late answer" }]);
  expect(lists.flat().filter(({ rev }) => rev !== undefined)).toEqual([]);
});

test("the closing edit is durable, and completes a stream that timed out while the writer was away", async () => {
  const path = scratchFile();
  const server = await startServer("--stream-timeout", "1s");
  const { alice, goOffline } = await tappedDevice(server, { storage: sqliteStorage(path) });
  const chat = alice.chat("user:bob");
  const stream = await manualStream(chat);
  await waitFor(() => chat.summary.get()?.lastSeq);
  await goOffline();
  await expect.poll(() => stored(server)).toEqual([{ interrupted: true }]);
  stream.write("Whole");
  stream.finish();
  await stream.closed;
  await alice.close();
  await connectDevice(server, "alice", { storage: sqliteStorage(path) });
  await expect.poll(() => stored(server)).toEqual([{ text: "Whole" }]);
});

test("a source that throws leaves its text marked as interrupted", async () => {
  const { server, chat, reader } = await scene();
  const failure = new Error("The model is down");
  function* failing(...pieces: string[]) {
    yield* pieces;
    throw failure;
  }
  await expect(chat.stream(failing("Half"))).rejects.toBe(failure);
  await expect(chat.stream(failing(), { placeholder: "…" })).rejects.toBe(failure);
  await expect.poll(() => stored(server)).toEqual([{ text: "Half", interrupted: true }, { interrupted: true }]);
  await expect.poll(reader.messages.get).toMatchObject([{ interrupted: true }, { interrupted: true }]);
});

test("text past the limit closes the message with what fits beside its data", async () => {
  const { server, alice, chat } = await scene();
  const data = { a: 1 };
  let wasStopped = false;
  function* flood() {
    try {
      for (;;) yield "👋".repeat(1000);
    } finally {
      wasStopped = true;
    }
  }
  await expect(chat.stream(flood(), { data })).rejects.toMatchObject({ code: "too_large" });
  const text = "👋".repeat(Math.floor((alice.limits.contentBytes - JSON.stringify(data).length) / 4));
  await expect.poll(() => stored(server)).toEqual([{ text, data, interrupted: true }]);
  expect(wasStopped).toBe(true);
});

test("a source that gives nothing has its message recalled", async () => {
  const { server, chat } = await scene();
  await (
    await chat.stream([""], { placeholder: "…" })
  ).stored;
  expect(await stored(server)).toEqual([{ recalled: true }]);
});

test.each([
  ["not_found", (server: Server) => server.admin("recall", { chat: "group:g", seq: 1 })],
  ["forbidden", (server: Server) => server.admin("group.update", { chat: "group:g", writers: "none" })],
])("a piece that is refused with %s stops the source", async (code, interfere) => {
  const { server, alice, pieces } = await scene("--stream-timeout", "6s");
  await server.admin("group.create", { group: "g", members: ["alice"] });
  const source = endless();
  const refused = expect(alice.chat("group:g").stream(source)).rejects.toMatchObject({ code });
  await waitFor(() => pieces().length);
  await interfere(server);
  await refused;
  await expect.poll(() => source.wasStopped).toBe(true);
  expect(alice.outbox.get()).toEqual([]);
});

test("a refused beginning, or the client's end, stops the source too", async () => {
  const { alice, chat, pieces } = await scene();
  const [unwanted, cutShort] = [endless(), endless()];
  await expect(alice.chat("group:none").stream(unwanted)).rejects.toMatchObject({ code: "not_found" });
  expect(alice.outbox.get()).toEqual([]);
  const closed = expect(chat.stream(cutShort)).rejects.toMatchObject({ code: "closed" });
  await waitFor(() => pieces().length);
  await alice.close();
  await closed;
  await expect.poll(() => [unwanted.wasStopped, cutShort.wasStopped]).toEqual([true, true]);
});

test("a repeat under the same id completes a reply that was left open, and changes none that was completed", async () => {
  const server = await startServer();
  const options = { id: "reply-1", placeholder: "…" };
  const crashing = await connectDevice(server, "alice");
  (await manualStream(crashing.chat("user:bob"), options)).write("A long first attempt");
  await waitFor(() => crashing.chats.get()[0]?.lastSeq);
  await crashing.close();

  const alice = await connectDevice(server, "alice");
  const chat = alice.chat("user:bob");
  const lists = record(chat.messages);
  for (const source of [["Second"], ["Second"], ["Third"], []]) {
    const closed = await chat.stream(source, options);
    expect([closed.seq, (await closed.stored).rev]).toEqual([1, 0]);
  }
  await expect(chat.stream(() => Promise.reject(new Error("Down")), options)).rejects.toThrow("Down");
  await expect.poll(alice.outbox.get).toEqual([]);
  expect(await stored(server)).toEqual([{ text: "Second" }]);
  expect(new Set(lists.flat().map(({ text }) => text))).not.toContain("Third");
});

test("a repeat finds the first run's closing edit still in the outbox", async () => {
  const server = await startServer();
  const path = scratchFile();
  const { alice, goOffline } = await tappedDevice(server, { storage: sqliteStorage(path) });
  const stream = await manualStream(alice.chat("user:bob"), { id: "reply-1" });
  await waitFor(() => alice.chats.get()[0]?.lastSeq);
  await goOffline();
  stream.write("First");
  stream.finish();
  await stream.closed;
  await alice.close();

  const restarted = await openDevice(server, "alice", { storage: sqliteStorage(path) });
  await (
    await restarted.chat("user:bob").stream(["Second"], { id: "reply-1" })
  ).stored;
  expect(await stored(server)).toEqual([{ text: "First" }]);
  await expect.poll(restarted.outbox.get).toEqual([]);
});

test("a repeat completes a reply whose source had thrown, which then counts as an edit", async () => {
  const { server, alice, chat } = await scene();
  const failing = () => Promise.reject(new Error("Down"));
  for (let run = 0; run < 2; run++) await expect(chat.stream(failing, { id: "r" })).rejects.toThrow("Down");
  await (
    await chat.stream(["Whole"], { id: "r" })
  ).stored;
  expect(await stored(server)).toEqual([{ text: "Whole", rev: 1 }]);
  expect(alice.outbox.get()).toEqual([]);
});

test("a long text takes more of the streams' budget, as it does of the rate limit", () => {
  const budget = new PieceBudget();
  const startedAt = performance.now();
  budget.reserve(48 * 1024, 2);
  expect(budget.reserve(0, 2) + performance.now() - startedAt).toBeGreaterThanOrEqual(3999);
});

test("100 streams at once take no more than half of the rate limit", async () => {
  const server = await startServer();
  await server.restart({ args: [] });
  const { alice, wire } = await tappedDevice(server);
  const chat = alice.chat("user:bob");
  const startedAt = performance.now();
  const streams = await Promise.all(numbered(100).map(() => manualStream(chat)));
  const pieces = () => wire.sent.filter(({ type }) => type === "stream");
  await waitFor(() => {
    for (const stream of streams) stream.write(".");
    return pieces().length >= 150;
  });
  expect(pieces().length).toBeLessThanOrEqual(1 + ((performance.now() - startedAt) / 1000) * 50);
  expect(new Set(pieces().map(({ seq }) => seq)).size).toBe(100);
  expect(await say(chat, "Meanwhile")).toMatchObject({ seq: 101 });
  for (const stream of streams) stream.finish();
  await Promise.all(streams.map(async ({ closed }) => (await closed).stored));
  expect((await stored(server)).filter(({ streaming, interrupted }) => streaming || interrupted)).toEqual([]);
});
