import { expect, onTestFinished, test } from "vitest";
import { bye, Crowd, DatabaseProxy, sessionName, sharedServices, sleep, waitFor } from "./support/index.js";
import { Proxy, waitForReadiness } from "./support/index.js";

const HEAD_CHECK_PERIOD_MS = 5000;

const services = sharedServices();

test("nodes that are killed in turn lose and double nothing", async () => {
  const { nodes } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  for (const node of nodes) {
    await node.kill();
    await crowd.progress();
    await node.restart();
  }
  await crowd.progress();
  await crowd.expectEverythingOnce();
});

test("a node that freezes while it holds locks delays the other, and does no harm when it thaws", async () => {
  const { a, b, nodes, sql } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  const blockedByA = `SELECT count(*) FROM pg_stat_activity waiter, pg_stat_activity holder
    WHERE holder.pid = ANY (pg_blocking_pids(waiter.pid)) AND holder.application_name = '${await sessionName(a)}'
      AND holder.wait_event = 'ClientRead'`;
  await waitFor(async () => {
    a.process.child.kill("SIGSTOP");
    await sleep(50);
    if ((await sql(blockedByA)) !== "0") return true;
    a.process.child.kill("SIGCONT");
  });

  await crowd.progress([crowd.clients[1]]);
  a.process.child.kill("SIGCONT");
  await crowd.progress();
  await crowd.expectEverythingOnce();
  expect(crowd.clients[0].byes[0]).toBe("unavailable");
  expect(b.logs).not.toContain("the store has failed");
});

test("a node that freezes in the middle of sending a commit loses its locks too", async () => {
  const proxy = await DatabaseProxy.start(services.postgres.port);
  const { a, b } = await services.cluster({ portsOfA: [proxy.port] });
  const alice = await a.connect("alice");
  proxy.stallAt("never stored");
  alice.send({ type: "send", id: "first", chat: "user:bob", text: "never stored" });
  await waitFor(() => proxy.struck);
  a.process.child.kill("SIGSTOP");

  expect(await b.call("bob", "send", { chat: "user:alice", text: "stored" })).toMatchObject({ seq: 1 });
  a.process.child.kill("SIGCONT");
  expect(await alice.closed()).toMatchObject(bye("unavailable", true));
  expect(alice.answers).toEqual([]);
});

test("with NATS killed messages still reach connected devices, and the nodes return to it", async () => {
  const { a, b, nodes } = await services.cluster();
  const crowd = await Crowd.start(nodes);
  const bob = await b.connect("bob");
  await services.nats.kill();
  for (const node of nodes) await node.process.waitForOutput("stderr", /cannot reach NATS/);
  await a.call("alice", "send", { chat: "user:bob", text: "without NATS" });
  await bob.waitForFrame("message", { text: "without NATS" }, { timeoutMs: 3 * HEAD_CHECK_PERIOD_MS });
  await crowd.progress();
  await crowd.expectEverythingOnce();
  expect(crowd.byes).toEqual([]);

  await services.nats.resume();
  for (const node of nodes) await node.process.waitForOutput("stderr", /NATS works again/);
  (await a.connect("alice")).send({ type: "typing", chat: "user:bob" });
  await bob.waitForFrame("typing", { from: "alice" });
});

test("while PostgreSQL restarts clients are told `unavailable`, and all resumes unaided", async () => {
  const { a, nodes } = await services.cluster();
  const idle = await services.cluster();
  const crowd = await Crowd.start(nodes);
  await services.postgres.crash();
  await waitForReadiness([...nodes, ...idle.nodes], 503);
  expect((await a.http("/healthz")).status).toBe(200);
  expect(await a.post(a.token("alice"), "unread")).toMatchObject({ status: 503, json: bye("unavailable", true) });

  await services.postgres.resume();
  await waitForReadiness([...nodes, ...idle.nodes], 200);
  await crowd.progress();
  await crowd.expectEverythingOnce();
  expect(new Set(crowd.byes)).toEqual(new Set(["unavailable"]));
});

test("a database that goes silent makes a node unready until it is heard again", async () => {
  const proxy = await Proxy.start(services.postgres.port);
  onTestFinished(() => proxy.close());
  const node = await services.node(await services.postgres.newDatabase(), {}, [proxy.port]);
  const alice = await node.connect("alice");
  proxy.blackHole();
  await waitForReadiness([node], 503);
  expect(await alice.closed()).toMatchObject(bye("unavailable", true));
  expect((await node.post(node.token("alice"), "unread")).status).toBe(503);
  proxy.restore();
  await waitForReadiness([node], 200);
  expect(await node.call("alice", "send", { chat: "user:bob", text: "hi" })).toMatchObject({ seq: 1 });
});

test("a lost COMMIT reply ends the node's connections, and the repeat is a duplicate", async () => {
  const proxy = await DatabaseProxy.start(services.postgres.port);
  const { a, b, nodes } = await services.cluster({ portsOfA: [proxy.port] });
  const crowd = await Crowd.start(nodes);
  const alice = await a.connect("alice");
  const request = { id: "once", chat: "user:bob", text: "reply lost" };
  proxy.loseCommitReply(request.text);
  alice.send({ type: "send", ...request });

  expect(await alice.closed()).toMatchObject(bye("unavailable", true));
  expect([proxy.struck, alice.answers, alice.events]).toEqual([1, [], []]);
  expect(await b.call("alice", "send", request)).toMatchObject({ seq: 1, duplicate: true });
  await waitForReadiness(nodes, 200);
  await crowd.progress();
  await crowd.expectEverythingOnce();
});
