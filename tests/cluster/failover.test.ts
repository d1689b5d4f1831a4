import { expect, onTestFinished, test } from "vitest";
import { callerOn, foundTexts } from "../server/support/search.js";
import { bye, Crowd, cursorOf, ownServices, pluck, Postgres, waitFor, waitForReadiness } from "./support/index.js";

async function clusterWithStandby() {
  const services = await ownServices();
  const primary = services.postgres;
  const standby = await Postgres.start(primary);
  onTestFinished(() => standby.dispose());
  const ports = [primary.port, standby.port];
  return { primary, standby, ...(await services.cluster({ portsOfA: ports, portsOfB: ports })) };
}

test("promoting a synchronous standby loses nothing that was confirmed or pushed", async () => {
  const { primary, standby, nodes } = await clusterWithStandby();
  await primary.requireStandby("*");
  await waitFor(async () => (await primary.sql("SELECT sync_state FROM pg_stat_replication")) === "sync");
  const crowd = await Crowd.start(nodes);

  // The primary goes on alone for a moment, so that it dies with commits that the standby lacks.
  await standby.crash();
  await waitFor(async () => await primary.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"));
  await primary.crash();
  await waitForReadiness(nodes, 503);
  await standby.resume();
  await standby.promote();

  await crowd.progress();
  await crowd.expectEverythingOnce();
});

test("promoting a lagging asynchronous standby resets the devices that are ahead of it, and no others", async () => {
  const { primary, standby, nodes, a, b } = await clusterWithStandby();
  const crowd = await Crowd.start(nodes);
  const [bob, away, carol] = await Promise.all([b.connect("bob"), a.connect("bob"), b.connect("carol")]);
  for (const chat of ["user:bob", "user:carol"]) await a.call("alice", "send", { chat, text: "kept" });
  const written = await primary.sql("SELECT pg_current_wal_flush_lsn()");
  await waitFor(async () => (await standby.sql(`SELECT pg_last_wal_replay_lsn() >= '${written}'`)) === "t");
  await standby.crash();

  await a.call("alice", "send", { chat: "user:bob", text: "lost" });
  expect(await foundTexts(callerOn(b, "bob"), "lost")).toEqual(["lost"]);
  await Promise.all([bob.waitForEvents(2), away.waitForEvents(2), carol.waitForEvents(1), crowd.progress()]);
  away.close();
  await primary.crash();
  await standby.resume();
  await standby.promote();
  for (const device of [bob, carol]) expect(await device.closed()).toMatchObject(bye("unavailable", true));
  await waitForReadiness(nodes, 200);

  const resume = async (device: typeof bob) =>
    (await b.connect(device.welcome!.user, { after: cursorOf(device.events.at(-1)) })).welcome!;
  expect(await resume(bob)).toMatchObject({ reset: "diverged", head: 1 });
  expect((await resume(carol)).reset).toBeUndefined();
  // The same position again, in another history.
  await a.call("alice", "send", { chat: "user:bob", text: "new" });
  expect(await resume(away)).toMatchObject({ reset: "diverged", head: 2 });
  expect(pluck((await b.call("bob", "history", { chat: "user:alice" })).messages, "text")).toEqual(["kept", "new"]);
  for (const text of ["kept", "new"]) expect(await foundTexts(callerOn(b, "bob"), text)).toEqual([text]);
  await waitFor(() => crowd.clients.every((client) => client.faults[0]?.includes('"reset":"diverged"')));
});

test("a commit whose wait for the standby is cancelled is neither confirmed nor pushed until it is safe", async () => {
  const services = await ownServices();
  const { postgres } = services;
  const { a, b, nodes, sql } = await services.cluster();
  const bob = await b.connect("bob");
  const request = { id: "once", chat: "user:bob", text: "not replicated" };
  const cancelWaits = () => sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");

  // Holding the recipient's row keeps the node at this batch until the standby is required.
  await a.call("bob", "block", { user: "mallory", on: true });
  const alice = await a.connect("alice");
  const hold = sql("BEGIN; SELECT FROM bida.users WHERE id = 'bob' FOR UPDATE; SELECT pg_sleep(60)").catch(() => {});
  await waitFor(() => sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"));
  alice.send({ type: "send", ...request });
  await waitFor(() => sql("SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'"));
  await postgres.requireStandby("absent");
  await waitFor(() => sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"));
  await sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
  await hold;
  await waitFor(async () => (await cancelWaits(), (await sql("SELECT count(*) FROM bida.messages")) === "1"));

  expect(await alice.closed()).toMatchObject(bye("unavailable", true));
  expect(await bob.closed()).toMatchObject(bye("unavailable", true));
  expect([alice.answers, bob.ofType("message")]).toEqual([[], []]);
  await waitForReadiness(nodes, 503);
  expect((await b.post(b.token("alice"), "send", request)).status).toBe(503);

  await postgres.requireStandby("");
  await waitForReadiness(nodes, 200);
  expect(await b.call("alice", "send", request)).toMatchObject({ seq: 1, duplicate: true });
});
