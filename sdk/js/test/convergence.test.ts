import { waitFor, type Server } from "bida-tests/harness";
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import type { Bida } from "../src/node.js";
import { connectDevice, openDevice, startProxy, startServer, untilSynced } from "./support/clients.js";
import { dice, SEEDS } from "./support/dice.js";

const USERS = ["alice", "bob", "carol", "dave"];
const GROUPS = ["open", "closed"];
const REQUESTS = 500;

/** Makes one request of any kind. Many are refused, which is part of the test. */
async function randomRequest(server: Server, { below, pick }: ReturnType<typeof dice>) {
  const [user, other, group] = [pick(USERS), pick(USERS), `group:${pick(GROUPS)}`];
  const chat = pick([group, group, user === "alice" ? `user:${other}` : "user:alice"]);
  const post = (token: string, type: string, fields: object) =>
    server.post(token, type, { id: randomUUID(), ...fields });
  const asUser = (type: string, fields: object) => post(server.token(user), type, fields);
  const asAdmin = (type: string, fields: object) => post(server.token("admin", { admin: true }), type, fields);
  const recent = (await asUser("history", { chat, limit: 8 })).json.messages ?? [];
  const target = { chat, seq: recent[below(8)]?.seq ?? 1 };
  const text = `text ${below(1000)}`;
  const mentions = pick([undefined, [other], ["alice", other]]);
  const open = recent.findLast(({ from, streaming }) => streaming && from === user);
  const stream = { chat, seq: open?.seq ?? target.seq };
  const weighted: [number, () => unknown][] = [
    [40, () => asUser("send", { chat, text, mentions })],
    [5, () => asUser("send", { chat, data: { text }, replyTo: target.seq })],
    [15, () => asUser("edit", { ...target, text, mentions })],
    [10, () => asUser("send", { chat, streaming: true, mentions, text: pick([undefined, text]) })],
    [6, () => asUser("stream", { ...stream, text })],
    [8, () => asUser("edit", { ...stream, text, mentions })],
    [4, () => asUser("edit", { ...stream, text: pick([undefined, text]), interrupted: true })],
    [6, () => asUser("pin", { ...target, on: below(3) > 0 })],
    [3, () => asUser("clear", { chat, seq: pick([target.seq, recent.at(-1)?.seq ?? 1]) })],
    [5, () => asAdmin("profile.set", { as: user, name: pick([undefined, text, text]) })],
    [6, () => asAdmin("group.role", { chat: group, user: other, role: pick(["moderator", "member"]) })],
    [3, () => asAdmin("group.update", { chat: group, writers: pick(["all", "all", "all", "moderators", "none"]) })],
    [1, () => asAdmin("group.update", { chat: group, owner: other })],
    [10, () => asUser("recall", target)],
    [15, () => asUser("react", { ...target, emoji: pick(["👍", "🎉"]), on: below(3) > 0 })],
    [10, () => asUser("read", target)],
    [4, () => asUser("mute", { chat, on: below(2) > 0 })],
    [2, () => asUser("block", { user: other, on: below(3) === 0 })],
    [8, () => asAdmin("group.add", { chat: group, members: [other] })],
    [3, () => asAdmin("group.remove", { chat: group, members: [other] })],
    [3, () => asAdmin("group.update", { chat: group, name: text })],
    [1, () => asAdmin("user.delete", { user: "dave" })],
  ];
  await pick(weighted.flatMap(([weight, request]) => Array(weight).fill(request)))();
}

/** All that a device shows, with each chat scrolled to its start. Delivery receipts may lag, and are left out. */
async function viewOf(bida: Bida) {
  const settled = (message) => message && { ...message, state: message.state === "read" };
  const chats = [];
  for (const summary of bida.chats.get()) {
    const chat = bida.chat(summary.chat);
    await chat.loadOlder(1000);
    const members = Object.fromEntries(chat.members.get().map(({ user, readSeq, role }) => [user, { readSeq, role }]));
    const messages = chat.messages.get().map(settled);
    // A name that this user may no longer ask for stays until the next connection, so only those on show count.
    const users = [...Object.keys(members), ...messages.flatMap(({ from, recalled }) => (recalled ? [] : from))];
    const names = Object.fromEntries(users.map((user) => [user, bida.profile(user).get()?.name]));
    chats.push({ ...summary, last: settled(summary.last), messages, members, names });
  }
  return { chats, unread: bida.unread.get(), blocks: bida.blocks.get() };
}

/** Subscribes as an open app does, so that the device follows profiles and streams. */
function opened(bida: Bida) {
  for (const user of USERS) bida.profile(user).subscribe(() => {});
  for (const group of GROUPS) bida.chat(`group:${group}`).messages.subscribe(() => {});
  return bida;
}

async function hasOpenStreams(server: Server) {
  for (const { chat } of (await server.call("alice", "chats")).chats) {
    const { messages } = await server.call("alice", "history", { chat, limit: 1000 });
    if (messages.some(({ streaming }) => streaming)) return true;
  }
  return false;
}

test.each(SEEDS)(
  "devices that followed, joined midway, stayed offline or loaded afresh show the same (seed %i)",
  async (seed) => {
    const random = dice(seed);
    const server = await startServer("--stream-timeout", "1s");
    const proxy = await startProxy(server);
    const devices = [opened(await connectDevice(server, "alice"))];
    await server.admin("group.create", { group: "open", members: USERS, history: "all" });
    await server.admin("group.create", { group: "closed", members: USERS, owner: "bob" });
    const awayProxy = await startProxy(server);
    const away = opened(await connectDevice(server, "alice", { url: awayProxy.wsUrl }));
    await viewOf(away);
    awayProxy.refuse();

    for (let count = 0; count < REQUESTS; count++) {
      if (count % 100 === 50) devices.push(opened(await openDevice(server, "alice", { url: proxy.wsUrl })));
      if (random.below(40) === 0) proxy.cut();
      // Not awaited, so that the loads run while events arrive. A cut fails some.
      if (random.below(15) === 0) viewOf(random.pick(devices)).catch(() => {});
      await randomRequest(server, random);
    }

    await waitFor(async () => !(await hasOpenStreams(server)));
    awayProxy.restore();
    await untilSynced(away);
    devices.push(away);
    const fresh = opened(await connectDevice(server, "alice"));
    await expect
      .poll(async () => {
        const expected = await viewOf(fresh);
        for (const device of devices) expect(await viewOf(device)).toEqual(expected);
        return expected.unread;
      })
      .toBe((await server.call("alice", "unread")).total);
    // A late clear may leave few messages on show, so the chats' numbers tell that the workload took effect.
    expect((await viewOf(fresh)).chats.reduce((sum, { lastSeq }) => sum + lastSeq, 0)).toBeGreaterThan(10);
  },
);
