import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { BIDA_BIN, CLUSTER_SCRIPT, Connection, freePort, httpCall, makeToken, PASSWORD } from "./support/index.js";
import { Process, range, runBida, sharedServices, TEST_SECRET, urlOf } from "./support/index.js";

const services = sharedServices();
const OTHER_SECRET = "another secret, also of 32 bytes or more";

async function expectRefusal(env: Record<string, string | undefined>, cause: RegExp): Promise<void> {
  const exit = await runBida(["serve", "--listen", "127.0.0.1:0"], { env: { BIDA_SECRET: TEST_SECRET, ...env } });
  expect([exit.code === 0, exit.stdout]).toEqual([false, ""]);
  expect(exit.stderr).toMatch(cause);
  expect(exit.stderr.trimEnd()).not.toContain("\n");
  expect(exit.stderr).not.toContain(PASSWORD);
}

test("nodes that start together on an empty database make its schema once, and no data folder", async () => {
  const database = await services.postgres.newDatabase();
  const nodes = await Promise.all(range(1, 5).map(() => services.node(database)));
  expect(await services.postgres.sql("SELECT version FROM bida.versions ORDER BY 1", database)).toBe("1\n2");
  for (const [index, node] of nodes.entries()) {
    expect(await node.call("alice", "send", { chat: "user:bob", text: "hi" })).toMatchObject({ seq: index + 1 });
    expect(existsSync(node.dataDir)).toBe(false);
  }
});

test("a node says what is missing or wrong, and never shows a password", async () => {
  const env = services.env("postgres");
  await expectRefusal({ ...env, BIDA_SECRET: undefined }, /need a shared secret; set BIDA_SECRET/);
  await expectRefusal({ ...env, BIDA_NATS: undefined }, /needs both --postgres and --nats/);
  await expectRefusal({ ...env, BIDA_POSTGRES: undefined }, /needs both --postgres and --nats/);
  await expectRefusal({ ...env, BIDA_NATS: "http://127.0.0.1:1" }, /expected nats:\/\/HOST:PORT/);
  await expectRefusal({ ...env, BIDA_POSTGRES: `postgresql://bida:${PASSWORD}@[::1/x` }, /URL is not valid/);
  await expectRefusal({ ...env, BIDA_POSTGRES: urlOf("x", await freePort()) }, /Connection refused/);
  for (const start of ["p@", "p/", "1/"]) {
    const BIDA_POSTGRES = `postgresql://bida:${start}${PASSWORD}@127.0.0.1:${services.postgres.port}/x`;
    await expectRefusal({ ...env, BIDA_POSTGRES }, /Percent-encode @ and \//);
  }
  await expectRefusal(services.env("missing"), /"missing" does not exist/);
  await services.postgres.sql("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
  await expectRefusal(services.env("latin"), /encoding must be UTF8/);
});

test("a node with another secret is refused while others run, and starts once they have stopped", async () => {
  const database = await services.postgres.newDatabase();
  const first = await services.node(database);
  await expectRefusal({ ...services.env(database), BIDA_SECRET: OTHER_SECRET }, /has another secret.*BIDA_SECRET/);
  await first.stop();
  const next = await services.node(database, { env: { BIDA_SECRET: OTHER_SECRET } });
  expect(await next.call("alice", "unread")).toMatchObject({ total: 0 });
});

test("a newer schema is used if it only adds, and refused if it says so", async () => {
  const database = await services.postgres.newDatabase();
  const sql = (statement: string) => services.postgres.sql(statement, database);
  const node = await services.node(database, { args: ["--ack-timeout", "10m"] });
  const send = (text: string) => node.call("alice", "send", { chat: "user:bob", text });
  const connectBob = () => node.connect("bob", { after: "oldest", autoAck: false });
  const bob = await connectBob();
  await send("before");

  await sql(`
    INSERT INTO bida.versions SELECT max(version) + 1, max(oldest_compatible) FROM bida.versions;
    ALTER TABLE bida.users ADD COLUMN stars bigint NOT NULL DEFAULT 0;
    ALTER TABLE bida.chats ADD COLUMN topic text NOT NULL DEFAULT '';
    CREATE TABLE bida.stars (user_id text NOT NULL, seq bigint NOT NULL);
    UPDATE bida.chats SET topic = 'Tea'`);
  /** What a node of the newer release would commit for a request that this one does not know. */
  const star = (seq: number) =>
    sql(`
      INSERT INTO bida.stars VALUES ('bob', ${seq});
      WITH bob AS (UPDATE bida.users SET head_pos = head_pos + 1, stars = stars + 1 WHERE id = 'bob' RETURNING *)
      INSERT INTO bida.event_runs (user_id, pos, at, type, chat, fields, sender, seq, body)
      SELECT id, head_pos, head_at, 'starred', 'user:alice', '"seq":${seq},"tags":["é",{"n":1.5}]', '', 0, 0 FROM bob`);
  const message = (pos: number, text: string) => expect.objectContaining({ type: "message", pos, text });
  const starred = (pos: number, seq: number) => {
    return { type: "starred", pos, at: expect.any(Number), chat: "user:alice", seq, tags: ["é", { n: 1.5 }] };
  };
  const inbox = [message(1, "before"), starred(2, 1), message(3, "running"), starred(4, 2), message(5, "restarted")];

  await star(1);
  await send("running");
  await bob.waitForFrame("message", { text: "running" });
  expect(bob.events).toEqual(inbox.slice(0, 3));

  await star(2);
  await node.restart();
  const returned = await connectBob();
  await send("restarted");
  await returned.waitForFrame("message", { text: "restarted" });
  expect(returned.events).toEqual(inbox);
  expect(await sql("SELECT id, stars FROM bida.users ORDER BY id")).toBe("alice|0\nbob|2");
  expect(await sql("SELECT last_seq, topic FROM bida.chats")).toBe("3|Tea");

  await node.call("carol", "send", { chat: "user:bob", text: "new rows take the defaults" });
  expect(await sql("SELECT stars FROM bida.users WHERE id = 'carol'")).toBe("0");

  await sql("INSERT INTO bida.versions VALUES (4, 4)");
  await expectRefusal(services.env(database), /schema version 4.*run a newer release/);
});

test("a node needs no superuser, and no NATS to start", async () => {
  const { postgres } = services;
  await postgres.sql(`CREATE ROLE plain LOGIN PASSWORD '${PASSWORD}'`);
  await postgres.sql("CREATE DATABASE plain OWNER plain");
  const BIDA_POSTGRES = urlOf("plain", postgres.port).replace("bida:", "plain:");
  const node = await services.node("plain", { env: { BIDA_POSTGRES, BIDA_NATS: `127.0.0.1:${await freePort()}` } });
  expect(await node.call("alice", "send", { chat: "user:bob", text: "hi" })).toMatchObject({ seq: 1 });
  await node.process.waitForOutput("stderr", /cannot reach NATS/);
  expect(await node.stop()).toMatchObject({ code: 0 });
});

test("scripts/cluster starts two nodes that share messages, and leaves nothing behind", async () => {
  const ports = await Promise.all(range(1, 4).map(() => freePort()));
  const env = { BIDA_BIN, BIDA_SECRET: TEST_SECRET, CLUSTER_PORTS: ports.join(" ") };
  const script = new Process([CLUSTER_SCRIPT], { env });
  onTestFinished(async () => void (await script.kill("SIGTERM")));
  const [, folder] = await script.waitForOutput("stdout", /The logs are in (\S+)\. /, { timeoutMs: 60_000 });

  const bob = await Connection.open(`ws://127.0.0.1:${ports[1]}`);
  await bob.hello(makeToken("bob"));
  const body = { id: "1", chat: "user:bob", text: "across" };
  await httpCall(`http://127.0.0.1:${ports[0]}/v1/send`, { token: makeToken("alice"), body });
  await bob.waitForFrame("message", { text: "across" });
  expect(await script.kill("SIGTERM")).toMatchObject({ code: 0 });
  expect(existsSync(folder)).toBe(false);
});
