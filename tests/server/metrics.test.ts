import { expect, test } from "vitest";
import { checkWithPromtool, httpCall, metricsUrl, numbered, ownScene, range, runBida } from "./support/index.js";
import { scrape, sleep, START, waitFor, waitForMetric, type SceneOptions } from "./support/index.js";

const metered = (flags: SceneOptions["flags"] = {}, options: SceneOptions = {}) =>
  ownScene({ flags: { "--metrics-listen": "127.0.0.1:0", "--threads": "2", ...flags }, ...options });

test("the page is clean under promtool, names no user, and is on its own address only", async () => {
  const scene = await metered();
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  await bob.connect({ autoAck: true });
  await alice.send(bob.chat, "hi");
  const url = await metricsUrl(server);
  const page = await httpCall(url);
  expect(page.headers["content-type"]).toBe("text/plain; version=0.0.4; charset=utf-8");
  checkWithPromtool(page.text);
  expect(() => checkWithPromtool(page.text.replaceAll("bida_duplicates_total", "bida_duplicates"))).toThrow(/_total/);
  expect(page.text).not.toMatch(/alice|bob/);

  expect((await server.http("/metrics")).status).toBe(404);
  expect((await httpCall(url.replace("/metrics", "/v1/unread"), { token: bob.token, body: {} })).status).toBe(404);
  expect((await httpCall(url, { body: {} })).status).toBe(405);
  expect(await server.stop()).toMatchObject({ code: 0 });
});

test("an address that is taken stops the start", async () => {
  const { server } = await ownScene();
  const args = ["serve", "--listen", "127.0.0.1:0", "--metrics-listen", `127.0.0.1:${server.port}`];
  const exit = await runBida(args, { cwd: server.dir });
  expect(exit).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/in use.*--metrics-listen\n$/) });
});

test("the process's own figures are the kernel's", async () => {
  const before = Math.floor(Date.now() / 1000);
  const { server } = await metered();
  const figures = await scrape(server);
  expect(figures.process_start_time_seconds).toBeGreaterThanOrEqual(before - 1);
  expect(figures.process_start_time_seconds).toBeLessThanOrEqual(Date.now() / 1000);
  expect(figures.process_resident_memory_bytes / server.process.rssBytes()).toBeCloseTo(1, 0);
  await waitForMetric(server, "process_cpu_seconds_total", (seconds) => seconds > figures.process_cpu_seconds_total);
  expect(figures[`bida_build_info{version="${(await server.http("/v1/info")).json.version}"}`]).toBe(1);
});

test("connections are counted over all threads, and byes by their code", async () => {
  const { server } = await metered();
  const [leaving, rude] = await Promise.all(range(1, 5).map((n) => server.connect(`user${n}`)));
  expect(await scrape(server)).toMatchObject({ bida_connections: 5, bida_connections_opened_total: 5 });
  await waitForMetric(server, "bida_sockets", 6);
  leaving.close();
  rude.send("not JSON");
  await waitForMetric(server, "bida_connections", 3);
  const byes = Object.entries(await scrape(server)).filter(([name, count]) => name.startsWith("bida_byes") && count);
  expect(byes).toEqual([['bida_byes_total{code="bad_frame"}', 1]]);
});

test("a server that has no socket left for clients still shows that", async () => {
  const { server } = await metered({}, { wrapper: ["prlimit", "--nofile=72"] });
  const { bida_sockets_limit: limit } = await scrape(server);
  await waitForMetric(server, "bida_sockets", 1);
  for (const n of range(1, limit)) await server.connect(`user${n}`);
  await server.process.waitForOutput("stderr", /no room for more connections/);
  await waitForMetric(server, "bida_sockets", limit + 1);
});

test("a message that is half sent shows in the buffers until its client leaves", async () => {
  const { server } = await metered();
  const alice = await server.connect("alice");
  alice.socket.send("x".repeat(500_000), { fin: false });
  await waitForMetric(server, "bida_buffer_bytes", (bytes) => bytes >= 500_000);
  alice.close();
  await waitForMetric(server, "bida_buffer_bytes", 0);
});

test("requests, duplicates and HTTP statuses are counted", async () => {
  const { server } = await metered();
  const alice = await server.connect("alice");
  const request = { id: "once", chat: "user:bob", text: "hi" };
  await alice.request("send", request);
  expect((await scrape(server)).bida_duplicates_total).toBe(0);
  await alice.request("send", request);
  await server.call("alice", "send", request);
  await alice.request("send", { ...request, text: "another" });
  await alice.ping();
  await server.post("no token", "unread");
  expect(await scrape(server)).toMatchObject({
    bida_duplicates_total: 2,
    'bida_requests_total{result="ok"}': 3,
    'bida_requests_total{result="error"}': 1,
    'bida_http_responses_total{status="200"}': 1,
    'bida_http_responses_total{status="401"}': 1,
  });
});

test("each commit is timed, and no query or duplicate is", async () => {
  const { server } = await metered();
  const { bida_commit_latency_seconds_count: atStart } = await scrape(server);
  const started = performance.now();
  for (const id of ["a", "b", "c", "c"]) await server.call("alice", "send", { id, chat: "user:bob", text: "hi" });
  await server.call("bob", "unread");
  const figures = await scrape(server);
  expect(figures.bida_commit_latency_seconds_count).toBe(atStart + 3);
  expect(figures.bida_commit_latency_seconds_sum).toBeGreaterThan(0);
  expect(figures.bida_commit_latency_seconds_sum).toBeLessThan((performance.now() - started) / 1000);
});

test("delivery is timed up to the ack, and catching up is left out", async () => {
  const scene = await metered();
  const [alice, bob] = scene.users("alice", "bob");
  await alice.send(bob.chat, "while away");
  const device = await bob.connect({ after: "oldest" });
  const acknowledge = async (pos: number) => (device.send({ type: "ack", pos }), device.ping());
  await device.waitForEvents(1);
  await acknowledge(1);
  const { at } = await alice.send(bob.chat, "live");
  await device.waitForEvents(2);
  await sleep(300);
  expect(await scrape(scene.server)).toMatchObject({
    bida_delivery_latency_seconds_count: 0,
    bida_events_fetched_total: 2,
  });

  await acknowledge(2);
  const figures = await scrape(scene.server);
  expect(figures).toMatchObject({
    'bida_delivery_latency_seconds_bucket{le="0.25"}': 0,
    'bida_delivery_latency_seconds_bucket{le="+Inf"}': 1,
  });
  expect(figures.bida_delivery_latency_seconds_sum).toBeLessThanOrEqual((Date.now() - at) / 1000);
});

test("re-pushes are the events that a device got again", async () => {
  const scene = await metered({ "--ack-timeout": "50ms" });
  const [alice, bob] = scene.users("alice", "bob");
  await alice.sendAll(bob.chat, numbered(1, 5));
  const device = await bob.connect({ after: "oldest" });
  await device.closed();
  expect(device.events).toHaveLength(20);
  expect(await scrape(scene.server)).toMatchObject({
    bida_repushes_total: 15,
    'bida_byes_total{code="ack_timeout"}': 1,
  });
});

test("resets are counted by their reason", async () => {
  const scene = await metered({ "--inbox-retention": "100ms" });
  const [alice, bob] = scene.users("alice", "bob");
  await bob.connect({ after: START }).then((connection) => connection.close());
  await bob.connect({ after: { pos: 7, at: 7 } }).then((connection) => connection.close());
  expect(await scrape(scene.server)).toMatchObject({
    'bida_resets_total{reason="diverged"}': 1,
    'bida_resets_total{reason="expired"}': 0,
  });
  await alice.send(bob.chat, "hi");
  await waitFor(async () => (await scene.server.post(bob.token, "events", { after: START, waitMs: 0 })).json.reset);
  expect(await scrape(scene.server)).toMatchObject({
    'bida_resets_total{reason="diverged"}': 1,
    'bida_resets_total{reason="expired"}': 1,
  });
});

test("the cache's hits, misses and bytes are counted, and the tables that wait for a compaction", async () => {
  const scene = await metered({ "--cache": "16MiB" });
  const { server } = scene;
  const [alice, bob] = scene.users("alice", "bob");
  const empty = await scrape(server);
  const group = await scene.group([alice, bob]);
  await server.restart();
  await server.restart();
  const before = await scrape(server);
  await alice.must("history", { chat: group });
  const first = await scrape(server);
  await alice.must("history", { chat: group });
  const second = await scrape(server);

  expect(first.bida_cache_misses_total).toBeGreaterThan(before.bida_cache_misses_total);
  expect(second.bida_cache_misses_total).toBe(first.bida_cache_misses_total);
  expect(second.bida_cache_hits_total).toBeGreaterThan(first.bida_cache_hits_total);
  for (const name of ['bida_cache_bytes{cache="records"}', 'bida_cache_bytes{cache="blocks"}']) {
    expect(second[name]).toBeGreaterThan(empty[name]);
  }
  await waitForMetric(server, "bida_unmerged_tables", (tables) => tables > empty.bida_unmerged_tables);
  expect(second).toMatchObject({
    'bida_commit_stall_seconds_total{cause="brake"}': 0,
    'bida_commit_stall_seconds_total{cause="checkpoint"}': 0,
  });
});
