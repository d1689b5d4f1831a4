// The webhooks of reports and deleted groups, and those that import and erasure must not make.
import { describe, expect, test } from "vitest";
import { createAnew, expireAll, pastMessages, Scene } from "../server/support/index.js";
import { BackEnd, homes, pluck, webhookArgs, type Server } from "./support.js";

const at = expect.any(Number);
const sceneOn = (server: Server) => Object.assign(new Scene(), { server });

describe.each(homes())("on %s", (_, start) => {
  test("each new report makes one message.reported, without the message's content", async () => {
    const app = await BackEnd.start();
    const server = await start(webhookArgs(app, "--webhook-types", "message.reported"));
    const chat = "group:team";
    await server.admin("group.create", { group: "team", members: ["pest", "mei"] });
    for (const target of [chat, "user:mei"]) await server.call("pest", "send", { chat: target, text: "a threat" });
    const inGroup = await server.call("mei", "report", { chat, seq: 1, reason: 'He said "你好"' });
    await server.call("mei", "report", { chat, seq: 1, reason: "again" });
    await app.waitForAccepted(1);
    const direct = await server.call("mei", "report", { chat: "user:pest", seq: 1 });
    await app.waitForAccepted(2);

    const common = { at, seq: 1, from: "pest", by: "mei" };
    expect(app.calls.map(({ type, data }) => [type, data])).toEqual([
      ["message.reported", { ...common, chat, report: inGroup.report, reason: 'He said "你好"' }],
      ["message.reported", { ...common, chat: "user:pest", users: ["mei", "pest"], report: direct.report }],
    ]);
  });

  test("group.deleted comes once the id is free, also after a kill", async () => {
    const app = await BackEnd.start();
    const server = await start(webhookArgs(app, "--webhook-types", "group.deleted"));
    const chat = "group:team";
    await server.admin("group.create", { group: "team", members: ["mei"] });
    await server.admin("import", { chat, messages: pastMessages("mei", Array(1000).fill("hi")) });
    await server.admin("group.delete", { chat });
    await server.kill();
    await server.restart();
    const calls = await app.waitForAccepted(1);
    await server.admin("group.create", { group: "team", members: ["mei"] });
    expect(calls.map(({ type, data }) => [type, data])).toEqual([["group.deleted", { chat, at }]]);
  });

  test("nothing is sent of an import, or of what was erased while its webhook waited", async () => {
    const app = await BackEnd.start();
    app.stop();
    const types = "message.created,message.edited,message.unread,message.reported";
    const server = await start(webhookArgs(app, "--webhook-types", types, "--push-after", "0s"));
    const scene = sceneOn(server);
    const chats = await Promise.all([1, 2, 3].map(() => scene.group(["mei", "omar"])));
    const [imported, expired, deleted] = chats;
    await server.admin("import", { chat: imported, messages: pastMessages("mei", ["private"]) });
    for (const chat of [expired, deleted]) {
      await server.call("mei", "send", { chat, text: "private" });
      await server.call("mei", "edit", { chat, seq: 1, text: "private, edited" });
    }
    const { report } = await server.call("omar", "report", { chat: expired, seq: 1, reason: "private" });
    await server.admin("report.close", { report });
    await expireAll(scene, expired);
    await server.admin("group.delete", { chat: deleted });
    await createAnew(scene, deleted, ["mei", "omar"]);
    // A chat's webhooks keep their order, so each of these comes behind all that waited in its chat.
    for (const chat of chats) await server.call("mei", "send", { chat, text: "marker" });
    await app.resume();

    await app.until(() => app.accepted.filter(({ data }) => data.text === "marker").length >= 6);
    expect(app.accepted.map(({ type, data }) => `${type}: ${data.text}`).sort()).toEqual([
      ...Array(3).fill("message.created: marker"),
      // The back end hears of every report, also of one whose reason has been erased.
      "message.reported: undefined",
      ...Array(3).fill("message.unread: marker"),
    ]);
    expect(pluck(app.calls, "body").join()).not.toContain("private");
  });
});
