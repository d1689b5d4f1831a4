import { describe, expect, test } from "vitest";
import { BackEnd, bye, checkArgs, deferred, HANG, numbered, pluck, range, sendFrames } from "./support.js";
import { METRICS_ARGS, scrape, homes, textsOf, type Answer, type Call, type Server } from "./support.js";

const ALLOW = { action: "allow" };
const chat = "user:omar";

const history = async (server: Server) => (await server.call("mei", "history", { chat, limit: 1000 })).messages;

const OUTAGES: Answer[] = [
  HANG,
  500,
  404,
  204,
  { action: "maybe" },
  (response) => response.destroy(),
  (response) => response.end(JSON.stringify(ALLOW) + " ".repeat(2 << 20)),
];

describe.each(homes())("on %s", (_, start) => {
  async function checked(answer: (call: Call) => Answer | Promise<Answer>, ...args: string[]) {
    const app = await BackEnd.start();
    app.answer = answer;
    const timeout = args.includes("--check-timeout") ? [] : ["--check-timeout", "1m"];
    const server = await start(checkArgs(app, "--user-groups", ...METRICS_ARGS, ...timeout, ...args));
    const send = (text: string, fields = {}) =>
      server.post(server.token("mei"), "send", { id: text.slice(0, 20), chat, text, ...fields });
    return { app, server, send };
  }

  test("the back end is asked about users' sends, edits, reactions and group requests, and about nothing else", async () => {
    const { app, server, send } = await checked(() => ALLOW);
    const mei = await server.connect("mei");
    const group = "group:~trip";
    const requests: [string, object][] = [
      ["send", { chat, text: "hi", data: { n: 1 } }],
      ["send", { chat, text: "again", replyTo: 1 }],
      ["edit", { chat, seq: 1, text: "hello" }],
      ["group.create", { group: "~trip", members: ["omar"], name: "Trip" }],
      ["group.add", { chat: group, members: ["zoe"] }],
      ["group.remove", { chat: group, members: ["zoe"] }],
      ["group.update", { chat: group, data: { day: 2 }, owner: "omar" }],
      ["react", { chat, seq: 1, emoji: "👍", on: true }],
      ["react", { chat, seq: 1, emoji: "👍", on: false }],
      ["recall", { chat, seq: 1 }],
      ["history", { chat }],
    ];
    for (const [index, [type, fields]] of requests.entries()) {
      expect(await mei.request(type, { id: `r${index}`, ...fields })).toMatchObject({ type: "ok" });
    }
    await server.admin("send", { chat, text: "from the back end" });
    await server.admin("send", { as: "mei", chat, text: "from the back end too" });
    expect((await send("forged", { as: "zoe" })).json.code).toBe("forbidden");
    expect((await send("notice", { system: true })).json.code).toBe("forbidden");
    await server.admin("user.ban", { user: "mei", on: true });
    expect((await send("banned")).json.code).toBe("banned");

    const direct = { user: "mei", chat, users: ["mei", "omar"] };
    const inGroup = { user: "mei", chat: group };
    expect(app.calls.map(({ type, data }) => [type, data])).toEqual([
      ["check.send", { ...direct, id: "r0", text: "hi", data: { n: 1 } }],
      ["check.send", { ...direct, id: "r1", text: "again", replyTo: 1 }],
      ["check.edit", { ...direct, id: "r2", seq: 1, text: "hello" }],
      ["check.group.create", { ...inGroup, id: "r3", members: ["omar"], name: "Trip", history: "joined" }],
      ["check.group.add", { ...inGroup, id: "r4", members: ["zoe"] }],
      ["check.group.remove", { ...inGroup, id: "r5", members: ["zoe"] }],
      ["check.group.update", { ...inGroup, id: "r6", data: { day: 2 }, owner: "omar" }],
      ["check.react", { ...direct, id: "r7", seq: 1, emoji: "👍" }],
    ]);
  });

  test("a reaction that is rejected, or rewritten, reaches nobody", async () => {
    const { app, server, send } = await checked(() => ALLOW);
    await send("hi");
    const omar = await server.connect("omar");
    for (const verdict of [{ action: "reject" }, { action: "rewrite", text: "call ***" }]) {
      app.answer = () => verdict;
      const answer = await omar.request("react", { chat: "user:mei", seq: 1, emoji: "call 555 0100", on: true });
      expect(answer).toMatchObject({ code: "rejected" });
    }
    expect(await history(server)).toEqual([expect.not.objectContaining({ reactions: expect.anything() })]);
  });

  test("a rewrite and a rejection are their ids' results, which a repeat gets without a check", async () => {
    const { app, server, send } = await checked(({ data }) =>
      data.text === "spam" ? { action: "reject", reason: "No spam" } : { action: "rewrite", text: "Call ***" },
    );
    const rewritten = await send("Call 555", { data: { kept: true } });
    const rejected = await send("spam");
    expect(rejected).toMatchObject({ status: 403, json: { code: "rejected", message: "No spam" } });
    expect(await scrape(server)).toMatchObject({ bida_checks_total: 2, bida_checks_rejected_total: 1 });
    await server.kill();
    await server.restart();
    app.answer = () => ALLOW;
    expect((await send("Call 555", { data: { kept: true } })).json).toEqual({ ...rewritten.json, duplicate: true });
    expect((await send("spam")).json).toEqual({ ...rejected.json, duplicate: true });
    expect((await send("Call ***", { id: "Call 555", data: { kept: true } })).json.code).toBe("id_conflict");
    expect(app.calls).toHaveLength(2);
    expect(await history(server)).toMatchObject([{ text: "Call ***", data: { kept: true } }]);
  });

  test("a rewrite may remove a field, and change a group's members and name", async () => {
    const { app, server, send } = await checked(() => ({ action: "rewrite", text: null, data: { hidden: true } }));
    await send("secret");
    expect((await history(server)).map(({ text, data }: any) => [text, data])).toEqual([[undefined, { hidden: true }]]);
    app.answer = () => ({ action: "rewrite", members: ["omar", "moderator"], name: "Polite" });
    await server.call("mei", "group.create", { group: "~g", members: ["omar", "stranger"], name: "Rude" });
    expect((await server.call("moderator", "chats")).chats).toMatchObject([{ chat: "group:~g", name: "Polite" }]);
    expect((await server.call("stranger", "chats")).chats).toEqual([]);
  });

  test("an answer that is cut within an emoji still counts", async () => {
    const cut = ({ data }: any) =>
      data.text.startsWith("spam")
        ? { action: "reject", reason: data.text.slice(0, 5) }
        : { action: "rewrite", text: data.text.slice(1, -1) };
    const { server, send } = await checked(cut, "--check-outage", "allow");
    expect((await send("spam😀")).json).toMatchObject({ code: "rejected", message: "spam\ufffd" });
    await send("😀😀\\ud83d😀");
    expect(await history(server)).toMatchObject([{ text: "\ufffd😀\\ud83d\ufffd" }]);
  });

  test("a bad rewrite, a 413 and a wild reason all reject, even when outages allow", async () => {
    const cases: [Answer, unknown][] = [
      [{ action: "rewrite", text: "x".repeat(65_537) }, expect.stringContaining("65536")],
      [{ action: "rewrite", data: { pad: "x".repeat(65_526) } }, expect.stringContaining("65536")],
      [{ action: "rewrite", text: "" }, expect.stringContaining("`text`")],
      [{ action: "rewrite", data: [1] }, expect.stringContaining("`data`")],
      [{ action: "rewrite", chat: "user:zoe" }, expect.stringContaining("`chat`")],
      [413, expect.stringContaining("too large")],
      [{ action: "reject" }, "the app does not allow this"],
      [{ action: "reject", reason: "\u001b\u009b" + "好".repeat(1000) }, "  " + "好".repeat(340)],
    ];
    const { server, send } = await checked(({ data }) => cases[data.text][0], "--check-outage", "allow");
    for (const [index, [, message]] of cases.entries()) {
      expect((await send(String(index))).json).toMatchObject({ code: "rejected", message });
    }
    expect(await history(server)).toEqual([]);
  });

  test("a connection's later requests wait for a check, while its events and other connections do not", async () => {
    const slow = deferred();
    const { app, server } = await checked(({ data }) => (data.text === "m1" ? slow.answer : ALLOW));
    const mei = await server.connect("mei");
    mei.send([
      ...sendFrames(chat, ["m1", "m1", "m2"]),
      { type: "recall", id: "recall", chat, seq: 2 },
      { type: "history", id: "history", chat },
    ]);
    await app.until(() => app.calls[0]);
    await server.call("zoe", "send", { chat: "user:mei", text: "meanwhile" });
    await server.call("mei", "send", { chat: "user:zoe", text: "another device" });
    await mei.waitForFrame("message", { text: "another device" });
    expect(mei.answers).toEqual([]);

    slow.give(ALLOW);
    await mei.waitForFrame("ok", { id: "history" });
    expect(mei.answers).toMatchObject([
      { id: "m1", seq: 1 },
      { id: "m1", seq: 1, duplicate: true },
      { id: "m2", seq: 2 },
      { id: "recall", type: "ok" },
      { id: "history", messages: [{ text: "m1" }, { recalled: true }] },
    ]);
    expect(textsOf(app.calls)).toEqual(["m1", "meanwhile", "another device", "m2"]);
  });

  test("a device that reconnects during a check is not checked twice, and keeps its order", async () => {
    const slow = deferred();
    const { app, server } = await checked(({ data }) => (data.text === "m1" ? slow.answer : ALLOW));
    const lost = await server.connect("mei");
    lost.send(sendFrames(chat, numbered(1, 300)));
    await app.until(() => app.calls[0]);
    lost.close();
    const mei = await server.connect("mei");
    mei.send(sendFrames(chat, numbered(1, 300)));
    await server.call("zoe", "send", { chat, text: "meanwhile" });
    slow.give(ALLOW);
    await mei.until(() => mei.answers.length === 300);
    expect(pluck(await history(server), "text")).toEqual(numbered(1, 300));
    expect(textsOf(app.calls).filter((text) => text !== "meanwhile")).toEqual(numbered(1, 300));
  });

  test("one user's crowd of requests takes 16 turns, and none gets past the check", async () => {
    const slow = deferred();
    const answer = ({ data }: Call) => (data.user === "mei" ? slow.answer : ALLOW);
    const { app, server, send } = await checked(answer, "--check-outage", "allow");
    const crowd = Promise.all(numbered(1, 150).map((text) => send(text)));
    await app.until(() => app.calls.length >= 16);
    await server.call("zoe", "send", { chat, text: "not held up" });
    expect(app.calls).toHaveLength(17);
    slow.give({ action: "reject" });
    expect(pluck(await crowd, "status")).toEqual(range(1, 150).map(() => 403));
  });

  test("over HTTP an outage that blocks is a passing failure, after which the same id goes through", async () => {
    const { app, server, send } = await checked(() => ALLOW, "--check-timeout", "2s");
    for (const outage of OUTAGES) {
      app.answer = () => outage;
      expect(await send("m1")).toMatchObject({ status: 503, json: bye("unavailable", true) });
    }
    app.stop();
    expect(await send("m1")).toMatchObject({ status: 503 });

    await app.resume();
    app.answer = () => ALLOW;
    expect((await send("m1")).json).toMatchObject({ type: "ok", seq: 1 });
    expect(new Set(pluck(app.calls, "id")).size).toBe(1);
    expect(await scrape(server)).toMatchObject({ bida_check_failures_total: OUTAGES.length + 1 });
    await server.process.waitForOutput("stderr", /a check failed, and its request must wait/);
  });

  test("an outage that allows lets requests through as they are", async () => {
    const args = ["--check-timeout", "200ms", "--check-outage", "allow"];
    const { app, server, send } = await checked(({ data }) => OUTAGES[data.text.slice(1)], ...args);
    for (const text of numbered(0, OUTAGES.length - 1)) await send(text);
    app.stop();
    await send(`m${OUTAGES.length}`);
    expect(pluck(await history(server), "text")).toEqual(numbered(0, OUTAGES.length));
    await server.process.waitForOutput("stderr", /a check failed, and its request goes on unchecked/);
  });

  test("a stop gives up on a check that hangs, and applies nothing unchecked", async () => {
    const { app, server } = await checked(() => HANG, "--check-outage", "allow");
    const mei = await server.connect("mei");
    mei.send(sendFrames(chat, ["m1", "m2"]));
    await app.until(() => app.calls[0]);
    expect(await server.stop()).toMatchObject({ code: 0 });
    await mei.closed();
    expect(mei.answers).toEqual([]);
    await server.restart();
    expect(await history(server)).toEqual([]);
  });
});
