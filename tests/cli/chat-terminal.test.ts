import { expect, onTestFinished, test } from "vitest";
import { Proxy, waitFor } from "../harness/index.js";
import { startScene, texts } from "./support.js";
import { Terminal } from "./terminal.js";

test("incoming messages leave the line being typed alone, also when it is wide and wraps", async () => {
  const { env, say, history } = await startScene();
  const alice = await Terminal.open({ ...env("alice"), LC_ALL: "C" }, ["bob"], 41);
  const typed = "这是一条很长的消息它会折到下一行去再折一次才到末尾然后还有几个字没写完呢真的";
  await alice.type(`${typed}错`);
  await alice.shows("错");
  await say("bob", "user:alice", "first");
  await alice.shows("#1 bob: first");
  await alice.press("BSpace", "Left", "Left");
  await say("bob", "user:alice", "second");
  await alice.shows("#2 bob: second");
  await alice.type("🙂");
  const wanted = `${typed.slice(0, -2)}🙂真的`;
  const screen = await alice.shows("🙂");
  expect(screen.slice(screen.indexOf("#1")).replace(/\s/g, "")).toBe(`#1bob:first#2bob:seconduser:bob>${wanted}`);
  await alice.press("Enter");
  expect(await alice.shows("~ #3 sent")).toMatch(/no messages yet\n#1 bob: first\n#2 bob: second\n#3 alice: /);
  expect(texts(await history("bob", "user:alice")).at(-1)).toBe(wanted);
});

test("a message shows as pending, unconfirmed, sent, delivered and read", async () => {
  const { server, env } = await startScene();
  const proxy = await Proxy.start(server.port);
  onTestFinished(() => proxy.close());
  const alice = await Terminal.open({ ...env("alice"), BIDA_URL: proxy.wsUrl }, ["bob"]);
  proxy.refuse();
  await alice.shows("waiting for the server");
  await alice.enter("hello");
  await alice.shows("~ pending · alice: hello\nuser:bob (offline)>");
  await alice.shows("~ unconfirmed · alice: hello");
  proxy.restore();
  await alice.enter("/retry");
  await alice.shows("~ #1 sent");
  await server.connect("bob", { after: "oldest" });
  await alice.shows("~ #1 delivered");
  await server.call("bob", "read", { chat: "user:alice", seq: 1 });
  expect((await alice.shows("~ #1 read")).match(/hello/g)).toHaveLength(1);
});

test("typing and presence are shown, and so are other chats unless they are muted", async () => {
  const { server, env, say } = await startScene();
  await say("bob", "user:alice", "hi");
  await server.call("alice", "mute", { chat: "user:dave", on: true });
  const alice = await Terminal.open(env("alice"), ["bob"]);
  await alice.enter("/watch bob");
  await alice.shows("* bob is offline");
  const bob = await Terminal.open(env("bob"), ["alice"]);
  await alice.shows("~ bob is online");
  await bob.type("thinking");
  await alice.shows("~ bob is typing…");
  await bob.press("Enter");
  await alice.shows("#2 bob: thinking\n~ bob is online");
  await say("dave", "user:alice", "noise");
  await say("carol", "user:alice", "psst");
  expect(await alice.shows("[user:carol] #1 carol: psst")).not.toContain("noise");
});

test("pasted lines, Tab and the up arrow work, and escapes are shown as text", async () => {
  const { env, say } = await startScene();
  await say("bob", "user:alice", "\x1b[2J\x1b[Hgone?");
  const alice = await Terminal.open(env("alice"));
  await alice.type("/op\tuser:b\t\rone\rtwo\r");
  await alice.shows("#3 alice: two");
  await alice.press("Up", "Up", "Enter");
  expect((await alice.shows("~ #4 sent\nuser:bob>")).split("\n").slice(2)).toEqual([
    "> /open user:bob",
    "== user:bob ==",
    "#1 bob: \\u001b[2J\\u001b[Hgone?",
    "#2 alice: one",
    "#3 alice: two",
    "#4 alice: one",
    "~ #4 sent",
    "user:bob>",
  ]);
});

test.each(["C-d", "C-c"])("%s leaves, and restores the terminal", async (key) => {
  const { env } = await startScene();
  const alice = await Terminal.open(env("alice"));
  await alice.press(key);
  await alice.shows("exit 0");
});

test("three terminals end with the same view, though one is offline through an edit, a recall and new members", async () => {
  const { server, env, history } = await startScene();
  const proxy = await Proxy.start(server.port);
  onTestFinished(() => proxy.close());
  const alice = await Terminal.open(env("alice"));
  await alice.enter("/create team bob carol dave");
  await alice.shows("group:~team>");
  const bob = await Terminal.open(env("bob"), ["team"]);
  const carol = await Terminal.open({ ...env("carol"), BIDA_URL: proxy.wsUrl }, ["team"]);
  await alice.enter("lunch at 12?");
  await bob.shows("#1 alice");
  await bob.enter("wrong window");
  await carol.shows("#2 bob: wrong window");

  proxy.refuse();
  await carol.shows("(offline)>");
  await carol.enter("/reply 1 好的 🍜");
  await bob.enter("/recall 2");
  for (const line of ["/edit 1 lunch at 13?", "/remove dave", "/add erin", "welcome, Erin"]) await alice.enter(line);
  await bob.shows("#3 alice: welcome, Erin");
  await waitFor(async () => (await history("bob", "group:~team"))[1].recalled);
  expect(await carol.text()).not.toContain("13?");

  proxy.restore();
  await carol.enter("/retry");
  for (const note of ["#1 was edited: lunch at 13?", "bob recalled #2", "alice added erin"]) await carol.shows(note);
  for (const terminal of [alice, bob, carol]) {
    await terminal.shows("#4 carol");
    await terminal.enter("/view");
    const view = (await terminal.shows(/> \/view\n[^]*#4 .*\n/)).split("> /view\n")[1]!;
    const withoutReceipts = view.replace(/ ~ .*/g, "");
    expect(withoutReceipts.split("\n").slice(0, 5)).toEqual([
      "== group:~team · owner alice · members alice, bob, carol, erin ==",
      "#1 alice: lunch at 13? (edited)",
      "#2 bob: (recalled)",
      "#3 alice: welcome, Erin",
      "#4 carol (re #1): 好的 🍜",
    ]);
  }
});
