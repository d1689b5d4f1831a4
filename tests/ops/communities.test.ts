// Profiles, roles, writers, mentions, cleared chats and streams come through a backup and through `bida migrate`.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sharedServices, urlOf } from "../cluster/support/index.js";
import { serverWith } from "../hooks/support.js";
import { askAll, extras, follow, isInFolder, knownTo, pluck, runBida, Server } from "../server/support/index.js";
import { SMALL_GROUP_MEMBERS, User, waitForText, type Frame } from "../server/support/index.js";
import { expectSuccess, ownDir } from "./support.js";

const services = sharedServices();
const postgresArgs = (database: string) => ["--postgres", urlOf(database, services.postgres.port)];

const CHATS = ["group:small", "group:large"];
const PROFILE = { name: "陈老师", avatar: "17.png", data: { room: 4 } };
const usersOn = (server: Server, ...names: string[]) => names.map((name) => new User(server, name));

/** Leaves messages 5 and 6 of each chat streaming, and `away` with nothing but its mention forwarded. */
function requestsFor(chat: string): Frame[] {
  const byChen = { as: "chen", chat };
  return [
    { type: "group.create", group: chat.split(":")[1], members: ["chen", "mei", "away", "former"] },
    { type: "group.add", chat, members: chat === "group:large" ? extras(1, SMALL_GROUP_MEMBERS) : ["omar"] },
    { type: "group.role", chat, user: "chen", role: "moderator" },
    { type: "send", as: "former", chat, text: "m1", mentions: ["mei"] },
    { type: "group.remove", chat, members: ["former"] },
    { type: "group.update", chat, writers: "moderators" },
    { type: "send", ...byChen, text: "m2", mentions: ["mei", "away"] },
    { type: "clear", as: "mei", chat, seq: 1 },
    { type: "send", ...byChen, streaming: true },
    { type: "edit", ...byChen, seq: 3, text: "m3", mentions: ["mei"] },
    { type: "send", ...byChen, streaming: true },
    { type: "edit", ...byChen, seq: 4, text: "m4", interrupted: true },
    { type: "send", ...byChen, text: "Thinking…", streaming: true },
    { type: "send", ...byChen, streaming: true },
    { type: "stream", ...byChen, seq: 5, text: "a passing thought" },
  ];
}

/** All that Mei and Ms Chen can find out. */
async function everything(server: Server): Promise<unknown[]> {
  const found = [];
  for (const user of usersOn(server, "mei", "chen")) {
    const ask = (type: string, fields = {}) => user.must(type, { id: "q", ...fields });
    found.push(await user.inbox(), await ask("chats"), await ask("profiles", { users: ["chen", "former", "away"] }));
    for (const chat of CHATS) found.push(await ask("history", { chat }), await ask("members", { chat, limit: 3 }));
  }
  return found;
}

async function populate(server: Server): Promise<unknown[]> {
  const answers = await askAll(server, [
    { type: "profile.set", as: "chen", name: "A replaced name" },
    { type: "profile.set", id: "profile", as: "chen", ...PROFILE },
    { type: "send", as: "chen", chat: "user:mei", text: "cleared away" },
    { type: "clear", as: "mei", chat: "user:chen", seq: 1 },
    ...CHATS.flatMap(requestsFor),
  ]);
  expect(answers.filter((answer) => answer.type !== "ok")).toEqual([]);
  return everything(server);
}

async function expectWhole(server: Server, before: unknown[]): Promise<void> {
  expect(await everything(server)).toEqual(before);
  const [chen, mei, away] = usersOn(server, "chen", "mei", "away");
  expect(await server.admin("profile.set", { id: "profile", as: "chen", ...PROFILE })).toMatchObject({
    duplicate: true,
  });
  expect(await knownTo(mei, usersOn(server, "chen", "former", "away"))).toEqual(["chen", "former"]);
  expect(pluck((await mei.must("chats")).chats, "chat").sort()).toEqual([...CHATS].sort());

  for (const chat of CHATS) {
    expect(await away.entry(chat)).toMatchObject({
      moderators: ["chen"],
      writers: "moderators",
      mentions: 1,
      unread: 6,
    });
    expect(await mei.verdict("send", { chat, text: "hello" })).toBe("forbidden");
    await mei.must("read", { chat, seq: 2 });
    expect(await mei.entry(chat)).toMatchObject({ firstSeq: 2, mentions: 1, firstMention: 3, unread: 4 });

    const stream = { chat, seq: 5 };
    const device = await follow(await mei.connect(), stream);
    await chen.must("stream", { ...stream, text: "The answer" });
    await waitForText(device, stream, "The answer");
    expect(await chen.must("edit", { ...stream, text: "The answer is 42." })).toMatchObject({ rev: 0 });
  }

  await server.admin("profile.set", { as: "chen", name: "Ms Chen" });
  expect(JSON.stringify(await chen.inbox())).not.toContain(PROFILE.name);
}

const PATIENT = ["--stream-timeout", "10m"];
const HASTY = ["--stream-timeout", "1s"];

async function restoreFolder(original: Server, args: string[]): Promise<Server> {
  const [backup, dataDir] = [join(ownDir(), "backup"), ownDir()];
  expectSuccess(await runBida(["backup", backup, "--data", original.dataDir]), /verified/);
  for (const text of ["A replaced name", "a passing thought"]) expect(isInFolder(backup, text), text).toBe(false);
  expectSuccess(await runBida(["restore", backup, "--data", dataDir]), /^Restored/);
  const restored = await Server.start({ dataDir, args });
  onTestFinished(() => restored.dispose());
  return restored;
}

async function migrate(original: Server, args: string[]): Promise<Server> {
  await original.kill();
  const database = await services.postgres.newDatabase();
  expect(await runBida(["migrate", "--data", original.dataDir, ...postgresArgs(database)])).toMatchObject({ code: 0 });
  return services.node(database, { args });
}

async function restoreDatabase(original: string, args: string[]): Promise<Server> {
  const [backup, restored] = [join(ownDir(), "backup"), await services.postgres.newDatabase()];
  expectSuccess(await runBida(["backup", backup, ...postgresArgs(original)]), /verified/);
  expectSuccess(await runBida(["restore", backup, ...postgresArgs(restored)]), /^Restored/);
  return services.node(restored, { args });
}

/** A new server, and the means to make a second that has its data. */
type Move = (args: string[]) => Promise<{ original: Server; move: () => Promise<Server> }>;

const fromFolder =
  (how: typeof migrate): Move =>
  async (args) => {
    const original = await serverWith(args);
    return { original, move: () => how(original, args) };
  };

const fromDatabase: Move = async (args) => {
  const database = await services.postgres.newDatabase();
  return { original: await services.node(database, { args }), move: () => restoreDatabase(database, args) };
};

const MOVES: [string, Move][] = [
  ["a single server's backup", fromFolder(restoreFolder)],
  ["bida migrate", fromFolder(migrate)],
  ["a cluster's backup", fromDatabase],
];

test.each(MOVES)("all of it comes through %s, and an open stream goes on", async (_, start) => {
  const { original, move } = await start(PATIENT);
  const before = await populate(original);
  await expectWhole(await move(), before);
});

test.each(MOVES)("a stream that comes through %s without its writer is interrupted", async (_, start) => {
  const { original, move } = await start(HASTY);
  await original.call("bot", "send", { chat: "user:mei", streaming: true });
  await original.stop();
  const device = await (await move()).connect("mei", { after: "oldest" });
  expect(await device.waitForFrame("updated")).toMatchObject({ seq: 1, set: { interrupted: true } });
});

test("bida check finds nothing wrong with it", async () => {
  const single = await serverWith(PATIENT);
  await populate(single);
  await single.stop();
  expect(await runBida(["check", "--data", single.dataDir])).toMatchObject({ code: 0, stderr: "" });
});
