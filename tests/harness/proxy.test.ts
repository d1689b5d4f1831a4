import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Proxy, waitFor } from "./index.js";

async function proxiedEcho() {
  const heard: string[] = [];
  const echo = createServer((socket) => {
    socket.on("data", (bytes) => heard.push(String(bytes))).on("error", () => {});
    socket.pipe(socket);
  });
  await once(echo.listen(0, "127.0.0.1"), "listening");
  const proxy = await Proxy.start((echo.address() as AddressInfo).port);
  onTestFinished(async () => {
    await proxy.close();
    echo.close();
  });
  const dial = () => {
    const client = { received: "", socket: connect(proxy.port, "127.0.0.1").on("error", () => {}) };
    client.socket.on("data", (bytes) => (client.received += bytes));
    return client;
  };
  return { proxy, heard, dial };
}

test("the proxy passes bytes both ways until it is cut", async () => {
  const { proxy, dial } = await proxiedEcho();
  const client = dial();
  client.socket.write("one");
  await waitFor(() => client.received === "one");
  proxy.cut();
  await waitFor(() => client.socket.destroyed);
  expect(proxy.connectionCount).toBe(1);
});

test("a black hole drops one direction and leaves the socket open", async () => {
  const { proxy, heard, dial } = await proxiedEcho();
  proxy.blackHole("down");
  const client = dial();
  for (const word of ["one", "two"]) {
    client.socket.write(word);
    await waitFor(() => heard.includes(word));
  }
  expect([client.received, client.socket.destroyed]).toEqual(["", false]);
});

test("a throttled link delivers everything, no sooner than its speed allows", async () => {
  const { proxy, dial } = await proxiedEcho();
  proxy.throttle(100_000, "down");
  const client = dial();
  const startMs = performance.now();
  client.socket.write("x".repeat(30_000));
  await waitFor(() => client.received.length === 30_000);
  expect(performance.now() - startMs).toBeGreaterThan(200);
});
