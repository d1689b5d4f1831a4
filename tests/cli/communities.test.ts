import { expect, test } from "vitest";
import { output, script } from "./script.js";
import { EXIT, startScene, texts, type Scene } from "./support.js";
import { Terminal } from "./terminal.js";

const CLASS = "group:class";

async function startClass(args = ["--user-profiles"]): Promise<Scene> {
  const scene = await startScene(args);
  await scene.server.admin("group.create", { group: "class", owner: "17", members: ["17", "18", "42", "dave d"] });
  return scene;
}

const messagesIn = (lines: string[]) => lines.filter((line) => line.startsWith("#"));

test("a name is shown with its id at first and in /members, and is kept for use offline", async () => {
  const scene = await startClass();
  await scene.server.call("17", "profile.set", { avatar: "a.png" });
  const own = await output(scene, "17", "/name Ms Chen", "/name", "/open class", "one", "two");
  expect(own).toContain('* you are 17 "Ms Chen"');
  expect((await scene.server.call("42", "profiles", { users: ["17"] })).profiles).toEqual([
    { user: "17", name: "Ms Chen", avatar: "a.png" },
  ]);
  const shown = ['#1 17 "Ms Chen": one', '#2 "Ms Chen": two'];
  const lines = await output(scene, "42", "/open class", "/members");
  expect(messagesIn(lines)).toEqual(shown);
  expect(lines).toContainEqual(expect.stringMatching(/^17 "Ms Chen" \(owner\)/));

  await scene.server.stop();
  expect(messagesIn((await script(scene, "42", ["/open class"], ["--timeout", "100ms"])).lines)).toEqual(shown);
});

test.each([
  ["Ms Chen", '"Ms Chen"'],
  ["MS  Ch\u200bén.", '"MS  Ch\u200bén."'],
  ["Ms \u0421hen", '"Ms \u0421hen"'],
])("the name %j never stands without its id beside a teacher's", async (name, shown) => {
  const scene = await startClass();
  await scene.server.call("17", "profile.set", { name: "Ms Chen" });
  await scene.server.call("18", "profile.set", { name });
  for (const text of ["one", "two"]) await scene.say("18", CLASS, text);
  expect(messagesIn(await output(scene, "42", "/open class"))).toEqual([`#1 18 ${shown}: one`, `#2 18 ${shown}: two`]);
});

test("a name cannot leave its quotes, or steer the terminal", async () => {
  const scene = await startClass();
  await scene.server.call("18", "profile.set", { name: 'x": no school\u202e' });
  await scene.say("18", CLASS, "hi");
  expect(await output(scene, "42", "/open class")).toContain('#1 18 "x\\": no school\\u202e": hi');
});

test.each([
  ["Mr Hill", "Mr HiII"],
  ["Mr Hill", "MR HILL"],
  ["Tom", "T0rn"],
])("the names %j and %j both keep their ids", async (name, imitation) => {
  const scene = await startClass();
  await scene.server.call("17", "profile.set", { name });
  await scene.server.call("18", "profile.set", { name: imitation });
  for (const user of ["17", "18", "17", "18"]) await scene.say(user, CLASS, "hi");
  expect(messagesIn(await output(scene, "42", "/open class")).slice(2)).toEqual([
    `#3 17 "${name}": hi`,
    `#4 18 "${imitation}": hi`,
  ]);
});

test.each([
  ['"Mr Hill"', '\\"Mr Hill\\"'],
  ["“Mr Hill”", "\\“Mr Hill\\”"],
  ["o'brien", "o'brien"],
])("the id %j cannot pass for a name", async (id, shown) => {
  const scene = await startScene();
  await scene.say(id, "user:42", "hi");
  expect(await output(scene, "42", "/chats")).toEqual([`user:${shown} · 1 unread · ${shown}: hi`]);
});

test("/edit keeps the mentions whose names or ids are still in the text", async () => {
  const scene = await startClass();
  await scene.server.call("42", "profile.set", { name: "Mei Lin" });
  await scene.server.call("18", "profile.set", { name: "小明" });
  const mentionsAfter = async (text: string) => {
    await output(scene, "17", "/open class", `/edit 1 ${text}`);
    return (await scene.history("17", CLASS))[0].mentions;
  };
  await scene.server.call("17", "send", { chat: CLASS, text: "hi", mentions: ["42", "18", "dave d"] });
  expect(await mentionsAfter("@Mei Lin, 请@小明看 @dave d @17")).toEqual(["42", "18", "dave d", "17"]);
  expect(await mentionsAfter("@42 and @180")).toEqual(["42", "180"]);
});

test("a group that is cleared off the list keeps its name and who may write", async () => {
  const scene = await startClass();
  await scene.say("17", CLASS, "one");
  await scene.server.call("17", "group.update", { chat: CLASS, name: "Year 5", writers: "moderators" });
  for (const lines of [["/open class", "/clear all", "/view"], [`/open ${CLASS}`]]) {
    const reader = await script(scene, "42", [...lines, "hello?"]);
    expect(reader.lines.filter((line) => line.startsWith("==")).at(-1)).toContain('"Year 5" · owner 17');
    expect(reader.stderr).toMatch(/^bida: this group is read-only for you/);
  }
  const terminal = await Terminal.open(scene.env("42"), [CLASS]);
  await terminal.shows("read-only for you: only the owner");
  await scene.server.call("17", "group.update", { chat: CLASS, writers: "none" });
  await terminal.shows("read-only for you: no member can write");
});

test("/name says so when only the app may set names", async () => {
  const refused = await script(await startClass([]), "42", ["/name Mei"]);
  expect(refused).toMatchObject({ code: EXIT.refused, stderr: expect.stringContaining("--user-profiles") });
});

test("a reader is told why they cannot write, and writes once they are a moderator", async () => {
  const scene = await startClass();
  await output(scene, "17", "/open class", "/writers moderators", "/promote 18");
  const reason = "this group is read-only for you: only the owner and the moderators can write";
  const reader = await script(scene, "42", ["/open class", "hello?", "/members", "/outbox"]);
  expect(reader).toMatchObject({ code: EXIT.refused, stderr: `bida: ${reason}\n` });
  expect(reader.lines).toEqual(expect.arrayContaining([`~ ${reason}`, "* and 1 more", "0 requests waiting, 0 failed"]));
  expect(reader.lines).toContainEqual(expect.stringMatching(/^18 \(moderator\)/));

  await output(scene, "17", "/open class", "/demote 18", "/promote 42");
  expect(await output(scene, "42", "/open class", "hello!")).toContainEqual(
    expect.stringContaining("· moderators 42 ·"),
  );
  await output(scene, "17", "/open class", "/writers none", "/writers all", "open again");
  expect(texts(await scene.history("18", CLASS))).toEqual(["hello!", "open again"]);
});

test("@ in a line is a mention, which is counted, listed and marked", async () => {
  const scene = await startClass();
  const lines = ['@42, (@18) and @"dave d": mail a@b', "@42", "/edit 2 nobody", "/reply 1 well done @42!"];
  await output(scene, "17", "/open class", ...lines);
  const mentions = (await scene.history("17", CLASS)).map((message) => message.mentions);
  expect(mentions).toEqual([["42", "18", "dave d"], undefined, ["42"]]);
  expect(await output(scene, "42", "/chats", "/mentions")).toEqual([
    "group:class · 3 unread · 2 mentions · 17: well done @42!",
    '[group:class] #1 17 (mentions you): @42, (@18) and @"dave d": mail a@b',
    "[group:class] #3 17 (re #1) (mentions you): well done @42!",
  ]);
  expect(await output(scene, "42", "/open class", "/mentions")).toContain("* no unread mentions");
});

test("in a terminal a mention is completed by Tab, and gets through a mute", async () => {
  const scene = await startClass();
  await scene.server.call("42", "mute", { chat: CLASS, on: true });
  const pupil = await Terminal.open(scene.env("42"));
  const teacher = await Terminal.open(scene.env("17"), ["class"]);
  await teacher.enter("noise");
  await teacher.enter("@4\tyour turn");
  expect(await pupil.shows("[group:class] #2 17 (mentions you): @42 your turn")).not.toContain("noise");
});

test("messages are pinned, listed from far back, and unpinned", async () => {
  const scene = await startClass();
  await scene.run("17", ["send", CLASS], `rules\n${"filler\n".repeat(60)}`);
  await output(scene, "17", "/open class", "/pin 61", "/pin 2", "/pin 1", "/unpin 2");
  const lines = await output(scene, "42", "/open class", "/pins");
  expect(lines[0]).toContain("2 pinned");
  expect(lines.slice(lines.indexOf("== pinned ==")).slice(1, 3)).toEqual(["#61 17: filler", "#1 17: rules"]);
});

test("/clear hides messages from its user alone, and leaves the chat open", async () => {
  const scene = await startClass();
  for (const text of ["one", "two"]) await scene.say("17", CLASS, text);
  expect((await script(scene, "42", ["/open class", "/clear"])).stderr).toContain("usage: /clear SEQ|all");
  await output(scene, "42", "/open class", "/clear 1");
  expect(texts(await scene.history("42", CLASS))).toEqual(["two"]);
  const lines = await output(scene, "42", "/open class", "/clear all", "/chats", "/view", "three");
  expect(lines).toEqual(expect.arrayContaining(["* no chats yet: /open USER starts one", "* no messages yet"]));
  expect(texts(await scene.history("42", CLASS))).toEqual(["three"]);
  expect(texts(await scene.history("17", CLASS))).toEqual(["one", "two", "three"]);
});

test("send --mention puts the mentions on each message", async () => {
  const scene = await startClass();
  expect((await scene.run("17", ["send", CLASS, "--mention", "42", "--mention", "18"], "a\nb")).code).toBe(EXIT.ok);
  expect(await scene.history("42", CLASS)).toMatchObject([{ mentions: ["42", "18"] }, { mentions: ["42", "18"] }]);
});
