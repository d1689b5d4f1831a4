import { expect, test } from "vitest";
import { ownScene, runBida, TEST_SECRET, type Server } from "./support/index.js";

const TIME = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`;
const AWKWARD_USER = 'a"},{"level":"error\\n%s{}\u202e\u2028';
const AWKWARD_PATH = "no such folder\n2030-01-01T00:00:00.000Z error: \x1b[2J";

const linesOf = (text: string) => text.split("\n").slice(0, -1);

/** Gives the log something of each kind to say, and stops the server. */
async function visitAndStop(server: Server) {
  const token = server.token(AWKWARD_USER);
  const user = await server.connect(AWKWARD_USER, { token });
  await user.request("send", { chat: "user:bob", text: "for Bob's eyes only" });
  const stranger = await server.open();
  stranger.send({ type: "hello", token: `${token}x` });
  await stranger.closed();
  const exit = await server.stop();
  for (const hidden of [token, TEST_SECRET, "eyes only", "\u202e", "\u2028"]) expect(exit.stderr).not.toContain(hidden);
  return exit;
}

test("JSON logs are an object on each line, in which a user's id stays text", async () => {
  const { server } = await ownScene({ flags: { "--log-format": "json", "--log-level": "debug" } });
  const { stdout, stderr } = await visitAndStop(server);
  expect(stdout).toBe(`Bida is listening on ${server.httpUrl}\n`);
  const entries = linesOf(stderr).map((line) => JSON.parse(line));
  for (const entry of entries) {
    expect(Object.keys(entry)).toEqual(["time", "level", "message"]);
    expect(entry.time).toMatch(new RegExp(`^${TIME}$`));
    expect(Math.abs(Date.parse(entry.time) - Date.now())).toBeLessThan(10 * 60_000);
  }
  const said = (level: string, part: string) =>
    expect.objectContaining({ level, message: expect.stringContaining(part) });
  expect(entries).toContainEqual(said("info", `listening on 127.0.0.1:${server.port}`));
  expect(entries).toContainEqual(said("debug", "ended with `unauthorized`: the token is not signed"));
  expect(entries).toContainEqual(said("debug", `of ${JSON.stringify(AWKWARD_USER)} has ended with \`shutdown\``));
});

test.each([
  ["debug", ["debug", "info", "warning"]],
  [false, ["info", "warning"]],
  ["warning", ["warning"]],
  ["error", []],
])("text logs with --log-level %s have the levels %j", async (level, expected) => {
  const { server } = await ownScene({ flags: { "--log-level": level } });
  server.process.child.kill("SIGHUP");
  const { stderr } = await visitAndStop(server);
  const levels = linesOf(stderr).map((line) => new RegExp(`^${TIME} (\\w+): .`).exec(line)?.[1]);
  expect([...new Set(levels)].sort()).toEqual(expected);
});

test("a failure to start is JSON too, whatever bytes it names", async () => {
  const { code, stderr } = await runBida(["serve", "--log-format", "json", "--web-dir", AWKWARD_PATH]);
  expect(code).toBe(1);
  expect(linesOf(stderr).map((line) => JSON.parse(line))).toMatchObject([
    { level: "error", message: expect.stringContaining(AWKWARD_PATH) },
  ]);
});

test.each([
  ["--log-format", "expected text or json"],
  ["--log-level", "expected debug, info, warning or error"],
])("%s names the values that it takes", async (flag, cause) => {
  expect(await runBida(["serve", flag, "loud"])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
