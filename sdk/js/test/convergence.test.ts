import type { Server } from "bida-tests/harness";
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import type { Bida } from "../src/node.js";
import { connectDevice, openDevice, startProxy, startServer } from "./support/clients.js";
import { dice, SEEDS } from "./support/dice.js";

const USERS = ["alice", "bob", "carol", "dave"];
const GROUPS = ["open", "closed"];
const REQUESTS = 400;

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
  const weighted: [number, () => unknown][] = [
    [40, () => asUser("send", { chat, text })],
    [5, () => asUser("send", { chat, data: { text }, replyTo: target.seq })],
    [15, () => asUser("edit", { ...target, text })],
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
    const members = Object.fromEntries(chat.members.get().map(({ user, readSeq }) => [user, readSeq]));
    chats.push({ ...summary, last: settled(summary.last), messages: chat.messages.get().map(settled), members });
  }
  return { chats, unread: bida.unread.get(), blocks: bida.blocks.get() };
}

test.each(SEEDS)("devices that followed, joined midway or loaded afresh show the same (seed %i)", async (seed) => {
  const random = dice(seed);
  const server = await startServer();
  const proxy = await startProxy(server);
  const devices = [await connectDevice(server, "alice")];
  await server.admin("group.create", { group: "open", members: USERS, history: "all" });
  await server.admin("group.create", { group: "closed", members: USERS, owner: "bob" });

  for (let count = 0; count < REQUESTS; count++) {
    if (count % 100 === 50) devices.push(await openDevice(server, "alice", { url: proxy.wsUrl }));
    if (random.below(40) === 0) proxy.cut();
    // Not awaited, so that the loads run while events arrive. A cut fails some.
    if (random.below(15) === 0) viewOf(random.pick(devices)).catch(() => {});
    await randomRequest(server, random);
  }

  const fresh = await connectDevice(server, "alice");
  await expect
    .poll(async () => {
      const expected = await viewOf(fresh);
      for (const device of devices) expect(await viewOf(device)).toEqual(expected);
      return expected.unread;
    })
    .toBe((await server.call("alice", "unread")).total);
  expect((await viewOf(fresh)).chats.flatMap(({ messages }) => messages).length).toBeGreaterThan(10);
});
