import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { runBida } from "../harness/index.js";
import { EXIT, startScene } from "./support.js";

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
