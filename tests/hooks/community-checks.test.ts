// The checks of profiles, roles, mentions and streams, on a single server and on a node of a cluster.
import { describe, expect, test } from "vitest";
import { BackEnd, checkArgs, deferred, follow, homes, pluck, shownText, textsOf, waitForText } from "./support.js";
import type { Answer, Call } from "./support.js";

const ALLOW = { action: "allow" };
const chat = "group:class";
const stream = { chat, seq: 1 };

/** Rejects any text with a whole phone number in it. */
const noNumbers = ({ data }: Call): Answer =>
  /\d{3} \d{4}/.test(data.text ?? "") ? { action: "reject", reason: "No numbers" } : ALLOW;

describe.each(homes())("on %s", (_, start) => {
  /** Mei owns the group, and Omar is in it. */
  async function checked(answer: (call: Call) => Answer | Promise<Answer>, ...args: string[]) {
    const app = await BackEnd.start();
    app.answer = answer;
    const flags = ["--user-groups", "--user-profiles", "--check-timeout", "1m", "--stream-timeout", "10m"];
    const server = await start(checkArgs(app, ...flags, ...args));
    await server.admin("group.create", { group: "class", members: ["mei", "omar"], owner: "mei" });
    return { app, server, mei: await server.connect("mei", { overtake: true }) };
  }

  /** Mei has opened a stream under the id "open", and Omar follows it. */
  async function streaming(answer: (call: Call) => Answer | Promise<Answer>, ...args: string[]) {
    const { app, server, mei } = await checked(answer, ...args);
    await server.admin("send", { id: "open", as: "mei", chat, streaming: true });
    const omar = await follow(await server.connect("omar"), stream);
    const write = (text: string, fields = {}) => mei.request("stream", { ...stream, text, ...fields });
    return { app, server, mei, omar, write };
  }

  test("the back end is asked about users' profiles, roles, writers, mentions and pieces, and not about admins'", async () => {
    const { app, server, mei } = await checked(() => ALLOW);
    const direct = { chat: "user:omar", seq: 1 };
    const profile = { name: "Mei", avatar: "https://mei.example/a.png", data: { year: 9 } };
    const requests: [string, object][] = [
      ["profile.set", profile],
      ["group.role", { chat, user: "omar", role: "moderator" }],
      ["group.create", { group: "~news", members: ["omar"], writers: "none" }],
      ["group.update", { chat, writers: "moderators" }],
      ["send", { chat: direct.chat, mentions: ["omar"], streaming: true }],
      ["stream", { ...direct, text: "The" }],
      ["edit", { ...direct, text: "The ans", mentions: ["zoe"], interrupted: true }],
      ["stream.follow", direct],
      ["profiles", { users: ["omar"] }],
      ["pin", { ...direct, on: true }],
      ["clear", direct],
    ];
    for (const [index, [type, fields]] of requests.entries()) {
      expect(await mei.request(type, { id: `r${index}`, ...fields })).toMatchObject({ type: "ok" });
    }
    await server.admin("profile.set", { as: "mei", name: "From the back end" });
    await server.admin("group.role", { chat, user: "omar", role: "member" });
    await server.admin("send", { as: "mei", chat, streaming: true });
    await server.admin("stream", { as: "mei", ...stream, text: "From the back end" });

    const inDirect = { user: "mei", chat: direct.chat, users: ["mei", "omar"] };
    expect(app.calls.map(({ type, data }) => [type, data])).toEqual([
      ["check.profile.set", { user: "mei", id: "r0", ...profile }],
      ["check.group.role", { user: "mei", id: "r1", chat, member: "omar", role: "moderator" }],
      [
        "check.group.create",
        { user: "mei", id: "r2", chat: "group:~news", members: ["omar"], history: "joined", writers: "none" },
      ],
      ["check.group.update", { user: "mei", id: "r3", chat, writers: "moderators" }],
      ["check.send", { ...inDirect, id: "r4", mentions: ["omar"], streaming: true }],
      ["check.edit", { ...inDirect, id: "r5", seq: 1, text: "The", streaming: true }],
      ["check.edit", { ...inDirect, id: "r6", seq: 1, text: "The ans", mentions: ["zoe"], interrupted: true }],
    ]);
  });

  test("a profile is rewritten or rejected, and a rewrite must itself be a valid profile", async () => {
    const { app, mei } = await checked(() => ({ action: "rewrite", name: "Polite", avatar: null }));
    await mei.request("profile.set", { name: "Rude", avatar: "https://tracker.example/a.png", data: { year: 9 } });
    for (const verdict of [
      { action: "reject" },
      ...[{ name: "a\nb" }, { name: "x".repeat(257) }, { user: "omar" }].map((fields) => ({
        action: "rewrite",
        ...fields,
      })),
    ]) {
      app.answer = () => verdict;
      expect(await mei.request("profile.set", { name: "Ruder" })).toMatchObject({ code: "rejected" });
    }
    const { profiles } = await mei.request("profiles", { users: ["mei", "omar"] });
    expect(profiles).toEqual([{ user: "mei", name: "Polite", data: { year: 9 } }, { user: "omar" }]);
  });

  test("a change of role that is rejected, or rewritten, is not made", async () => {
    const { app, mei } = await checked(() => ALLOW);
    for (const verdict of [
      { action: "reject" },
      { action: "rewrite", role: "member" },
      { action: "rewrite", member: "mei" },
    ]) {
      app.answer = () => verdict;
      expect(await mei.request("group.role", { chat, user: "omar", role: "moderator" })).toMatchObject({
        code: "rejected",
      });
    }
    expect((await mei.request("chats", { chat })).chats[0]).not.toHaveProperty("moderators");
  });

  test("a rewrite adds or removes mentions, and one of the text alone keeps them", async () => {
    const rewrites: Record<string, object> = {
      add: { mentions: ["omar"] },
      remove: { mentions: null },
      keep: { text: "kept" },
    };
    const { server, mei } = await checked(({ data }) => ({ action: "rewrite", ...rewrites[data.text] }));
    await mei.request("send", { chat, text: "remove", mentions: ["omar"] });
    await mei.request("send", { chat, text: "add" });
    await mei.request("send", { chat, text: "keep", mentions: ["omar"], streaming: true });
    const { messages } = await server.call("omar", "history", { chat });
    expect(pluck(messages, "mentions")).toEqual([undefined, ["omar"], ["omar"]]);
    expect(messages[2]).toMatchObject({ text: "kept", streaming: true });
    expect((await server.call("omar", "chats")).chats).toMatchObject([{ mentions: 2, firstMention: 2 }]);
  });

  test("a rewritten piece replaces what is shown, even with less text, and later pieces go on from it", async () => {
    const mask = ({ data }: Call) => ({ action: "rewrite", text: data.text.replace(/\d{3} \d{4}/, "*") });
    const { server, omar, write } = await streaming(mask);
    for (const [text, shown] of [
      ["Call 555 01", "Call 555 01"],
      ["Call 555 0100", "Call *"],
      ["Call 555 0100 now", "Call * now"],
    ]) {
      await write(text);
      await waitForText(omar, stream, shown);
    }
    await write("Call 555 01");
    const late = await follow(await server.connect("omar"), stream);
    await waitForText(late, stream, "Call * now");
    expect(pluck(omar.ofType("stream"), "text")).toEqual(["Call 555 01", "Call *", " now"]);
  });

  test("a rejected piece reaches nobody, and neither ends the stream nor outdates a shorter one", async () => {
    const { server, mei, omar, write } = await streaming(noNumbers);
    expect(await write("Call 555 0100")).toMatchObject({ code: "rejected", message: "No numbers" });
    const overHttp = await server.post(server.token("mei"), "stream", { ...stream, text: "Call 555 0100" });
    expect(overHttp).toMatchObject({ status: 403, json: { code: "rejected", message: "No numbers" } });
    await write("Call me");
    await waitForText(omar, stream, "Call me");
    expect(omar.ofType("stream")).toHaveLength(1);
    expect(await mei.request("edit", { ...stream, text: "Call 555 0100" })).toMatchObject({ code: "rejected" });
    expect(await mei.request("edit", { ...stream, text: "Call me" })).toMatchObject({ rev: 0 });
  });

  test("a piece whose check fails is rejected and not asked about again, and the next one has its text", async () => {
    const { app, server, omar, write } = await streaming(({ data }) => (data.text === "The answer" ? ALLOW : 500));
    expect(await write("The")).toMatchObject({ code: "rejected" });
    const overHttp = await server.post(server.token("mei"), "stream", { ...stream, text: "The ans" });
    expect(overHttp).toMatchObject({ status: 503, json: { code: "unavailable" } });
    await write("The answer");
    await waitForText(omar, stream, "The answer");
    expect(omar.ofType("stream")).toHaveLength(1);
    expect(textsOf(app.calls)).toEqual(["The", "The ans", "The answer"]);
    expect(app.calls.find(({ data }) => data.text === "The ans")?.data.id).toBe("piece");
  });

  test("with --check-outage allow, a piece whose check fails is shown as it is", async () => {
    const { omar, write } = await streaming(() => 500, "--check-outage", "allow");
    expect(await write("unchecked")).toMatchObject({ type: "ok" });
    await waitForText(omar, stream, "unchecked");
  });

  test("a piece is checked under the id of a stored write, and under that of a piece that was allowed", async () => {
    const { app, server, mei, omar, write } = await streaming(noNumbers);
    await write("Call", { id: "piece" });
    for (const id of ["open", "piece"]) {
      const piece = { id, ...stream, text: "Call 555 0100" };
      expect(await mei.request("stream", piece)).toMatchObject({ code: "rejected" });
      expect((await server.post(server.token("mei"), "stream", piece)).json).toMatchObject({ code: "rejected" });
    }
    await write("Call me, said the second piece", { id: "piece" });
    await waitForText(omar, stream, "Call me, said the second piece");
    expect(omar.texts.join()).not.toContain("555 0100");
    const idsOf = (text: string) =>
      pluck(
        app.calls.filter(({ data }) => data.text === text),
        "id",
      );
    expect(idsOf("Call 555 0100"), "a back end may remember its verdict under the webhook-id").not.toContain(
      idsOf("Call")[0],
    );
    expect(await mei.request("send", { id: "piece", chat, text: "the id is still free" })).toMatchObject({ seq: 2 });
  });

  test("a piece does not share the verdict on a write with its id that is being checked at that moment", async () => {
    const slow = deferred();
    const { app, server, mei, omar, write } = await streaming((call) =>
      call.data.text === "harmless" ? slow.answer : noNumbers(call),
    );
    const other = await server.connect("mei");
    other.send({ type: "send", id: "k", chat, text: "harmless" });
    await app.until(() => app.calls[0]);
    const piece = write("Call 555 0100", { id: "k" });
    await mei.ping();
    slow.give(ALLOW);
    expect(await piece).toMatchObject({ code: "rejected" });
    expect(await other.waitForFrame("ok")).toMatchObject({ seq: 2 });
    await omar.request("unread");
    expect(shownText(omar, stream)).toBeUndefined();
  });

  test("a piece waits behind a write whose check is failing, where queries overtake, and is then checked", async () => {
    const { app, mei, omar } = await streaming(() => 500);
    mei.send([
      { type: "send", id: "held", chat, text: "held" },
      { type: "stream", id: "piece", ...stream, text: "Call 555 0100" },
      { type: "stream.follow", id: "follow", ...stream },
    ]);
    await mei.waitForFrame("ok", { id: "follow" });
    expect(pluck(mei.answers, "id")).toEqual(["follow"]);

    app.answer = noNumbers;
    await mei.until(() => mei.answers.length === 3);
    expect(mei.answers.slice(1)).toMatchObject([{ id: "held" }, { id: "piece", code: "rejected" }]);
    await omar.request("unread");
    expect([...mei.ofType("stream"), ...omar.ofType("stream")]).toEqual([]);
  });
});
