// The notifications of large groups, on a single server and on a node of a cluster.
import { describe, expect, test } from "vitest";
import { askAll, extras, moveExtras, SMALL_GROUP_MEMBERS } from "../server/support/index.js";
import { BackEnd, deferred, HANG, homes, METRICS_ARGS, numbered, pluck, sendFrames } from "./support.js";
import { waitForMetric, webhookArgs, type Call, type Server } from "./support.js";

const chat = "group:news";

const notifyAfter = (app: BackEnd, time: string) =>
  webhookArgs(app, "--webhook-types", "message.unread", "--push-after", time, ...METRICS_ARGS);
const byUser = (calls: Call[]) => pluck(calls, "data").sort((one, other) => (one.user < other.user ? -1 : 1));

/** A group of that many extras. */
async function createGroup(server: Server, size: number): Promise<void> {
  await server.admin("group.create", { group: "news", members: [], name: "News" });
  await moveExtras(server, "group.add", chat, 1, size);
}

/** A group that has grown large and then shrunk to these members, which makes few notifications. */
async function createShrunkGroup(server: Server, members: string[]): Promise<void> {
  await createGroup(server, SMALL_GROUP_MEMBERS);
  await server.admin("group.add", { chat, members });
  await moveExtras(server, "group.remove", chat, 1, SMALL_GROUP_MEMBERS);
}

describe.each(homes())("on %s", (_, start) => {
  test("messages that are sent close together make one notification for each member", async () => {
    const app = await BackEnd.start();
    const server = await start(notifyAfter(app, "1s"));
    const size = SMALL_GROUP_MEMBERS + 1;
    await createGroup(server, size);
    const admin = await server.connect("admin", { token: server.token("admin", { admin: true }) });
    admin.send(sendFrames(chat, numbered(1, 3)));
    const { at } = await admin.waitForFrame("ok", { seq: 3 });

    await app.until(() => app.calls[0]);
    expect(Date.now()).toBeGreaterThanOrEqual(admin.answers[0].at + 1000);
    await app.waitForAccepted(size);
    await waitForMetric(server, "bida_webhook_backlog", 0);
    const common = { chat, name: "News", at, seq: 3, from: "admin", id: "m3", text: "m3", unread: 3, badge: 3 };
    expect(byUser(app.accepted)).toEqual(extras(1, size).map((user) => ({ ...common, user })));
  });

  test("each member is told of the newest message that is news to them, and of a later one if they have looked since", async () => {
    const app = await BackEnd.start();
    // Nothing is due until the scene is set, however slow this machine is.
    const server = await start(notifyAfter(app, "1h"));
    const members = ["author", "away", "banned", "blocker", "done", "leaver", "muter", "pest", "reader"];
    await createShrunkGroup(server, members);
    const answers = await askAll(server, [
      { type: "block", as: "blocker", user: "pest", on: true },
      { type: "send", as: "author", chat, text: "m1" },
      { type: "send", as: "author", chat, text: "m2" },
      { type: "send", as: "pest", chat, text: "draft" },
      { type: "edit", as: "pest", chat, seq: 3, text: "m3" },
      { type: "send", as: "author", chat, text: "recalled" },
      { type: "recall", chat, seq: 4 },
      { type: "read", as: "reader", chat, seq: 1 },
      { type: "read", as: "done", chat, seq: 3 },
      { type: "mute", as: "muter", chat, on: true },
      { type: "group.remove", chat, members: ["leaver"] },
      { type: "user.ban", user: "banned", on: true },
      { type: "group.add", chat, members: ["latecomer"] },
    ]);
    expect(answers.filter((answer) => answer.type !== "ok")).toEqual([]);
    await server.restart({ args: notifyAfter(app, "0s") });

    const summaries = (calls: Call[]) =>
      byUser(calls).map(({ user, text, unread, badge }) => [user, text, unread, badge]);
    await app.waitForAccepted(5);
    await waitForMetric(server, "bida_webhook_backlog", 0);
    expect(summaries(app.accepted)).toEqual([
      ["author", "m3", 1, 1],
      ["away", "m3", 3, 3],
      ["blocker", "m2", 3, 3],
      ["pest", "m2", 2, 2],
      ["reader", "m3", 2, 2],
    ]);

    // Those who have a notification get another only if they have read or unmuted since.
    await server.call("reader", "read", { chat, seq: 2 });
    await server.call("muter", "mute", { chat, on: false });
    await server.call("pest", "send", { chat, text: "m5" });
    await app.waitForAccepted(9);
    await waitForMetric(server, "bida_webhook_backlog", 0);
    expect(summaries(app.accepted.slice(5))).toEqual([
      ["done", "m5", 1, 1],
      ["latecomer", "m5", 1, 1],
      ["muter", "m5", 4, 4],
      ["reader", "m5", 2, 2],
    ]);
  });

  test("the badge in a direct chat's notification counts what the user has missed in a large group", async () => {
    const app = await BackEnd.start();
    const server = await start(notifyAfter(app, "0s"));
    await createShrunkGroup(server, ["away", "muter"]);
    await server.call("muter", "mute", { chat, on: true });
    await askAll(server, [...sendFrames(chat, numbered(1, 3)), { type: "recall", chat, seq: 2 }]);
    for (const user of ["away", "muter"]) await server.call("mei", "send", { chat: `user:${user}`, text: "direct" });

    const direct = () => app.accepted.filter((call) => call.data.text === "direct");
    await app.until(() => direct().length === 2);
    expect(byUser(direct())).toMatchObject([
      { user: "away", unread: 1, badge: 3 },
      { user: "muter", unread: 1, badge: 1 },
    ]);
  });

  test("another chat's notification does not wait behind an announcement's", async () => {
    const app = await BackEnd.start();
    const server = await start(notifyAfter(app, "0s"));
    // More than may wait in all before every notification is put off.
    const size = 6000;
    await createGroup(server, size);
    // The receiver is slow to take the announcement's: it takes none until the other has come.
    const held = deferred();
    app.answer = ({ data }) => (data.chat === chat ? held.answer : 204);
    await server.admin("send", { chat, text: "announcement" });
    await app.until(() => app.calls[0]);
    await server.call("mei", "send", { chat: "user:omar", text: "direct" });

    const direct = await app.until(() => app.calls.find((call) => call.data.text === "direct"));
    expect(app.calls.indexOf(direct)).toBeLessThan(size / 2);
    held.give(204);
    await app.waitForAccepted(100);
  });

  test("an announcement's notifications reach every member although the server is killed half way", async () => {
    const app = await BackEnd.start();
    const server = await start(notifyAfter(app, "0s"));
    const size = 2600;
    await createGroup(server, size);
    app.answer = () => (app.calls.length > 300 ? HANG : 204);
    await server.admin("send", { chat, text: "announcement" });
    await app.until(() => app.calls.length > 300);
    await server.kill();
    app.answer = () => 204;
    await server.restart();

    const notified = () => new Set(app.accepted.map((call) => call.data.user));
    await app.until(() => app.calls.length >= size && notified().size === size);
    expect([...notified()].sort()).toEqual(extras(1, size));
    const summaries = new Set(app.calls.map(({ data }) => `${data.text}, unread ${data.unread}, badge ${data.badge}`));
    expect([...summaries]).toEqual(["announcement, unread 1, badge 1"]);
    expect(app.accepted, "a repeat has the same webhook-id").toHaveLength(size);
  });
});
