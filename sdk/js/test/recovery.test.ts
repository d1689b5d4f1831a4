// How a client comes back from sleep, crashes, refusals and a storage that fails.

import { waitFor } from "bida-tests/harness";
import { expect, test, vi } from "vitest";
import { memoryStorage, type Storage } from "../src/node.js";
import { connectDevice, openDevice, startServer, untilSynced } from "./support/clients.js";
import { Exchange } from "./support/exchange.js";

const HOUR_MS = 3_600_000;
const BOB = "user:bob";
const bye = (code: string, retry: boolean) => ({ push: [{ type: "bye", code, message: "Ended", retry }] });
const message = (seq: number) => ({
  type: "message",
  pos: seq,
  chat: BOB,
  seq,
  from: "bob",
  id: `m${seq}`,
  text: "hi",
});
const waitOf = (exchange: Exchange) => exchange.bida.status.get().retryAt! - Date.now();

test("after a sleep, a dead link is dropped within 5 s and a live one is kept", async () => {
  const exchange = await Exchange.start();
  await exchange.play({ connect: {} });
  vi.setSystemTime(Date.now() + HOUR_MS);
  await exchange.play({ wait: 10_000 }, { expect: { link: "up" } }, { server: { silent: true } });
  vi.setSystemTime(Date.now() + HOUR_MS);
  await exchange.play({ wait: 5000 }, { expect: { link: "down" } });
});

test("a sleep ends the back-off", async () => {
  const exchange = await Exchange.start();
  for (let failures = 0; failures < 10; failures++) await exchange.play({ connect: {} }, { cut: true });
  vi.setSystemTime(Date.now() + HOUR_MS);
  await exchange.play({ wait: 2000 });
  expect(exchange.server.peers).toHaveLength(11);
  await exchange.play({ connect: { welcome: false } }, { cut: true });
  expect(waitOf(exchange)).toBeLessThanOrEqual(250);
});

test("a write becomes unconfirmed in time though the clock is set back", async () => {
  const exchange = await Exchange.start();
  await exchange.bida.chat(BOB).send({ text: "one" });
  vi.setSystemTime(Date.now() - HOUR_MS);
  await exchange.play(
    { restart: true },
    { wait: 10_000 },
    { expect: { messages: { [BOB]: [{ state: "unconfirmed" }] } } },
  );
});

test("a client that has to make way for the user's other connections waits longer each time", async () => {
  const exchange = await Exchange.start();
  for (let round = 0; round < 8; round++) {
    await exchange.play({ connect: {} }, { wait: 15_000 }, bye("too_many_connections", true));
  }
  expect(waitOf(exchange)).toBeGreaterThanOrEqual(15_000);
});

test("a revoked token is replaced once, and the outbox is kept", async () => {
  const exchange = await Exchange.start();
  await exchange.bida.chat(BOB).send({ id: "m1", text: "one" });
  for (const token of ["t2", "t3"]) {
    await exchange.play({ connect: {} }, { token }, bye("revoked", false), { expect: { stopped: null } });
  }
  await exchange.play(
    { connect: { hello: { token: "t3" }, welcome: false } },
    bye("revoked", false),
    { expect: { stopped: "revoked" } },
    { restart: true },
    { connect: {} },
    { sent: [{ id: "m1" }] },
  );
});

test("a held write is sent again on a new connection, which counts as online unless it takes long", async () => {
  const exchange = await Exchange.start();
  await exchange.play({ connect: {} }, { write: { type: "send", id: "held", chat: BOB, text: "hi" } });
  for (const waitMs of [10_000, 20_000, 40_000, 60_000]) {
    await exchange.play({ sent: [{ id: "held" }] }, { wait: 2100 });
    const [, probe] = exchange.peer.unanswered;
    await exchange.play(
      { push: [{ type: "ok", id: probe.id, users: [], head: 0 }] },
      { wait: waitMs - 2200 },
      { expect: { link: "up" } },
      { wait: 200 },
      { expect: { link: "down" } },
    );
    expect(exchange.bida.status.get().state).toBe("online");
    if (waitMs < 60_000) await exchange.play({ connect: {} });
  }
  await exchange.play({ wait: 5000 });
  expect(exchange.bida.status.get().state).toBe("connecting");
});

test("a send that is repeated in the commit that settles it leaves the outbox again", async () => {
  const exchange = await Exchange.start();
  const write = { type: "send", id: "m1", chat: BOB, text: "hi" };
  await exchange.play({ connect: {} }, { server: { silent: true } }, { write }, { sent: [write] });
  exchange.peer.push([{ ...message(1), from: "alice" }]);
  await exchange.play(
    { write },
    { sent: [write] },
    { push: [{ type: "ok", id: "m1", chat: BOB, seq: 1, at: 1001, duplicate: true }] },
  );
  expect(exchange.bida.outbox.get()).toEqual([]);
});

test("a send that takes the id of one discarded in the same commit goes out, in its turn", async () => {
  const exchange = await Exchange.start();
  const { bida } = exchange;
  const send = (id: string, text: string) => bida.chat(BOB).send({ id, text });
  await send("m1", "regretted");
  await Promise.all([bida.discard("m1"), send("m1", "meant"), send("m2", "later")]);
  await exchange.play({ connect: {} }, { sent: [{ text: "meant" }, { text: "later" }] });
});

test.each(["fails", "hangs"])(
  "a client whose storage %s stops calling itself online, until it works",
  async (fault) => {
    const disk = memoryStorage();
    let repair: (() => void) | undefined;
    let broken: Promise<void> | undefined;
    const write: Storage["write"] = async (changes) => {
      if (broken && fault === "fails") throw new Error("Broken");
      await broken;
      await disk.write(changes);
    };
    const exchange = await Exchange.start({ storage: { ...disk, write } });
    await exchange.play({ connect: {} });
    broken = new Promise((resolve) => (repair = resolve));
    await exchange.play({ push: [message(1)] }, { wait: 12_000 });
    const status = exchange.bida.status.get();
    repair!();
    broken = undefined;
    expect(status).toMatchObject({ state: "connecting", storageError: { code: "storage_unavailable" } });
    await exchange.play({ push: [message(1)] }, { acked: 1 });
    expect(exchange.bida.status.get()).toEqual({ state: "online", syncing: false });
  },
);

test("a chat whose first read fails is read again", async () => {
  const disk = memoryStorage();
  let broken = false;
  const get: Storage["get"] = (keys) => (broken ? Promise.reject(new Error("Broken")) : disk.get(keys));
  const exchange = await Exchange.start({ storage: { ...disk, get } });
  await exchange.play({ connect: {} }, { server: { silent: true } }, { push: [message(1)] });
  broken = true;
  await exchange.play({ follow: BOB }, { expect: { messages: { [BOB]: [] } } });
  broken = false;
  await exchange.play({ wait: 1000 }, { expect: { messages: { [BOB]: [{ seq: 1 }] } } });
  expect(exchange.bida.status.get().storageError).toBeUndefined();
});

test("a chat list that the server refuses is asked for again at a gentle pace, and new chats load meanwhile", async () => {
  const exchange = await Exchange.start();
  let refusals = 0;
  exchange.server.isDamaged = ({ chat }) => !chat && ++refusals;
  await exchange.play({ connect: {} }, { wait: 9000 });
  expect(refusals).toBe(5);
  const chats = [{ chat: BOB, name: "loaded", firstSeq: 1, lastSeq: 1, lastPos: 1, readSeq: 0, unread: 1 }];
  await exchange.play({ server: { chats } }, { push: [message(1)] }, { expect: { chats: [{ name: "loaded" }] } });
  exchange.server.isDamaged = () => false;
  await exchange.play({ wait: 2000 });
  expect(exchange.bida.status.get()).toEqual({ state: "online", syncing: false });
});

test("a chat whose history the server refuses stops loading, says why, and still receives", async () => {
  const exchange = await Exchange.start();
  exchange.server.isDamaged = ({ type }) => type === "history";
  const chats = [{ chat: BOB, firstSeq: 1, lastSeq: 5, lastPos: 0, readSeq: 5, unread: 0 }];
  await exchange.play({ server: { chats } }, { connect: {} }, { follow: BOB });
  const chat = exchange.bida.chat(BOB);
  expect(chat.paging.get()).toEqual({ hasOlder: true, loading: false });
  await expect(chat.loadOlder()).rejects.toMatchObject({ code: "damaged" });
  await exchange.play({ push: [{ ...message(6), pos: 1 }] }, { expect: { messages: { [BOB]: [{ seq: 6 }] } } });
});

test("a reset is told in each run until a listener has finished with it", async () => {
  const server = await startServer("--inbox-retention", "200ms");
  const storage = memoryStorage();
  await (await connectDevice(server, "bot", { storage })).close();
  await server.call("alice", "send", { chat: "user:bot", text: "missed" });
  const poll = () => server.post(server.token("bot"), "events", { after: { pos: 0, at: 0 } });
  await waitFor(async () => (await poll()).json.reset);
  await (await connectDevice(server, "bot", { storage })).close();

  const told: string[] = [];
  for (const run of ["cut short", "finished", "later"]) {
    const bot = await openDevice(server, "bot", { storage });
    bot.onReset((reason) => {
      told.push(`${run}: ${reason}`);
      if (run === "cut short") return new Promise(() => {});
    });
    await untilSynced(bot);
    await bot.close();
  }
  expect(told).toEqual(["cut short: expired", "finished: expired"]);
});

test("messages that come during a run without a handler wait for the next, unless it is null", async () => {
  const server = await startServer();
  const storage = memoryStorage();
  const handled: unknown[] = [];
  const onMessage = ({ text }: { text?: string }) => handled.push(text);
  const runs = [onMessage, undefined, onMessage, undefined, null, onMessage];
  for (const [run, handler] of runs.entries()) {
    const bot = await connectDevice(server, "bot", { storage, onMessage: handler });
    await server.call("alice", "send", { chat: "user:bot", text: `${run}` });
    await waitFor(() => (handler ? handled.includes(`${run}`) : bot.unread.get() > run));
    await bot.close();
  }
  expect(handled).toEqual(["0", "1", "2", "5"]);
});
