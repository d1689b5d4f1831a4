// How the events of a large group reach its members' inboxes.
import { expect, test } from "vitest";
import { Device } from "./support/device.js";
import { cursorOf, eventsAfter, largeGroup, numbered, ofType, outline, ownScene, pluck } from "./support/index.js";
import { range, sendFrames, sharedScene, START, traceTo, waitFor, withoutCursor } from "./support/index.js";
import { withoutFillers, type Frame, type User } from "./support/index.js";

const scene = sharedScene();

/** Waits until the clock has left that millisecond, so that the next commit has a later `at`. */
const pastTimeOf = ({ at }: Frame) => waitFor(() => Date.now() > at);

test("connected members get every kind of event, once and in order, on each of their devices", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  const devices = [await alice.connect(), await bob.connect(), await bob.connect()];
  const { id } = await alice.send(chat, "Helo", { data: { n: 1 } });
  await alice.must("edit", { chat, seq: 1, text: "Hello" });
  await bob.must("react", { chat, seq: 1, emoji: "👍", on: true });
  await alice.must("pin", { chat, seq: 1, on: true });
  await alice.must("group.update", { chat, name: "News" });
  const notice = await scene.admin.send(chat, "Paid", { system: true });
  for (const device of devices) await device.waitForFrame("message", { seq: 2 });
  await alice.must("recall", { chat, seq: 2 });

  for (const device of devices) {
    await device.waitForFrame("recalled");
    const { head } = device.welcome!;
    expect(pluck(device.events, "pos")).toEqual(range(head + 1, head + device.events.length));
    expect(withoutFillers(device.events).map(withoutCursor)).toEqual([
      { type: "message", chat, seq: 1, from: alice.name, id, text: "Helo", data: { n: 1 } },
      { type: "edited", chat, seq: 1, rev: 1, text: "Hello" },
      { type: "reacted", chat, seq: 1, from: bob.name, emoji: "👍", on: true },
      { type: "updated", chat, set: { pins: [1] } },
      { type: "group", chat, name: "News", owner: alice.name },
      { type: "message", chat, seq: 2, from: "admin", id: notice.id, text: "Paid", system: true },
      { type: "recalled", chat, seq: 2, from: "admin", by: alice.name },
    ]);
  }
});

test("a member who returns gets all that they missed, each event with the time of its commit", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  const after = cursorOf((await bob.inbox()).at(-1));
  // More than a window, and more than a page.
  const sent = await alice.sendAll(chat, numbered(1, 1100));
  await pastTimeOf(sent.at(-1)!);

  const device = await bob.connect({ after, autoAck: true });
  expect(device.welcome).toMatchObject({ cursor: after, head: after.pos + 1100 });
  expect((await device.waitForEvents(1100)).map(({ pos, at, id, text }) => [pos, at, id, text])).toEqual(
    sent.map(({ seq, at, id }) => [after.pos + seq, at, id, `m${seq}`]),
  );
});

test("a device resumes from any cursor, in an inbox that mixes two large groups and a direct chat", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chats = [await largeGroup(scene, [alice, bob]), await largeGroup(scene, [alice, bob]), bob.chat];
  for (const first of [1, 4]) {
    for (const text of numbered(first, first + 2)) for (const chat of chats) await alice.send(chat, text);
    await bob.head();
  }
  const inbox = await bob.inbox();
  expect(pluck(inbox, "pos")).toEqual(range(1, inbox.length));
  for (const chat of [chats[0], chats[1], alice.chat]) {
    const messages = ofType(inbox, "message").filter((message) => message.chat === chat);
    expect(pluck(messages, "text")).toEqual(numbered(1, 6));
  }

  for (const after of [START, ...inbox.map(cursorOf)]) {
    const { json } = await scene.server.post(bob.token, "events", { after, limit: 2 });
    expect([json.reset, json.events]).toEqual([undefined, inbox.slice(after.pos, after.pos + 2)]);
    const device = await bob.connect({ after });
    expect([device.welcome!.reset, device.welcome!.cursor]).toEqual([undefined, after]);
    expect(await device.waitForEvents(inbox.length - after.pos)).toEqual(inbox.slice(after.pos));
    device.close();
  }
  const inside = inbox.findLast((event) => event.chat === chats[0] && event.seq === 5)!;
  expect((await bob.connect({ after: { pos: inside.pos, at: inside.at + 1 } })).welcome!.reset).toBe("diverged");
});

test("a new device starts at the head, and nothing that its user missed is replayed", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  await alice.sendAll(chat, numbered(1, 3));
  const device = await bob.connect();
  const last = (await bob.inbox()).at(-1)!;
  expect(device.welcome).toMatchObject({ cursor: cursorOf(last), head: last.pos });

  await alice.send(chat, "m4");
  expect(await device.waitForEvents(1)).toMatchObject([{ pos: last.pos + 1, text: "m4" }]);
});

test("a message enters an inbox when its member connects, polls, writes to the group or asks about it", async () => {
  const ways: Record<string, (user: User, chat: string) => Promise<unknown>> = {
    connects: (user) => user.connect(),
    polls: (user) => scene.server.post(user.token, "events"),
    sends: (user, chat) => user.send(chat, "hi"),
    reacts: (user, chat) => user.must("react", { chat, seq: 1, emoji: "👍", on: true }),
    mutes: (user, chat) => user.must("mute", { chat, on: true }),
    chats: (user) => user.must("chats"),
    entry: (user, chat) => user.entry(chat),
    unread: (user) => user.must("unread"),
    history: (user, chat) => user.history(chat),
    members: (user, chat) => user.must("members", { chat, limit: 1 }),
  };
  const [alice, ...users] = scene.users("alice", ...Object.keys(ways));
  const chat = await largeGroup(scene, [alice, ...users]);
  const sent = await alice.send(chat, "news");
  for (const [index, way] of Object.values(ways).entries()) {
    const user = users[index];
    expect(await traceTo(scene, alice, sent, user)).toMatchObject({ user: user.name, away: true });
    await way(user, chat);
    expect(await traceTo(scene, alice, sent, user)).toEqual({ user: user.name, pos: 3, delivered: false, read: false });
  }
});

test("a long poll that waits is answered by the group's next message", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  let after = cursorOf((await bob.inbox()).at(-1));
  for (const text of numbered(1, 3)) {
    const poll = scene.server.post(bob.token, "events", { after, waitMs: 60_000 });
    // A round trip, in which the poll most likely begins to wait.
    await alice.head();
    await alice.send(chat, text);
    const { events, cursor } = (await poll).json;
    expect(events).toMatchObject([{ pos: after.pos + 1, text }]);
    after = cursor;
  }
});

test("in the middle of a burst, each query's head counts exactly the messages that its answer shows", async () => {
  const [alice, online, away] = scene.users("alice", "online", "away");
  const chat = await largeGroup(scene, [alice, online, away]);
  const [sender, device] = [await alice.connect({ autoAck: true }), await online.connect({ autoAck: true })];
  const queries: [string, object, (answer: Frame) => number][] = [
    ["history", { chat, limit: 1 }, (answer) => answer.messages[0]?.seq ?? 0],
    ["chats", {}, (answer) => answer.chats[0].lastSeq],
    ["chats", { chat }, (answer) => answer.chats[0].unread],
    ["unread", {}, (answer) => answer.total],
  ];
  const shown: { user: User; type: string; head: number; messages: number }[] = [];
  let sent = 0;
  for (let round = 0; round < 8; round++) {
    for (const [type, fields, messagesIn] of queries) {
      for (const frame of sendFrames(chat, numbered(sent + 1, sent + 10))) sender.send(frame);
      sent += 10;
      const answers = await Promise.all([device.request(type, fields), away.must(type, fields)]);
      for (const [index, user] of [online, away].entries()) {
        shown.push({ user, type, head: answers[index].head, messages: messagesIn(answers[index]) });
      }
    }
  }
  await device.waitForFrame("message", { seq: sent });

  for (const user of [online, away]) {
    const messages = ofType(await eventsAfter(user, 0), "message");
    expect(pluck(messages, "seq")).toEqual(range(1, sent));
    for (const answer of shown.filter((answer) => answer.user === user)) {
      expect(answer.messages, answer.type).toBe(messages.filter(({ pos }) => pos <= answer.head).length);
    }
  }
  let newestPos = 0;
  for (const frame of device.frames) {
    if (frame.type === "ok") expect(frame.head).toBeGreaterThanOrEqual(newestPos);
    newestPos = frame.pos ?? newestPos;
  }
});

test("a device that keeps reconnecting during a burst gets every message once", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  const sender = await alice.connect({ autoAck: true });
  const device = new Device(bob);
  for (let sent = 0; sent < 300; sent += 20) {
    for (const frame of sendFrames(chat, numbered(sent + 1, sent + 20))) sender.send(frame);
    await device.reconnect();
  }
  await sender.until(() => sender.answers.length === 300);
  await waitFor(() => ofType(device.events, "message").length >= 300);
  expect(pluck(ofType(device.events, "message"), "text")).toEqual(numbered(1, 300));
});

test("a filler follows missed events only if something else has entered the inbox since the first of them", async () => {
  const [alice, overtaken, undisturbed] = scene.users("alice", "overtaken", "undisturbed");
  const chat = await largeGroup(scene, [alice, overtaken, undisturbed]);
  const heads = [await overtaken.head(), await undisturbed.head()];
  await pastTimeOf(await alice.send(undisturbed.chat, "before"));
  await alice.send(chat, "m1");
  await alice.send(overtaken.chat, "between");
  await alice.send(chat, "m2");

  const events = (await overtaken.inbox()).slice(heads[0]);
  expect(pluck(events.slice(0, 3), "text")).toEqual(["between", "m1", "m2"]);
  expect(events.slice(3)).toEqual([{ type: "filler", chat, pos: heads[0] + 4, at: expect.any(Number) }]);
  expect(pluck((await undisturbed.inbox()).slice(heads[1]), "text")).toEqual(["before", "m1", "m2"]);
});

test("a filler stands for each change to a message from before the member joined, and tells nothing of it", async () => {
  const [alice, online, away] = scene.users("alice", "online", "away");
  const chat = await largeGroup(scene, [alice]);
  await alice.send(chat, "secret");
  await alice.must("group.add", { chat, members: [online.name, away.name] });
  const device = await online.connect({ after: START });
  await pastTimeOf(await device.waitForFrame("members"));
  await alice.must("edit", { chat, seq: 1, text: "more secret" });
  await alice.must("react", { chat, seq: 1, emoji: "👍", on: true });
  await alice.must("pin", { chat, seq: 1, on: true });
  await alice.send(chat, "open");
  await alice.must("pin", { chat, seq: 2, on: true });
  await alice.must("recall", { chat, seq: 1 });
  await alice.send(chat, "last");

  await device.waitForFrame("message", { seq: 3 });
  for (const events of [device.events, await away.inbox()]) {
    expect(pluck(events, "pos")).toEqual(range(1, events.length));
    expect(outline(events.slice(0, 7))).toEqual("members,filler,filler,filler,message 2,updated,filler".split(","));
    expect(outline(withoutFillers(events.slice(7)))).toEqual(["message 3"]);
    expect(events[5].set).toEqual({ pins: [2] });
    for (const filler of ofType(events, "filler")) expect(withoutCursor(filler)).toEqual({ type: "filler", chat });
  }
  expect(await away.entry(chat)).toMatchObject({ firstSeq: 2, unread: 2, pins: [2] });
});

test("after a kill, what was forwarded keeps its positions, and the rest is still to come", async () => {
  const own = await ownScene();
  const [alice, bob] = own.users("alice", "bob");
  const chat = await largeGroup(own, [alice, bob]);
  await alice.sendAll(chat, numbered(1, 3));
  const before = await bob.inbox();
  const sent = await alice.send(chat, "m4");
  await own.crash();

  expect(await alice.send(chat, "m4", { id: sent.id })).toEqual({ ...sent, duplicate: true });
  const device = await bob.connect({ after: cursorOf(before.at(-2)) });
  await alice.send(chat, "m5");
  await device.waitForFrame("message", { seq: 5 });
  expect(pluck(withoutFillers(device.events), "text")).toEqual(numbered(3, 5));
  expect((await bob.inbox()).slice(0, before.length)).toEqual(before);
});
