// Later runs of `bida import`, with an input that has grown, changed or been corrected.
import { expect, test } from "vitest";
import { waitFor } from "../harness/index.js";
import { asAdmin, inputFile, message, succeeds, wholeHistory } from "./archive.js";
import { EXIT, startScene, texts } from "./support.js";

async function start() {
  const { server } = await startScene();
  const run = (lines: (object | string)[], ...flags: string[]) =>
    asAdmin(server, ["import", inputFile(lines, { "chat.files/a.txt": "a" }), ...flags]);
  const members = async (chat = "group:team") =>
    (await server.admin("members", { chat })).members.map((member: any) => member.user);
  const pinned = async (chat = "group:team") => {
    const history = await wholeHistory(server, chat);
    const [{ pins = [] }] = (await server.admin("groups", { prefix: chat.slice("group:".length) })).groups;
    return pins.map((seq: number) => history.find((each) => each.seq === seq).id);
  };
  return { server, run, members, pinned };
}

const team = (fields: object) => ({ type: "group", group: "team", ...fields });
const numbered = (seq: number, fields: object = {}) => message(seq, { seq, ...fields });
const files = [{ path: "a.txt" }];

test("a run with only the newest messages leaves each member the history that the input gives them", async () => {
  const { server, run } = await start();
  const group = team({ members: ["alice", { user: "bob", firstSeq: 2 }, { user: "carol", firstSeq: 4 }] });
  await succeeds(run([group, numbered(1), numbered(2)]));
  await succeeds(run([group, numbered(3), numbered(4)]));
  const seen = async (user: string) => (await wholeHistory(server, "group:team", user)).map((each) => each.seq);
  expect([await seen("alice"), await seen("bob"), await seen("carol")]).toEqual([[1, 2, 3, 4], [2, 3, 4], [4]]);
});

test("authors become members only of a group that is new", async () => {
  const { server, run, members } = await start();
  const open = (id: number, from: string) => message(id, { chat: "group:open", from });
  const first = [team({ members: ["alice"] }), message(1), open(1, "alice"), open(2, "eve")];
  await succeeds(run(first));
  expect(await members("group:open")).toEqual(["alice", "eve"]);
  await server.admin("group.remove", { chat: "group:open", members: ["eve"] });

  const { stdout } = await succeeds(run([message(2, { from: "guest" }), ...first.slice(2), open(3, "bob")]));
  expect(stdout).toContain("In 2 groups that the server had already, no author was made a member");
  await succeeds(run(first));
  expect([await members(), await members("group:open")]).toEqual([["alice"], ["alice"]]);
});

test.each([
  ["not JSON", '{"type":"group","group":"team","members":["alice"]'],
  ["too long", team({ members: ["alice"], name: "x".repeat(1 << 20) })],
  ["of an unknown type", team({ type: "gruop", members: ["alice"] })],
])("no author becomes a member while a line is %s", async (_, line) => {
  const { run, members } = await start();
  const messages = [message(1), message(2, { from: "guest" })];
  expect((await run([line, ...messages], "--skip-refused")).stderr).toContain("no author becomes a member");
  expect(await members()).toEqual([]);
  await succeeds(run(messages));
  expect(await members()).toEqual(["alice", "guest"]);
});

test.each([
  ["refused", numbered(1, { at: "soon" })],
  ["unreadable", "{"],
])("a chat with `seq` whose first message is %s waits for the corrected input", async (_, line) => {
  const { server, run } = await start();
  expect((await run([line, numbered(2)], "--skip-refused")).stderr).toContain("line 1 may be an earlier message");
  await succeeds(run([numbered(1), numbered(2)]));
  expect(texts(await wholeHistory(server, "group:team", "alice"))).toEqual(["text 1", "text 2"]);
});

test("more messages do not bring back a deleted user's direct chats", async () => {
  const { server, run } = await start();
  const lines = [
    message(1, { chat: "user:gone" }),
    message(1, { chat: "user:gone", from: "zoe", files }),
    message(1, { chat: "user:bob" }),
    message(1, { chat: "user:brief" }),
    { type: "direct", members: ["alice", "brief"], keepMs: 60_000 },
  ];
  const more = lines.slice(0, 4).map((line) => ({ ...line, id: 2, at: Date.now(), files: undefined }));
  await succeeds(run(lines));
  await server.admin("user.delete", { user: "gone" });
  await waitFor(async () => (await server.admin("users", { prefix: "gone" })).users.length === 0);
  await waitFor(async () => (await wholeHistory(server, "user:brief", "alice")).length === 0);

  const { code, stderr } = await run([...lines, ...more]);
  expect(code).toBe(EXIT.refused);
  expect(stderr.match(/the chat of .* has been deleted since/g)).toHaveLength(2);
  for (const user of ["alice", "zoe"]) expect(await wholeHistory(server, "user:gone", user)).toEqual([]);
  expect(await wholeHistory(server, "user:bob", "alice")).toHaveLength(2);
  expect(await wholeHistory(server, "user:brief", "alice")).toHaveLength(1);
});

test("a message that a later input has as recalled is recalled", async () => {
  const { server, run } = await start();
  const lines = [message(1), message(2, { text: undefined, files }), message(3, { chat: "user:alice", from: "bob" })];
  await succeeds(run(lines));
  const later = [...lines.map((line) => ({ ...line, recalled: true })), message(4)];
  expect((await succeeds(run(later))).stdout).toContain("Recalled 3 of those.");
  expect((await wholeHistory(server, "group:team")).map((each) => each.recalled)).toEqual([true, true, undefined]);
  expect(await wholeHistory(server, "user:alice", "bob")).toMatchObject([{ recalled: true }]);
  expect((await succeeds(run(later))).stdout).not.toContain("Recalled");
});

test("a direct chat without messages gets its settings", async () => {
  const { server, run } = await start();
  await succeeds(run([{ type: "direct", members: ["alice", { user: "bob", muted: true }], keepMs: 86_400_000 }]));
  await server.call("alice", "send", { chat: "user:bob", text: "hello" });
  expect((await server.call("bob", "chats")).chats).toMatchObject([{ keepMs: 86_400_000, muted: true }]);
});

test("a pin goes to its own message or to none, wherever a correction has put the messages", async () => {
  const { run, pinned } = await start();
  const rest = [message(3, { pinned: true }), message(4), message(5)];
  const group = team({ pins: [1, 4] });
  const { stderr } = await run([group, message(1), message(2, { at: "soon" }), ...rest], "--skip-refused");
  expect(stderr).toContain("`pins` has 4, which is left out");
  expect(await pinned()).toEqual(["1", "3"]);

  await succeeds(run([group, message(1), message(2, { pinned: true }), ...rest]));
  await succeeds(run([group, message(6)]));
  expect(await pinned()).toEqual(["1", "3", "2"]);
});
