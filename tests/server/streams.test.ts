import { beforeAll, describe, expect, test } from "vitest";
import { deleteUser, eventsAfter, follow, inBothSizes, isInFolder, KIB, largeGroup, ofType } from "./support/index.js";
import {
  outline,
  overBothTransports,
  ownScene,
  piecesOf,
  pluck,
  range,
  setRole,
  sharedScene,
} from "./support/index.js";
import { askAll, namesOf, shownText, traceTo, waitFor, waitForText, withoutCursor } from "./support/index.js";
import type { Connection, Scene, StreamName, User } from "./support/index.js";

const PATIENT = { flags: { "--stream-timeout": "10m" } };
const MOST_FOLLOWED = 32;
const INTERRUPTED = { streaming: null, interrupted: true };

const scene = sharedScene(PATIENT);

async function open(writer: User, chat: string, fields?: object): Promise<StreamName> {
  return { chat, seq: (await writer.must("send", { chat, streaming: true, ...fields })).seq };
}
const write = (writer: User, stream: StreamName, text: string) => writer.must("stream", { ...stream, text });
const follower = async (user: User, stream: StreamName) => follow(await user.connect({ autoAck: true }), stream);

/** A stream that a bot has opened in a group with Mei. */
async function openReply(where: Scene = scene, fields?: object) {
  const [bot, mei] = where.users("bot", "mei");
  const chat = await where.group([mei, bot]);
  return { bot, mei, chat, stream: await open(bot, chat, fields) };
}

/** The message without what differs from run to run. */
async function stored(user: User, { chat, seq }: StreamName): Promise<object> {
  const [{ at, id, from, seq: _, ...rest }] = await user.history(chat, { after: seq - 1, limit: 1 });
  return rest;
}

/** Writes a piece, and returns once the witness shows it and `other` has received all that was sent to it by then. */
async function writePast(writer: User, stream: StreamName, text: string, witness: Connection, other: Connection) {
  await write(writer, stream, text);
  await waitForText(witness, stream, text);
  await other.request("unread");
}

overBothTransports(scene, () => {
  test("a reply appears piece by piece on every device that follows it, under each user's name for the chat", async () => {
    const [bot, mei] = scene.users("bot", "mei");
    const stream = await open(bot, mei.chat);
    const forMei = { chat: bot.chat, seq: 1 };
    expect(await stored(mei, forMei)).toEqual({ streaming: true });
    const devices = [
      [await follower(mei, forMei), forMei],
      [await follower(mei, forMei), forMei],
      [await follower(bot, stream), stream],
    ] as const;
    const idle = await mei.connect();
    for (const text of ["The", "The 答案\0", "The 答案\0 👍"]) {
      await write(bot, stream, text);
      for (const [device, name] of devices) await waitForText(device, name, text);
    }
    for (const [device, name] of devices) {
      const [{ part }] = device.ofType("stream");
      expect(device.ofType("stream")).toEqual([
        { type: "stream", ...name, part, text: "The" },
        { type: "stream", ...name, part: part + 1, text: " 答案\0", append: true },
        { type: "stream", ...name, part: part + 2, text: " 👍", append: true },
      ]);
    }

    expect(await bot.must("edit", { ...stream, text: "The answer", baseRev: 0 })).toMatchObject({ rev: 0 });
    expect(withoutCursor(await idle.waitForFrame("edited"))).toEqual({
      type: "edited",
      ...forMei,
      rev: 0,
      text: "The answer",
    });
    expect(idle.ofType("stream")).toEqual([]);
    expect(await mei.inbox()).toMatchObject([{ type: "message", streaming: true }, { type: "edited" }]);
    expect(await stored(mei, forMei)).toEqual({ text: "The answer" });
  });

  test("after the closing edit a piece is a conflict, there is nothing to follow, and edits count from 1", async () => {
    const { bot, mei, stream } = await openReply();
    await bot.must("edit", { ...stream, text: "done" });
    expect(await bot.verdict("stream", { ...stream, text: "done and more" })).toBe("conflict");
    expect(await mei.must("stream.follow", stream)).toMatchObject({ streaming: false });
    expect(await bot.verdict("edit", { ...stream, text: "late", interrupted: true })).toBe("invalid");
    expect(await bot.must("edit", { ...stream, text: "better", baseRev: 0 })).toMatchObject({ rev: 1 });
    expect(await stored(mei, stream)).toEqual({ text: "better", rev: 1 });
  });

  test("a piece needs a message that is streaming, and `sentAt` must be its time", async () => {
    const { bot, chat, stream } = await openReply();
    const { seq } = await bot.send(chat, "plain");
    const [{ at }] = await bot.history(chat);
    expect(await bot.verdict("stream", { chat, seq, text: "plain and more" })).toBe("conflict");
    expect(await bot.verdict("edit", { chat, seq, text: "plain", interrupted: true })).toBe("invalid");
    for (const [type, fields] of Object.entries({ stream: { text: "a" }, "stream.follow": {} })) {
      expect(await bot.verdict(type, { chat, seq: seq + 1, ...fields })).toBe("not_found");
      expect(await bot.verdict(type, { ...stream, sentAt: at + 1, ...fields })).toBe("not_found");
      expect(await bot.must(type, { ...stream, sentAt: at, ...fields })).toMatchObject({ head: await bot.head() });
    }
  });

  test.each([[{ text: "The ans" }], [{}]])(
    "a writer gives up with %j, and a later edit removes the mark",
    async (content) => {
      const { bot, mei, stream } = await openReply(scene, { text: "Thinking…" });
      expect(await bot.verdict("edit", stream)).toBe("invalid");
      expect(await bot.must("edit", { ...stream, ...content, interrupted: true })).toMatchObject({ rev: 0 });
      expect(withoutCursor((await mei.inbox()).at(-1))).toEqual({
        type: "edited",
        ...stream,
        rev: 0,
        ...content,
        interrupted: true,
      });
      expect(await stored(mei, stream)).toEqual({ ...content, interrupted: true });
      await bot.must("edit", { ...stream, text: "The answer" });
      expect(await stored(mei, stream)).toEqual({ text: "The answer", rev: 1 });
    },
  );

  test("a piece holds 64 KiB, and no more", async () => {
    const { bot, mei, stream } = await openReply();
    const text = "\x01".repeat(64 * KIB);
    expect(await bot.verdict("stream", { ...stream, text: `${text}x` })).toBe("too_large");
    await write(bot, stream, text);
    const device = await follower(mei, stream);
    await waitForText(device, stream, text);
  });
});

describe("following", () => {
  test("a late joiner gets the text so far while the writer pauses, and then only what is new", async () => {
    const { bot, mei, stream } = await openReply(scene, { text: "Thinking…" });
    await write(bot, stream, "The answer");
    const device = await follower(mei, stream);
    await waitForText(device, stream, "The answer");
    await write(bot, stream, "The answer is 42");
    await waitForText(device, stream, "The answer is 42");
    expect(pluck(device.ofType("stream"), "text")).toEqual(["The answer", " is 42"]);
    expect(await stored(mei, stream)).toEqual({ text: "Thinking…", streaming: true });
  });

  test("a device that has dropped a frame asks again, gets the whole text, and no later frame twice", async () => {
    const { bot, mei, stream } = await openReply();
    const device = await follower(mei, stream);
    for (const text of ["a", "ab"]) {
      await write(bot, stream, text);
      await waitForText(device, stream, text);
    }
    await follow(device, stream);
    await write(bot, stream, "abc");
    await waitForText(device, stream, "abc");
    await device.request("unread");
    expect(device.ofType("stream").map(({ text, append }) => (append ? `+${text}` : text))).toEqual([
      "a",
      "+b",
      "ab",
      "+c",
    ]);
  });

  test("pieces that are lost, repeated or out of order never take text back or double it", async () => {
    const { bot, mei, stream } = await openReply();
    const device = await follower(mei, stream);
    await write(bot, stream, "one two three");
    await waitForText(device, stream, "one two three");
    const writer = await bot.connect();
    for (const text of ["one two", "one two three", "", "one", "one two three four five"]) {
      expect(await writer.request("stream", { ...stream, text })).toMatchObject({ type: "ok" });
    }
    await waitForText(device, stream, "one two three four five");
    expect(pluck(device.ofType("stream"), "text")).toEqual(["one two three", " four five"]);
  });

  test("a piece that changes earlier text replaces what is shown", async () => {
    const { bot, mei, stream } = await openReply();
    const device = await follower(mei, stream);
    for (const text of ["café", "cafè noir"]) {
      await write(bot, stream, text);
      await waitForText(device, stream, text);
    }
    expect(pluck(device.ofType("stream"), "append")).toEqual([undefined, undefined]);
  });

  test("a send, its pieces and its closing edit in one array are applied in their order", async () => {
    const [bot, mei] = scene.users("bot", "mei");
    const stream = { chat: mei.chat, seq: 1 };
    const writer = await bot.connect({ overtake: true });
    writer.send([
      { type: "send", id: "open", chat: mei.chat, streaming: true },
      { type: "stream", id: "piece", ...stream, text: "a" },
      { type: "edit", id: "close", ...stream, text: "ab" },
      { type: "stream", id: "piece", ...stream, text: "abc" },
    ]);
    await writer.until(() => writer.answers.length === 4);
    expect(writer.answers).toMatchObject([{ seq: 1 }, { type: "ok" }, { rev: 0 }, { code: "conflict" }]);
  });

  test("a back end streams as a user or as itself, and an admin follows without being a member", async () => {
    const { bot, chat, stream } = await openReply();
    const notice = await open(scene.admin, chat);
    const device = await follow(await follower(scene.admin, stream), notice);
    await scene.admin.must("stream", { ...stream, as: bot.name, text: "as the bot" });
    await write(scene.admin, notice, "as itself");
    await waitForText(device, stream, "as the bot");
    await waitForText(device, notice, "as itself");
  });

  test("a connection follows 32 streams, and past that loses the one that it asked for longest ago", async () => {
    const { bot, mei, chat } = await openReply();
    const streams = await Promise.all(range(0, MOST_FOLLOWED).map(() => open(bot, chat)));
    const [renewed, oldest] = streams;
    const [device, witness] = [await mei.connect(), await follower(mei, oldest)];
    for (const stream of [...streams.slice(0, -1), renewed, streams.at(-1)!]) await follow(device, stream);
    await writePast(bot, oldest, "lost", witness, device);
    const kept = streams.filter((stream) => stream !== oldest);
    await Promise.all(kept.map((stream) => write(bot, stream, `reply ${stream.seq}`)));
    for (const stream of kept) await waitForText(device, stream, `reply ${stream.seq}`);
    expect(piecesOf(device, oldest)).toEqual([]);
  });

  test("a new direct chat under a deleted one's name shows nothing of the old stream", async () => {
    const [bot, mei] = scene.users("bot", "mei");
    const stream = await open(bot, mei.chat);
    const old = await follower(bot, stream);
    await write(bot, stream, "a long and private answer");
    await waitForText(old, stream, "a long and private answer");
    await deleteUser(scene, mei);
    expect(await open(bot, mei.chat)).toEqual(stream);
    const device = await follower(bot, stream);
    await writePast(bot, stream, "new", device, old);
    expect(pluck(device.ofType("stream"), "text")).toEqual(["new"]);
    expect(old.ofType("stream")).toHaveLength(1);
  });
});

inBothSizes(scene, (makeGroup) => {
  test("a reader follows a moderator's reply, and a member who was away gets the two events", async () => {
    const [owner, bot, reader, away] = scene.users("owner", "bot", "reader", "away");
    const chat = await makeGroup([owner, bot, reader, away], { writers: "moderators" });
    await setRole(scene, chat, "moderator", [bot]);
    const head = await away.head();
    const stream = await open(bot, chat);
    const device = await follower(reader, stream);
    for (const text of ["The", "The answer"]) {
      await write(bot, stream, text);
      await waitForText(device, stream, text);
    }
    await bot.must("edit", { ...stream, text: "The answer is 42." });
    await device.waitForFrame("edited", { rev: 0 });
    expect(await eventsAfter(away, head)).toMatchObject([{ streaming: true }, { rev: 0, text: "The answer is 42." }]);
    expect(await away.entry(chat)).toMatchObject({ unread: 1, last: { text: "The answer is 42." } });
  });

  test("following ends for one who is removed or clears the message, and one who joins later cannot begin", async () => {
    const [owner, bot, removed, clearer, late] = scene.users("owner", "bot", "removed", "clearer", "late");
    const chat = await makeGroup([owner, bot, removed, clearer]);
    const stream = await open(bot, chat);
    const [witness, ofRemoved, ofClearer] = await Promise.all(
      [owner, removed, clearer].map((user) => follower(user, stream)),
    );
    await write(bot, stream, "public");
    for (const device of [ofRemoved, ofClearer]) await waitForText(device, stream, "public");

    await owner.must("group.remove", { chat, members: [removed.name] });
    await ofRemoved.waitForFrame("members");
    await writePast(bot, stream, "public, then private", witness, ofRemoved);
    await waitForText(ofClearer, stream, "public, then private");
    await clearer.must("clear", stream);
    await ofClearer.waitForFrame("invalidated");
    await writePast(bot, stream, "public, then private, then cleared", witness, ofClearer);
    expect([shownText(ofRemoved, stream), shownText(ofClearer, stream)]).toEqual(["public", "public, then private"]);

    await owner.must("group.add", { chat, members: [late.name] });
    for (const user of [removed, clearer, late]) expect(await user.verdict("stream.follow", stream)).toBe("not_found");
  });

  test("a recall ends a stream, and a device that asks afterwards gets none of its text", async () => {
    const [owner, bot, away] = scene.users("owner", "bot", "away");
    const chat = await makeGroup([owner, bot, away]);
    const stream = await open(bot, chat);
    await write(bot, stream, "something rude");
    await owner.must("recall", stream);
    for (const type of ["stream", "edit"])
      expect(await bot.verdict(type, { ...stream, text: "something ruder" })).toBe("not_found");
    expect(await stored(away, stream)).toEqual({ recalled: true });
    expect(outline(await eventsAfter(away, 0)).slice(-2)).toEqual(["message 1", "recalled 1"]);
    const device = await away.connect();
    expect((await device.request("stream.follow", stream)).streaming).toBeFalsy();
    await device.request("unread");
    expect(device.ofType("stream")).toEqual([]);
  });
});

test("a piece that is written right behind a removal reaches none of the removed members", async () => {
  const [bot, witness, ...removed] = scene.users("bot", "witness", ...range(1, 20).map(() => "removed"));
  const chat = await scene.group([bot, witness, ...removed]);
  const stream = await open(bot, chat);
  const [ofWitness, ...devices] = await Promise.all([witness, ...removed].map((user) => follower(user, stream)));
  await askAll(scene.server, [
    { type: "group.remove", chat, members: namesOf(removed) },
    { type: "stream", as: bot.name, ...stream, text: "private" },
  ]);
  await waitForText(ofWitness, stream, "private");
  await Promise.all(devices.map((device) => device.request("unread")));
  expect(devices.flatMap((device) => device.ofType("stream"))).toEqual([]);
});

test("a writer who loses the right to write cannot go on", async () => {
  const { bot, mei, chat, stream } = await openReply();
  const direct = await open(bot, mei.chat);
  await mei.must("group.update", { chat, writers: "moderators" });
  await mei.must("block", { user: bot.name, on: true });
  for (const name of [stream, direct]) expect(await bot.verdict("stream", { ...name, text: "more" })).toBe("forbidden");
  await mei.must("group.remove", { chat, members: [bot.name] });
  expect(await bot.verdict("stream", { ...stream, text: "more" })).toBe("not_found");
});

test("a stream in a large group costs a member who is away nothing", async () => {
  const [bot, away] = scene.users("bot", "away");
  const chat = await largeGroup(scene, [bot, away]);
  const sent = await bot.must("send", { chat, streaming: true });
  await write(bot, { chat, seq: 1 }, "The answer");
  await bot.must("edit", { chat, seq: 1, text: "The answer is 42." });
  expect(await traceTo(scene, bot, sent, away)).toMatchObject({ away: true });
});

test("an answer of 5 KB in 1,000 pieces leaves two events, and costs a follower bytes linear in its length", async () => {
  const [bot, mei] = scene.users("bot", "mei");
  const stream = await open(bot, mei.chat);
  const forMei = { chat: bot.chat, seq: 1 };
  const [writer, device] = [await bot.connect(), await follower(mei, forMei)];
  const words = range(1000, 1999).map((n) => `${n} `);
  let text = "";
  for (const word of words) await writer.request("stream", { ...stream, text: (text += word) });
  await waitForText(device, forMei, text);
  await writer.request("edit", { ...stream, text });
  await device.waitForFrame("edited");

  expect(writer.ofType("error")).toEqual([]);
  expect(pluck(device.ofType("stream"), "text").join("")).toBe(text);
  const MOST_FRAME_BYTES = 100;
  expect(device.texts.join("").length).toBeLessThan(2 * text.length + words.length * MOST_FRAME_BYTES);
  const inbox = await mei.inbox();
  expect(outline(inbox)).toEqual(["message 1", "edited 1"]);
  expect(JSON.stringify(inbox).length).toBeLessThan(text.length + KIB);
});

test("a stream goes on after a restart and after kill -9, with all of its text", async () => {
  const own = await ownScene(PATIENT);
  const { bot, mei, stream } = await openReply(own);
  let text = "before";
  await write(bot, stream, text);
  for (const restart of [() => own.server.restart(), () => own.crash()]) {
    await restart();
    const device = await follower(mei, stream);
    await write(bot, stream, (text += " and after"));
    await waitForText(device, stream, text);
  }
  expect(await bot.must("edit", { ...stream, text })).toMatchObject({ rev: 0 });
  expect(outline(await mei.inbox())).toEqual(["members", "message 1", "edited 1"]);
});

test("no piece reaches the data folder or the log", async () => {
  const own = await ownScene({ flags: { ...PATIENT.flags, "--log-level": "debug" } });
  const { bot, mei, stream } = await openReply(own, { text: "the placeholder" });
  const device = await follower(mei, stream);
  await write(bot, stream, "a passing thought");
  await waitForText(device, stream, "a passing thought");
  await bot.must("edit", { ...stream, text: "the final answer" });
  const onDisk = () =>
    ["the placeholder", "passing thought", "the final answer"].filter((text) => isInFolder(own.server.dataDir, text));
  for (const step of [() => own.server.kill(), () => own.server.restart()]) {
    await step();
    expect(onDisk()).toEqual(["the placeholder", "the final answer"]);
  }
  expect(own.server.logs).not.toContain("passing thought");
});

test("a stream that was open at kill -9 is interrupted, a whole timeout after the restart", async () => {
  const TIMEOUT_MS = 2000;
  const own = await ownScene({ flags: { "--stream-timeout": `${TIMEOUT_MS}ms` } });
  const { mei, stream } = await openReply(own);
  await own.server.kill();
  const killedAt = Date.now();
  await own.server.restart();
  const event = await (await mei.connect({ after: "oldest" })).waitForFrame("updated");
  expect(event).toMatchObject({ ...stream, set: INTERRUPTED });
  // On a machine that stalls, the first process may already have done it.
  if (event.at > killedAt) expect(event.at - killedAt).toBeGreaterThanOrEqual(TIMEOUT_MS);
  expect(await stored(mei, stream)).toEqual({ interrupted: true });
});

test("a timeout that is lowered with a restart holds for a stream that was open before", async () => {
  const own = await ownScene(PATIENT);
  const { mei, stream } = await openReply(own);
  await own.restartWith({ "--stream-timeout": "1s" });
  const device = await mei.connect({ after: "oldest" });
  expect(await device.waitForFrame("updated")).toMatchObject({ ...stream, set: INTERRUPTED });
});

// These wait for real timeouts, so they run side by side.
describe.concurrent("when the writer stops", () => {
  const TIMEOUT_MS = 3000;
  const hasty = sharedScene({ flags: { "--stream-timeout": `${TIMEOUT_MS}ms` } });
  const waitForInterruption = (user: User, stream: StreamName) =>
    waitFor(async () => "interrupted" in (await stored(user, stream)));

  // Filling a group is much work, which must not hold up the other tests' pieces.
  let large: { chat: string; users: User[] };
  beforeAll(async () => {
    const users = hasty.users("owner", "bot", "away");
    large = { chat: await largeGroup(hasty, users), users };
  });

  test("the message is marked as interrupted and keeps what it was sent with, and an edit still closes it", async () => {
    const [bot, mei] = hasty.users("bot", "mei");
    const [writer, device] = [await bot.connect(), await mei.connect()];
    expect(device.welcome!.limits.streamTimeoutMs).toBe(TIMEOUT_MS);
    const stream = { chat: mei.chat, seq: 1 };
    const forMei = { chat: bot.chat, seq: 1 };
    writer.send([
      { type: "send", id: "open", chat: mei.chat, text: "Thinking…", streaming: true },
      { type: "stream", id: "piece", ...stream, text: "The ans" },
    ]);
    const event = await device.waitForFrame("updated");
    expect(withoutCursor(event)).toEqual({ type: "updated", ...forMei, set: INTERRUPTED });
    expect(event.at - device.events[0].at).toBeGreaterThanOrEqual(TIMEOUT_MS);
    expect(await writer.waitForFrame("updated")).toMatchObject({ ...stream, set: INTERRUPTED });
    expect(await stored(mei, forMei)).toEqual({ text: "Thinking…", interrupted: true });
    expect(await bot.verdict("stream", { ...stream, text: "The answer" })).toBe("conflict");
    expect(await mei.must("stream.follow", forMei)).toMatchObject({ streaming: false });

    expect(await bot.must("edit", { ...stream, text: "The answer" })).toMatchObject({ rev: 0 });
    expect(await stored(mei, forMei)).toEqual({ text: "The answer" });
  });

  test("repeating an empty piece keeps a stream open past the timeout without any event, until that stops too", async () => {
    const { bot, mei, chat, stream } = await openReply(hasty);
    const writer = await bot.connect();
    const beat = async () =>
      expect(await writer.request("stream", { ...stream, text: "" })).toMatchObject({ type: "ok" });
    await beat();
    const silent = await open(bot, chat);
    await waitFor(async () => (await beat(), writer.ofType("updated")[0]));
    await beat();
    expect(outline(await mei.inbox())).toEqual(["members", "message 1", "message 2", `updated ${silent.seq}`]);
    await writer.waitForFrame("updated", { seq: stream.seq });
    expect(await stored(mei, stream)).toEqual({ interrupted: true });
  });

  test("a stream that was closed or recalled is not interrupted afterwards", async () => {
    const [bot, mei] = hasty.users("bot", "mei");
    const [writer, device] = [await bot.connect(), await mei.connect()];
    const chat = mei.chat;
    writer.send([
      ...range(1, 3).map((n) => ({ type: "send", id: `open${n}`, chat, streaming: true })),
      { type: "edit", id: "close", chat, seq: 1, text: "done" },
      { type: "recall", id: "recall", chat, seq: 2 },
    ]);
    await device.waitForFrame("updated", { seq: 3 });
    expect(outline(await mei.inbox()).slice(3)).toEqual(["edited 1", "recalled 2", "updated 3"]);
  });

  test("in a large group a member who was away is told, and one who cannot see the message is not", async () => {
    const {
      chat,
      users: [owner, bot, away],
    } = large;
    const [late] = hasty.users("late");
    const stream = await open(bot, chat);
    await owner.must("group.add", { chat, members: [late.name] });
    await owner.must("group.remove", { chat, members: [bot.name] });
    await waitForInterruption(owner, stream);
    expect(ofType(await away.inbox(), "updated")).toMatchObject([{ ...stream, set: INTERRUPTED }]);
    expect((await away.entry(chat)).last).toMatchObject({ interrupted: true });
    expect(outline(await eventsAfter(late, 0))).toEqual(["members"]);
  });
});
