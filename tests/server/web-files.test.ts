// The web chat's files, and among them the UI kit's script, which is the only one that other origins may read.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { ownScene, removeDir, scratchDir, sharedScene, waitForMetric, type HttpAnswer } from "./support/index.js";

const SCRIPT = "export const kit = 1;\n";
const origin = "https://shop.example.com";

function webDir(): string {
  const dir = scratchDir();
  mkdirSync(join(dir, "assets"));
  for (const name of ["bida-ui.js", "bida-ui.js.map", "assets/bida-ui.js"]) writeFileSync(join(dir, name), SCRIPT);
  writeFileSync(join(dir, "index.html"), "<title>chat</title>");
  writeFileSync(join(dir, "admin.html"), "<title>console</title>");
  return dir;
}

const dir = webDir();
afterAll(() => removeDir(dir));

const permissions = ({ headers }: HttpAnswer) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => /^(access-control-|cross-origin-)/.test(name)));
const FOR_ANY_ORIGIN = { "access-control-allow-origin": "*", "cross-origin-resource-policy": "cross-origin" };

describe.each([
  ["without flags", {}],
  ["with another origin allowed", { "--allow-origin": "https://app.example.com" }],
  ["with --demo", { "--demo": true }],
])("%s", (_, flags) => {
  const scene = sharedScene({ flags: { "--web-dir": dir, ...flags } });

  test.each([origin, "https://app.example.com", "null"])("the origin %s may load the kit", async (origin) => {
    const answer = await scene.server.http("/bida-ui.js?v=2", { headers: { origin } });
    expect([answer.status, answer.text, permissions(answer)]).toEqual([200, SCRIPT, FOR_ANY_ORIGIN]);
    expect(answer.headers).toMatchObject({
      "content-type": "text/javascript; charset=utf-8",
      "cache-control": "public, max-age=86400, stale-while-revalidate=2592000",
    });
    expect(answer.headers).not.toHaveProperty("vary");
  });

  test.each(["/admin", "/admin/"])("%s is the console's page", async (path) => {
    const answer = await scene.server.http(path);
    expect([answer.status, answer.text, permissions(answer)]).toEqual([200, "<title>console</title>", {}]);
    expect(answer.headers["content-type"]).toMatch(/^text\/html/);
  });

  test("another origin may read nothing else", async () => {
    const paths = ["/", "/assets/bida-ui.js", "/bida-ui.js.map", "/bida-ui.js/../index.html", "/v1/info", "/healthz"];
    const answers = await Promise.all([
      ...paths.map((path) => scene.server.http(path, { headers: { origin } })),
      scene.server.http("/bida-ui.js", { body: {}, headers: { origin } }),
      scene.server.http("/v1/demo/token?/bida-ui.js", { body: { user: "ann" }, headers: { origin } }),
    ]);
    expect(answers.map(permissions)).toEqual(answers.map(() => ({})));
    if ("--demo" in flags) expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 403));
  });
});

test("the demo does not serve the kit under a foreign host name", async () => {
  const { server } = await ownScene({ flags: { "--web-dir": dir, "--demo": true } });
  expect((await server.http("/bida-ui.js", { headers: { host: "shop.example.com" } })).status).toBe(403);
});

test("a copy that is current gets 304, also after a restart, until the file changes", async () => {
  const ownDir = webDir();
  onTestFinished(() => removeDir(ownDir));
  const { server } = await ownScene({ flags: { "--web-dir": ownDir, "--metrics-listen": "127.0.0.1:0" } });
  const askWith = (tags: string, path = "/bida-ui.js") =>
    server.http(path, { headers: { origin, "if-none-match": tags } });
  const first = await server.http("/bida-ui.js");
  const etag = first.headers.etag!;
  expect(etag).toMatch(/^"\w+"$/);
  for (const tags of [etag, `W/${etag}`, `"other", ${etag}`, "*"]) {
    const answer = await askWith(tags);
    expect([answer.status, answer.text, permissions(answer)]).toEqual([304, "", FOR_ANY_ORIGIN]);
    expect(answer.headers).toMatchObject({ etag, "cache-control": first.headers["cache-control"] });
    expect(answer.headers).not.toHaveProperty("content-length");
  }
  await waitForMetric(server, 'bida_http_responses_total{status="304"}', 4);
  const page = await askWith(etag, "/");
  expect(page.status).toBe(200);

  writeFileSync(join(ownDir, "bida-ui.js"), "export const kit = 2;\n");
  await server.restart();
  expect((await askWith(page.headers.etag!, "/")).status).toBe(304);
  expect(await askWith(etag)).toMatchObject({ status: 200, text: "export const kit = 2;\n" });

  rmSync(join(ownDir, "bida-ui.js"));
  await server.restart();
  const missing = await askWith(etag);
  expect([missing.status, missing.headers["cache-control"], permissions(missing)]).toEqual([404, "no-store", {}]);
});
