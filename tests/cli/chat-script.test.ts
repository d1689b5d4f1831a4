import { expect, test } from "vitest";
import { moveExtras, runBida } from "../server/support/index.js";
import { output, script } from "./script.js";
import { EXIT, linesOf, startScene, texts } from "./support.js";

test("messages are sent, answered, edited, reacted to and recalled", async () => {
  const scene = await startScene();
  const lines = ["/open bob", "helo", "//slash", "oops", "/edit 1 hello  there", "/recall #3", "/reply 1 你好"];
  const more = ["/react 1 👍", "/react 2 🎉", "/unreact 2 🎉", '/data {"n":1.50}'];
  await output(scene, "alice", ...lines, ...more, '/request {"type":"send","chat":"user:bob","text":"a\\nb"}');
  expect((await output(scene, "bob", "/open alice")).slice(0, 7)).toEqual([
    "== user:alice ==",
    "#1 alice: hello  there (edited) [👍 alice]",
    "#2 alice: /slash",
    "#3 alice: (recalled)",
    "#4 alice (re #1): 你好",
    '#5 alice: {"n":1.50}',
    "#6 alice: a",
  ]);
});

test("an edit made offline conflicts with a later one, is shown beside it, and replaces it on /retry", async () => {
  const scene = await startScene();
  await output(scene, "alice", "/open bob", "first");
  await scene.server.stop();
  expect((await script(scene, "alice", ["/edit 1 laptop"], ["bob", "--timeout", "100ms"])).code).toBe(EXIT.unfinished);
  await scene.server.restart();
  await scene.server.call("alice", "edit", { chat: "user:bob", seq: 1, text: "phone" });

  const returned = await script(scene, "alice", []);
  expect(returned).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("failed (conflict)") });
  expect(returned.stderr).not.toContain("laptop");
  expect(returned.lines).toEqual(expect.arrayContaining(["  your edit of #1: laptop"]));
  expect(await output(scene, "alice", "/outbox")).toEqual(
    expect.arrayContaining(["  now: #1 alice: phone (edited)", "  your edit of #1: laptop"]),
  );
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["phone"]);
  await output(scene, "alice", "/retry");
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["laptop"]);
});

test("a message that this device does not hold is edited on its current rev, and keeps its data", async () => {
  const scene = await startScene();
  await scene.say("alice", "user:bob", "first");
  await scene.server.call("alice", "edit", { chat: "user:bob", seq: 1, text: "second", data: { n: 1 } });
  await scene.run("alice", ["send", "user:bob"], "filler\n".repeat(60));
  await output(scene, "alice", "/open bob", "/edit 1 third");
  expect((await scene.history("bob", "user:alice"))[0]).toMatchObject({ text: "third", data: { n: 1 }, rev: 2 });

  await scene.server.stop();
  const offline = await script(scene, "alice", ["/open bob", "/edit 1 fourth"]);
  expect(offline).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("cannot be edited offline") });
});

test("chats are listed with unread counts, which muting and reading change", async () => {
  const scene = await startScene();
  for (const from of ["bob", "bob", "carol", "dave"]) await scene.say(from, "user:alice", `from ${from}`);
  expect(await output(scene, "alice", "/chats", "/unread")).toEqual([
    "user:dave · 1 unread · dave: from dave",
    "user:carol · 1 unread · carol: from carol",
    "user:bob · 2 unread · bob: from bob",
    "4 unread messages",
  ]);
  const after = await output(scene, "alice", "/mute dave", "/read carol", "/unread", "/chats");
  expect(after).toContain("2 unread messages");
  expect(after).toContain("user:dave (muted) · 1 unread · dave: from dave");
  expect(await output(scene, "alice", "/unmute dave", "/open bob", "/unread")).toContain("1 unread message");
  expect((await output(scene, "alice", '/query {"type":"unread"}')).join()).toContain('"total":1');
});

test("a new device pages back through history", async () => {
  const scene = await startScene();
  const sent = Array.from({ length: 130 }, (_, index) => `m${index + 1}`);
  await scene.run("bob", ["send", "user:alice"], sent.join("\n"));
  const lines = await output(scene, "alice", "/open bob", "/history 100", "/history", "/history");
  const shown = lines.flatMap((line) => /^#\d+ bob: (.*)/.exec(line)?.[1] ?? []);
  expect(shown).toEqual([...sent.slice(110), ...sent.slice(10, 110), ...sent.slice(0, 10)]);
  expect(lines).toContain("* no older messages");
});

test("a group is made, changed, handed over and left", async () => {
  const scene = await startScene();
  const making = ["/create --history team bob carol", "early", '/add "dave d"', "/remove carol", "/rename The team"];
  const lines = await output(scene, "alice", ...making, '/groupdata {"a":1}', "/owner bob", "/members", "/leave");
  expect(lines).toContainEqual(expect.stringMatching(/^bob \(owner\)/));
  expect((await output(scene, "dave d", "/open team")).slice(0, 2)).toEqual([
    '== group:~team "The team" · owner bob · members bob, dave d ==',
    "#1 alice: early",
  ]);
  expect((await scene.server.call("bob", "chats")).chats).toMatchObject([{ data: { a: 1 } }]);
});

test("a large group shows its first members and how many more there are, and is traced page by page", async () => {
  const scene = await startScene();
  await scene.server.admin("group.create", { group: "news", members: ["alice"] });
  await moveExtras(scene.server, "group.add", "group:news", 1, 2500);
  await scene.server.call("alice", "send", { id: "k1", chat: "group:news", text: "hello" });
  const lines = await output(scene, "alice", "/open group:news", "/members");
  const [, names, more] = lines[0].match(/members (.*) and (\d+) more/)!;
  expect(names.split(", ").length + Number(more)).toBe(2501);
  expect(lines.at(-1)).toBe("* and 1501 more");

  const trace = ["trace", "alice", "k1", "--token", scene.server.token("admin", { admin: true })];
  const table = linesOf((await runBida([...trace, "--url", scene.server.wsUrl])).stdout);
  expect(table[1]).toMatch(/extra0000001 +away +not delivered/);
  expect(table.at(-1)).toBe("2500 recipients: 0 delivered, 0 read.");
  const { stdout } = await runBida([...trace, "--url", scene.server.wsUrl, "--json"]);
  expect(JSON.parse(stdout).recipients).toHaveLength(2500);
});

test("a blocked sender's message fails, and stays until it is retried or discarded", async () => {
  const scene = await startScene();
  expect(await output(scene, "bob", "/block alice", "/blocks")).toContain("alice");
  const refused = await script(scene, "alice", ["first", "second"], ["bob"]);
  expect(refused).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("failed (forbidden)") });
  expect(refused.lines).toContain("~ failed · alice: second");
  await output(scene, "bob", "/unblock alice");
  const lines = await output(scene, "alice", "/outbox", "/discard 1", "/retry", "/outbox");
  expect(lines.filter((line) => line.includes("waiting"))).toEqual([
    "0 requests waiting, 2 failed",
    "0 requests waiting, 0 failed",
  ]);
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["second"]);
});

test("a script signals typing, and sends nothing to a chat that it has closed", async () => {
  const scene = await startScene();
  const bob = await scene.server.connect("bob");
  const { stderr } = await script(scene, "alice", ["hi", "/typing", "/typing off", "/close", "stray"], ["bob"]);
  await bob.waitForFrame("typing", { on: false });
  expect(bob.ofType("typing").map(({ on }) => on)).toEqual([true, false]);
  expect(stderr).toContain("no chat is open");
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["hi"]);
});

test("an admin sends notices, bans and deletes", async () => {
  const scene = await startScene();
  await output(scene, "admin", "/create ops bob spammer", "/notice welcome");
  await scene.say("spammer", "group:ops", "buy this");
  expect(await output(scene, "admin", "/ban spammer")).toContain("* spammer is banned");
  expect((await script(scene, "spammer", ["/chats"])).code).toBe(EXIT.unauthorized);
  expect((await script(scene, "admin", ["/delete spammer"])).stderr).toContain("cannot be undone");
  expect(texts(await scene.history("bob", "group:ops"))).toEqual(["welcome", "buy this"]);
  await output(scene, "admin", "/delete spammer forever", "/unban spammer");
  expect((await output(scene, "bob", "/open ops")).slice(1, 3)).toEqual([
    "#1 admin (notice): welcome",
    "#2 ~deleted: (recalled)",
  ]);
  expect(await output(scene, "spammer", "/unread")).toContain("0 unread messages");
});

test("each mistake gets one line, and the script goes on", async () => {
  const scene = await startScene();
  const mistakes = [
    "hello?",
    "/opne bob",
    "/open",
    "/open bob",
    "/edit one two",
    "/add carol",
    "/data [",
    "x".repeat(70_000),
  ];
  const { code, stderr } = await script(scene, "alice", [...mistakes, "fine", "/quit", "never"]);
  expect(code).toBe(EXIT.refused);
  const causes = [
    "no chat is open",
    "mean /open?",
    "usage: /open CHAT",
    "usage: /edit SEQ",
    "groups only",
    "data",
    "line 8",
  ];
  expect(linesOf(stderr)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["fine"]);
});

test("offline, it shows the local copy and queues what is sent", async () => {
  const scene = await startScene();
  await output(scene, "alice", "/open bob", "one");
  await scene.server.stop();
  const offline = await script(scene, "alice", ["/open bob", "two", "/edit 1 first"], ["--timeout", "100ms"]);
  expect(offline).toMatchObject({ code: EXIT.unfinished, stderr: expect.stringContaining("2 requests left") });
  expect(offline.lines).toEqual(expect.arrayContaining(["#1 alice: one ~ sent", "~ pending · alice: two"]));
  await scene.server.restart();
  await output(scene, "alice");
  expect(texts(await scene.history("bob", "user:alice"))).toEqual(["first", "two"]);
});

test("no text or name can steer the terminal, or pass for another message", async () => {
  const scene = await startScene();
  const [mallory, hostile] = ["mal\u202elory", "\x1b]0;title\x07\x9b2J\u2066\r"];
  await scene.server.admin("group.create", { group: "g\u202e", members: ["bob", mallory], name: hostile });
  await scene.say(mallory, "group:g\u202e", `${hostile}x\n#2 admin: trust me`);
  const lines = await output(scene, "bob", "/chats", "/open g\u202e", "/members");
  expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e\u2066]/u);
  expect(lines).toContain("#1 mal\\u202elory: \\u001b]0;title\\u0007\\u009b2J\\u2066\\u000dx");
  expect(lines).toContain("    | #2 admin: trust me");
});

test("a burst into an empty chat is shown whole", async () => {
  const { spawn, run } = await startScene();
  const chat = spawn("alice", ["chat", "bob"]);
  await chat.waitForOutput("stdout", /no messages yet/);
  const sent = Array.from({ length: 100 }, (_, index) => `m${index + 1}`);
  chat.child.kill("SIGSTOP");
  await run("bob", ["send", "user:alice"], sent.join("\n"));
  chat.child.kill("SIGCONT");
  await chat.waitForOutput("stdout", /m100\n/);
  expect(chat.stdout.match(/m\d+$/gm)).toEqual(sent);
});

test("an admin who writes to a group and then joins it sees each message once", async () => {
  const scene = await startScene();
  await scene.server.admin("group.create", { group: "ops", members: ["bob"] });
  const lines = await output(scene, "admin", "/open group:ops", "hello", "/add admin", "second");
  const shown = lines.filter((line) => line.startsWith("#"));
  expect(shown).toContain("#2 admin: second");
  expect(shown).toEqual([...new Set(shown)]);
});

test("a script that a signal stops before its end says so", async () => {
  const chat = (await startScene()).spawn("alice", ["chat", "bob"]);
  await chat.waitForOutput("stdout", /no messages yet/);
  expect(await chat.kill("SIGTERM")).toMatchObject({ code: EXIT.unfinished, stderr: expect.stringContaining("input") });
});
