import { waitFor, type Server } from "bida-tests/harness";
import { expect, test } from "vitest";
import { memoryStorage, sqliteStorage, type Bida } from "../src/node.js";
import { MAX_STORED_PROFILES, REFRESH_PROFILES_EVERY_MS } from "../src/tuning.js";
import { connectDevice, numbered, openDevice, say, scratchFile, startServer } from "./support/clients.js";
import { record, tappedDevice } from "./support/windows.js";

const name = (server: Server, user: string, name: string) => server.admin("profile.set", { as: user, name });

function shownName(bida: Bida, user: string) {
  const profiles = record(bida.profile(user));
  return () => profiles.at(-1)?.name;
}

/** Has the profiles stored, and takes them off show. */
async function load(bida: Bida, users: string[]) {
  const unsubscribes = users.map((user) => bida.profile(user).subscribe(() => {}));
  await waitFor(() => users.every((user) => bida.profile(user).get()));
  for (const unsubscribe of unsubscribes) unsubscribe();
}

async function team(...args: string[]) {
  const server = await startServer(...args);
  await server.admin("group.create", { group: "team", members: ["alice", "bob", "carol"] });
  await name(server, "bob", "Bob");
  return server;
}

test("a profile follows its changes, also those made while offline, and goes with its user", async () => {
  const storage = memoryStorage();
  const { server, proxy, alice, goOffline } = await tappedDevice(await team(), { storage });
  expect(alice.profile("bob")).toBe(alice.profile("bob"));
  const [bob, carol] = [shownName(alice, "bob"), record(alice.profile("carol"))];
  await expect.poll(() => [bob(), carol.at(-1)]).toEqual(["Bob", { user: "carol" }]);
  const details = { name: "Robert", avatar: "https://example.com/b.png", data: { year: 9 } };
  await server.admin("profile.set", { as: "bob", ...details });
  await expect.poll(alice.profile("bob").get).toEqual({ user: "bob", ...details });

  await goOffline();
  await name(server, "bob", "Rob");
  expect(bob()).toBe("Robert");
  proxy.restore();
  await expect.poll(bob).toBe("Rob");
  expect(carol).toHaveLength(2);

  await server.admin("user.delete", { user: "bob" });
  await expect.poll(alice.profile("bob").get).toBeUndefined();
  expect(JSON.stringify(await storage.scan({ prefix: "" }))).not.toContain("Rob");
});

test.each([
  ["a member", true, false],
  ["a member, while the device is offline", true, true],
  ["a former member who wrote, while the device is offline", false, true],
])("the deletion of %s erases a stored profile that is not on show, and no other", async (_, isMember, isOffline) => {
  const storage = memoryStorage();
  const server = await team();
  await name(server, "carol", "Carol");
  if (!isMember) {
    await server.call("bob", "send", { chat: "group:team", text: "Bye" });
    await server.admin("group.remove", { chat: "group:team", members: ["bob"] });
  }
  const { proxy, alice, goOffline } = await tappedDevice(server, { storage });
  await load(alice, ["bob", "carol"]);
  if (isOffline) await goOffline();
  await server.admin("user.delete", { user: "bob" });
  proxy.restore();
  await expect.poll(async () => JSON.stringify(await storage.scan({ prefix: "profile/" }))).not.toContain("Bob");
  expect(alice.profile("carol").get()?.name).toBe("Carol");
});

test("a stored profile that is not on show follows a change that the server announces", async () => {
  const server = await team();
  const alice = await connectDevice(server, "alice");
  await load(alice, ["bob"]);
  await name(server, "bob", "Robert");
  await expect.poll(() => alice.profile("bob").get()?.name).toBe("Robert");
});

test("names, canSetProfile and directChats show after a restart without a server", async () => {
  const [server, path] = [await team("--user-profiles", "--direct-chats", "shared"), scratchFile()];
  await server.stop();
  const alice = await openDevice(server, "alice", { storage: sqliteStorage(path) });
  expect([alice.canSetProfile.get(), alice.directChats.get()]).toEqual([false, "any"]);
  await server.restart();
  await expect.poll(shownName(alice, "bob")).toBe("Bob");
  await Promise.all([alice.close(), server.stop()]);
  const restarted = await openDevice(server, "alice", { storage: sqliteStorage(path) });
  expect(restarted.profile("bob").get()).toEqual({ user: "bob", name: "Bob" });
  expect([restarted.canSetProfile.get(), restarted.directChats.get()]).toEqual([true, "shared"]);
});

test.each<[string, (server: Server) => Promise<unknown>]>([
  ["writes to this user", (server) => server.call("dave", "send", { chat: "user:alice", text: "Hi" })],
  ["is written to", (server) => server.call("alice", "send", { chat: "user:dave", text: "Hi" })],
  ["joins a group", (server) => server.admin("group.add", { chat: "group:team", members: ["dave"] })],
  [
    "is in a group that this user joins",
    (server) => server.admin("group.add", { chat: "group:club", members: ["alice"] }),
  ],
  [
    "becomes a moderator",
    (server) => server.admin("group.role", { chat: "group:news", user: "dave", role: "moderator" }),
  ],
  ["becomes the owner", (server) => server.admin("group.update", { chat: "group:news", owner: "dave" })],
  ["stops being a reader", (server) => server.admin("group.update", { chat: "group:news", writers: "all" })],
])("a stranger's name shows once the stranger %s", async (_, meet) => {
  const server = await team();
  await server.admin("group.create", { group: "club", members: ["dave"] });
  await server.admin("group.create", { group: "news", members: ["alice", "dave"], writers: "moderators" });
  await name(server, "dave", "Dave");
  const alice = await connectDevice(server, "alice");
  const [dave, bob] = [shownName(alice, "dave"), shownName(alice, "bob")];
  await expect.poll(bob).toBe("Bob");
  expect(dave()).toBeUndefined();
  await meet(server);
  await expect.poll(dave).toBe("Dave");
});

test("one's own profile shows as soon as it is queued, and reaches the other devices", async () => {
  const { server, proxy, alice, goOffline } = await tappedDevice(await team("--user-profiles"));
  const [other, bob] = [await connectDevice(server, "alice"), await connectDevice(server, "bob")];
  const own = record(alice.profile("alice"));
  await expect.poll(() => own.at(-1)).toEqual({ user: "alice" });
  await goOffline();
  await alice.discard((await alice.setProfile({ name: "Typo" })).id);
  const { stored } = await alice.setProfile({ name: "Alice" });
  proxy.restore();
  await stored;
  await expect.poll(shownName(bob, "alice")).toBe("Alice");
  await expect.poll(() => other.profile("alice").get()?.name).toBe("Alice");
  expect(own.slice(1).map((profile) => profile!.name)).toEqual([undefined, "Typo", undefined, "Alice"]);
  await expect(alice.setProfile({ data: { a: "x".repeat(5000) } })).rejects.toMatchObject({ code: "too_large" });
});

test("a profile that the server refuses is undone", async () => {
  const alice = await connectDevice(await team(), "alice");
  await expect((await alice.setProfile({ name: "Root" })).stored).rejects.toMatchObject({ code: "forbidden" });
  expect(alice.profile("alice").get()?.name).toBeUndefined();
});

async function crowd(count: number) {
  const server = await startServer();
  const users = numbered(count, "u");
  for (let start = 0; start < count; start += 1500) {
    await server.admin("group.create", { group: `g${start}`, members: ["alice", ...users.slice(start, start + 1500)] });
  }
  const storage = memoryStorage();
  const device = await tappedDevice(server, { storage });
  const asked = () => device.wire.sent.filter(({ type }) => type === "profiles");
  return { ...device, users, storage, asked };
}

test("3,000 profiles are asked for a batch at a time, and a send goes out between them", async () => {
  const { alice, wire, users, asked } = await crowd(3000);
  wire.hold(({ profiles }) => !!profiles);
  for (const user of users) record(alice.profile(user));
  await waitFor(() => wire.held.length);
  const { stored } = await alice.chat("user:u1").send({ text: "Hi" });
  await waitFor(() => wire.sent.some(({ type }) => type === "send"));
  expect(asked()).toHaveLength(1);
  wire.release();
  await stored;
  await waitFor(() => users.every((user) => alice.profile(user).get()));
  expect(Math.max(...asked().map((query) => query.users.length))).toBe(alice.limits.requestProfiles);
});

test("it follows no more than the server allows, and stores a bounded number", async () => {
  const { server, alice, users, storage, asked } = await crowd(6000);
  const followed = users.slice(-alice.limits.followedProfiles);
  const unsubscribes = users.map((user) => alice.profile(user).subscribe(() => {}));
  await waitFor(() => followed.every((user) => alice.profile(user).get()));
  expect(asked().flatMap((query) => query.users)).toEqual(followed);

  // The connection now passes its limit, and the server drops all that it followed.
  for (const unsubscribe of unsubscribes.slice(2000)) unsubscribe();
  await waitFor(() => users.slice(0, 2000).every((user) => alice.profile(user).get()));
  await name(server, "u1", "First");
  await name(server, "u2000", "Last");
  await expect.poll(() => ["u1", "u2000"].map((user) => alice.profile(user).get()?.name)).toEqual(["First", "Last"]);
  await say(alice.chat("user:u1"), "Hi");
  expect((await storage.scan({ prefix: "profile/" })).length).toBeLessThanOrEqual(MAX_STORED_PROFILES);
});

test("after a deletion, the profiles that are not on show are asked for once, at one batch a second", async () => {
  const { server, proxy, alice, wire, users, storage, asked, goOffline } = await crowd(300);
  await server.call("u1", "send", { chat: "group:g0", text: "Bye" });
  await load(alice, users);
  await goOffline();
  await server.admin("user.delete", { user: "u1" });
  wire.sent.length = 0;
  const startedAt = performance.now();
  proxy.restore();
  await waitFor(() => asked().length >= 3);
  expect(performance.now() - startedAt).toBeGreaterThan(1.9 * REFRESH_PROFILES_EVERY_MS);
  await expect.poll(async () => JSON.stringify(await storage.scan({ prefix: "profile/" }))).not.toContain("stale");
  expect(
    asked()
      .flatMap((query) => query.users)
      .sort(),
  ).toEqual([...users].sort());
  expect(users.filter((user) => !alice.profile(user).get())).toEqual(["u1"]);
});
