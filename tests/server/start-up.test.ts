import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { httpCall, ownScene, removeDir, runBida, scratchDir, sharedScene } from "./support/index.js";
import { Connection, makeToken, spawnBida, TEST_SECRET, type SpawnOptions } from "./support/index.js";

const ANY_PORT = ["--listen", "127.0.0.1:0"];

function workDir() {
  const dir = scratchDir();
  onTestFinished(() => removeDir(dir));
  return dir;
}

function configFile(text: string) {
  const path = join(workDir(), "bida.conf");
  writeFileSync(path, text);
  return path;
}

/** Starts `bida serve` with these arguments and no others, and returns the limits that it announces. */
async function limitsWith(args: string[], { env, cwd = workDir() }: SpawnOptions = {}) {
  const server = spawnBida(["serve", ...args], { cwd, env: { BIDA_SECRET: TEST_SECRET, ...env } });
  try {
    const [, address] = await server.waitForOutput("stdout", /^Bida is listening on http:\/\/(127\.0\.0\.1:\d+)\n/);
    const connection = await Connection.open(`ws://${address}`);
    return (await connection.hello(makeToken("alice"))).limits;
  } finally {
    await server.kill();
  }
}

describe("a start that cannot work fails with one line that names the cause", () => {
  const scene = sharedScene();

  async function expectRefusal(args: string[], cause: string | RegExp, env = {}) {
    const { code, stdout, stderr } = await runBida(["serve", ...args], { cwd: workDir(), env });
    expect(code).toBeGreaterThan(0);
    expect(stdout).toBe("");
    expect(stderr.trimEnd().split("\n")).toEqual([expect.stringMatching(cause)]);
    return stderr;
  }

  test("a data folder that another server uses, which goes on unharmed", async () => {
    await expectRefusal([...ANY_PORT, "--data", scene.server.dataDir], scene.server.dataDir);
    await scene.admin.send("user:alice", "still works");
  });

  test("a port that is taken", async () => {
    await expectRefusal(["--listen", `127.0.0.1:${scene.server.port}`], `${scene.server.port}`);
  });

  test("a secret of 31 bytes, which is not shown", async () => {
    const secret = "s".repeat(31);
    expect(await expectRefusal(ANY_PORT, /secret.*32|32.*secret/i, { BIDA_SECRET: secret })).not.toContain(secret);
  });

  test("a data folder that is a file", async () => {
    const path = configFile("");
    await expectRefusal([...ANY_PORT, "--data", path], path);
  });

  test.each([
    ["--ack-timout", "5s"],
    ["--ack-timeout", "soon"],
    ["--ack-timeout", "0s"],
    ["--inbox-retention", "30"],
    ["--inbox-retention", "99999999999999999999d"],
    ["--rate-limit", "-1"],
    ["--cache", "512"],
  ])("%s %s", (flag, value) => expectRefusal([...ANY_PORT, flag, value], flag.slice(2)));

  test("a cache that is too small or too large, wherever it is set", async () => {
    await expectRefusal([...ANY_PORT, "--cache", "15MiB"], /cache.*at least 16MiB/);
    await expectRefusal(ANY_PORT, /cache.*at least 16MiB/, { BIDA_CACHE: "0" });
    await expectRefusal([...ANY_PORT, "--config", configFile("cache = 1TiB")], /cache.*this machine's memory/);
  });

  test.each(["127.0.0.1", "127.0.0.1:70000"])("--listen %s", (address) =>
    expectRefusal(["--listen", address], /listen/),
  );

  test("a bad value in the environment", () => expectRefusal(ANY_PORT, /ack.timeout/i, { BIDA_ACK_TIMEOUT: "soon" }));

  test("a mistyped key in the config file", () =>
    expectRefusal([...ANY_PORT, "--config", configFile("rate-limt = 5\n")], "rate-limt"));

  test("a config file that is missing", () => expectRefusal([...ANY_PORT, "--config", "nowhere.conf"], "nowhere.conf"));
});

describe("settings", () => {
  test("come from the environment, unless a flag says otherwise", async () => {
    const cwd = workDir();
    const env = { BIDA_DATA: "elsewhere", BIDA_LISTEN: "127.0.0.1:0", BIDA_ACK_TIMEOUT: "500ms", BIDA_RATE_LIMIT: "7" };
    expect(await limitsWith(["--rate-limit", "9"], { cwd, env })).toMatchObject({
      ackTimeoutMs: 500,
      requestsPerSecond: 9,
    });
    expect(readdirSync(cwd)).toEqual(["elsewhere"]);
  });

  test("come from a config file, with CRLF, comments and blank lines too", async () => {
    const config = configFile('# Staging\r\n\r\nack-timeout = "2s"\r\nrate-limit = 7\r\nlisten = "127.0.0.1:0"\r\n');
    expect(await limitsWith(["--config", config, "--rate-limit", "9"])).toMatchObject({
      ackTimeoutMs: 2000,
      requestsPerSecond: 9,
    });
  });

  test("default to ./bida-data", async () => {
    const cwd = workDir();
    await limitsWith(ANY_PORT, { cwd });
    expect(readdirSync(cwd)).toEqual(["bida-data"]);
  });

  test("default to loopback", async () => {
    expect((await runBida(["serve", "--help"])).stdout).toContain("127.0.0.1:7420");
  });
});

describe("without BIDA_SECRET", () => {
  const withoutSecret = () =>
    ownScene({ env: { BIDA_SECRET: undefined }, wrapper: ["sh", "-c", 'umask 0; exec "$@"', "sh"] });

  test("each data folder gets its own secret, once, which bida token finds there", async () => {
    const [first, second] = await Promise.all([withoutSecret(), withoutSecret()]);
    const token = (await runBida(["token", "alice", "--data", first.server.dataDir])).stdout.trim();
    await first.crash();
    expect((await first.server.post(token, "unread")).status).toBe(200);
    expect((await httpCall(`${second.server.httpUrl}/v1/unread`, { token, body: {} })).status).toBe(401);
  });

  test("the secret and the data are for their owner alone, whatever the umask", async () => {
    const { server } = await withoutSecret();
    await server.stop();
    const paths = ["", ...readdirSync(server.dataDir, { recursive: true, encoding: "utf8" })];
    expect(paths.length).toBeGreaterThan(2);
    expect(paths.filter((path) => statSync(join(server.dataDir, path)).mode & 0o077)).toEqual([]);
  });
});
