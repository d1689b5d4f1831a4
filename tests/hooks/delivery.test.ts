// That webhooks arrive, whatever happens to the server or the receiver.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BackEnd, HANG, numbered, range, sendAll, serverWith, textsOf, waitFor, webhookArgs } from "./support.js";
import { deferred, METRICS_ARGS, waitForMetric } from "./support.js";

test("a backlog outlasts an outage and a SIGKILL, and each chat's arrives in order", async () => {
  const app = await BackEnd.start();
  app.stop();
  const server = await serverWith(webhookArgs(app, ...METRICS_ARGS));
  const senders = range(1, 20).map((n) => `user${n}`);
  await Promise.all(senders.map((sender) => sendAll(server, sender, "user:omar", numbered(1, 20))));
  await server.process.waitForOutput("stderr", /a webhook failed/);
  await server.kill();
  await server.restart();
  await waitForMetric(server, "bida_webhook_failures_total", (failures) => failures > 0);
  await waitForMetric(server, "bida_webhook_backlog", 400);
  await app.resume();
  await waitForMetric(server, "bida_webhook_backlog", 0);
  await waitForMetric(server, "bida_webhooks_delivered_total", 400);
  for (const sender of senders) {
    expect(textsOf(app.calls.filter((call) => call.data.from === sender))).toEqual(numbered(1, 20));
  }
});

test("a SIGKILL while they flow loses none, and a repeat has the same id and body", async () => {
  const app = await BackEnd.start();
  app.answer = () => (app.calls.length === 150 ? HANG : 204);
  const server = await serverWith(webhookArgs(app));
  await sendAll(server, "mei", "user:omar", numbered(1, 300));
  await app.until(() => app.calls.length >= 150);
  await server.kill();
  await server.restart();
  expect(textsOf(await app.waitForAccepted(300))).toEqual(numbered(1, 300));
  const repeated = app.calls.filter((call) => call.data.text === "m150");
  expect(repeated.map(({ id, body }) => [id, body])).toEqual(Array(2).fill([repeated[0].id, repeated[0].body]));
});

test("a clean restart repeats nothing, and nothing is recorded without --webhook-url", async () => {
  const app = await BackEnd.start();
  const server = await serverWith([]);
  await sendAll(server, "mei", "user:omar", ["unrecorded"]);
  await server.restart({ args: webhookArgs(app) });
  await sendAll(server, "mei", "user:omar", numbered(1, 50));
  await app.waitForAccepted(50);
  await server.restart();
  await sendAll(server, "mei", "user:omar", ["m51"]);
  await app.waitForAccepted(51);
  expect(textsOf(app.calls)).toEqual(numbered(1, 51));
});

test("a notification that falls due while the server is down is sent after its start", async () => {
  const app = await BackEnd.start();
  const args = (delay: string) => webhookArgs(app, "--webhook-types", "message.unread", "--push-after", delay);
  const server = await serverWith(args("1h"));
  await sendAll(server, "mei", "user:omar", ["waiting"]);
  await server.kill();
  await server.restart({ args: args("1ms") });
  expect(await app.waitForAccepted(1)).toMatchObject([{ data: { user: "omar", text: "waiting", badge: 1 } }]);
});

test("a disk that fills while they flow loses none, and they go on once it has room", async () => {
  const app = await BackEnd.start();
  const first = deferred();
  app.answer = () => (app.calls.length === 1 ? first.answer : 204);
  const server = await serverWith(webhookArgs(app, ...METRICS_ARGS));
  const limitFiles = (bytes: string) => execFileSync("prlimit", [`--pid=${server.process.pid}`, `--fsize=${bytes}:`]);
  await sendAll(server, "mei", "user:omar", numbered(1, 20));
  await waitForMetric(server, "bida_webhook_backlog", 20);
  limitFiles("1");
  first.give(204);
  await server.process.waitForOutput("stderr", /webhooks wait until the store works again/);
  limitFiles("unlimited");
  await waitForMetric(server, "bida_webhook_backlog", 0);
  await sendAll(server, "mei", "user:omar", ["m21"]);
  expect(textsOf(await app.waitForAccepted(21))).toEqual(numbered(1, 21));
});

test("chat goes on while the receiver hangs, which gets a bounded number of calls", async () => {
  const app = await BackEnd.start();
  app.answer = () => HANG;
  const server = await serverWith(webhookArgs(app, "--webhook-timeout", "1h"));
  const omar = await server.connect("omar");
  await Promise.all(range(1, 40).map((n) => sendAll(server, `user${n}`, "user:omar", ["first"])));
  await app.until(() => app.calls.length >= 32);
  await sendAll(server, "mei", "user:omar", numbered(1, 500));
  await omar.waitForFrame("message", { text: "m500" });
  expect(await server.stop()).toMatchObject({ code: 0 });
  expect(app.calls).toHaveLength(32);
});

test("a timeout and a redirect are failures, and a 2xx with an endless body is not", async () => {
  const [app, elsewhere] = [await BackEnd.start(), await BackEnd.start()];
  const answers = [
    HANG,
    (response: any) => response.writeHead(307, { location: elsewhere.url }).end(),
    (response: any) => response.writeHead(200).write(Buffer.alloc(4 << 20)),
  ];
  app.answer = (call) => (call.data.text === "m1" ? answers.shift()! : 204);
  const server = await serverWith(webhookArgs(app, "--webhook-timeout", "2s"));
  await sendAll(server, "mei", "user:omar", numbered(1, 2));
  await app.waitForAccepted(1);
  expect(textsOf(app.calls)).toEqual(["m1", "m1", "m1", "m2"]);
  expect(elsewhere.calls).toEqual([]);
});

test("a payload that is always refused is set aside, and its chat goes on", async () => {
  const app = await BackEnd.start();
  app.answer = (call) => (call.data.text === "poison" ? 422 : 204);
  const server = await serverWith(webhookArgs(app));
  await sendAll(server, "mei", "user:omar", ["poison", "behind it"]);
  await sendAll(server, "zoe", "user:omar", ["other chat"]);
  expect(textsOf(await app.waitForAccepted(2, { timeoutMs: 60_000 }))).toEqual(["other chat", "behind it"]);
  const setAside = /webhook (\S+) is set aside for 16 s, after 5 failures: HTTP status 422/;
  const [, id] = await server.process.waitForOutput("stderr", setAside);
  expect(textsOf(app.calls.filter((call) => call.id === id))).toEqual(Array(5).fill("poison"));
  expect(server.logs).not.toContain("poison");
});

test("webhooks older than the retention are dropped, and the log says how many", async () => {
  const app = await BackEnd.start();
  app.stop();
  const args = webhookArgs(app, "--webhook-types", "message.created");
  const server = await serverWith([...args, "--webhook-retention", "500ms", ...METRICS_ARGS]);
  await sendAll(server, "mei", "user:omar", numbered(1, 30));
  const dropped = () => [...server.logs.matchAll(/webhooks dropped.*: (\d+)/g)].reduce((sum, [, n]) => sum + +n, 0);
  await waitFor(() => dropped() === 30);
  await waitForMetric(server, "bida_webhooks_dropped_total", 30);
  await server.restart({ args });
  await app.resume();
  await sendAll(server, "mei", "user:omar", ["fresh"]);
  expect(textsOf(await app.waitForAccepted(1))).toEqual(["fresh"]);
});
