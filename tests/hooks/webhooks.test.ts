// What webhooks say, on a single server and on a node of a cluster.
import { describe, expect, test } from "vitest";
import { BackEnd, deferred, homes, textsOf, webhookArgs } from "./support.js";

const at = expect.any(Number);

describe.each(homes())("on %s", (_, start) => {
  test("messages, edits and recalls arrive signed, in order, and name both users", async () => {
    const app = await BackEnd.start();
    const server = await start(webhookArgs(app));
    const text = 'NUL \0, "你好" and 👍';
    const sent = await server.call("mei", "send", { id: "a1", chat: "user:omar", text, data: { order: 7 } });
    await server.call("mei", "send", { id: "a1", chat: "user:omar", text, data: { order: 7 } });
    await server.call("omar", "send", { id: "b1", chat: "user:mei", text: "x".repeat(60_000), replyTo: 1 });
    await server.call("omar", "react", { chat: "user:mei", seq: 1, emoji: "👍", on: true });
    await server.call("mei", "edit", { chat: "user:omar", seq: 1, text: "better" });
    await app.waitForAccepted(3);
    await server.call("mei", "recall", { chat: "user:omar", seq: 1 });
    await app.waitForAccepted(4);

    const ofMei = { chat: "user:omar", users: ["mei", "omar"], at, seq: 1, from: "mei" };
    const ofOmar = { chat: "user:mei", users: ["omar", "mei"], at, seq: 2, from: "omar" };
    expect(app.calls.map(({ type, data }) => [type, data])).toEqual([
      ["message.created", { ...ofMei, id: "a1", text, data: { order: 7 } }],
      ["message.created", { ...ofOmar, id: "b1", text: "x".repeat(60_000), replyTo: 1 }],
      ["message.edited", { ...ofMei, rev: 1, text: "better" }],
      ["message.recalled", { ...ofMei, by: "mei" }],
    ]);
    expect(app.calls[0]).toMatchObject({ timestamp: new Date(sent.at).toISOString(), data: { at: sent.at } });
  });

  test("every change of members arrives, a deleted user's leaving too", async () => {
    const app = await BackEnd.start();
    const server = await start(webhookArgs(app, "--webhook-types", "members.changed"));
    const chat = "group:order-7";
    await server.admin("group.create", { group: "order-7", members: ["mei", "omar"], owner: "mei" });
    await server.admin("send", { chat, text: "a type that was not asked for", system: true });
    await server.call("mei", "group.add", { chat, members: ["omar", "zoe"] });
    await server.call("omar", "group.remove", { chat, members: ["omar"] });
    await server.admin("user.delete", { user: "zoe" });
    await app.waitForAccepted(4);
    expect(app.calls.map(({ type, data }) => [type, data])).toEqual([
      ["members.changed", { chat, at, added: ["mei", "omar"], removed: [], by: "admin" }],
      ["members.changed", { chat, at, added: ["zoe"], removed: [], by: "mei" }],
      ["members.changed", { chat, at, added: [], removed: ["omar"], by: "omar" }],
      ["members.changed", { chat, at, added: [], removed: ["zoe"], by: "zoe" }],
    ]);
  });

  test("what is recalled or deleted while its webhook waits is not sent", async () => {
    const app = await BackEnd.start();
    app.stop();
    const server = await start(webhookArgs(app));
    await server.call("mei", "send", { chat: "user:omar", text: "regret" });
    await server.call("mei", "edit", { chat: "user:omar", seq: 1, text: "more regret" });
    await server.call("mei", "recall", { chat: "user:omar", seq: 1 });
    await server.call("zoe", "send", { chat: "user:omar", text: "regret of zoe" });
    const omar = await server.connect("omar");
    await server.admin("user.delete", { user: "zoe" });
    await omar.waitForFrame("invalidated");
    await app.resume();
    const calls = await app.waitForAccepted(5);
    expect(calls.find((call) => call.type === "user.deleted")?.data).toEqual({ user: "zoe", at });
    expect(calls.filter((call) => call.data.recalled)).toHaveLength(3);
    expect(calls.map((call) => call.body).join()).not.toContain("regret");
  });

  test("message.unread goes to those who have not read, with their badge, and not before its time", async () => {
    const app = await BackEnd.start();
    // Nothing gets through until the scene is set, however slow this machine is.
    app.stop();
    const server = await start(webhookArgs(app, "--webhook-types", "message.unread", "--push-after", "1s"));
    const chat = "group:team";
    const members = ["author", "away", "reader", "muter", "leaver", "banned"];
    await server.admin("group.create", { group: "team", members, name: "The team" });
    await server.call("away", "mute", { chat: "user:pest", on: true });
    await server.call("pest", "send", { chat: "user:away", text: "muted" });
    await server.call("author", "send", { id: "m1", chat, text: "draft" });
    await server.call("author", "edit", { chat, seq: 1, text: "final" });
    await server.call("author", "send", { chat, text: "recalled" });
    await server.call("author", "recall", { chat, seq: 2 });
    await server.call("author", "send", { chat: "user:author", text: "to oneself" });
    await server.call("reader", "read", { chat, seq: 1 });
    await server.call("muter", "mute", { chat, on: true });
    await server.call("leaver", "group.remove", { chat, members: ["leaver"] });
    await server.admin("user.ban", { user: "banned", on: true });
    await server.admin("group.add", { chat, members: ["latecomer"] });
    const last = await server.call("mei", "send", { id: "m2", chat: "user:away", text: "direct" });
    await app.resume();

    await app.waitForAccepted(2);
    expect(Date.now()).toBeGreaterThanOrEqual(last.at + 1000);
    await server.stop();
    const common = { at, user: "away", badge: 2, unread: 1, seq: 1 };
    expect(app.calls.map((call) => call.data)).toEqual([
      { ...common, chat, name: "The team", from: "author", id: "m1", text: "final", rev: 1 },
      { ...common, chat: "user:mei", users: ["away", "mei"], from: "mei", id: "m2", text: "direct" },
    ]);
  });

  test("no notification goes out for a message from someone whom the user has blocked, even since it failed", async () => {
    const app = await BackEnd.start();
    const first = deferred();
    app.answer = ({ data }) => (data.user === "omar" && data.text === "before the block" ? first.answer : 204);
    const server = await start(webhookArgs(app, "--webhook-types", "message.unread", "--push-after", "0s"));
    const chat = "group:team";
    await server.admin("group.create", { group: "team", members: ["pest", "omar", "zoe"] });
    await server.call("pest", "send", { chat: "user:omar", text: "before the block" });
    await app.until(() => app.calls[0]);
    await server.call("omar", "block", { user: "pest", on: true });
    await server.call("pest", "send", { chat, text: "in the group" });
    await server.call("zoe", "send", { chat, text: "from a friend" });
    first.give(500);

    await app.waitForAccepted(3);
    const textsFor = (user: string) => textsOf(app.calls.filter((call) => call.data.user === user));
    expect(textsFor("omar")).toEqual(["before the block", "from a friend"]);
    expect(textsFor("zoe")).toEqual(["in the group"]);
  });

  test("a notification that failed is not sent again once its message has been read", async () => {
    const app = await BackEnd.start();
    const first = deferred();
    app.answer = () => (app.calls.length === 1 ? first.answer : 204);
    const server = await start(webhookArgs(app, "--webhook-types", "message.unread", "--push-after", "0s"));
    await server.call("mei", "send", { chat: "user:omar", text: "one" });
    await app.until(() => app.calls[0]);
    await server.call("omar", "read", { chat: "user:mei", seq: 1 });
    await server.call("mei", "send", { chat: "user:omar", text: "two" });
    first.give(500);
    await app.waitForAccepted(1);
    expect(textsOf(app.calls)).toEqual(["one", "two"]);
  });
});
