import { createHmac } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { makeToken, runBida } from "../harness/index.js";
import { EXIT, linesOf, testDir } from "./support.js";

const TOKEN = makeToken("alice");

function configFile(content: string | Uint8Array): string {
  const path = join(testDir(), "bida.conf");
  writeFileSync(path, content);
  return path;
}

async function expectUsageError(args: string[], message: string, env = {}) {
  const { code, stdout, stderr } = await runBida(args, { env });
  expect({ code, stdout, lines: linesOf(stderr).length }).toEqual({ code: EXIT.usage, stdout: "", lines: 1 });
  expect(stderr).toContain(message);
  expect(stderr).not.toContain(TOKEN.slice(-20));
}

/** The lifetime that `bida token` ends up with, in whole hours. */
async function ttlHours(args: string[], env = {}): Promise<number> {
  const { stdout, stderr } = await runBida(["token", "alice", ...args], {
    env: { BIDA_SECRET: "s".repeat(32), ...env },
  });
  expect(stderr).toBe("");
  const { exp } = JSON.parse(Buffer.from(stdout.split(".")[1]!, "base64url").toString());
  return Math.round((exp - Date.now() / 1000) / 3600);
}

test("--version prints the version", async () => {
  expect(await runBida(["--version"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^bida \d+\.\d+\.\d+\n$/),
  });
});

test("--help lists the commands, and each has help that fits 80 columns", async () => {
  const { stdout } = await runBida(["--help"]);
  const commands = [...stdout.matchAll(/^ {2}([a-z]+) {2,}\S/gm)].map((match) => match[1]!);
  expect(commands).toEqual(expect.arrayContaining(["serve", "token", "send", "tail", "chat"]));
  for (const command of commands) {
    const help = await runBida([command, "--help"]);
    expect(help).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining(`Usage: bida ${command}`) });
    expect(linesOf(stdout + help.stdout).filter((line) => line.length > 80)).toEqual([]);
    expect((await runBida(["help", command])).stdout).toBe(help.stdout);
  }
});

test("no command is a usage error that shows the help", async () => {
  expect(await runBida([])).toMatchObject({
    code: EXIT.usage,
    stdout: "",
    stderr: expect.stringContaining("Commands:"),
  });
});

test.each([
  [["sned"], "unknown command 'sned' (did you mean send?)"],
  [[`--token=${TOKEN}`, "tail"], "expected a command before '--token'"],
  [["tail", "--tokn", TOKEN], "unknown flag '--tokn' (did you mean --token?)"],
  [["tail", `--tokn=${TOKEN}`], "unknown flag '--tokn'"],
  [["tail", TOKEN], "unexpected argument"],
  [["tail", "--\x1b[2J"], "'--\\u001b[2J'"],
  [["tail", "--url"], "--url needs a value"],
  [["tail", "--url", TOKEN], "--url: expected ws://HOST:PORT"],
  [["tail"], "a token is needed"],
  [["tail", "--token-file", TOKEN], "cannot read the file named by --token-file"],
  [["send"], "CHAT is required"],
  [["send", "bob", "hi"], "CHAT: expected user:ID or group:ID"],
  [["send", "user:bob", "two", "words"], "unexpected argument; put quotes"],
  [["send", "user:bob", "--my pin is 1234"], "bida: put -- before an argument that starts with a hyphen; see"],
  [["send", "user:bob", "--timeout", "5"], "--timeout: expected a whole number and a unit"],
  [["send", "user:bob", "--timeout", "1.5s"], "--timeout: expected a whole number and a unit"],
  [["send", "user:bob", "--timeout=-5s"], "--timeout: expected from 1ms"],
  [["send", "user:bob", "--timeout", "99999999999999999999d"], "--timeout: expected from 1ms"],
  [["send", "user:bob", "--reply-to", "3x"], "--reply-to: expected a whole number from 1"],
  [["send", "user:bob", "--system=maybe"], "--system: expected true or false"],
  [["token", "alice", "++"], "unexpected argument"],
  [["tail", "--config", "/no/such/file"], "/no/such/file: cannot read the config file: No such file"],
])("mistake %# on the command line gets one line", (args, message) => expectUsageError(args, message));

test("a bad variable is named", () =>
  expectUsageError(["send", "user:bob"], "BIDA_REPLY_TO: expected a whole number", { BIDA_REPLY_TO: TOKEN }));

test("a bad variable does not hide the help, or stop a command that lacks its flag", async () => {
  const env = { BIDA_REPLY_TO: TOKEN };
  const help = await runBida(["send", "--help"], { env });
  expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining("BIDA_REPLY_TO") });
  expect(help.stdout).not.toContain(TOKEN);
  expect(await ttlHours([], env)).toBe(1);
});

describe("the config file", () => {
  test("loses to the environment, which loses to a flag", async () => {
    const config = ["--config", configFile("ttl = 2h\n")];
    expect(await ttlHours([])).not.toBe(2);
    expect(await ttlHours(config)).toBe(2);
    expect(await ttlHours([], { BIDA_CONFIG: config[1], BIDA_TTL: "" })).toBe(2);
    expect(await ttlHours(config, { BIDA_TTL: "180m" })).toBe(3);
    expect(await ttlHours([...config, "--ttl", "1d"], { BIDA_TTL: "3h" })).toBe(24);
  });

  test.each([
    ["a byte order mark, CRLF and blank lines", "\uFEFFttl = 5h\r\n\r\n  \r\n"],
    ["comments", "# one\n; two\nttl = 5h # three\n"],
    ["anything in its comments", Buffer.from("# caf\xe9\xa0\nttl = 5h # \xa0\n", "latin1")],
    ["quotes", 'ttl="5h"  # why\n'],
    ["capitals and no last line break", "\tTTL\t=\t5h"],
    ["other commands' keys", "url = ws://127.0.0.1:1\nreply_to = 3\nttl = 5h\n"],
    ["sections", "ttl = 2h\n[token]\nttl = 5h\n[send]\ntimeout = 1s\n"],
  ])("may have %s", async (_, content) => expect(await ttlHours(["--config", configFile(content)])).toBe(5));

  test.each([
    ["an invisible character that is in quotes", '"', `\u00a0${"s".repeat(32)}`],
    ["a # that is in quotes", '"', `${"s".repeat(32)} # s`],
    ["brackets, commas, spaces and a # within a word", "", `[${"s".repeat(32)},s s#s]`],
  ])("keeps %s", async (_, quote, secret) => {
    const config = configFile(`secret = ${quote}${secret}${quote}\n`);
    const { stdout } = await runBida(["token", "alice", "--config", config]);
    const [header, claims, signature] = stdout.trim().split(".");
    expect(signature).toBe(createHmac("sha256", secret).update(`${header}.${claims}`).digest("base64url"));
  });

  test.each([
    ["\n# note\ntimout = 5s\n", ":3: unknown key 'timout' (did you mean timeout?)"],
    ["timeout = soon\n", ":1: timeout: expected a whole number and a unit"],
    ["timeout = 1s\ntimeout = 2s\n", ":2: 'timeout' is set twice"],
    [`${TOKEN}\n`, ":1: expected 'key = value'"],
    [`token: ${TOKEN}==\n`, ":1: unknown key ("],
    [`token = "${TOKEN}\n`, ":1: the value's closing quote is missing"],
    ["[tail]\ntimeout = 1s\n", ":2: unknown key 'timeout' in [tail]"],
    ["[client]\nurl = ws://a\n", ":2: the section 'client' is no command"],
    ["# note\rtimeout = 1s\r", ":1: lines must end in LF or CRLF"],
    [Buffer.from("\uFEFFtimeout = 1s\n", "utf16le"), "not UTF-8 text"],
    [`token =\u00a0${TOKEN}\n`, ":1: the line has a no-break space (U+00A0); remove it"],
    [`token =\u00a0"${TOKEN}"\n`, ":1: the line has a no-break space"],
    [`token = ${TOKEN}\u202f# why\n`, ":1: the line has an invisible character (U+202F)"],
    [`token = "${TOKEN}"\u200b\n`, ":1: the line has an invisible character (U+200B)"],
    [`url = ws://a\n\ufefftoken = ${TOKEN}\n`, ":2: the line has an invisible character (U+FEFF)"],
    ["[send]\u3000\n", ":1: the line has an invisible character (U+3000)"],
    [`token = “${TOKEN}”\n`, ":1: the value starts with a curly quote"],
    [Buffer.from(`token =\xa0${TOKEN}\n`, "latin1"), ":1: the line is not UTF-8 text"],
    [Buffer.from('state = "caf\xe9"\n', "latin1"), ":1: the line is not UTF-8 text"],
    ["#".repeat(2 ** 20 + 1), "at most 1 MiB"],
  ])("mistake %# gets one line", (content, message) =>
    expectUsageError(["send", "user:bob", "--config", configFile(content)], message),
  );
});
