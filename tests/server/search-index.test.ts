// The index on one machine follows the store, whatever becomes of its files.
import { closeSync, cpSync, openSync, readdirSync, statSync, truncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { callerOn, foundSeqs, indexFolderOf, KIB, ownScene, padding, removeDir, scrape } from "./support/index.js";
import { scratchDir, seededBytes, sendAs, Server, serverOptions, waitForMetric } from "./support/index.js";
import { expectSearchToMatchHistory } from "./support/plain-search.js";
import { Traffic } from "./support/search-traffic.js";

const METERED = { "--metrics-listen": "127.0.0.1:0" };

test("kills in the middle of traffic leave no gap", async () => {
  const scene = await ownScene();
  const traffic = new Traffic();
  for (let kills = 0; kills < 4; kills++) {
    await traffic.begin(scene.server);
    // Half of the kills come when the index has just been level with the store.
    if (kills % 2 === 1) await foundSeqs(callerOn(scene.server, "reader"), "tag7");
    await scene.crash();
  }
  await traffic.expectNoGap(scene.server);
});

test("the metrics count what is indexed, and a restart does not index it again", async () => {
  const scene = await ownScene({ flags: METERED });
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  const empty = await scrape(server);
  expect(empty.bida_search_indexed_total).toBe(0);
  await sendAs(server, alice.name, bob.chat, padding());
  await waitForMetric(server, "bida_search_indexed_total", padding().length);
  await waitForMetric(server, "bida_search_index_bytes", (bytes) => bytes > empty.bida_search_index_bytes);
  for (const gauge of ["bida_search_lag_seconds", "bida_search_building"]) await waitForMetric(server, gauge, 0);

  await server.restart();
  await alice.send(bob.chat, "one more");
  expect(await foundSeqs(bob, "more")).toHaveLength(1);
  await waitForMetric(server, "bida_search_indexed_total", (count) => count > 0);
  expect((await scrape(server)).bida_search_indexed_total).toBeLessThan(padding().length);
});

test("a chat that takes the indexer several rounds is whole before the index counts as built", async () => {
  const scene = await ownScene();
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  await server.restart({ args: ["--no-search"] });
  await sendAs(server, alice.name, bob.chat, Array<string>(400).fill(`${"x".repeat(60 * KIB)} long`));
  await server.restart({ args: [] });
  await server.process.waitForOutput("stderr", /the search index is built/);
  const page = await bob.must("search", { text: "long", limit: 1 });
  expect(page).toMatchObject({ results: [{ seq: 400 }] });
  expect(page).not.toHaveProperty("behind");
});

describe("the index builds itself again", () => {
  const CHAT = "user:bob";
  const copies = scratchDir();
  const [earlier, later] = [join(copies, "earlier"), join(copies, "later")];
  const indexIn = (dataDir: string) => join(dataDir, "store/search");
  afterAll(() => removeDir(copies));

  /** Two copies of one server's data, each with an index that is up to date. Old messages differ between them. */
  beforeAll(async () => {
    const server = await Server.start(serverOptions());
    const copyTo = async (dataDir: string) => {
      await foundSeqs(callerOn(server, "alice"), "note");
      await server.stop();
      cpSync(server.dataDir, dataDir, { recursive: true });
    };
    try {
      await sendAs(server, "alice", CHAT, ["note 北京", "note original", "note regretted", ...padding()]);
      await copyTo(earlier);
      await server.restart();
      await server.call("alice", "edit", { chat: CHAT, seq: 2, text: "note rewritten" });
      await server.call("alice", "recall", { chat: CHAT, seq: 3 });
      await foundSeqs(callerOn(server, "alice"), "rewritten");
      await sendAs(server, "alice", CHAT, ["note latest"]);
      await sendAs(server, "alice", "user:carol", ["note elsewhere"]);
      await copyTo(later);
    } finally {
      await server.dispose();
    }
  });

  /** A server on a copy of that data, of which `prepare` may first change the index's folder. */
  async function serverOn(source: string, prepare: (indexFolder: string) => void = () => {}): Promise<Server> {
    const dataDir = join(copies, `copy${readdirSync(copies).length}`);
    cpSync(source, dataDir, { recursive: true });
    prepare(indexIn(dataDir));
    return (await ownScene({ dataDir })).server;
  }

  /** Writes over a file from `offset` to its end, in place, as a failing disk would. */
  function overwrite(path: string, offset = 0): void {
    const garbage = seededBytes(Math.max(statSync(path).size - offset, 0));
    const descriptor = openSync(path, "r+");
    writeSync(descriptor, garbage, 0, garbage.length, offset);
    closeSync(descriptor);
  }

  const replaceWithIndexOf = (source: string) => (folder: string) => {
    removeDir(folder);
    cpSync(indexIn(source), folder, { recursive: true });
  };

  /** The first answer that is not `behind` must already be right. */
  const expectWhole = (server: Server, ...more: string[]) =>
    expectSearchToMatchHistory(callerOn(server, "alice"), ["note", "京", '"zz7"', "zz99", ...more]);

  test.each([
    ["its folder is deleted", removeDir],
    ["its file is garbage", (folder: string) => overwrite(join(folder, "index.db"))],
    ["all but the start of its file is garbage", (folder: string) => overwrite(join(folder, "index.db"), 32 * KIB)],
    ["its file is cut short", (folder: string) => truncateSync(join(folder, "index.db"), 32 * KIB)],
    ["an older copy takes its place", replaceWithIndexOf(earlier)],
  ])("when %s", async (_, spoil) => {
    await expectWhole(await serverOn(later, spoil), "rewritten", "latest", "elsewhere");
  });

  test("when it is newer than the store", async () => {
    const server = await serverOn(earlier, replaceWithIndexOf(later));
    await sendAs(server, "alice", CHAT, ["note different"]);
    await expectWhole(server, "original", "regretted", "different");
  });

  test("when it is newer than the store by a single write", async () => {
    const ahead = await serverOn(earlier);
    await ahead.call("alice", "edit", { chat: CHAT, seq: 2, text: "note rewritten" });
    expect(await foundSeqs(callerOn(ahead, "alice"), "rewritten")).toEqual([2]);
    await ahead.stop();
    await expectWhole(await serverOn(earlier, replaceWithIndexOf(ahead.dataDir)), "original");
  });

  test("when it is another server's", async () => {
    const { server } = await ownScene();
    await sendAs(server, "alice", CHAT, ["note unrelated"]);
    await expectSearchToMatchHistory(callerOn(server, "alice"), ["unrelated"]);
    await server.stop();
    replaceWithIndexOf(later)(indexFolderOf(server));
    await server.restart();
    await expectSearchToMatchHistory(callerOn(server, "alice"), ["note", "unrelated"]);
  });

  test.each([
    ["deleted", removeDir],
    ["overwritten", (folder: string) => ["index.db", "index.db-wal"].forEach((name) => overwrite(join(folder, name)))],
  ])("when its files are %s under a running server, and chat goes on", async (_, spoil) => {
    const server = await serverOn(later);
    await sendAs(server, "alice", CHAT, ["note before"]);
    await foundSeqs(callerOn(server, "alice"), "before");
    spoil(indexFolderOf(server));
    await server.call("alice", "edit", { chat: CHAT, seq: 2, text: "note meanwhile" });
    await sendAs(server, "alice", CHAT, ["note after"]);
    await expectWhole(server, "before", "meanwhile", "after");
    await server.restart();
    await expectWhole(server, "before", "meanwhile", "after");
    expect(server.logs).not.toContain("the store has failed");
  });
});
