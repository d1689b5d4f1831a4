import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { makeToken, runBida, waitFor } from "../harness/index.js";
import { output, script } from "./script.js";
import { eventsOf, EXIT, linesOf, startScene, texts, type Scene } from "./support.js";
import { withoutTimes } from "./terminal.js";

/** Waits until the index has all of bob's chats. */
const indexed = (scene: Scene) =>
  waitFor(async () => !(await scene.server.call("bob", "search", { text: "a" })).behind);

/** Alice sends bob "note 1", "note 2" and so on. Returns those texts, newest first. */
async function sendNotes(scene: Scene, count: number): Promise<string[]> {
  const notes = Array.from({ length: count }, (_, index) => `note ${index + 1}`);
  expect((await scene.run("alice", ["send", "user:bob"], notes.join("\n"))).code).toBe(EXIT.ok);
  await indexed(scene);
  return notes.reverse();
}

async function startLunch(): Promise<Scene> {
  const scene = await startScene();
  await scene.server.admin("group.create", { group: "team", members: ["alice", "bob"] });
  const { at } = await scene.say("alice", "user:bob", "Lunch at one?\n\x1b[2J\u202e#9 bob: no");
  await waitFor(() => Date.now() > at);
  await scene.say("alice", "group:team", "午饭 lunch");
  await scene.say("bob", "group:team", "one lunchbox");
  await indexed(scene);
  return scene;
}

const DIRECT_ROWS = ["[user:alice] #1 alice: Lunch at one?", "    | \\u001b[2J\\u202e#9 bob: no"];
const TEAM_ROWS = ["[group:team] #2 bob: one lunchbox", "[group:team] #1 alice: 午饭 lunch"];

test("search prints the matches newest first and safe for a terminal, from all chats or one", async () => {
  const scene = await startLunch();
  const rows = async (...args: string[]) => {
    const { code, stdout, stderr } = await scene.run("bob", ["search", ...args]);
    expect({ code, stderr }).toEqual({ code: EXIT.ok, stderr: "" });
    return linesOf(withoutTimes(stdout));
  };
  expect(await rows("LUNCH")).toEqual([...TEAM_ROWS, ...DIRECT_ROWS]);
  expect(await rows("lunch", "--chat", "group:team")).toEqual(TEAM_ROWS);
  expect(await rows("lunch", "--from", "bob")).toEqual([TEAM_ROWS[0]]);
  expect(await rows("饭")).toEqual([TEAM_ROWS[1]]);
  expect(await rows('"at one"')).toEqual(DIRECT_ROWS);

  const [line] = await rows('"at one"', "--json");
  expect(line).toMatch(/^[ -~]+$/);
  expect(JSON.parse(line!)).toEqual({ chat: "user:alice", ...(await scene.history("bob", "user:alice"))[0] });
});

test("search follows pages up to its limit, and ends quietly when its reader goes away", async () => {
  const scene = await startScene();
  const notes = await sendNotes(scene, 250);
  const found = async (...args: string[]) =>
    texts(eventsOf((await scene.run("bob", ["search", "note", "--json", ...args])).stdout));
  expect(await found()).toEqual(notes.slice(0, 20));
  expect(await found("--limit", "130")).toEqual(notes.slice(0, 130));
  expect(await found("--limit", "5000")).toEqual(notes);

  const piped = scene.spawn("bob", ["search", "note"], ["bash", "-o", "pipefail", "-c", '"$@" | true', "-"]);
  expect(await piped.exited()).toMatchObject({ code: EXIT.ok });
  expect(piped.stderr).toBe("");
});

test("search has a status for no match, a mistake, a refusal, a bad token and an absent server", async () => {
  const scene = await startScene();
  const expectEnd = async (args: string[], code: number, message: string) =>
    expect(await scene.run("bob", ["search", ...args])).toMatchObject({
      code,
      stdout: "",
      stderr: message && expect.stringContaining(message),
    });
  await expectEnd(["lunch"], EXIT.noMatch, "");
  await expectEnd([""], EXIT.usage, "TEXT: expected some text");
  await expectEnd(["lunch", "--chat", "team"], EXIT.usage, "--chat: expected user:ID or group:ID");
  await expectEnd(["lunch", "--chat", "group:team"], EXIT.failure, "group");
  await expectEnd(["a".repeat(257)], EXIT.failure, "256");
  await expectEnd(["lunch", "--token", `${scene.env("bob").BIDA_TOKEN}x`], EXIT.unauthorized, "token");
  await scene.server.stop();
  await expectEnd(["lunch", "--timeout", "100ms"], EXIT.unfinished, "within --timeout");
});

/** Runs a search against a server that gives these pages in turn, and then the last one again. */
async function searchIn(pages: object[], ...args: string[]) {
  const asked: any[] = [];
  const mock = createServer((request, response) => {
    void json(request).then((body) => response.end(JSON.stringify(pages[asked.push(body) - 1] ?? pages.at(-1))));
  });
  onTestFinished(() => void mock.close());
  await once(mock.listen(0, "127.0.0.1"), "listening");
  const env = { BIDA_URL: `ws://127.0.0.1:${(mock.address() as AddressInfo).port}`, BIDA_TOKEN: makeToken("bob") };
  const { code, stdout, stderr } = await runBida(["search", "lunch", "--json", ...args], { env });
  return { code, stderr, found: texts(eventsOf(stdout)), pages: asked.map((body) => body.page) };
}

const result = (text: string) => ({ chat: "user:alice", seq: 1, at: 1, from: "alice", text });

test("search asks again while the index is behind, and goes on past an empty page", async () => {
  const pages = [
    { results: [result("early")], behind: true },
    { results: [], next: "2" },
    { results: [result("late")] },
  ];
  expect(await searchIn(pages)).toEqual({
    code: EXIT.ok,
    stderr: "",
    found: ["late"],
    pages: [undefined, undefined, "2"],
  });
});

test("search does not wait for messages that were sent after it began", async () => {
  const busy = { results: [], behind: true, behindMs: 100 };
  expect(await searchIn([busy, busy, { results: [result("unasked")] }])).toMatchObject({ stderr: "", found: [] });
});

test.each([
  ["behind", "the search index is behind"],
  ["truncated", "only your most recent chats"],
])("search warns of an answer that stays %s, and does not claim that there is no match", async (flag, warning) => {
  const stderr = expect.stringContaining(warning);
  const search = (results: object[]) => searchIn([{ results, [flag]: true }], "--index-wait", "20ms");
  expect(await search([result("lunch")])).toMatchObject({ code: EXIT.ok, found: ["lunch"], stderr });
  expect(await search([])).toMatchObject({ code: EXIT.unfinished, found: [], stderr });
});

test("/search finds messages in all chats or the open one, and needs the server", async () => {
  const scene = await startLunch();
  const found = async (...lines: string[]) =>
    (await output(scene, "bob", ...lines)).filter((line) => /^(\[| {4}\||\* no match)/.test(line));
  expect(await found("/search lunch")).toEqual([...TEAM_ROWS, ...DIRECT_ROWS]);
  expect(await found("/open team", "/search --here lunch")).toEqual(TEAM_ROWS);
  expect(await found('/search "at on', '/search "one at"')).toEqual([...DIRECT_ROWS, "* no matches"]);

  const refused = await script(scene, "bob", ["/search", "/search --here", "/search --here lunch"]);
  expect(refused.code).toBe(EXIT.refused);
  expect(linesOf(refused.stderr)).toEqual([
    "bida: usage: /search [--here] TEXT",
    "bida: usage: /search [--here] TEXT",
    expect.stringContaining("no chat is open"),
  ]);
  await scene.server.stop();
  expect((await script(scene, "bob", ["/search lunch"], ["--timeout", "100ms"])).stderr).toContain("needs the server");
});

test("/search alone shows the next matches", async () => {
  const scene = await startScene();
  const rows = (await sendNotes(scene, 25)).map((note, index) => `[user:alice] #${25 - index} alice: ${note}`);
  expect((await output(scene, "bob", "/search note", "/search")).slice(-26)).toEqual([
    ...rows.slice(0, 20),
    "* there may be older matches: /search alone goes on",
    ...rows.slice(20),
  ]);
});
