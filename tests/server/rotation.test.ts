import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeToken, METRICS_ARGS, ownScene, runBida, scrape, TEST_SECRET, type Server } from "./support/index.js";

const NEW_SECRET = "the new secret, with commas, of 32 bytes or more";
const OLDEST_SECRET = "the oldest secret, which also has 32 bytes";

const statusWith = async (server: Server, token: string) => (await server.post(token, "unread")).status;

test("a data folder's secret is replaced, and its tokens work until it is dropped", async () => {
  const { server } = await ownScene({ env: { BIDA_SECRET: undefined } });
  const token = async (env = {}) => (await runBida(["token", "bob", "--data", server.dataDir], { env })).stdout.trim();
  const old = await token();
  const env = { BIDA_SECRET: NEW_SECRET, BIDA_PREVIOUS_SECRET: readFileSync(join(server.dataDir, "secret"), "utf8") };
  await server.restart({ env, args: METRICS_ARGS });
  const fresh = await token(env);

  expect(await statusWith(server, fresh)).toBe(200);
  expect((await scrape(server)).bida_previous_secret_tokens_total).toBe(0);
  const bob = await server.connect("bob", { token: old });
  bob.send({ type: "token", token: fresh });
  await bob.ping();
  expect(await statusWith(server, old)).toBe(200);
  expect((await scrape(server)).bida_previous_secret_tokens_total).toBe(2);

  await server.restart({ env: { BIDA_SECRET: NEW_SECRET } });
  expect([await statusWith(server, old), await statusWith(server, fresh)]).toEqual([401, 200]);
});

test("several previous secrets verify, by the same rules as the current one, and none is shown", async () => {
  const { server } = await ownScene();
  const config = join(server.dir, "bida.conf");
  writeFileSync(config, `previous-secret = ${TEST_SECRET}\nprevious-secret = ${OLDEST_SECRET}\nlog-level = debug\n`);
  const env = { BIDA_SECRET: NEW_SECRET, BIDA_CONFIG: config };
  await server.restart({ env });
  for (const secret of [NEW_SECRET, TEST_SECRET, OLDEST_SECRET]) {
    const codeWith = async (options: object) =>
      (await server.post(makeToken("bob", { secret, ...options }), "unread")).json.code;
    expect(await statusWith(server, makeToken("bob", { secret }))).toBe(200);
    expect(await codeWith({ ttlSeconds: -10 })).toBe("token_expired");
    expect(await codeWith({ algorithm: "none" })).toBe("unauthorized");
    expect(await codeWith({ algorithm: "HS512" })).toBeUndefined();
  }
  for (const secret of [TEST_SECRET.split(",")[0], ""])
    expect(await statusWith(server, makeToken("bob", { secret }))).toBe(401);

  const help = await runBida(["serve", "--previous-secret", OLDEST_SECRET, "--help"], { env });
  const short = await runBida(["serve", "--previous-secret", "hush, too short"]);
  expect(short).toMatchObject({ code: 2, stderr: expect.stringMatching(/--previous-secret: .* 32 bytes or more/) });
  const shown = JSON.stringify([await server.stop(), help, short]);
  for (const secret of [NEW_SECRET, TEST_SECRET, OLDEST_SECRET, "hush"]) expect(shown).not.toContain(secret);
});
