import { expect, test } from "vitest";
import { Device } from "./support/device.js";
import { MIB, numbered, ownScene, pluck, range, sendFrames, sharedScene, START, waitFor } from "./support/index.js";

const scene = sharedScene();

test("a device that reconnects again and again under 20 senders has every confirmed message once", async () => {
  const [bob, ...senders] = scene.users("bob", ...Array(20).fill("sender"));
  const device = new Device(bob);
  let stillSending = senders.length;
  const sending = senders.map(async (sender) => {
    const connection = await sender.connect();
    for (const text of numbered(1, 100)) await connection.request("send", { chat: bob.chat, text });
    return connection.ofType("ok").length;
  });
  const confirmed = Promise.all(sending.map((sent) => sent.finally(() => stillSending--)));
  do await device.reconnect();
  while (stillSending > 0);

  expect(await confirmed).toEqual(Array(20).fill(100));
  const events = await device.catchUp(2000);
  for (const sender of senders) {
    const texts = pluck(
      events.filter((event) => event.from === sender.name),
      "text",
    );
    expect(texts).toEqual(numbered(1, 100));
  }
});

test("a message sent just as its recipient says hello comes once, after those that waited", async () => {
  for (const round of range(1, 30)) {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.sendAll(bob.chat, numbered(1, 5));
    const [sender, recipient] = await Promise.all([alice.connect(), scene.server.open()]);
    const steps = [
      () => sender.send(sendFrames(bob.chat, ["m6"])),
      () => recipient.send({ type: "hello", token: bob.token, after: START }),
    ];
    for (const step of round % 2 ? steps : steps.reverse()) step();
    await recipient.waitForEvents(6);
    await recipient.request("unread");
    expect(pluck(recipient.events, "text")).toEqual(numbered(1, 6));
  }
});

test("a sender whose answers were lost repeats its requests, and nothing is stored twice", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const proxy = await scene.proxy();
  const first = await alice.connect({ url: proxy.wsUrl });
  proxy.blackHole("down");
  first.send(sendFrames(bob.chat, numbered(1, 5)));
  await waitFor(async () => (await bob.head()) === 5);

  const second = await alice.connect();
  second.send(sendFrames(bob.chat, numbered(1, 10)));
  await second.waitForFrame("ok", { id: "m10" });
  expect(first.answers).toEqual([]);
  expect(pluck(second.answers, "duplicate")).toEqual(range(1, 10).map((n) => (n <= 5 ? true : undefined)));
  expect(pluck(await bob.inbox(), "text")).toEqual(numbered(1, 10));
});

test("the server notices a link that silently drops everything, and the messages come after the reconnect", async () => {
  const own = await ownScene({ flags: { "--ack-timeout": "250ms" } });
  const [alice, bob, friend] = own.users("alice", "bob", "friend");
  const proxy = await own.proxy();
  await bob.send(friend.chat, "so that the friend may see my presence");
  const device = new Device(bob);
  await device.reconnect({ url: proxy.wsUrl });
  await device.catchUp(1);
  const watcher = await friend.connect();
  watcher.send({ type: "watch", users: [bob.name] });
  await watcher.waitForFrame("presence", { online: true });

  proxy.blackHole();
  for (const text of numbered(1, 10)) await alice.send(bob.chat, text);
  await watcher.waitForFrame("presence", { online: false });
  expect([device.events.length, device.connection.closeCode]).toEqual([1, undefined]);
  await device.reconnect();
  expect(pluck((await device.catchUp(11)).slice(1), "text")).toEqual(numbered(1, 10));
});

test("20,000 waiting messages arrive over a 100 KB/s link, while the device sends and memory stays flat", async () => {
  const own = await ownScene({ flags: { "--ack-timeout": false } });
  const [alice, bob] = own.users("a", "b");
  const sender = await alice.connect();
  for (const frame of sendFrames(bob.chat, numbered(1, 20_000))) sender.send(frame);
  await sender.until(() => sender.answers.length === 20_000);
  sender.close();
  const proxy = await own.proxy();
  proxy.throttle(100_000);
  const rssBeforeBytes = own.server.process.rssBytes();

  const device = new Device(bob);
  await device.reconnect({ url: proxy.wsUrl });
  await device.catchUp(2000);
  expect(await device.connection.request("send", { chat: alice.chat, text: "m20001" })).toMatchObject({ type: "ok" });
  expect(device.events.length).toBeLessThan(10_000);

  expect(pluck(await device.catchUp(20_001, 100_000), "text")).toEqual(numbered(1, 20_001));
  expect(own.server.process.rssBytes() - rssBeforeBytes).toBeLessThan(32 * MIB);
});
