import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { runBida, Server } from "../harness/index.js";
import { EXIT, startScene, testDir } from "./support.js";

const SECRET = "a benchmark's secret, of 32 bytes or more";

function bench(url: string, words: string) {
  return runBida(["bench", ...words.split(" "), "--url", url, "--json"], { env: { BIDA_SECRET: SECRET } });
}

async function benchScene() {
  const { server } = await startScene(["--secret", SECRET]);
  return async (words: string) => {
    const { code, stdout, stderr } = await bench(server.wsUrl, `${words} --server-pid ${server.process.pid}`);
    expect({ code, stderr }).toEqual({ code: EXIT.ok, stderr: "" });
    return JSON.parse(stdout);
  };
}

test.each([
  ["chat --users 10", "p99Ms"],
  ["chat --users 10 --rate 2000 --random-ids", "p50Ms"],
  ["chat --users 2 --bytes 65536", "residentMiB"],
  ["group --users 20 --group-size 10 --senders 3", "deliveriesPerSecond"],
  ["spread --users 4 --population 100", "cpuUsPerMessage"],
])("%s counts every message that it sends", async (words, figure) => {
  const report = await (await benchScene())(`${words} --messages 300`);
  expect(report.messages).toBe(300);
  expect(report[figure]).toBeGreaterThan(0);
});

test("a backlog is caught up whole, the SDK is measured both ways, and idle connections are held", async () => {
  const run = await benchScene();
  await run("backlog --prefix away --messages 3000");
  expect(await run("catch-up --prefix away --messages 3000")).toMatchObject({ events: 3000 });
  expect(Object.keys(await run("sdk --messages 500"))).toEqual(["sentPerSecond", "receivedPerSecond"]);
  expect(await run("idle --users 50 --warmup 0s --duration 10ms")).toMatchObject({ connections: 50 });
});

test("a large group is enrolled, sent to, returned to and measured with members online", async () => {
  const run = await benchScene();
  const report = await run("large --group-size 4100 --users 20 --messages 300 --warmup 0s --duration 300ms");
  expect(report.members).toBe(4100);
  for (const figure of ["secondHalfMs", "largeSendMs", "attachMs", "p50Ms"]) expect(report[figure]).toBeGreaterThan(0);
});

test("a reply is streamed to the members of a large group who follow it", async () => {
  const run = await benchScene();
  const report = await run("stream --group-size 2100 --users 10 --duration 300ms");
  expect(report).toMatchObject({ members: 2100, followers: 9 });
  for (const figure of ["pieces", "textBytes", "followerBytes", "p50Ms", "renameMs"]) {
    expect(report[figure]).toBeGreaterThan(0);
  }
});

test.each([
  ["doubled", (texts: string[]) => [texts[0], texts[0]]],
  ["lost or reordered", (texts: string[]) => [texts[1], texts[0]]],
])("a server whose messages are %s fails the run", async (fault, mangle) => {
  const faulty = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => faulty.close());
  faulty.on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", (data) => {
      const frames = JSON.parse(String(data));
      const texts = frames.filter((frame: any) => frame.type === "send").map((frame: any) => frame.text);
      if (frames[0].type === "hello") socket.send(JSON.stringify([{ type: "welcome", cursor: { pos: 0, at: 0 } }]));
      if (texts.length < 2) return;
      socket.send(JSON.stringify(mangle(texts).map((text, index) => ({ type: "message", pos: index + 1, text }))));
    });
  });
  await once(faulty, "listening");
  const { code, stderr } = await bench(`ws://127.0.0.1:${(faulty.address() as AddressInfo).port}`, "chat --users 2");
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain(`a message was ${fault}`);
});

const TINY_DAY = "day --prefix d --population 1000 --users 20 --warmup 0s";
const TINY_BUSY = "busy --users 4 --rate 200 --warmup 0s --connections 3 --group-size 5 --chats 5 --messages 20";

test("a day runs on its fill again and again", async () => {
  const run = await benchScene();
  expect((await run("fill --prefix d --population 1000")).messages).toBe(1200);
  expect((await run("fill --prefix d --population 1000")).messages).toBe(0);
  for (let round = 0; round < 2; round++) {
    const report = await run(`${TINY_DAY} --rate 500 --duration 400ms`);
    for (const figure of ["messages", "histories", "worstP99Ms"]) expect(report[figure], figure).toBeGreaterThan(0);
  }
});

test("a day without a rate fills the store, and reports the highest step that met the aim", async () => {
  const { messagesPerSecond, steps } = await (await benchScene())(`${TINY_DAY} --steps 3 --step 100ms`);
  expect(steps).toHaveLength(3);
  expect(steps[1].rate > steps[0].rate).toBe(steps[0].worstP99Ms <= 100);
  const met = steps.filter((step: any) => step.worstP99Ms <= 100).map((step: any) => step.rate);
  expect(messagesPerSecond).toBe(Math.max(0, ...met));
});

test("a prefix that was filled for another population is refused", async () => {
  const { server } = await startScene(["--secret", SECRET]);
  expect((await bench(server.wsUrl, "fill --prefix d --population 1000")).code).toBe(EXIT.ok);
  const { code, stderr } = await bench(server.wsUrl, "fill --prefix d --population 2000");
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain("another --population");
});

async function startWithDefaultLimits(...flags: string[]) {
  const server = await Server.start({ args: ["--secret", SECRET, ...flags] });
  onTestFinished(() => server.dispose());
  return server;
}

test("busy runs each kind that --help names, within the default limits", async () => {
  const server = await startWithDefaultLimits("--user-groups");
  const { code, stdout, stderr } = await bench(server.wsUrl, `${TINY_BUSY} --duration 100ms`);
  expect({ code, stderr }).toEqual({ code: EXIT.ok, stderr: "" });
  const { kinds } = JSON.parse(stdout);
  const help = (await runBida(["bench", "--help"])).stdout;
  const named = help
    .split("Kinds for busy:")[1]!
    .split("(")[0]!
    .match(/[a-z-]+/g);
  expect(kinds.map((row: any) => row.kind)).toEqual(named);
  for (const row of kinds) {
    expect(row.ended, row.kind).toBe(0);
    for (const figure of ["maxMs", "okMaxMs", "queryMaxMs"]) expect(row[figure], row.kind).toBeGreaterThan(0);
  }
  expect(kinds[0]).toMatchObject({ kind: "nothing", answered: 0, received: 0 });
  expect(kinds.some((row: any) => row.answered > 0)).toBe(true);
});

test("busy says which flag a kind needs of the server", async () => {
  const server = await startWithDefaultLimits();
  const { code, stderr } = await bench(server.wsUrl, `${TINY_BUSY} --kind groups`);
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain("--user-groups");
});

test.each([
  ["day --population 1500", "multiple of 1000"],
  ["day --population 1000 --users 501", "half of --population"],
  ["fill", "needs a --prefix"],
  ["busy --kind juggling", "unknown --kind"],
  ["busy --users 3", "multiple of 2"],
  ["search", "needs a --corpus"],
  ["search --corpus c --users 100", "less than --users"],
  ["search-fill --corpus c", "needs a --prefix"],
])("%s is a usage error", async (words, message) => {
  const { server } = await startScene(["--secret", SECRET]);
  const { code, stderr } = await bench(server.wsUrl, words);
  expect(code).toBe(EXIT.usage);
  expect(stderr).toContain(message);
});

/** Stands before a real server. `mangle` may change each frame of that type, given the texts before it on its connection. */
async function startMangler(
  url: string,
  mangle: (event: any, earlier: string[], hello: any) => void,
  type = "message",
) {
  const proxy = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => proxy.close());
  proxy.on("connection", (client, request) => {
    const server = new WebSocket(new URL(request.url!, url));
    const opened = new Promise((resolve) => server.on("open", resolve));
    const texts: string[] = [];
    let hello: any;
    for (const socket of [client, server]) socket.on("error", () => {});
    client.on("close", () => server.terminate());
    client.on("message", (data) => {
      hello ??= JSON.parse(String(data))[0];
      void opened.then(() => server.send(String(data)));
    });
    server.on("message", (data) => {
      const frames = JSON.parse(String(data));
      for (const event of frames.filter((frame: any) => frame.type === type)) {
        const { text } = event;
        mangle(event, texts, hello);
        texts.push(text);
      }
      client.send(JSON.stringify(frames));
    });
  });
  await once(proxy, "listening");
  return `ws://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

const FAULTS = {
  doubled: (event: any, earlier: string[]) => void (event.text = earlier[0] ?? event.text),
  "lost or reordered": (event: any, earlier: string[]) => void (earlier.length === 0 && (event.type = "other")),
};

test.each([
  [`${TINY_DAY} --rate 1000 --duration 1s`, "doubled"],
  [`${TINY_DAY} --rate 1000 --duration 1s`, "lost or reordered"],
  [`${TINY_BUSY} --kind nothing --duration 500ms`, "doubled"],
  [`${TINY_BUSY} --kind nothing --duration 500ms`, "lost or reordered"],
] as const)("%s fails if a message is %s", async (words, fault) => {
  const { server } = await startScene(["--secret", SECRET]);
  const { code, stderr } = await bench(await startMangler(server.wsUrl, FAULTS[fault]), words);
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain(`a message was ${fault}`);
});

test("a day checks what a phone gets when it returns from its cursor", async () => {
  const { server } = await startScene(["--secret", SECRET]);
  const url = await startMangler(server.wsUrl, (event, earlier, hello) => {
    if (hello.after?.pos > 0) FAULTS.doubled(event, earlier);
  });
  // The run ends at the first fault, long before its duration.
  const { code, stderr } = await bench(url, `${TINY_DAY} --rate 300 --duration 20s`);
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain("a message was doubled");
});

const CORPUS = [
  'She said "lunch at one", and left.',
  "The build is green again; it's a back\\slash.",
  "Café au lait is left out of the corpus.",
  "我们明天中午一起吃饭。",
  "新的iPhone手机到了，明天去取吧！",
];

function tinySearch(): string {
  const corpus = join(testDir(), "corpus");
  writeFileSync(corpus, CORPUS.join("\n"));
  return `--corpus ${corpus} --prefix s --messages 1000 --users 40 --group-size 5 --chats 10 --queries 3`;
}

test("searches are timed on their fill, for each sort of user, language and kind of query", async () => {
  const run = await benchScene();
  const flags = tinySearch();
  expect((await run(`search-fill ${flags}`)).messages).toBe(1000);
  expect((await run(`search-fill ${flags}`)).messages).toBe(0);
  const report = await run(`search ${flags}`);
  expect(new Set(report.cells.map((cell: any) => [cell.user, cell.language, cell.query].join())).size).toBe(3 * 2 * 5);
  for (const cell of report.cells) expect(cell.meanResults, JSON.stringify(cell)).toBeGreaterThan(0);
  for (const figure of ["worstP95Ms", "nowhereP50Ms", "elsewhereP50Ms"]) expect(report[figure]).toBeGreaterThan(0);
});

test.each([
  [
    "has found a message that lacks its words",
    (answer: any) => answer.results?.forEach((result: any) => (result.text = "?")),
  ],
  ["has missed messages", (answer: any) => answer.results?.pop()],
])("a search that %s fails the run", async (fault, mangle) => {
  const { server } = await startScene(["--secret", SECRET]);
  const { code, stderr } = await bench(await startMangler(server.wsUrl, mangle, "ok"), `search ${tinySearch()}`);
  expect(code).toBe(EXIT.failure);
  expect(stderr).toContain(fault);
});
