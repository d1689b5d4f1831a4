import { Server, waitFor } from "bida-tests/harness";
import { expect, onTestFinished, test } from "vitest";
import { memoryStorage, type Options } from "../src/node.js";
import { connectDevice, openDevice, startServer, untilSynced } from "./support/clients.js";
import { record, shown, tappedDevice } from "./support/windows.js";

const TEAM = "group:team";
const withoutRepeats = <T>(values: T[]) => values.filter((value, index) => !index || value !== values[index - 1]);

/** Alice and bob are in a group that `owner` owns. */
async function team(owner: string, options?: Partial<Options>) {
  const server = await startServer();
  await server.admin("group.create", { group: "team", name: "Team", members: ["alice", "bob"], owner });
  const device = await tappedDevice(server, options);
  const chat = device.alice.chat(TEAM);
  chat.members.subscribe(() => {});
  await waitFor(() => chat.members.get().length === 2);
  const members = () => chat.members.get().map(({ user, pending }) => (pending ? `${user} ${pending}` : user));
  return { ...device, chat, members };
}

test("muting twice offline shows each step and ends unmuted", async () => {
  const { server, chat, proxy, goOffline } = await team("alice");
  await goOffline();
  const summaries = record(chat.summary);
  const toggle = () => chat.mute(!chat.summary.get()!.muted);
  await toggle();
  const { stored } = await toggle();
  expect(chat.summary.get()).toMatchObject({ muted: false, pending: ["mute"] });
  proxy.restore();
  await stored;
  await waitFor(() => !chat.summary.get()!.pending);
  expect(withoutRepeats(summaries.map((summary) => summary!.muted))).toEqual([false, true, false]);
  expect((await server.call("alice", "chats")).chats[0].muted).toBeUndefined();
});

test("a rename, an addition, a removal and a block show at once, and until their events have come", async () => {
  const { alice, chat, wire, members } = await team("alice");
  const blocks = record(alice.blocks);
  const summaries = record(chat.summary);
  wire.hold((frame) => "pos" in frame);
  const writes = [
    await chat.update({ name: "Crew" }),
    await chat.addMembers(["carol"]),
    await chat.removeMembers(["bob"]),
    await alice.block("eve"),
  ];
  await Promise.all(writes.map(({ stored }) => stored));
  expect(chat.summary.get()).toMatchObject({ name: "Crew", owner: "alice", pending: ["update"] });
  expect(members()).toEqual(["alice", "bob remove", "carol add"]);
  wire.release();
  await expect.poll(members).toEqual(["alice", "carol"]);
  await waitFor(() => !chat.summary.get()!.pending);
  expect(withoutRepeats(summaries.map((summary) => summary!.name))).toEqual(["Team", "Crew"]);
  expect(blocks).toEqual([[], ["eve"]]);
});

test("refused changes are undone", async () => {
  const { alice, chat, proxy, goOffline, members } = await team("bob");
  await goOffline();
  const [summary, [self]] = [chat.summary.get(), chat.members.get()];
  await chat.update({ name: "Mine" });
  await chat.addMembers(["carol"]);
  await chat.removeMembers(["bob"]);
  await alice.block("alice");
  expect([chat.summary.get()?.name, members(), alice.blocks.get()]).toEqual([
    "Mine",
    ["alice", "bob remove", "carol add"],
    ["alice"],
  ]);
  proxy.restore();
  await expect.poll(() => alice.outbox.get().map(({ state }) => state)).toEqual(Array(4).fill("failed"));
  expect([chat.summary.get(), members(), alice.blocks.get()]).toEqual([summary, ["alice", "bob"], []]);
  expect(chat.members.get()[0]).toBe(self);
});

test("a group that is being left stays listed until the server has agreed", async () => {
  const { alice, chat, proxy, goOffline, members } = await team("bob");
  await goOffline();
  await chat.leave();
  expect(alice.chats.get()).toMatchObject([{ chat: TEAM, pending: ["leave"] }]);
  expect(members()).toEqual(["alice remove", "bob"]);
  proxy.restore();
  await expect.poll(alice.chats.get).toEqual([]);
});

test("a new group is listed on top at once and without a break, and a message to it goes out after it", async () => {
  const { server, alice, proxy, goOffline } = await team("bob");
  await goOffline();
  const created = await alice.createGroup({ name: "Trip", members: ["carol"] });
  const chat = alice.chat(created.chat);
  expect(alice.chats.get()).toMatchObject([{ name: "Trip", owner: "alice", pending: ["create"] }, { chat: TEAM }]);
  expect(chat.members.get()).toMatchObject(["alice", "carol"].map((user) => ({ user, pending: "add" })));
  const window = await shown(chat.window());
  const sent = await chat.send({ text: "Hello" });
  const [lists, members, messages] = [record(alice.chats), record(chat.members), record(window.messages)];
  proxy.restore();
  expect(await sent.stored).toMatchObject({ seq: 1 });
  await waitFor(() => chat.summary.get()?.lastSeq === 1 && !chat.summary.get()?.pending);
  await untilSynced(alice);
  expect(lists.filter(([first]) => first.name !== "Trip" || first.outside)).toEqual([]);
  expect(members.filter((list) => list.length !== 2)).toEqual([]);
  expect(messages.filter((list) => list.length !== 1)).toEqual([]);
  expect((await server.call("carol", "history", { chat: created.chat })).messages).toMatchObject([{ text: "Hello" }]);
});

test("a group whose creation is refused leaves the list, unless a message waits for it", async () => {
  const { alice, proxy, goOffline } = await team("bob");
  await goOffline();
  await alice.createGroup({ group: "empty", name: "Empty", members: [] });
  const created = await alice.createGroup({ group: "trip", name: "Trip", members: [] });
  const sent = await alice.chat(created.chat).send({ text: "Hello" });
  proxy.restore();
  await expect(sent.stored).rejects.toMatchObject({ code: "not_found" });
  expect(alice.chats.get()).toMatchObject([{ name: "Trip", outside: true }, { chat: TEAM }]);
  await alice.discard(sent.id);
  expect(alice.chats.get()).toMatchObject([{ chat: TEAM }]);
});

test("a group that the user was removed from keeps its latest name while a message waits, also over a restart", async () => {
  const storage = memoryStorage();
  const { server, alice, chat, proxy, goOffline } = await team("bob", { storage });
  await goOffline();
  const { stored } = await chat.send({ text: "Hello" });
  await server.admin("group.update", { chat: TEAM, name: "Crew" });
  await server.admin("group.remove", { chat: TEAM, members: ["alice"] });
  proxy.restore();
  await expect(stored).rejects.toMatchObject({ code: "not_found" });
  const outside = [{ chat: TEAM, name: "Crew", outside: true, last: { state: "failed" } }];
  await expect.poll(alice.chats.get).toMatchObject(outside);
  await alice.close();

  const again = await openDevice(server, "alice", { storage });
  expect(again.chats.get()).toMatchObject(outside);
  await server.admin("group.add", { chat: TEAM, members: ["alice"] });
  await expect.poll(() => again.chats.get().map(({ name, outside }) => [name, outside])).toEqual([["Crew", undefined]]);
});

test("a group that this device has yet to hear of is not called outside", async () => {
  const { alice, goOffline } = await team("bob");
  await goOffline();
  const chat = alice.chat("group:unheard");
  for (const text of ["one", "two"]) await chat.send({ id: alice.newId(), text });
  expect(chat.summary.get()).not.toHaveProperty("outside");
});

test("canCreateGroups is what the server last said, also before the next connection", async () => {
  const [server, storage] = [await startServer(), memoryStorage()];
  const first = await openDevice(server, "alice", { storage });
  const values = record(first.canCreateGroups);
  await untilSynced(first);
  await first.close();
  expect(values).toEqual([false, true]);
  expect((await openDevice(server, "alice", { storage })).canCreateGroups.get()).toBe(true);

  const strict = await Server.start();
  onTestFinished(() => strict.dispose());
  expect((await connectDevice(strict, "alice")).canCreateGroups.get()).toBe(false);
});
