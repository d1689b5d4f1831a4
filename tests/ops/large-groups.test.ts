// A large group, with members who are away, comes through a backup and through `bida migrate`.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sharedServices, urlOf } from "../cluster/support/index.js";
import { serverWith } from "../hooks/support.js";
import { askAll, cursorOf, extra, extras, numbered, outline, runBida, sendFrames } from "../server/support/index.js";
import { Server, SMALL_GROUP_MEMBERS, User, withoutFillers, type Frame } from "../server/support/index.js";
import { expectSuccess, ownDir } from "./support.js";

const chat = "group:~club";
const services = sharedServices();
const postgresArgs = (database: string) => ["--postgres", urlOf(database, services.postgres.port)];

/** Leaves `away` with nothing forwarded, and `behind` with the first three messages. Gives the inbox of `behind`. */
async function populate(server: Server): Promise<Frame[]> {
  const sends = (first: number, last: number) =>
    sendFrames(chat, numbered(first, last)).map((frame) => ({ ...frame, as: "alice" }));
  const mustAll = async (requests: Frame[]) =>
    expect(await askAll(server, requests)).toMatchObject(requests.map(() => ({ type: "ok" })));
  await mustAll([
    { type: "group.create", group: "~club", members: ["alice", "heir"], owner: "alice" },
    { type: "group.add", chat, members: extras(1, SMALL_GROUP_MEMBERS) },
    { type: "group.add", chat, members: ["away", "behind"] },
    ...sends(1, 3),
    { type: "read", as: "behind", chat, seq: 1 },
  ]);
  const inbox = await new User(server, "behind").inbox();
  await mustAll([
    ...sends(4, 6),
    { type: "edit", as: "alice", chat, seq: 4, text: "long ".repeat(5000) },
    { type: "recall", chat, seq: 5 },
    { type: "pin", chat, seq: 6, on: true },
  ]);
  return inbox;
}

async function expectWhole(server: Server, inboxOfBehind: Frame[]): Promise<void> {
  const [alice, away, behind] = ["alice", "away", "behind"].map((name) => new User(server, name));
  expect((await server.admin("trace", { from: "alice", id: "m1", user: "away" })).recipients).toMatchObject([
    { away: true },
  ]);
  const device = await behind.connect({ after: cursorOf(inboxOfBehind.at(-2)) });
  expect(device.welcome!.reset).toBeUndefined();
  expect((await behind.inbox()).slice(0, inboxOfBehind.length)).toEqual(inboxOfBehind);
  expect(await alice.send(chat, "m6", { id: "m6" })).toMatchObject({ seq: 6, duplicate: true });
  await alice.send(chat, "m7");
  await alice.must("group.remove", { chat, members: ["alice"] });

  expect(await device.waitForFrame("group")).toMatchObject({ owner: "heir" });
  const missed = ["message 4", "message 5", "message 6", "edited 4", "recalled 5", "updated", "message 7", "group"];
  expect(outline(withoutFillers(device.events))).toEqual(["read 1", ...missed]);
  const inbox = withoutFillers(await away.inbox());
  expect(outline(inbox)).toEqual(["members", "message 1", "message 2", "message 3", ...missed]);
  expect(inbox.find((event) => event.type === "edited")!.text).toBe("long ".repeat(5000));
  expect(await away.entry(chat)).toMatchObject({ unread: 6, pins: [6], memberCount: SMALL_GROUP_MEMBERS + 3 });
  expect(await behind.must("unread")).toMatchObject({ total: 5 });
  expect(await server.call(extra(SMALL_GROUP_MEMBERS), "unread")).toMatchObject({ total: 6 });
}

test("a single server's large group is restored from a backup", async () => {
  const single = await serverWith([]);
  const inbox = await populate(single);
  const [backup, dataDir] = [join(ownDir(), "backup"), ownDir()];
  expectSuccess(await runBida(["backup", backup, "--data", single.dataDir]), /verified/);
  expectSuccess(await runBida(["restore", backup, "--data", dataDir]), /^Restored/);
  const restored = await Server.start({ dataDir });
  onTestFinished(() => restored.dispose());
  await expectWhole(restored, inbox);
});

test("bida check finds nothing wrong with a large group", async () => {
  const single = await serverWith([]);
  await populate(single);
  await single.stop();
  expect(await runBida(["check", "--data", single.dataDir])).toMatchObject({ code: 0, stderr: "" });
});

test("a single server's large group migrates to a cluster", async () => {
  const single = await serverWith([]);
  const inbox = await populate(single);
  await single.kill();
  const database = await services.postgres.newDatabase();
  expect(await runBida(["migrate", "--data", single.dataDir, ...postgresArgs(database)])).toMatchObject({ code: 0 });
  await expectWhole(await services.node(database), inbox);
});

test("a cluster's large group is restored from a backup", async () => {
  const [original, restored] = [await services.postgres.newDatabase(), await services.postgres.newDatabase()];
  const inbox = await populate(await services.node(original));
  const backup = join(ownDir(), "backup");
  expectSuccess(await runBida(["backup", backup, ...postgresArgs(original)]), /verified/);
  expectSuccess(await runBida(["restore", backup, ...postgresArgs(restored)]), /^Restored/);
  await expectWhole(await services.node(restored), inbox);
});

test("a device that is ahead of an older copy is reset, although the same missed events lead up to its cursor", async () => {
  const server = await serverWith([]);
  await populate(server);
  await server.stop();
  const olderCopy = join(server.dir, "older");
  cpSync(server.dataDir, olderCopy, { recursive: true });
  const away = new User(server, "away");
  const inboxAfterDirect = async (text: string) => {
    await server.call("mei", "send", { chat: away.chat, text });
    return away.inbox();
  };
  await server.restart();
  const lost = await inboxAfterDirect("lost");
  await server.restart({ dataDir: olderCopy });
  expect(await inboxAfterDirect("kept")).toHaveLength(lost.length);
  expect((await away.connect({ after: cursorOf(lost.at(-1)) })).welcome!.reset).toBe("diverged");
});
