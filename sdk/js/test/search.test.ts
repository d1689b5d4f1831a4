import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { memoryStorage, webSocketTransport, type Search, type Transport } from "../src/node.js";
import { MAX_SEARCH_REQUESTS } from "../src/tuning.js";
import { connectDevice, fromTo, numbered, sendAll, startServer } from "./support/clients.js";
import { record, tappedDevice } from "./support/windows.js";

const textsIn = (search: Search) => search.get().results.map(({ text }) => text);
const expectTexts = (search: Search, texts: string[]) => expect.poll(() => textsIn(search)).toEqual(texts);
const untilLoaded = (search: Search) => waitFor(() => !search.get().loading);
const untilIndexed = (server: Server) =>
  waitFor(async () => !(await server.call("alice", "search", { text: "lunch" })).behind);

/** Bob has written "Lunch 1" and so on to Alice, and the index has them. */
async function lunches(count: number) {
  const server = await startServer();
  await sendAll(server, fromTo("bob", "alice", numbered(count, "Lunch ")));
  await untilIndexed(server);
  return server;
}

/** A real transport that changes each answer to a search, to give what only a large or a busy server would. */
function changingAnswers(change: (answer: any) => object): Transport {
  return (url, events) => {
    const changed = (text: string) => JSON.parse(text).map((frame: any) => (frame.results ? change(frame) : frame));
    return webSocketTransport(url, { ...events, message: (text) => events.message(JSON.stringify(changed(text))) });
  };
}

test("a search pages from the newest, keeps to a chat or an author, and stores nothing", async () => {
  const server = await lunches(5);
  await server.call("alice", "send", { chat: "user:carol", text: "一起吃午饭, lunchtime?" });
  await untilIndexed(server);
  const storage = memoryStorage();
  const { alice, wire } = await tappedDevice(server, { storage });
  const search = alice.search({ text: "lunch", limit: 3 });
  await alice.query({ type: "unread" });
  expect(wire.sent.filter(({ type }) => type === "search")).toEqual([]);

  const states = record(search);
  await expectTexts(search, ["一起吃午饭, lunchtime?", "Lunch 5", "Lunch 4"]);
  expect(states.map(({ loading, hasMore }) => [loading, hasMore])).toEqual([
    [true, false],
    [false, true],
  ]);
  const [first] = search.get().results;
  expect(first).toMatchObject({ chat: "user:carol", seq: 1, from: "alice" });
  while (search.get().hasMore) {
    search.loadMore();
    await untilLoaded(search);
  }
  expect(textsIn(search).slice(3)).toEqual(["Lunch 3", "Lunch 2", "Lunch 1"]);
  expect(search.get().results[0]).toBe(first);
  expect(JSON.stringify(await storage.scan({ prefix: "" }))).not.toContain("Lunch 1");

  for (const options of [{ text: "午" }, { text: "lunch", chat: "user:carol" }, { text: "lunch", from: "alice" }]) {
    const narrow = alice.search(options);
    record(narrow);
    await expectTexts(narrow, ["一起吃午饭, lunchtime?"]);
  }
});

test("a result goes with a recall, an edit, a clear or leaving, and an edited one that still matches returns", async () => {
  const server = await lunches(4);
  await server.admin("group.create", { group: "team", members: ["alice", "bob"] });
  await server.call("bob", "send", { chat: "group:team", text: "Team lunch" });
  const { alice } = await tappedDevice(server);
  const search = alice.search({ text: "lunch" });
  record(search);
  await expectTexts(search, ["Team lunch", "Lunch 4", "Lunch 3", "Lunch 2", "Lunch 1"]);

  const asBob = (type: string, fields: object) => server.call("bob", type, { chat: "user:alice", ...fields });
  await asBob("recall", { seq: 3 });
  await asBob("edit", { seq: 2, text: "Dinner" });
  await asBob("edit", { seq: 1, text: "Late lunch" });
  await expectTexts(search, ["Team lunch", "Lunch 4", "Late lunch"]);
  await alice.chat("user:bob").clear(1);
  await expectTexts(search, ["Team lunch", "Lunch 4"]);
  await alice.chat("group:team").leave();
  await expectTexts(search, ["Lunch 4"]);
  await alice.close({ wipe: true });
  expect(textsIn(search)).toEqual([]);
});

test("an answer that a recall has overtaken never shows the recalled text", async () => {
  const server = await lunches(2);
  const { alice, wire } = await tappedDevice(server);
  wire.hold((frame) => frame.results);
  const search = alice.search({ text: "lunch" });
  const states = record(search);
  await waitFor(() => wire.held.length);
  await server.call("bob", "recall", { chat: "user:alice", seq: 2 });
  await waitFor(() => alice.chats.get()[0].last?.recalled);
  wire.release();
  await expectTexts(search, ["Lunch 1"]);
  expect(JSON.stringify(states)).not.toContain("Lunch 2");
});

test("a search goes on through empty pages, but only so far until the app asks for more", async () => {
  const server = await lunches(MAX_SEARCH_REQUESTS + 2);
  const transport = changingAnswers((answer) => ({
    ...answer,
    results: answer.results.filter(({ seq }) => seq === 1),
  }));
  const alice = await connectDevice(server, "alice", { transport });
  const search = alice.search({ text: "lunch", limit: 1 });
  record(search);
  await untilLoaded(search);
  expect(search.get()).toMatchObject({ results: [], hasMore: true });
  search.loadMore();
  await expectTexts(search, ["Lunch 1"]);
});

test("while the index is behind a search asks again, and its results stay on show", async () => {
  let answers = 0;
  const transport = changingAnswers((answer) =>
    ++answers <= 2 ? { ...answer, results: answer.results.slice(1), behind: true } : { ...answer, truncated: true },
  );
  const alice = await connectDevice(await lunches(2), "alice", { transport });
  const search = alice.search({ text: "lunch" });
  const states = record(search);
  await expectTexts(search, ["Lunch 2", "Lunch 1"]);
  expect(states.slice(1)).toMatchObject([
    { loading: false, behind: true, truncated: false },
    { loading: false, behind: false, truncated: true },
  ]);
  expect(states[2].results[1]).toBe(states[1].results[0]);
});

test("a search is not behind for messages that were sent after it began", async () => {
  const transport = changingAnswers((answer) => ({ ...answer, behind: true, behindMs: 100 }));
  const alice = await connectDevice(await lunches(1), "alice", { transport });
  const search = alice.search({ text: "lunch" });
  const states = record(search);
  await waitFor(() => states.length === 3);
  expect(states.slice(1)).toMatchObject([{ behind: true }, { behind: false }]);
});

test("a search tells why it failed, and one that began offline is answered once the client is back", async () => {
  const { alice, proxy, goOffline } = await tappedDevice(await lunches(1));
  for (const [options, code] of [
    [{ text: "午".repeat(86) }, "too_large"],
    [{ text: "" }, "invalid"],
    [{ text: "lunch", chat: "group:strangers" }, "not_found"],
  ] as const) {
    const refused = alice.search(options);
    record(refused);
    await expect.poll(refused.get).toMatchObject({ loading: false, error: { code } });
  }

  await goOffline();
  const search = alice.search({ text: "lunch" });
  record(search);
  await expect.poll(() => search.get().error?.code).toBe("offline");
  proxy.restore();
  await expectTexts(search, ["Lunch 1"]);
  expect(search.get().error).toBeUndefined();
});
