import { expect, test } from "vitest";
import { BackEnd, checkArgs, numbered, range, runBida, sendAll, serverWith, sharedServices } from "./support.js";
import { ownServices, textsOf, urlOf, waitFor, webhookArgs } from "./support.js";

const services = sharedServices();
/** The lock by which a node claims the table of webhooks: `claim_lock_class`, and that table's code. */
const SENDER = "FROM pg_locks WHERE locktype = 'advisory' AND classid = 1651074148 AND objid = ascii('q')";

/** Two nodes, of which `sender` has the lock for webhooks. */
async function twoNodes(app: BackEnd) {
  const database = await services.postgres.newDatabase();
  const sql = (statement: string) => services.postgres.sql(statement, database);
  const args = webhookArgs(app, "--webhook-types", "message.created");
  const sender = await services.node(database, { args });
  const here = "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
  const senderPid = () => sql(`SELECT pid ${SENDER} ${here}`);
  await waitFor(senderPid);
  const drained = () => waitFor(async () => (await sql("SELECT count(*) FROM bida.webhooks")) === "0");
  return { sender, other: await services.node(database, { args }), sql, senderPid, drained };
}

test("what two nodes commit at once arrives once, each chat's in order", async () => {
  const app = await BackEnd.start();
  const { sender, other, drained } = await twoNodes(app);
  const pairs = range(1, 8).flatMap((n) => [
    sendAll(sender, `left${n}`, `user:right${n}`, numbered(1, 30)),
    sendAll(other, `right${n}`, `user:left${n}`, numbered(1, 30)),
  ]);
  await Promise.all(pairs);
  await drained();
  for (const n of range(1, 8)) {
    const calls = app.calls.filter((call) => call.data.users.includes(`left${n}`));
    expect(calls.map((call) => call.data.seq)).toEqual(range(1, 60));
  }
});

test("a webhook that commits after one with a higher number is not skipped", async () => {
  const app = await BackEnd.start();
  const { other, sql, drained } = await twoNodes(app);
  await sql("ALTER TABLE bida.webhooks ALTER number RESTART WITH 1000");
  await sendAll(other, "mei", "user:omar", ["high"]);
  await drained();
  await sql("ALTER TABLE bida.webhooks ALTER number RESTART WITH 1");
  await sendAll(other, "zoe", "user:omar", ["low"]);
  expect(textsOf(await app.waitForAccepted(2))).toEqual(["high", "low"]);
});

test.each(["SIGKILL", "SIGSTOP"] as const)("another node takes over after a %s", async (signal) => {
  const app = await BackEnd.start();
  app.stop();
  const { sender, other, drained } = await twoNodes(app);
  await sendAll(sender, "mei", "user:omar", numbered(1, 50));
  sender.process.child.kill(signal);
  await app.resume();
  await sendAll(other, "mei", "user:omar", numbered(51, 100));
  await app.waitForAccepted(100, { timeoutMs: 60_000 });
  sender.process.child.kill("SIGCONT");
  await sendAll(other, "mei", "user:omar", numbered(101, 150));
  await drained();
  expect(textsOf(app.accepted)).toEqual(numbered(1, 150));
  // The frozen node may have had its first one under way.
  expect(textsOf(app.calls).filter((text) => text !== "m1")).toEqual(numbered(2, 150));
});

test("sending goes on after its database session is lost", async () => {
  const app = await BackEnd.start();
  const { sender, sql, senderPid } = await twoNodes(app);
  await sql(`SELECT pg_terminate_backend(${await senderPid()})`);
  await sendAll(sender, "mei", "user:omar", ["later"]);
  expect(textsOf(await app.waitForAccepted(1))).toEqual(["later"]);
});

test("nothing is sent that a failover could still lose", async () => {
  const app = await BackEnd.start();
  const own = await ownServices();
  const database = await own.postgres.newDatabase();
  const sql = (statement: string) => own.postgres.sql(statement, database);
  await own.node(database, { args: webhookArgs(app) });
  await own.postgres.requireStandby("absent");
  // As PostgreSQL shows a commit whose wait for the standby was cut short.
  await sql(`SET synchronous_commit = local;
    INSERT INTO bida.webhooks (queue, time, type, at, chat_number, seq, body, refusals, chat, user_id, fields)
    VALUES (0, 0, 2, ${Date.now()}, 1, 1, 0, 0, 'group:team', 'mei', '"seq":1')`);
  await waitFor(() =>
    sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'bida webhooks' AND wait_event = 'SyncRep'"),
  );
  expect(app.calls).toEqual([]);
  await own.postgres.requireStandby("");
  expect(await app.waitForAccepted(1)).toMatchObject([{ type: "message.recalled" }]);
});

test("bida migrate carries what waits, under the same ids", async () => {
  const app = await BackEnd.start();
  app.answer = () => 503;
  const single = await serverWith(webhookArgs(app));
  await sendAll(single, "mei", "user:omar", numbered(1, 20));
  const { id } = await app.until(() => app.calls[0]);
  await single.stop();
  const database = await services.postgres.newDatabase();
  const url = urlOf(database, services.postgres.port);
  expect(await runBida(["migrate", "--data", single.dataDir, "--postgres", url])).toMatchObject({ code: 0 });

  app.answer = () => 204;
  await services.node(database, { args: webhookArgs(app, "--push-after", "0s") });
  const calls = await app.waitForAccepted(40);
  const [created, unread] = ["message.created", "message.unread"].map((type) => calls.filter((c) => c.type === type));
  expect([created[0].id, textsOf(created), textsOf(unread)]).toEqual([id, numbered(1, 20), numbered(1, 20)]);
});

test("a check's result is every node's", async () => {
  const app = await BackEnd.start();
  app.answer = ({ data }) =>
    data.text === "bad" ? { action: "reject", reason: "no\0way" } : { action: "rewrite", text: "rewritten" };
  const { a, b } = await services.cluster({ args: checkArgs(app) });
  for (const text of ["bad", "good"]) {
    const request = { id: text, chat: "user:omar", text };
    const first = await a.post(a.token("mei"), "send", request);
    expect(first.json).toMatchObject(text === "bad" ? { code: "rejected", message: "no way" } : { seq: 1 });
    expect((await b.post(b.token("mei"), "send", request)).json).toEqual({ ...first.json, duplicate: true });
  }
  expect(textsOf(app.calls)).toEqual(["bad", "good"]);
  expect((await b.call("omar", "history", { chat: "user:mei" })).messages).toMatchObject([{ text: "rewritten" }]);
});
