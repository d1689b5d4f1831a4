// The index in PostgreSQL, which the nodes keep together.
import { expect, onTestFinished, test } from "vitest";
import { callerOn, foundAtOnce, foundTexts, padding, sendAs } from "../server/support/index.js";
import { expectSearchToMatchHistory } from "../server/support/plain-search.js";
import { ERASED, eraseWords, expectKeptWordsFound, KEPT, REPLACED } from "../server/support/search-erasure.js";
import { sendWords, traceOf } from "../server/support/search-erasure.js";
import { Traffic } from "../server/support/search-traffic.js";
import { METRICS_ARGS, Process, scrape, sharedServices, urlOf, waitFor, waitForMetric } from "./support/index.js";
import type { Server } from "./support/index.js";

const services = sharedServices();

/** Whether the series is above 0 on any of the nodes. Only the node that indexes has to show it. */
async function isRaised(nodes: Server[], series: string): Promise<boolean> {
  return (await Promise.all(nodes.map(scrape))).some((figures) => figures[series] > 0);
}

/** Keeps the nodes from writing to the index, but not from reading it, until the returned function is called. */
async function holdIndex(database: string): Promise<() => Promise<unknown>> {
  const session = new Process(["psql", "--no-psqlrc", urlOf(database, services.postgres.port)]);
  onTestFinished(async () => void (await session.kill()));
  session.child.stdin.write("BEGIN; LOCK bida.search_pages IN EXCLUSIVE MODE;\n");
  await session.waitForOutput("stdout", /LOCK TABLE/);
  return () => session.kill();
}

test("when nodes are killed in the middle of traffic, the other takes over the indexing without a gap", async () => {
  const { a, b } = await services.cluster();
  const traffic = new Traffic();
  for (const [victim, survivor] of [
    [a, b],
    [b, a],
  ]) {
    await traffic.begin(victim);
    await victim.kill();
    await traffic.begin(survivor);
    await survivor.call("writer", "send", { chat: "user:reader", text: "sent last" });
    await traffic.expectNoGap(survivor);
    await victim.restart();
  }
});

test("while the index cannot be written, answers say so to those concerned, and show nothing that is gone", async () => {
  const database = await services.postgres.newDatabase();
  const node = await services.node(database, { args: METRICS_ARGS });
  const [bob, dave] = [callerOn(node, "bob"), callerOn(node, "dave")];
  const chat = "user:bob";
  await sendAs(node, "alice", chat, ["note kept", "note recalled", "note outdated"]);
  await sendAs(node, "carol", "user:dave", ["note apart"]);
  await sendAs(node, "carol", chat, ["note quiet"]);
  expect([await foundTexts(bob, "note"), await foundTexts(dave, "note")]).toMatchObject([{ length: 4 }, { length: 1 }]);

  const release = await holdIndex(database);
  await node.call("alice", "edit", { chat, seq: 3, text: "something else" });
  expect(await bob.must("search", { text: "something" })).toMatchObject({ behind: true });
  await node.call("alice", "recall", { chat, seq: 2 });
  await node.call("alice", "send", { chat, text: "added" });
  expect(await bob.must("search", { text: "added" })).toMatchObject({ behind: true });
  expect(await foundAtOnce(bob, "note", { from: "alice" })).toEqual(["note kept"]);
  // Neither a short page nor a further one shows that the two newer messages once matched.
  const single = await bob.must("search", { text: "note", from: "alice", limit: 1 });
  expect(single.results).toMatchObject([{ text: "note kept" }]);
  expect(single).not.toHaveProperty("next");
  expect(await bob.must("search", { text: "note", chat: "user:carol" })).not.toHaveProperty("behind");
  expect(await dave.must("search", { text: "note" })).not.toHaveProperty("behind");
  expect(await bob.must("search", { text: "note" })).not.toHaveProperty("behindMs");
  const { at } = await node.call("carol", "send", { chat: "user:dave", text: "first missing" });
  await waitFor(() => Date.now() > at + 20);
  await node.call("carol", "send", { chat: "user:dave", text: "second missing" });
  const askedAt = Date.now();
  const { behindMs } = await dave.must("search", { text: "note" });
  expect(behindMs).toBeGreaterThanOrEqual(askedAt - at);
  expect(behindMs).toBeLessThanOrEqual(Date.now() - at);
  await waitForMetric(node, "bida_search_lag_seconds", (seconds) => seconds > 0);

  await release();
  await expectSearchToMatchHistory(bob, ["note", "something", "added"]);
  await waitForMetric(node, "bida_search_lag_seconds", 0);
});

test("deleting the row of bida.search_state has running nodes build the index again", async () => {
  const database = await services.postgres.newDatabase();
  const start = () => services.node(database, { args: METRICS_ARGS });
  const nodes = await Promise.all([start(), start()]);
  const sql = (statement: string) => services.postgres.sql(statement, database);
  await sendAs(nodes[0], "alice", "user:bob", ["note 北京", ...padding(), "note recent"]);
  const expectWhole = (node: Server) => expectSearchToMatchHistory(callerOn(node, "bob"), ["note", "京", "zz99"]);
  await expectWhole(nodes[1]);
  const indexedCount = async () => {
    const figures = await Promise.all(nodes.map(scrape));
    return figures[0].bida_search_indexed_total + figures[1].bida_search_indexed_total;
  };
  const messages = padding().length + 2;
  await waitFor(async () => (await indexedCount()) === messages);

  await sql("DELETE FROM bida.search_pages; DELETE FROM bida.search_state");
  await waitFor(async () => (await indexedCount()) === 2 * messages);
  for (const node of nodes) await expectWhole(node);
  await waitFor(async () => !(await isRaised(nodes, "bida_search_building")));
});

test("erased words leave bida.search_pages", async () => {
  const { a, b, sql } = await services.cluster({ args: ["--inbox-retention", "1s"] });
  const all = [...KEPT, ...REPLACED, ...ERASED];
  const held = async () => {
    // An aggregate keeps the answer short. PostgreSQL shows a column of bytes in hexadecimal.
    const holds = (name: string) =>
      `bool_or(whole_row::text ~ '${traceOf(name)}|${Buffer.from(traceOf(name)).toString("hex")}')`;
    const verdicts = (await sql(`SELECT ${all.map(holds).join(", ")} FROM bida.search_pages whole_row`)).split("|");
    return all.filter((_, index) => verdicts[index] === "t");
  };
  await sendWords(a);
  expect(await held()).toEqual(all);

  await eraseWords(b);
  let left = all;
  await waitFor(async () => (left = await held()).length <= KEPT.length, { what: () => `only kept words in ${left}` });
  expect(left).toEqual(KEPT);
  await expectKeptWordsFound(a);
});

test("nodes with --no-search remove the index", async () => {
  const { a, nodes, sql } = await services.cluster();
  await sendAs(a, "alice", "user:bob", ["note"]);
  expect(await foundTexts(callerOn(a, "bob"), "note")).toEqual(["note"]);
  await Promise.all(nodes.map((node) => node.stop()));
  await a.restart({ args: ["--no-search"] });
  await waitFor(async () => (await sql("SELECT count(*) FROM bida.search_pages")) === "0");
});
