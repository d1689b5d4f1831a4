import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cursorOf, PASSWORD, runBida, Server, sharedServices, urlOf } from "../cluster/support/index.js";
import { Scene } from "../server/support/index.js";
import { expectFailure, expectLoadIntact, expectSuccess, Load, ownDir, sharedPaths, textsOf } from "./support.js";
import { traceCases } from "./trace-cases.js";

const services = sharedServices();

const run = (command: string, path: string, database: string, env?: Record<string, string>) =>
  runBida([command, path], { env: { BIDA_POSTGRES: urlOf(database, services.postgres.port), ...env } });

/** A backup of a database in which alice has said hello to bob and pinned it, and the node that runs on that. */
async function smallBackup() {
  const database = await services.postgres.newDatabase();
  const node = await services.node(database);
  await node.call("alice", "send", { chat: "user:bob", text: "hello" });
  await node.call("alice", "pin", { chat: "user:bob", seq: 1, on: true });
  const dest = join(ownDir(), "backup");
  expectSuccess(await run("backup", dest, database), /1 chat, 1 message and 4 inbox events/);
  return { database, node, dest };
}

describe("trace", () => {
  const scene = new Scene();
  beforeAll(async () => {
    const env = services.env(await services.postgres.newDatabase());
    scene.server = await Server.start({ args: ["--rate-limit", "0"], env });
  });
  afterAll(() => scene.server?.dispose());
  traceCases(scene);
});

test("a backup under load holds all that was confirmed before it, and devices ahead of it are reset", async () => {
  const [original, restored] = [await services.postgres.newDatabase(), await services.postgres.newDatabase()];
  const load = await Load.start([await services.node(original), await services.node(original)]);
  await load.advance(100);
  const { confirmed } = load;
  const dir = ownDir();
  const exit = await run("backup", join(dir, "backup"), original);
  await load.advance(20);
  const newest = load.stop();
  expectSuccess(exit, /^Backed up the database to .*, and verified/);
  expect(sharedPaths(dir)).toEqual([]);

  expectSuccess(await run("restore", join(dir, "backup"), restored), /^Restored into the database/);
  const node = await services.node(restored);
  expect(exit.stdout).toContain(` ${await expectLoadIntact(node, confirmed)} messages`);
  expect((await node.connect("writer0", { after: cursorOf(newest) })).welcome!.reset).toBe("diverged");
  await node.call("alice", "send", { chat: "user:bob", text: "after the restore" });
  const idOf = (database: string) => services.postgres.sql("SELECT id FROM bida.cluster", database);
  expect(await idOf(restored)).not.toBe(await idOf(original));
});

test("restore refuses running nodes and Bida's data, but takes the place of empty tables", async () => {
  const { database, node, dest } = await smallBackup();
  expectFailure(await run("restore", dest, database), /nodes are running/);
  await node.stop();
  expectFailure(await run("restore", dest, database), /has data of Bida's already/);
  expectFailure(await run("restore", dest, database, { BIDA_REPLACE: "1" }), /is for a data folder/, 2);
  expectFailure(await runBida(["restore", dest, "--data", ownDir()]), /cluster's backup/, 2);

  const unused = await services.postgres.newDatabase();
  const unusedNode = await services.node(unused);
  await unusedNode.stop();
  expectSuccess(await run("restore", dest, unused), /1 message/);
  await unusedNode.restart();
  expect(await textsOf(unusedNode, "bob", "user:alice")).toEqual(["hello"]);
  expect(await unusedNode.call("bob", "chats")).toMatchObject({ chats: [{ pins: [1] }] });
});

test("a restore that fails half way leaves the database as it was", async () => {
  const { dest } = await smallBackup();
  const target = await services.postgres.newDatabase();
  const sql = (statement: string) => services.postgres.sql(statement, target);
  await sql("CREATE SCHEMA bida; CREATE VIEW bida.users AS SELECT 1");
  expectFailure(await run("restore", dest, target), /PostgreSQL: .*"users"/);
  expect(await sql("SELECT relname FROM pg_class WHERE relnamespace = 'bida'::regnamespace")).toBe("users");
});

/** An environment whose pg_restore is the real one, with its output passed through that shell command. */
function withFilteredRestore(filter: string): Record<string, string> {
  const dir = ownDir();
  const wrapper = `#!/bin/bash\nPATH='${process.env.PATH}'\npg_restore "$@" | ${filter}\n`;
  writeFileSync(join(dir, "pg_restore"), wrapper, { mode: 0o755 });
  return { PATH: `${dir}:${process.env.PATH}` };
}

test("a backup restores with tools that are newer than the server, and set what it does not know", async () => {
  const { dest } = await smallBackup();
  const target = await services.postgres.newDatabase();
  // Since version 17 pg_restore does so with transaction_timeout.
  const env = withFilteredRestore("sed '/^SET lock_timeout/a SET setting_of_a_later_version = 0;'");
  expectSuccess(await run("restore", dest, target, env), /1 message/);
  expect(await textsOf(await services.node(target), "bob", "user:alice")).toEqual(["hello"]);
});

test("a pg_restore that dies between two tables restores nothing", async () => {
  const { dest } = await smallBackup();
  const target = await services.postgres.newDatabase();
  const env = withFilteredRestore("sed '/^COPY bida.users/,$d'; echo 'pg_restore: out of luck' >&2; exit 1");
  expectFailure(await run("restore", dest, target, env), /out of luck/);
  expect(await services.postgres.sql("SELECT to_regnamespace('bida')", target)).toBe("");
});

test("backup keeps the password off command lines, and leaves nothing when it cannot finish", async () => {
  const { database } = await smallBackup();
  const dir = ownDir();
  const recorder = `#!/bin/sh\necho "$@" > ${dir}/arguments\necho "pg_dump: error: out of luck" >&2\nexit 1\n`;
  writeFileSync(join(dir, "pg_dump"), recorder, { mode: 0o755 });
  const dest = join(dir, "backup");
  expectFailure(await run("backup", dest, database, { PATH: `${dir}:${process.env.PATH}` }), /out of luck/);
  expect(readFileSync(join(dir, "arguments"), "utf8")).toContain(database);
  expect(readFileSync(join(dir, "arguments"), "utf8")).not.toContain(PASSWORD);
  expectFailure(await run("backup", dest, await services.postgres.newDatabase()), /no data of Bida's/);
  expect(existsSync(dest)).toBe(false);
});
