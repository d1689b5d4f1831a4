// What a large group's member finds after being away: counts, changes, deletions, traces and retention.
import { expect, test } from "vitest";
import { askAll, cursorOf, eventsAfter, extra, extras, largeGroup, numbered, ofType } from "./support/index.js";
import { outline, ownScene, pluck, range, sharedScene, traceTo, waitFor, withoutFillers } from "./support/index.js";
import type { Frame } from "./support/index.js";

const scene = sharedScene();

test("unread counts leave out what is the member's own, read or recalled, and the total what is muted", async () => {
  const [alice, away, reader, muter, author] = scene.users("alice", "away", "reader", "muter", "author");
  const members = [away, reader, muter, author];
  const chat = await largeGroup(scene, [alice, ...members]);
  for (const member of members) await alice.send(member.chat, "direct");
  await alice.sendAll(chat, numbered(1, 4));
  await reader.must("read", { chat, seq: 3 });
  await muter.must("mute", { chat, on: true });
  await author.sendAll(chat, numbered(5, 6));
  await alice.sendAll(chat, numbered(7, 9));
  for (const seq of [2, 4, 5, 9]) await alice.must("recall", { chat, seq });

  const totals = await Promise.all(members.map(async (member) => (await member.must("unread")).total));
  const entries = await Promise.all(members.map((member) => member.entry(chat)));
  expect(pluck(entries, "unread")).toEqual([5, 3, 5, 4]);
  expect(totals).toEqual([6, 4, 1, 5]);

  await alice.send(chat, "m10");
  await muter.must("mute", { chat, on: false });
  expect(await muter.must("unread")).toMatchObject({ total: 7 });
  await away.must("read", { chat, seq: 6 });
  expect((await away.inbox()).at(-1)).toMatchObject({ type: "read", seq: 6, unread: 3 });
});

test("lastPos is the position of the newest message, and puts the group in its place in the list", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const chat = await largeGroup(scene, [alice, bob]);
  await alice.send(bob.chat, "direct");
  await alice.sendAll(chat, numbered(1, 2));
  await alice.must("edit", { chat, seq: 1, text: "better" });
  const { chats } = await bob.must("chats");
  const messages = ofType(await bob.inbox(), "message");
  expect(chats).toMatchObject([
    { chat, lastPos: messages[2].pos, last: { text: "m2" } },
    { chat: alice.chat, lastPos: messages[0].pos },
  ]);

  await alice.send(bob.chat, "direct again");
  await alice.must("react", { chat, seq: 2, emoji: "👍", on: true });
  expect((await bob.must("chats")).chats).toMatchObject([{ chat: alice.chat }, { chat, lastPos: messages[2].pos }]);
});

test("missed edits, reactions and pins replay as they were, and a recalled message without its content", async () => {
  const [alice, away, earlier] = scene.users("alice", "away", "earlier");
  const chat = await largeGroup(scene, [alice, away, earlier]);
  await alice.sendAll(chat, ["draft", "regret"]);
  await alice.must("edit", { chat, seq: 1, text: "final" });
  await alice.must("edit", { chat, seq: 2, text: "more regret" });
  await alice.must("react", { chat, seq: 1, emoji: "👍", on: true });
  for (const seq of [2, 1]) await alice.must("pin", { chat, seq, on: true });
  await earlier.head();
  await alice.must("recall", { chat, seq: 2 });

  for (const user of [away, earlier]) {
    const events = await eventsAfter(user, 2);
    expect(events.slice(0, 7)).toMatchObject([
      { type: "message", seq: 1, text: "draft" },
      { type: "message", seq: 2, recalled: true },
      { type: "edited", seq: 1, text: "final" },
      { type: "edited", seq: 2, recalled: true },
      { type: "reacted", seq: 1, emoji: "👍" },
      { type: "updated", set: { pins: [2] } },
      { type: "updated", set: { pins: [2, 1] } },
    ]);
    expect(outline(events.slice(7)).sort()).toEqual(["recalled 2", "updated"]);
    expect(JSON.stringify(events)).not.toContain("regret");
    expect(await user.entry(chat)).toMatchObject({ pins: [1], unread: 1 });
    expect(await user.history(chat)).toMatchObject([
      { text: "final", rev: 1, reactions: { "👍": [alice.name] } },
      { recalled: true },
    ]);
  }
});

test.each(["joined", "all"])("with history %s, random requests end as they do in a small group", async (history) => {
  // A fixed sequence, so that a failure repeats.
  let state = 1;
  const below = (bound: number) => (state = (state * 48_271) % 2_147_483_647) % bound;
  const users = scene.users("a", "b", "c", "d");
  const fields = { history };
  // Neither has receipts.
  const chats = [await scene.group([...users, ...extras(1, 40)], fields), await largeGroup(scene, users, fields)];
  await users[0].connect({ autoAck: true });

  let sends = 0;
  const randomRequest = (): Frame => {
    const as = users[below(users.length)].name;
    const [seq, on] = [Math.max(1, sends - below(12)), below(3) > 0];
    const choices = [
      ...range(1, 4).map(() => ({ type: "send", text: `m${sends}` })),
      { type: "send", as, text: `m${sends}` },
      { type: "send", as, text: `m${sends}` },
      { type: "recall", seq },
      { type: "read", as, seq },
      { type: "edit", as, seq, text: "edited" },
      { type: "react", as, seq, emoji: "👍", on },
      { type: "pin", seq, on },
      { type: "mute", as, on: !on },
      { type: on ? "group.add" : "group.remove", members: [as] },
      { type: "chats", as },
    ];
    const request = choices[below(choices.length)];
    if (request.type === "send") sends++;
    return request;
  };
  const requests = [
    ...range(1, 200).map(randomRequest),
    ...users.flatMap(({ name: as }) => ["chats", "history"].map((type) => ({ type, as }))),
  ];
  const answers = await askAll(
    scene.server,
    requests.flatMap((request) => chats.map((chat) => ({ ...request, chat }))),
  );

  expect(ofType(answers, "ok").length).toBeGreaterThan(answers.length / 2);

  const ownToEachGroup = ["id", "at", "pos", "head", "chat", "lastPos", "memberCount", "message"];
  const shared = (value: unknown) =>
    JSON.parse(JSON.stringify(value, (key, field) => (ownToEachGroup.includes(key) ? undefined : field)));
  for (const [index, request] of requests.entries()) {
    expect(shared(answers[2 * index + 1]), `${index}: ${JSON.stringify(request)}`).toEqual(shared(answers[2 * index]));
  }
  for (const user of users) {
    const events = (await eventsAfter(user, 0)).filter(({ type }) => type !== "members");
    const [small, large] = chats.map((chat) => shared(events.filter((event) => event.chat === chat)));
    expect(large).toEqual(small);
    const counted = (await user.must("chats")).chats.filter((entry: any) => !entry.muted);
    expect((await user.must("unread")).total).toBe(pluck(counted, "unread").reduce((sum, n) => sum + n, 0));
  }
});

test("deleting a member erases what they wrote, for those who are online and those who were away", async () => {
  const [alice, deleted, online, away, earlier] = scene.users("alice", "deleted", "online", "away", "earlier");
  const chat = await largeGroup(scene, [alice, deleted, online, away, earlier]);
  const device = await online.connect();
  await alice.send(chat, "stays");
  await deleted.sendAll(chat, ["regret", "more regret"]);
  await deleted.must("react", { chat, seq: 1, emoji: "👍", on: true });
  await alice.must("pin", { chat, seq: 2, on: true });
  await earlier.must("read", { chat, seq: 2 });
  await alice.send(chat, "missed by the deleted member");
  const { memberCount } = await alice.entry(chat);
  await scene.admin.must("user.delete", { user: deleted.name });
  await device.waitForFrame("invalidated", { chat });
  const askAsDeleted = () => scene.admin.ask("unread", { as: deleted.name });
  await waitFor(async () => (await askAsDeleted()).type === "ok");

  for (const user of [online, away, earlier]) {
    const unread = user === earlier ? 1 : 2;
    expect(await user.must("unread")).toMatchObject({ total: unread });
    const entry = await user.entry(chat);
    expect([entry.unread, entry.memberCount, entry.pins]).toEqual([unread, memberCount - 1, undefined]);
    const events = await eventsAfter(user, 2);
    expect(outline(events).slice(-2)).toEqual(["message 4", "invalidated"]);
    const history = await user.history(chat);
    expect(pluck(history, "recalled")).toEqual([undefined, true, true, undefined]);
    expect(pluck(history, "from")).toEqual([alice.name, "~deleted", "~deleted", alice.name]);
    expect(history[0].reactions).toBeUndefined();
    expect(JSON.stringify([events, history])).not.toContain("regret");
  }
  await alice.send(chat, "afterwards");
  expect(await askAsDeleted()).toMatchObject({ total: 0 });
  expect(await deleted.inbox()).toEqual([]);
});

test("trace tells those who are away from those who have the message, a page at a time", async () => {
  const users = scene.users("alice", "away", "asked", "acked", "reader", "leaver");
  const [alice, away, asked, acked, reader, leaver] = users;
  const [joiner] = scene.users("joiner");
  const chat = await largeGroup(scene, users);
  const sent = (await alice.sendAll(chat, numbered(1, 3)))[1];
  await asked.head();
  await acked.connect({ after: "oldest", autoAck: true });
  await reader.must("read", { chat, seq: 2 });
  await leaver.must("group.remove", { chat, members: [leaver.name] });
  await alice.must("group.add", { chat, members: [joiner.name] });
  await alice.send(chat, "m4");
  await waitFor(async () => (await traceTo(scene, alice, sent, acked)).delivered);

  const recipients = [];
  let page: string | undefined;
  do {
    const answer = await scene.admin.must("trace", { from: alice.name, id: sent.id, page });
    expect(answer.recipients.length).toBeLessThanOrEqual(1000);
    recipients.push(...answer.recipients);
    page = answer.next;
  } while (page);
  const waiting = { delivered: false, read: false };
  expect(recipients).toEqual([
    { user: acked.name, pos: 4, delivered: true, read: false },
    { user: asked.name, pos: 4, ...waiting },
    ...[away.name, ...extras(1, 2004)].map((user) => ({ user, away: true, ...waiting })),
    { user: reader.name, pos: 4, delivered: false, read: true },
  ]);
  expect(await traceTo(scene, alice, sent, leaver)).toEqual({ user: leaver.name, pos: 4, left: true, ...waiting });
  expect(await traceTo(scene, alice, sent, joiner)).toBeUndefined();
});

test("a member who was away for longer than retention gets invalidated, then the events that are left", async () => {
  const own = await ownScene();
  const [alice, away, current] = own.users("alice", "away", "current");
  const chat = await largeGroup(own, [alice, away, current]);
  await alice.send(chat, "m1");
  await away.must("read", { chat, seq: 1 });
  const after = cursorOf((await away.inbox()).at(-1));
  await alice.sendAll(chat, numbered(2, 4));
  await alice.must("recall", { chat, seq: 3 });
  const [missedOne, missedNothing] = (await current.inbox()).slice(-2).map(cursorOf);

  await own.restartWith({ "--inbox-retention": "500ms" });
  // Looking ends a member's absence, so each look takes another member.
  let looks = 0;
  await waitFor(async () => {
    const { json } = await own.server.post(own.server.token(extra(++looks)), "events", { after: "oldest" });
    return json.events?.at(-1)?.type === "invalidated";
  });
  const pollAfter = async (after: object) => (await own.server.post(current.token, "events", { after })).json;
  await waitFor(async () => (await pollAfter(missedOne)).reset === "expired");
  // With a long retention again, the events that follow stay while the test looks at them.
  await own.restartWith({});
  await alice.sendAll(chat, numbered(5, 6));

  const device = await away.connect({ after });
  expect(device.welcome!.reset).toBeUndefined();
  const events = await device.waitForEvents(device.welcome!.head - after.pos);
  expect(withoutFillers(events)).toMatchObject([
    { type: "invalidated", chat, pos: after.pos + 1 },
    { text: "m5", pos: after.pos + 2 },
    { text: "m6", pos: after.pos + 3 },
  ]);
  expect(events[0].gone).toBeUndefined();
  expect(await away.entry(chat)).toMatchObject({ readSeq: 1, lastSeq: 6, unread: 4, lastPos: after.pos + 3 });
  expect(await away.must("unread")).toMatchObject({ total: 4 });
  expect(pluck(await away.history(chat), "text")).toEqual(["m1", "m2", undefined, "m4", "m5", "m6"]);

  const poll = await pollAfter(missedNothing);
  expect([poll.reset, outline(withoutFillers(poll.events))]).toEqual([undefined, ["message 5", "message 6"]]);
});
