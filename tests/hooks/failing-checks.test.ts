// What a device meets when the back end cannot check its requests.
import { describe, expect, test } from "vitest";
import { BackEnd, checkArgs, homes, numbered, pluck, sendFrames, textsOf } from "./support.js";

const ALLOW = { action: "allow" };

describe.each(homes())("on %s", (_, start) => {
  test("a chat whose checks fail holds up other chats briefly, also across a reconnect, and receiving not at all", async () => {
    const app = await BackEnd.start();
    app.answer = ({ data }) => (data.chat === "user:broken" ? 500 : ALLOW);
    const server = await start(checkArgs(app));
    const outbox = [...sendFrames("user:broken", numbered(1, 10)), ...sendFrames("user:omar", ["good", "better"])];
    const lost = await server.connect("mei");
    lost.send(outbox);
    await app.until(() => textsOf(app.calls).includes("good"));
    await server.call("omar", "send", { chat: "user:mei", text: "meanwhile" });
    await lost.waitForFrame("message", { text: "meanwhile" });
    lost.close();

    const mei = await server.connect("mei");
    mei.send(outbox);
    await mei.waitForFrame("ok", { id: "better" });
    expect(mei.answers).toMatchObject([
      ...numbered(1, 10).map((id) => ({ id, code: "rejected", message: "the app could not check this" })),
      { id: "good", seq: 2 },
      { id: "better", seq: 3 },
    ]);
    expect(textsOf(app.calls).filter((text) => text === "m10")).toHaveLength(2);
    expect(await mei.request("send", outbox[0])).toMatchObject({ code: "rejected", duplicate: true });
    expect([...lost.ofType("bye"), ...mei.ofType("bye")]).toEqual([]);
    await server.process.waitForOutput("stderr", /its check keeps failing while the back end answers others/);
  });

  test("queries and recalls overtake a failing check, and a chat that is opened meanwhile can be written to", async () => {
    const app = await BackEnd.start();
    app.answer = ({ data }) => (data.chat === "user:broken" ? 500 : ALLOW);
    const server = await start(checkArgs(app));
    await server.call("mei", "send", { chat: "user:omar", text: "regretted" });
    const mei = await server.connect("mei", { overtake: true });
    mei.send([
      ...sendFrames("user:broken", ["bad"]),
      { type: "recall", id: "recall", chat: "user:omar", seq: 1 },
      { type: "history", id: "history", chat: "user:omar" },
      ...sendFrames("user:omar", ["good"]),
      { type: "unread", id: "unread" },
    ]);
    await mei.waitForFrame("ok", { id: "good" });
    expect(mei.answers).toMatchObject([
      { id: "recall", type: "ok" },
      { id: "history", messages: [{ recalled: true }] },
      { id: "unread", total: 0 },
      { id: "bad", code: "rejected" },
      { id: "good", seq: 2 },
    ]);
  });

  test("a request whose check is failing does not cost its connection the bye", async () => {
    const app = await BackEnd.start();
    app.answer = () => 500;
    const server = await start(checkArgs(app));
    const mei = await server.connect("mei");
    mei.send(sendFrames("user:omar", ["held"]));
    await app.until(() => app.calls.length > 0);
    mei.send("not JSON");
    expect(await mei.closed()).toMatchObject({ code: "bad_frame" });
  });

  test("in an outage requests wait on a connection that stays alive, and then go through in order", async () => {
    const app = await BackEnd.start();
    app.answer = () => 500;
    const server = await start(checkArgs(app));
    const mei = await server.connect("mei");
    const mute = (id: string, on: boolean) => ({ type: "mute", id, chat: "user:zoe", on });
    mei.send([mute("before", true), ...sendFrames("user:omar", ["m1"]), ...sendFrames("user:zoe", ["m2"])]);
    mei.send(mute("after", false));
    await mei.ping();
    await app.until(() => textsOf(app.calls).includes("m2"));
    await mei.ping();
    expect(pluck(mei.answers, "id")).toEqual(["before"]);

    app.answer = () => ALLOW;
    await mei.waitForFrame("ok", { id: "after" });
    expect(pluck(mei.ofType("ok"), "id")).toEqual(["before", "m1", "m2", "after"]);
  });
});
