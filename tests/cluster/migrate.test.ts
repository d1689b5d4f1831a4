import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { callerOn, searchAll } from "../server/support/search.js";
import { cursorOf, numbered, ofType, pluck, runBida, sendFrames, Server, sharedServices } from "./support/index.js";
import { urlOf, waitFor } from "./support/index.js";

const services = sharedServices();
const USERS = ["alice", "bob", "carol", "dave"];
const UUID_V7 = "01900000-0000-7000-8000-000000000005";

const migrate = (dataDir: string, database: string) =>
  runBida(["migrate", "--data", dataDir, "--postgres", urlOf(database, services.postgres.port)]);

async function singleServer(): Promise<Server> {
  const server = await Server.start({ args: ["--rate-limit", "0"] });
  onTestFinished(() => server.dispose());
  return server;
}

/** One of every kind of record, and an inbox and a chat that take several pages. */
async function populate(server: Server): Promise<void> {
  const chat = "group:team";
  await server.admin("group.create", { group: "team", members: USERS, owner: "alice", name: "a\0b", data: { n: 1 } });
  await server.admin("group.create", { group: "empty", members: [] });
  await server.call("alice", "send", { id: UUID_V7, chat, text: "NUL \0 and 你好" });
  await server.call("bob", "send", { chat, text: "draft", replyTo: 1 });
  await server.call("bob", "edit", { chat, seq: 2, text: "long ".repeat(5000) });
  await server.call("carol", "send", { chat, text: "regret ".repeat(5000) });
  await server.call("carol", "recall", { chat, seq: 3 });
  await server.call("dave", "react", { chat, seq: 1, emoji: "👍", on: true });
  for (const seq of [2, 1]) await server.call("alice", "pin", { chat, seq, on: true });
  await server.call("dave", "read", { chat, seq: 1 });
  await server.call("carol", "mute", { chat, on: true });
  await server.call("carol", "block", { user: "dave", on: true });
  await server.admin("user.ban", { user: "mallory", on: true });
  await server.post(server.token("dave"), "send", { id: "refused", chat: "user:carol", text: "blocked" });
  const alice = await server.connect("alice", { autoAck: false });
  alice.send(sendFrames("user:bob", numbered(1, 2500)));
  await alice.until(() => alice.answers.length === 2500);
  alice.close();
}

/** All that the users can find out. */
async function everything(server: Server): Promise<unknown[]> {
  const admin = server.token("admin", { admin: true });
  const ask = async (as: string, type: string, fields = {}) => (await server.post(admin, type, { as, ...fields })).json;
  const found = [];
  for (const user of USERS) {
    const list = await ask(user, "chats");
    found.push(list, await ask(user, "blocks"), await ask(user, "unread"));
    for (const text of ["好", "long", "regret", "m12"]) found.push(await searchAll(callerOn(server, user), text));
    for (const { chat } of list.chats) {
      found.push(await ask(user, "history", { chat, limit: 1000 }), await ask(user, "members", { chat }));
    }
    for (let page = { cursor: "oldest" as any, head: 1 }; page.cursor.pos !== page.head; found.push(page)) {
      page = await ask(user, "events", { after: page.cursor });
    }
  }
  return found;
}

test("a single server's data moves whole, and cursors and request ids stay valid", async () => {
  const single = await singleServer();
  await populate(single);
  const before = await everything(single);
  const { events } = (await single.post(single.token("dave"), "events", { after: "oldest" })).json;
  await single.kill();

  const database = await services.postgres.newDatabase();
  const exit = await migrate(single.dataDir, database);
  expect(exit).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Moved \d+ users, 3 chats, 2503 messages/) });
  expect(exit.stderr).toMatch(/copied \d+ of \d+ users, \d+ of \d+ events/);
  const node = await services.node(database);
  expect(await everything(node)).toEqual(before);
  expect(await node.call("bob", "chats", { chat: "group:team" })).toMatchObject({ chats: [{ pins: [2, 1] }] });

  const repeat = { id: UUID_V7, chat: "group:team", text: "NUL \0 and 你好" };
  expect(await node.call("alice", "send", repeat)).toMatchObject({ seq: 1, duplicate: true });
  expect(await node.call("alice", "send", { id: "m7", chat: "user:bob", text: "m7" })).toMatchObject({ seq: 7 });
  expect((await node.post(node.token("alice"), "send", { ...repeat, text: "other" })).json.code).toBe("id_conflict");
  const refused = await node.post(node.token("dave"), "send", { id: "refused", chat: "user:carol", text: "blocked" });
  expect(refused.json).toMatchObject({ code: "forbidden", duplicate: true });
  expect((await node.post(node.token("mallory"), "unread")).json.code).toBe("banned");
  expect((await node.post(node.token("admin", { admin: true }), "members", { chat: "group:empty" })).status).toBe(200);

  const dave = await node.connect("dave", { after: cursorOf(events.at(-1)) });
  await node.call("bob", "send", { chat: "group:team", text: "on the cluster" });
  expect(dave.welcome!.reset).toBeUndefined();
  expect(await dave.waitForFrame("message")).toMatchObject({ seq: 4, text: "on the cluster" });
  await node.admin("user.delete", { user: "bob" });
  await waitFor(() => ofType(dave.events, "invalidated")[0]);
  await waitFor(async () => (await node.call("alice", "chats")).chats.length === 1);

  await single.restart();
  expect(await everything(single)).toEqual(before);
});

test("it refuses a running server, a folder without data, and a database that is in use or not empty", async () => {
  const single = await singleServer();
  await single.call("alice", "send", { chat: "user:bob", text: "single" });
  const database = await services.postgres.newDatabase();
  const expectRefusal = async (dataDir: string, cause: RegExp) =>
    expect(await migrate(dataDir, database)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });

  await expectRefusal(single.dataDir, /in use by another bida server/);
  await expectRefusal(join(single.dir, "typo"), /no server's data in/);
  await single.stop();
  const node = await services.node(database);
  await expectRefusal(single.dataDir, /nodes are running/);
  await node.call("alice", "send", { chat: "user:bob", text: "cluster" });
  await node.stop();
  await expectRefusal(single.dataDir, /has data of Bida's already/);
  await node.restart();
  expect(pluck((await node.call("bob", "history", { chat: "user:alice" })).messages, "text")).toEqual(["cluster"]);
});
