import { statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Files, filesInFolder, pathInFolder, Proxy, runBida, seededBytes, waitFor } from "../harness/index.js";
import { asAdmin, inputFile, jsonLines, message, succeeds, T0, wholeHistory } from "./archive.js";
import { EXIT, linesOf, startScene, texts } from "./support.js";

const start = async () => (await startScene()).server;
const dryRun = (input: string | Uint8Array, ...flags: string[]) =>
  runBida(["import", "-", "--dry-run", ...flags], { input });

test("message lines alone make chats that their authors can read and search", async () => {
  const server = await start();
  const path = inputFile([
    message(1, { text: "Lunch tomorrow?" }),
    message(2, { chat: "user:bob", text: "psst" }),
    message(3, { from: "bob", replyToId: 1, pinned: true }),
    message(4, { chat: "user:alice", from: "bob", replyToId: 99 }),
    message(5, { recalled: 1, text: "deleted, but still in the database" }),
  ]);
  const dry = await succeeds(asAdmin(server, ["import", path, "--dry-run"]));
  expect(dry.stdout).toBe("Would import 5 messages in 2 chats, and 0 users.\n");
  expect((await server.admin("groups")).groups).toEqual([]);

  const { stdout } = await succeeds(asAdmin(server, ["import", path]));
  expect(stdout).toMatch(/^Imported 5 messages and 0 files in .* In 1 message, `replyToId` named no earlier one/);
  expect(await wholeHistory(server, "group:team", "bob")).toEqual([
    { seq: 1, id: "1", from: "alice", at: T0 + 1000, text: "Lunch tomorrow?" },
    { seq: 2, id: "3", from: "bob", at: T0 + 3000, text: "text 3", replyTo: 1 },
    { seq: 3, id: "5", from: "alice", at: T0 + 5000, recalled: true },
  ]);
  expect((await server.call("bob", "chats", { chat: "group:team" })).chats).toMatchObject([{ pins: [2], unread: 0 }]);
  expect(texts(await wholeHistory(server, "user:alice", "bob"))).toEqual(["psst", "text 4"]);
  const found = await waitFor(async () => (await server.call("bob", "search", { text: "lunch" })).results[0]);
  expect(JSON.stringify(found)).toContain("Lunch tomorrow?");
});

test("it takes times, ids and line endings as other programs write them", async () => {
  const server = await start();
  const seconds = T0 / 1000;
  const times: [unknown, number][] = [
    ["2024-01-02", T0 - 11_045_000 - 3_600_000],
    ["2024-01-02T03:04Z", T0 - 5000],
    [seconds, T0],
    [`${seconds}`, T0],
    ["2024-01-02t03:04:05z", T0],
    ["20240102T030405Z", T0],
    ["2024-01-02 03:04:05 UTC", T0],
    ["2024-01-02 04:04:05", T0],
    ["2024-01-01 22:04:05 -0500", T0],
    ["2024-01-02 03:04:05 +0000 UTC", T0],
    [seconds + 0.001, T0 + 1],
    [T0 + 7, T0 + 7],
    ["2024-01-02 05:04:05.123999+02", T0 + 123],
    [`${seconds}.250100`, T0 + 250],
    ["2024-01-02T08:34:05,5+05:30", T0 + 500],
    ["2024-07-01T12:00:00", Date.UTC(2024, 6, 1, 10)],
  ];
  const lines = times.map(([at], index) => JSON.stringify(message(index, { at, from: 42, data: null })));
  lines.push(
    `{ "type": "message", "chat": "group:team", "id": 1234567890123456789, "from": 42.0, "at": 1.72e9, "data": {"n": 1.50} }`,
  );
  const input = `\ufeff${lines.join("\r\n \t\r\n")}\r\n${lines[0]}`;
  const { stderr } = await succeeds(asAdmin(server, ["import", "-", "--time-zone", "Europe/Berlin"], input));
  expect(stderr).toContain("leaving out 1 exact repeat");
  const history = await wholeHistory(server, "group:team", "42");
  expect(history.map((each) => each.at)).toEqual([...times.map(([, at]) => at), 1.72e12]);
  expect(history.at(-1)).toMatchObject({ id: "1234567890123456789", from: "42" });
});

test("it names the line and cause of each refusal, and imports nothing unless told to skip them", async () => {
  const server = await start();
  const bad: [object | string, string][] = [
    ['{"type":"message",', "not JSON"],
    ["42", "not a JSON object"],
    [{ type: "mesage" }, "`type` must be"],
    [message(10, { "te\u202ext": "x" }), "unknown field `te\\u202ext`"],
    [message(11, { from: undefined }), "`from` is required"],
    [message(12, { chat: "team" }), "`chat` must be user:ID or group:ID"],
    [message(13, { text: "" }), "`text` or `data` is required"],
    [message(14, { text: "x".repeat(65_537) }), "`text` is over the limit"],
    [message(15, { text: "x".repeat(3 << 20) }), "longer than 1 MiB"],
    [message(16, { at: "01/02/2024\u001b[2J" }), '`at` is "01/02/2024\\u001b[2J", which is neither'],
    [message(17, { at: "2024-02-30T00:00Z" }), "`at` is"],
    [message(18, { at: "2024-01-02 03:04:05" }), "--time-zone"],
    [message(19, { at: Date.now() + 86_400_000 }), "`at` is in the future"],
    [message(20, { at: T0 * 1000 }), "`at` is too large"],
    [message(21, { replyTo: 1 }), "`replyToId` takes an id"],
    [message(22, { files: [{ path: "../chat.jsonl" }] }), "leads out of the folder"],
    [message(23, { files: [{ path: "link" }] }), "leads out of the folder"],
    [message(24, { files: [{ path: "missing" }] }), "No such file"],
    [message(25, { files: [{ path: "a.txt", size: 9 }] }), "but `size` is 9"],
    [message(26, { chat: "user:bob", reactions: { x: ["eve"] } }), "`eve`, who is not in this direct chat"],
    [{ type: "group", group: "secret", member: ["bob"] }, "the chat cannot be imported without this line"],
    [{ type: "user", user: "bob", blocks: ["bob"] }, "`blocks` has the user"],
    [message(1, { text: "another" }), "line 1 has another message with this `id`"],
    [message(8, { chat: "group:numbered", seq: 8 }), "`seq` is 8, but the next one is 7"],
  ];
  const good = [message(1), "", message(6, { chat: "group:numbered", seq: 6 }), message(1, { chat: "group:secret" })];
  const path = inputFile([...good, ...bad.map(([line]) => line), message(30)], { "chat.files/a.txt": "a" });
  symlinkSync(path, join(dirname(path), "chat.files/link"));

  const { code, stderr } = await asAdmin(server, ["import", path]);
  expect(code).toBe(EXIT.refused);
  const refusals = linesOf(stderr).filter((line) => line.startsWith("bida: line"));
  expect(refusals.map((line) => Number(/\d+/.exec(line)))).toEqual(bad.map((_, index) => good.length + index + 1));
  bad.forEach(([, cause], index) => expect(refusals[index]).toContain(cause));
  expect(stderr).toContain(`nothing was imported, because of ${bad.length} refusals`);
  expect((await server.admin("groups")).groups).toEqual([]);

  expect((await asAdmin(server, ["import", path, "--skip-refused"])).code).toBe(EXIT.refused);
  expect((await server.admin("groups")).groups).toMatchObject([
    { chat: "group:numbered", lastSeq: 6 },
    { chat: "group:team", lastSeq: 2 },
  ]);
});

test.each([
  [
    "newest first",
    jsonLines([3, 2, 1].map((id) => message(id))),
    /line 2: the times in group:team run backwards .* oldest first/,
  ],
  ["in no order", jsonLines([5, 1, 7, 2, 8, 3, 9].map((id) => message(id * 100))), /line 2: .* are out of order/],
  ["of a newer format", jsonLines([{ type: "header", version: 2, more: 1 }]), /line 1: the file has version 2/],
  ["that is empty", "\n", /the input is empty/],
  ["that is an array", JSON.stringify([message(1)], null, 2), /jq -c/],
  ["in UTF-16", Buffer.from(`\ufeff${jsonLines([message(1)])}`, "utf16le"), /iconv/],
  ["in Latin-1", Buffer.from(jsonLines([message(1, { text: "é" })]), "latin1"), /line 1: not UTF-8/],
])("a dump %s is refused with advice", async (_, input, advice) => {
  expect(await dryRun(input)).toMatchObject({ code: EXIT.refused, stderr: expect.stringMatching(advice) });
});

test("clocks that differ a little are no reason to refuse a chat", async () => {
  expect(
    (await dryRun(jsonLines([1, 3, 2, 4, 4.5, 6, 5].map((at, id) => message(id, { at: T0 + at * 1000 }))))).code,
  ).toBe(EXIT.ok);
});

test("a refusal by the server is traced to its line, and ends only that chat", async () => {
  const server = await start();
  const many = Array.from({ length: 40 }, (_, index) => message(index + 1));
  await succeeds(asAdmin(server, ["import", inputFile(many.slice(0, 20))]));
  await server.admin("group.create", { group: "live", members: ["bob"] });
  await server.call("bob", "send", { chat: "group:live", text: "private" });

  many[12] = message(13, { text: "changed since" });
  const path = inputFile([
    ...many,
    message(1, { chat: "group:live" }),
    { type: "member", group: "live", user: "eve" },
    message(1, { chat: "user:bob" }),
  ]);
  const { code, stderr } = await asAdmin(server, ["import", path]);
  expect(code).toBe(EXIT.refused);
  expect(stderr).toMatch(/line 13: the server has refused it: .*another message with this id/);
  expect(stderr).toMatch(/line 41: the server has refused it: .*not imported/);
  expect((await server.admin("members", { chat: "group:live" })).members).toHaveLength(1);
  expect(await wholeHistory(server, "user:bob", "alice")).toHaveLength(1);
  expect(await wholeHistory(server, "group:team")).toHaveLength(20);

  expect((await asAdmin(server, ["import", path, "--skip-refused"])).stdout).toMatch(/^Imported 20 messages/);
  expect((await wholeHistory(server, "group:team")).map((each) => Number(each.id))).toEqual(
    many.map((each) => each.id),
  );
});

test("a second run does not bring back what has been undone, unless it has a new label", async () => {
  const server = await start();
  const chat = "group:team";
  const path = inputFile(
    [
      { type: "user", user: "bob", name: "Bob", avatar: { path: "a.png" }, blocks: ["eve"], banned: true },
      { type: "group", group: "team", name: "Old", members: ["alice", "bob", "eve"], moderators: ["bob"], pins: [1] },
      message(1),
      message(1, { chat: "group:class" }),
      message(1, { chat: "user:gone" }),
      message(2, { chat: "user:gone", files: [{ path: "a.png" }] }),
    ],
    { "chat.files/a.png": "a face" },
  );
  await succeeds(asAdmin(server, ["import", path]));
  await server.admin("user.ban", { user: "bob", on: false });
  await server.admin("profile.set", { as: "bob", name: "Robert" });
  await server.call("bob", "block", { user: "eve", on: false });
  await server.admin("group.remove", { chat, members: ["eve"] });
  await server.admin("group.update", { chat, name: "New" });
  await server.admin("group.role", { chat, user: "bob", role: "member" });
  await server.admin("pin", { chat, seq: 1, on: false });
  await server.call("bob", "send", { chat, text: "life goes on" });
  await server.admin("group.delete", { chat: "group:class" });
  await server.admin("user.delete", { user: "gone" });
  const state = async () => [
    (await server.admin("users")).users,
    (await server.admin("groups")).groups,
    (await server.call("bob", "blocks")).users,
  ];
  await waitFor(async () => (await server.admin("users", { prefix: "gone" })).users.length === 0);
  const before = await state();

  const again = await asAdmin(server, ["import", path]);
  expect(again.stdout).toMatch(/^Imported 0 messages and 0 files/);
  expect(again.stderr).toContain("line 4: group:class was imported before, and has been deleted since");
  expect(again.stderr).toContain("line 5: the chat of alice and gone was imported before, and has been deleted since");
  expect(again.stderr).toContain("because of 2 refusals");
  expect(await state()).toEqual(before);
  expect(await wholeHistory(server, "user:gone", "alice")).toEqual([]);

  const onlyClass = inputFile([message(1, { chat: "group:class" })]);
  await waitFor(async () => (await asAdmin(server, ["import", onlyClass, "--label", "2"])).code === EXIT.ok);
  expect(await wholeHistory(server, "group:class", "alice")).toHaveLength(1);
});

test("it goes on without doubles after a kill of either side and a lost connection", async () => {
  const scene = await startScene();
  const { server } = scene;
  const [chats, count] = [6, 24_000];
  const bytes = seededBytes(300_000);
  const lines = Array.from({ length: count }, (_, id) =>
    message(id, { chat: `group:g${id % chats}`, ...(id === 18_000 && { files: [{ path: "big" }] }) }),
  );
  const path = inputFile(lines, { "chat.files/big": bytes });
  const stored = async (): Promise<number> =>
    (await server.admin("groups")).groups.reduce((sum: number, group: any) => sum + group.lastSeq, 0);
  const advance = async () => {
    const before = await stored();
    await waitFor(async () => (await stored()) > before);
    expect(await stored()).toBeLessThan(count);
  };
  const proxy = await Proxy.start(server.port);
  onTestFinished(() => proxy.close());
  proxy.throttle(100_000, "up");
  const importing = () => scene.spawn("admin", ["import", path, "--url", proxy.wsUrl]);

  const killed = importing();
  await advance();
  await killed.kill();
  proxy.cut();

  const resumed = importing();
  await resumed.waitForOutput("stderr", /importing 24000 messages in 6 chats/);
  await advance();
  proxy.cut();
  await server.kill();
  await resumed.waitForOutput("stderr", /waiting for the server[^]*importing: \d+ of 24000 messages \(\d+%\)/);
  proxy.restore();
  await server.restart();
  expect(await resumed.exited()).toMatchObject({ code: EXIT.ok });

  for (let chat = 0; chat < chats; chat++) {
    const history = await wholeHistory(server, `group:g${chat}`, "alice");
    expect(texts(history)).toEqual(texts(lines.filter((line) => line.id % chats === chat)));
    const file = history.find((each) => each.files)?.files[0].file;
    if (chat === 0) expect((await new Files(server, server.token("alice")).download(file)).equals(bytes)).toBe(true);
  }
});

test("an upload whose connection is cut goes on from what the server has", async () => {
  const scene = await startScene();
  const bytes = seededBytes(6 << 20);
  const path = inputFile([message(1, { files: [{ path: "film.mp4" }] })], { "chat.files/film.mp4": bytes });
  const proxy = await Proxy.start(scene.server.port);
  onTestFinished(() => proxy.close());
  proxy.throttle(2 << 20, "up");
  const importing = scene.spawn("admin", ["import", path, "--url", proxy.wsUrl]);
  // By then the first request, which creates the upload, has been answered.
  const storedBytes = (file: string) => statSync(pathInFolder(scene.server.dataDir, file)).size;
  await waitFor(() => filesInFolder(scene.server.dataDir).some((file) => storedBytes(file) > 4 << 20));
  proxy.cut();
  proxy.restore();
  expect(await importing.exited()).toMatchObject({ code: EXIT.ok });

  const [file] = (await scene.history("alice", "group:team"))[0].files;
  expect(file).toMatchObject({ name: "film.mp4", type: "video/mp4" });
  expect(filesInFolder(scene.server.dataDir)).toEqual([file.file]);
  expect((await new Files(scene.server, scene.server.token("alice")).download(file.file)).equals(bytes)).toBe(true);
});

test("it needs an admin token, and says when the server stays away", async () => {
  const scene = await startScene();
  const path = inputFile([message(1)]);
  expect((await scene.run("alice", ["import", path])).code).toBe(EXIT.unauthorized);
  await scene.server.kill();
  expect(await scene.run("admin", ["import", path, "--timeout", "200ms"])).toMatchObject({
    code: EXIT.unfinished,
    stderr: expect.stringContaining("has not answered within --timeout"),
  });
});
