import { describe, expect, test } from "vitest";
import { pluck, range, sharedScene, type Connection, type User } from "./support/index.js";

const scene = sharedScene();

describe("typing", () => {
  test("reaches the other side's devices, and is never stored or answered", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    const [typist, ...devices] = await Promise.all([alice.connect(), bob.connect(), bob.connect()]);
    typist.send({ type: "typing", chat: bob.chat });
    typist.send({ type: "typing", chat: bob.chat, on: false });
    for (const device of devices) {
      await device.waitForFrame("typing", { on: false });
      expect(device.ofType("typing")).toEqual(
        [true, false].map((on) => ({ type: "typing", chat: alice.chat, from: alice.name, on })),
      );
    }
    await typist.ping();
    expect(pluck(typist.frames, "type")).toEqual(["welcome", "pong"]);
    expect(await bob.inbox()).toHaveLength(1);
  });

  test("passes only where the typist belongs, has written, and is not blocked", async () => {
    const [bob, member, ...unwelcome] = scene.users("bob", "member", "stranger", "silent", "blocked", "former");
    const [stranger, silent, blocked, former] = unwelcome;
    const chat = await scene.group([bob, member, former]);
    await bob.must("group.remove", { chat, members: [former.name] });
    await bob.send(silent.chat, "hi");
    await blocked.send(bob.chat, "hi");
    await bob.must("block", { user: blocked.name, on: true });

    const [watcher, outsider] = await Promise.all([bob.connect(), former.connect()]);
    for (const user of [stranger, silent, blocked, former, member]) {
      const typist = await user.connect();
      typist.send([bob.chat, chat].map((where) => ({ type: "typing", chat: where })));
      await typist.request("unread");
      expect(pluck(typist.frames, "type")).toEqual(["welcome", "ok"]);
    }
    await watcher.waitForFrame("typing", { from: member.name });
    await Promise.all([watcher.request("unread"), outsider.request("unread")]);
    expect(watcher.ofType("typing")).toEqual([{ type: "typing", chat, from: member.name, on: true }]);
    expect(outsider.ofType("typing")).toEqual([]);
  });

  test("is dropped in a group of over 200", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const crowd = scene.users(...range(1, 199).map((n) => `member${n}`));
    const [large, small] = [
      await scene.group([alice, bob, ...crowd]),
      await scene.group([bob, alice, ...crowd.slice(1)]),
    ];
    const [typist, watcher] = await Promise.all([alice.connect(), bob.connect()]);
    typist.send([large, small].map((chat) => ({ type: "typing", chat })));
    await watcher.waitForFrame("typing", { chat: small });
    expect(watcher.ofType("typing")).toHaveLength(1);
  });

  test("is dropped silently past five a second, over all of a user's connections", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const chat = await scene.group([alice, bob]);
    const [typist, watcher] = await Promise.all([alice.connect(), bob.connect()]);
    const others = await Promise.all(range(1, 10).map(() => alice.connect()));
    const startMs = performance.now();
    for (const device of [typist, ...others]) device.send(range(1, 200).map(() => ({ type: "typing", chat })));
    await Promise.all(others.map((device) => device.ping()));
    await typist.request("send", { chat, text: "done" });
    await watcher.waitForFrame("typing");
    await watcher.waitForFrame("message");
    const seconds = (performance.now() - startMs) / 1000;
    expect(watcher.ofType("typing").length).toBeLessThanOrEqual(5 + Math.ceil(5 * seconds));
    expect(typist.ofType("error")).toEqual([]);
  });
});

describe("presence", () => {
  const statesOf = (watcher: Connection, user: User) =>
    pluck(
      watcher.ofType("presence").filter((frame) => frame.user === user.name),
      "online",
    );

  async function watch(user: User, watched: User[]) {
    const watcher = await user.connect();
    watcher.send({ type: "watch", users: pluck(watched, "name") });
    return watcher;
  }

  test("is told at once and on each change: online while any device is connected", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await bob.send(alice.chat, "hi");
    const watcher = await watch(alice, [bob]);
    expect(await watcher.waitForFrame("presence")).toEqual({ type: "presence", user: bob.name, online: false });
    const [phone, laptop] = [await bob.connect(), await bob.connect()];
    await watcher.waitForFrame("presence", { online: true });

    phone.socket.close();
    await phone.closed();
    expect(await (await watch(alice, [bob])).waitForFrame("presence")).toMatchObject({ online: true });
    laptop.close();
    await watcher.until(() => statesOf(watcher, bob).length === 3);
    expect(statesOf(watcher, bob)).toEqual([false, true, false]);
    expect(await alice.inbox()).toHaveLength(1);
  });

  test("is shown only for those who share a group or have written, with no block either way", async () => {
    const [alice, ...others] = scene.users("alice", "stranger", "silent", "blocker", "blocked", "former", "member");
    const [, silent, blocker, blocked, former, member] = others;
    const chat = await scene.group([alice, blocker, blocked, former, member]);
    await alice.send(silent.chat, "writing to someone does not show them");
    await blocker.must("block", { user: alice.name, on: true });
    await alice.must("block", { user: blocked.name, on: true });
    await alice.must("group.remove", { chat, members: [former.name] });

    const watcher = await watch(alice, others);
    await watcher.waitForFrame("presence", { user: member.name });
    for (const user of others) await user.connect();
    await watcher.waitForFrame("presence", { user: member.name, online: true });
    expect(pluck(watcher.ofType("presence"), "user")).toEqual([member.name, member.name]);
  });

  test.each(["a block", "leaving the group", "a new list"])("stops after %s", async (cause) => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    const chat = await scene.group([alice, bob, carol]);
    const watcher = await watch(alice, [bob, carol]);
    await watcher.waitForFrame("presence", { user: bob.name });
    if (cause === "a block") await bob.must("block", { user: alice.name, on: true });
    if (cause === "leaving the group") await bob.must("group.remove", { chat, members: [bob.name] });
    if (cause === "a new list") watcher.send({ type: "watch", users: [carol.name] });
    await watcher.request("unread");

    await bob.connect();
    await carol.connect();
    await watcher.waitForFrame("presence", { user: carol.name, online: true });
    expect(statesOf(watcher, bob)).not.toContain(true);
  });

  test("ends with a last offline when the user stops being visible", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await bob.send(alice.chat, "hi");
    await bob.connect();
    const watcher = await watch(alice, [bob]);
    await watcher.waitForFrame("presence");
    await bob.must("block", { user: alice.name, on: true });
    await watcher.waitForFrame("presence", { online: false });
    expect(statesOf(watcher, bob)).toEqual([true, false]);
  });

  test("takes a list of 256 users, and no more", async () => {
    const watcher = await scene.users("alice")[0].connect();
    watcher.send([256, 257].map((count) => ({ type: "watch", users: range(1, count).map((n) => `user${n}`) })));
    await watcher.request("unread");
    expect(watcher.ofType("error")).toMatchObject([{ code: "too_large" }]);
  });
});
