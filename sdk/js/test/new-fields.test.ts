// Fields and writes that the core knows nothing about. `labels`, `topic`, `stars` and `star` stand for any of them.

import { describe, expect, test, vi } from "vitest";
import type { Options, Write } from "../src/node.js";
import { Exchange } from "./support/exchange.js";
import { range } from "./support/windows.js";

vi.mock("../src/frames.generated.js", async (importOriginal) => {
  const generated = await importOriginal<any>();
  return { ...generated, WRITE_FIELDS: { ...generated.WRITE_FIELDS, star: ["chat", "seq", "on"] } };
});

const [BOB, CAROL] = ["user:bob", "user:carol"];
const stored = (seq: number, fields = {}) => ({
  seq,
  at: 1000 + seq,
  from: "bob",
  id: `m${seq}`,
  text: `${seq}`,
  ...fields,
});
const updated = (pos: number, set: object, seq?: number) => ({ type: "updated", pos, chat: BOB, seq, set });

/** Alice's device at `pos` 500. Her chat with bob has a `topic`, and `count` messages that each have `stars`. */
async function device(count = 3, options: Partial<Options> = {}) {
  const exchange = await Exchange.start(options);
  const history = range(1, count).map((seq) => stored(seq, { stars: seq }));
  const counters = { firstSeq: 1, lastSeq: count, readSeq: 0, unread: count };
  const entry = { chat: BOB, ...counters, lastPos: 400, last: history.at(-1), topic: "Tea" };
  const chats = [{ chat: CAROL, ...counters, lastPos: 450 }, entry];
  await exchange.play(
    { server: { chats, history: { [BOB]: history } } },
    { connect: { welcome: { cursor: { pos: 500, at: 1500 } } } },
  );
  const chat = () => exchange.bida.chat(BOB);
  const summary = (): any => chat().summary.get();
  const messages = (): readonly any[] => chat().messages.get();
  return { exchange, entry, history, chat, summary, messages };
}

describe("a chat's unknown fields", () => {
  test("show in its summary, and the store's own do not", async () => {
    const { summary } = await device();
    const last = expect.objectContaining({ stars: 3 });
    expect(summary()).toEqual({
      chat: BOB,
      firstSeq: 1,
      lastSeq: 3,
      readSeq: 0,
      unread: 3,
      muted: false,
      last,
      topic: "Tea",
    });
  });

  test("are replaced whole or removed by `updated`, which moves nothing in the list", async () => {
    const { exchange, summary } = await device();
    await exchange.play({ push: [updated(501, { labels: { a: 1, b: null }, count: 0 })] });
    expect(summary()).toMatchObject({ topic: "Tea", labels: { a: 1, b: null }, count: 0 });
    await exchange.play({ push: [updated(502, { labels: { c: 2 }, topic: null })] }, { acked: 502 });
    expect(summary().labels).toEqual({ c: 2 });
    expect(summary()).not.toHaveProperty("topic");
    expect(exchange.bida.chats.get().map(({ chat }) => chat)).toEqual([CAROL, BOB]);
  });

  test("outlast other events and a restart", async () => {
    const { exchange, summary } = await device();
    const events = [
      updated(501, { labels: [1] }),
      { type: "message", pos: 502, chat: BOB, ...stored(4) },
      { type: "muted", pos: 503, chat: BOB, on: true },
      { type: "group", pos: 504, chat: BOB, name: "Bob" },
      { type: "recalled", pos: 505, chat: BOB, seq: 4, from: "bob", by: "bob" },
    ];
    await exchange.play({ push: events }, { restart: true });
    expect(summary()).toMatchObject({ topic: "Tea", labels: [1], muted: true, lastSeq: 4 });
  });

  test("are those of the entry after it is loaded again", async () => {
    const { exchange, entry, summary } = await device();
    await exchange.play(
      { server: { chats: [{ ...entry, topic: "Coffee" }] } },
      { push: [updated(501, { labels: [1] }), { type: "invalidated", pos: 502, chat: BOB }] },
    );
    expect(summary().topic).toBe("Coffee");
    expect(summary()).not.toHaveProperty("labels");
  });

  test("do not list a chat that the device does not know, until its entry says so", async () => {
    const { exchange } = await device();
    await exchange.play({ push: [{ ...updated(501, { topic: "Lost" }), chat: "group:gone" }] }, { acked: 501 });
    expect(exchange.bida.chats.get().map(({ chat }) => chat)).toEqual([CAROL, BOB]);
  });
});

describe("a message's unknown fields", () => {
  test("come from pages, messages and edits, follow `updated`, and outlast a restart", async () => {
    const { exchange, summary, messages } = await device();
    const events = [
      { type: "message", pos: 501, chat: BOB, ...stored(4, { stars: 4, labels: ["a"] }) },
      { type: "edited", pos: 502, chat: BOB, seq: 1, rev: 1, text: "new", labels: ["b"] },
      { type: "reacted", pos: 503, chat: BOB, seq: 1, from: "bob", emoji: "👍", on: true },
      updated(504, { stars: null }, 2),
      updated(505, { stars: 9 }, 4),
    ];
    await exchange.play({ follow: BOB }, { push: events });
    const live = messages();
    expect(live.map(({ stars, labels }) => [stars, labels])).toEqual([
      [1, ["b"]],
      [undefined, undefined],
      [3, undefined],
      [9, ["a"]],
    ]);
    const shown = { key: "bob\nm1", chat: BOB, mine: false, state: "sent" };
    const changed = { text: "new", rev: 1, reactions: { "👍": ["bob"] }, stars: 1, labels: ["b"] };
    expect(live[0]).toEqual({ ...shown, ...stored(1, changed) });

    await exchange.play({ restart: true }, { follow: BOB });
    expect(messages()).toEqual(live);
    expect(summary().last).toEqual(live[3]);
    expect(summary()).not.toHaveProperty("stars");
  });

  test("reach the handler, and show on a send that is still in the outbox", async () => {
    const { exchange, summary } = await device();
    await exchange.play(
      { push: [{ type: "message", pos: 501, chat: BOB, ...stored(4, { stars: 4 }) }] },
      { expect: { handled: [{ seq: 4, stars: 4 }] } },
      { write: { type: "send", chat: BOB, text: "Hi", labels: ["a"] } },
    );
    expect(summary().last).toMatchObject({ state: "pending", labels: ["a"] });
  });

  test("go with a recall, and a later `updated` brings none back", async () => {
    const { exchange, summary, messages } = await device();
    const recalled = { type: "recalled", pos: 501, chat: BOB, seq: 3, from: "bob", by: "bob" };
    const replayedEdit = { type: "edited", pos: 503, chat: BOB, seq: 2, rev: 1, recalled: true, labels: ["a"] };
    await exchange.play({ follow: BOB }, { push: [recalled, updated(502, { stars: 7 }, 3), replayedEdit] });
    await exchange.play({ restart: true }, { follow: BOB });
    expect(messages()).toMatchObject([{ stars: 1 }, { recalled: true }, { recalled: true }]);
    expect(JSON.stringify([messages().slice(1), summary().last])).not.toMatch(/stars|labels/);
  });

  test("follow `updated` in a window and a quote that the store does not hold", async () => {
    const { exchange, chat } = await device(300);
    const [window, quote] = [chat().window({ around: 10 }), chat().message(150)];
    for (const live of [window.messages, quote]) live.subscribe(() => {});
    await exchange.settle();
    const before = window.messages.get();
    await exchange.play({ push: [updated(501, { stars: 0 }, 10), updated(502, { stars: 0 }, 150)] });
    const changed = window.messages.get().filter((message, index) => message !== before[index]);
    expect([...changed, quote.get()]).toMatchObject([10, 150].map((seq) => ({ seq, stars: 0 })));
  });

  test("follow `updated` in the list's `last` after its message was pruned", async () => {
    const { exchange, summary } = await device(3, { maxStoredMessages: 1 });
    await exchange.play({ push: [{ type: "message", pos: 501, chat: CAROL, ...stored(4) }] });
    await exchange.play({ push: [updated(502, { stars: 0 }, 3)] });
    expect(summary().last.stars).toBe(0);
  });
});

test("`updated` cannot set what the SDK itself interprets", async () => {
  const { exchange, summary, messages } = await device();
  await exchange.play({ follow: BOB });
  const before = [summary(), messages()];
  const ofChat = { lastSeq: 9, unread: null, last: null, name: "x", muted: true, listed: false, pending: 1 };
  const ofMessage = { seq: 9, text: null, recalled: true, reactions: { a: [] }, from: "x", state: "x", key: "x" };
  await exchange.play({ push: [updated(501, ofChat), updated(502, ofMessage, 3)] }, { acked: 502 });
  expect([summary(), messages()]).toEqual(before);
});

// The answer holds the first event's value. The second event sets another field, and the third a later value.
describe.each([
  ["ahead of the events that it includes", 0],
  ["in its place among the events", 1],
  ["behind events that it does not include", 3],
])("an answer that comes %s", (_when, eventsAhead) => {
  async function race(exchange: Exchange, type: string, answer: object, events: object[]) {
    const { id } = exchange.peer.unanswered.find((query) => query.type === type);
    const others = exchange.peer.unanswered.filter((query) => query.id !== id);
    expect(others.map((query) => query.type)).not.toContain(type);
    await exchange.play(
      { push: events.slice(0, eventsAhead) },
      { push: [{ type: "ok", id, head: 502, ...answer }] },
      { push: events.slice(eventsAhead) },
      { server: { silent: false } },
    );
  }
  const changes = (seq?: number) =>
    [{ stars: 10 }, { labels: ["a"] }, { stars: 20 }].map((set, index) => updated(502 + index, set, seq));
  const latest = { stars: 20, labels: ["a"] };

  test("leaves a chat with its latest fields", async () => {
    const { exchange, entry, summary } = await device();
    await exchange.play(
      { server: { silent: true, chats: [{ ...entry, ...latest }] } },
      { push: [{ type: "invalidated", pos: 501, chat: BOB }] },
    );
    await race(exchange, "chats", { chats: [{ ...entry, stars: 10 }] }, changes());
    expect(summary()).toMatchObject(latest);
  });

  test("leaves a message with its latest fields", async () => {
    const { exchange, chat, history } = await device(300);
    await exchange.play({ follow: BOB }, { push: [updated(501, {})] }, { server: { silent: true } });
    const quote = chat().message(10);
    quote.subscribe(() => {});
    await exchange.settle();
    Object.assign(history[9], latest);
    await race(exchange, "history", { messages: [stored(10, { stars: 10 })], more: true }, changes(10));
    expect(quote.get()).toMatchObject(latest);
  });
});

test("a new write about a message waits in the outbox, changes nothing on show, and costs no query", async () => {
  const { exchange, summary, messages } = await device();
  await exchange.play({ follow: BOB });
  const before = [summary(), messages()];
  const star = { type: "star", id: "s1", chat: BOB, seq: 3, on: true };
  await exchange.bida.write(star as unknown as Write);
  expect([summary(), messages()]).toEqual(before);

  await exchange.play({ restart: true }, { connect: {} }, { sent: [{ ...star, sentAt: 1003 }] });
  const framesBefore = exchange.peer.frames.length;
  await exchange.play({ push: [{ type: "ok", id: "s1" }] });
  expect(exchange.bida.outbox.get()).toEqual([]);
  expect(exchange.peer.frames).toHaveLength(framesBefore);
});
