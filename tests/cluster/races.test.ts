import { expect, test } from "vitest";
import { Client, Crowd, numbered, ofType, pluck, range, sendFrames, sharedServices } from "./support/index.js";
import { START, waitFor } from "./support/index.js";

const services = sharedServices();

test("the same ids sent to two nodes at once are applied once, in order", async () => {
  const { a, b, nodes } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  const devices = await Promise.all(nodes.map((node) => node.connect("alice")));
  const texts = numbered(1, 40);
  for (const { type, ...fields } of sendFrames("user:bob", texts)) {
    const answers = await Promise.all(devices.map((device) => device.request(type, fields)));
    expect(pluck(answers, "duplicate").sort()).toEqual([true, undefined]);
    expect({ ...answers[0], duplicate: true }).toEqual({ ...answers[1], duplicate: true });
  }
  expect(pluck((await a.call("bob", "history", { chat: "user:alice" })).messages, "text")).toEqual(texts);

  // These share no chat, so only the sender's own lock stands between them.
  for (const id of numbered(41, 60)) {
    const answers = await Promise.all([
      a.post(a.token("alice"), "send", { id, chat: "user:carol", text: id }),
      b.post(b.token("alice"), "send", { id, chat: "user:dave", text: id }),
    ]);
    expect(pluck(answers, "status").sort()).toEqual([200, 409]);
  }
  await crowd.expectEverythingOnce();
  expect(crowd.byes).toEqual([]);
});

test("twenty senders on two nodes, who reconnect again and again, each get every message once", async () => {
  const crowd = await Crowd.start((await services.cluster()).nodes, 20);
  await crowd.progress();
  await crowd.expectEverythingOnce();
});

test("who joins through one node during a burst through the other gets exactly the later messages", async () => {
  const { a, b, nodes } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  await a.admin("group.create", { group: "burst", members: ["alice"] });
  const alice = new Client("alice", [a], ["group:burst"], false);
  const joiners = await Promise.all(range(1, 5).map((n) => b.connect(`joiner${n}`)));
  for (const joiner of joiners) {
    await crowd.progress([alice]);
    await b.admin("group.add", { chat: "group:burst", members: [joiner.welcome!.user] });
  }
  await crowd.progress([alice]);
  alice.sending = false;
  await waitFor(() => alice.outbox.length === 0 && alice.messages.length === alice.confirmed.length);

  for (const joiner of joiners) {
    const joining = alice.events.findIndex((event) => event.added?.includes(joiner.welcome!.user));
    const later = pluck(ofType(alice.events.slice(joining), "message"), "seq");
    await joiner.waitForFrame("message", { seq: later.at(-1) });
    expect(pluck(joiner.ofType("message"), "seq")).toEqual(later);
    expect(pluck((await joiner.request("history", { chat: "group:burst", limit: 1000 })).messages, "seq")).toEqual(
      later,
    );
  }
  await crowd.expectEverythingOnce();
});

test("a query sees one moment while the other node commits", async () => {
  const { nodes, b } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  const answers = [];
  for (let count = 0; count < 60; count++) answers.push(await b.call("u0", "chats"));
  await crowd.expectEverythingOnce();

  const { messages } = crowd.clients[0];
  for (const { head, chats } of answers) {
    expect(chats).toHaveLength(2);
    for (const { chat, lastSeq, last, unread } of chats) {
      const sofar = messages.filter((message) => message.chat === chat && message.pos <= head);
      const others = sofar.filter((message) => message.from !== "u0");
      expect([lastSeq, last.id, unread]).toEqual([sofar.length, sofar.at(-1)!.id, others.length]);
    }
  }
});

test("deletions through both nodes, of users who share busy chats, all finish although a node dies", async () => {
  const { a, b, nodes, sql } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  const doomed = ["dan", "dee", "dot", "dug"];
  const busy = pluck(crowd.clients, "user");
  await a.admin("group.create", { group: "old", members: [...doomed, ...busy, "carol"] });
  for (const user of doomed) {
    const device = await a.connect(user);
    const chats = ["group:old", "user:carol", ...[...doomed, ...numbered(1, 70)].map((other) => `user:${other}`)];
    device.send(chats.map((chat) => ({ type: "send", id: chat, chat, text: "erase me" })));
    await device.until(() => device.ofType("ok").length === chats.length);
  }
  await Promise.all(doomed.map((user, index) => nodes[index % 2].admin("user.delete", { user })));
  await a.kill();

  await waitFor(async () => (await sql("SELECT count(*) FROM bida.deletions")) === "0");
  expect(await sql("SELECT count(*) FROM bida.bodies WHERE fields LIKE '%erase me%'")).toBe("0");
  expect(pluck((await b.call("carol", "chats")).chats, "chat")).toEqual(["group:old"]);
  expect(await b.call("carol", "unread")).toMatchObject({ total: 0 });
  const { events } = (await b.post(b.token("carol"), "events", { after: START })).json;
  expect(ofType(events, "invalidated")).toHaveLength(2 * doomed.length);
  await crowd.progress();
  expect(crowd.clients.flatMap((client) => [...client.faults, ...client.byes])).toEqual([]);
  expect(b.logs).not.toContain("the store has failed");
});

test("retention on both nodes at once keeps each inbox's rows in step with its record", async () => {
  const { a, nodes, sql } = await services.cluster({ args: ["--inbox-retention", "300ms"] });
  const users = numbered(1, 40);
  await a.admin("group.create", { group: "all", members: users });
  const outOfStep = `SELECT count(*) FROM bida.users, LATERAL (
      SELECT count(*) AS rows, coalesce(min(pos), floor_pos + 1) AS first FROM bida.events WHERE user_id = id) inbox
    WHERE rows <> head_pos - floor_pos OR first <> floor_pos + 1`;
  await waitFor(async () => {
    await Promise.all(nodes.map((node) => node.admin("send", { chat: "group:all", text: "soon gone" })));
    expect(await sql(outOfStep)).toBe("0");
    return Number(await sql("SELECT min(floor_pos) FROM bida.users WHERE head_pos > 0")) > 20;
  });
  await waitFor(async () => (await sql("SELECT count(*) FROM bida.events")) === "0");
  expect(nodes.map((node) => node.logs).join("")).not.toContain("the store has failed");
});
