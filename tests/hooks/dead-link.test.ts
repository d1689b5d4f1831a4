// A connection to the back end that dies without a word, as when a firewall forgets it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { ownDir } from "../ops/support.js";
import { Authority, BackEnd, deferred, METRICS_ARGS, numbered, scrape, SECRET } from "./support.js";
import { serverWith, textsOf, waitForMetric } from "./support.js";

const ALLOW = { action: "allow" };

/** After `silence` it forwards nothing more on the connections that are open, idle ones included. New ones work. */
async function startForgetfulProxy(targetPort: number) {
  const sockets: Socket[] = [];
  const listener = createServer((client) => {
    const target = connect(targetPort, "127.0.0.1");
    for (const socket of [client, target]) sockets.push(socket.on("error", () => {}));
    client.pipe(target).pipe(client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    port: (listener.address() as AddressInfo).port,
    silence: () => sockets.forEach((socket) => socket.unpipe()),
  };
}

describe.each([
  ["HTTP/2", true],
  ["HTTP/1.1", false],
])("over %s", (_, http2) => {
  /** A server whose `kind` of calls go through a proxy. */
  async function behindProxy(kind: "check" | "webhook") {
    const authority = new Authority(ownDir());
    const { cert, key } = authority.issue();
    const app = await BackEnd.start({ cert: readFileSync(cert), key: readFileSync(key), http2 });
    const proxy = await startForgetfulProxy(app.port);
    const server = await serverWith([
      ...[`--${kind}-url`, `https://127.0.0.1:${proxy.port}`, `--${kind}-timeout`, "2s", ...METRICS_ARGS],
      ...["--webhook-secret", SECRET, "--webhook-ca", authority.files.cert, "--webhook-types", "message.created"],
    ]);
    const send = (text: string) => server.post(server.token(text), "send", { id: text, chat: "user:omar", text });

    // Calls that are under way together leave several connections open, unless they share one.
    const together = deferred();
    app.answer = () => together.answer;
    const answers = Promise.all(numbered(1, 4).map(send));
    await app.until(() => app.calls.length >= 4);
    together.give(ALLOW);
    await Promise.all([answers, app.waitForAccepted(4)]);
    return { app, proxy, server, send };
  }

  test("the check after a timeout takes a new connection", async () => {
    const { proxy, send } = await behindProxy("check");
    proxy.silence();
    expect(await send("m5")).toMatchObject({ status: 503 });
    expect(await send("m5")).toMatchObject({ status: 200 });
  });

  test("the webhook after a timeout takes a new connection", async () => {
    const { app, proxy, server, send } = await behindProxy("webhook");
    await waitForMetric(server, "bida_webhooks_delivered_total", 4);
    const failuresBefore = (await scrape(server)).bida_webhook_failures_total;
    proxy.silence();
    await send("m5");
    expect(textsOf(await app.waitForAccepted(5))).toContain("m5");
    expect(await scrape(server)).toMatchObject({ bida_webhook_failures_total: failuresBefore + 1 });
  });
});
