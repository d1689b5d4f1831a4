import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { launchChromium, ownScene, runBida, sharedScene, type HttpAnswer, type Server } from "./support/index.js";

const APP = "https://app.example.com";
const OTHER = "https://app.example.com.evil.test";

const preflight = (server: Server, origin: string) =>
  server.http("/v1/send", { method: "OPTIONS", headers: { origin, "access-control-request-method": "POST" } });

const corsHeaders = ({ headers }: HttpAnswer) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => /^(access-control-|vary)/.test(name)));

const allowing = (origin: string) => ({
  "access-control-allow-origin": origin,
  "access-control-expose-headers": "Retry-After, WWW-Authenticate",
});

describe("with a list of origins", () => {
  const list = "HTTPS://App.example.com:443/, capacitor://localhost,http://[::1]:5173";
  const scene = sharedScene({ flags: { "--allow-origin": list } });

  test.each([APP, "capacitor://localhost", "http://[::1]:5173"])(
    "%s passes the preflight, with no token",
    async (origin) => {
      const answer = await preflight(scene.server, origin);
      expect([answer.status, answer.text, answer.headers["content-length"]]).toEqual([204, "", undefined]);
      expect(corsHeaders(answer)).toEqual({
        ...allowing(origin),
        vary: "Origin",
        "access-control-allow-methods": "GET, HEAD, POST",
        "access-control-allow-headers": "Authorization, Content-Type, *",
        "access-control-max-age": "7200",
      });
    },
  );

  test.each([OTHER, "http://app.example.com", `${APP}:8443`, "null"])(
    "%s is given nothing but Vary",
    async (origin) => {
      const refused = await preflight(scene.server, origin);
      expect(refused).toMatchObject({ status: 403, json: { message: expect.stringContaining("--allow-origin") } });
      for (const answer of [refused, await scene.server.http("/v1/info", { headers: { origin } })]) {
        expect(corsHeaders(answer)).toEqual({ vary: "Origin" });
      }
    },
  );

  test("a response to no origin varies too, so that a cache does not reuse it", async () => {
    expect(corsHeaders(await scene.server.http("/"))).toEqual({ vary: "Origin" });
  });

  test("a WebSocket needs its token, whatever its origin", async () => {
    expect((await scene.server.connect("bob", { origin: OTHER })).welcome).toMatchObject({ user: "bob" });
  });
});

test("every error is readable by an allowed page", async () => {
  const { server } = await ownScene({ flags: { "--allow-origin": APP, "--rate-limit": "1" } });
  const call = (user: string, type: string, body: unknown = {}, token = server.token(user)) =>
    server.http(`/v1/${type}`, { token, body, headers: { origin: APP } });
  const answers = [
    await call("a", "unread"),
    await call("a", "send"),
    await call("a", "unread", {}, "no token"),
    await call("a", "nothing"),
    await server.http("/v1/send", { headers: { origin: APP } }),
    await call("a", "send", "x".repeat(3_000_000)),
    (await Promise.all(Array.from({ length: 60 }, () => call("b", "unread")))).find(({ status }) => status !== 200)!,
  ];
  expect(answers.map(({ status }) => status)).toEqual([200, 400, 401, 404, 405, 413, 429]);
  for (const answer of answers) expect(corsHeaders(answer)).toEqual({ ...allowing(APP), vary: "Origin" });
});

test("* allows every origin, but does not open the demo's sign-in", async () => {
  const scene = await ownScene({ flags: { "--allow-origin": "*" } });
  const { server } = scene;
  expect((await preflight(server, OTHER)).status).toBe(204);
  expect(corsHeaders(await server.http("/v1/info", { headers: { origin: OTHER } }))).toEqual(allowing("*"));
  await scene.restartWith({ "--allow-origin": "*", "--demo": true });
  for (const origin of [OTHER, "http://localhost:5173"]) {
    expect((await server.http("/v1/demo/token", { body: { user: "a" }, headers: { origin } })).status).toBe(403);
  }
});

test("without the flag no origin is allowed", async () => {
  const { server } = await ownScene();
  const answer = await preflight(server, APP);
  expect([answer.status, corsHeaders(answer)]).toEqual([403, {}]);
});

test.each(["app.example.com", `${APP}/chat`, "https://*.example.com", "null", `${APP}:99999`, `${APP}\r\nX: y`])(
  "--allow-origin %j, which no browser's origin would match, is refused",
  async (origin) => {
    const exit = await runBida(["serve", "--allow-origin", origin, "--tls-key", "without a certificate"]);
    expect(exit).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--allow-origin: expected *, or an origin"),
    });
  },
);

test("in Chromium, an allowed page reads answers and errors, and another page cannot even send", async () => {
  const site = createServer((_, response) => response.end("<title>app</title>"));
  onTestFinished(() => void site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const { port } = site.address() as AddressInfo;
  const { server } = await ownScene({ flags: { "--allow-origin": `http://localhost:${port}`, "--rate-limit": "1" } });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const post = (token: string, text: string) =>
    page.evaluate(
      async ([url, token, text]) => {
        const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", "x-trace": "1" };
        const body = JSON.stringify({ id: crypto.randomUUID(), chat: "user:bob", text });
        const response = await fetch(url, { method: "POST", headers, body });
        return { status: response.status, retryAfter: response.headers.get("retry-after"), ...(await response.json()) };
      },
      [`${server.httpUrl}/v1/send`, token, text],
    );

  await page.goto(`http://127.0.0.1:${port}`);
  await expect(post(server.token("alice"), "from the wrong origin")).rejects.toThrow("Failed to fetch");
  await page.goto(`http://localhost:${port}`);
  expect(await post(server.token("alice"), "hi")).toMatchObject({ status: 200, seq: 1 });
  expect(await post("stale", "hi")).toMatchObject({ status: 401, code: "unauthorized" });
  expect(await post(server.token("alice"), "x".repeat(1_200_000))).toMatchObject({ status: 413, code: "too_large" });
  const burst = await Promise.all(Array.from({ length: 40 }, () => post(server.token("carol"), "hi")));
  expect(burst).toContainEqual(expect.objectContaining({ status: 429, retryAfter: "1" }));
});
