// A page of PostgreSQL's files that has really been overwritten.
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BackEnd, checkArgs, sendAll, textsOf, webhookArgs } from "../hooks/support.js";
import { numbered, ownServices, pluck, type Postgres } from "./support/index.js";

const PAGE_BYTES = 8192;

/** Spoils the header of the first page of each table, while PostgreSQL is stopped. Gives the tables' files. */
async function damageFirstPages(postgres: Postgres, database: string, tables: string[]): Promise<string[]> {
  const paths = tables.map((table) => postgres.sql(`SELECT pg_relation_filepath('bida.${table}')`, database));
  const files = await Promise.all(paths);
  // After a crash the log would repair the page.
  await postgres.process.kill("SIGINT");
  for (const file of files) {
    const descriptor = openSync(join(postgres.dir, "data", file), "r+");
    writeSync(descriptor, Buffer.alloc(PAGE_BYTES / 8, 0xa5), { position: 0 });
    closeSync(descriptor);
  }
  await postgres.resume();
  return files;
}

test("a damaged page fails only the requests, checks and webhooks that need it", async () => {
  const services = await ownServices();
  const database = await services.postgres.newDatabase();
  const [app, checker] = [await BackEnd.start(), await BackEnd.start()];
  checker.answer = () => ({ action: "allow" });
  app.stop();
  const node = await services.node(database, { args: webhookArgs(app, "--webhook-types", "message.created") });
  await sendAll(node, "victim", "user:omar", ["on the first page"]);
  // These fill the first page of each table, and their own webhooks are not wanted.
  await sendAll(node, "filler", "user:filler", numbered(1, 300));
  await sendAll(node, "mei", "user:omar", ["intact"]);
  await node.stop();
  await services.postgres.sql("DELETE FROM bida.webhooks WHERE user_id = 'filler'", database);
  const [bodies] = await damageFirstPages(services.postgres, database, ["bodies", "requests"]);
  await app.resume();
  await node.restart({ args: [...webhookArgs(app, "--webhook-types", "message.created"), ...checkArgs(checker)] });

  const [omar, mei, victim] = await Promise.all(["omar", "mei", "victim"].map((user) => node.connect(user)));
  const answers = await Promise.all([
    omar.request("history", { chat: "user:victim" }),
    victim.request("send", { id: "on the first page", chat: "user:omar", text: "on the first page" }),
    mei.request("send", { chat: "user:omar", text: "meanwhile" }),
    omar.request("history", { chat: "user:mei", before: 2 }),
  ]);
  expect(answers).toMatchObject([{ code: "damaged" }, { code: "damaged" }, { seq: 2 }, { messages: [{ seq: 1 }] }]);
  const list = await omar.request("chats", {});
  expect(list).toMatchObject({ chats: [{ chat: "user:mei", last: { seq: 2 } }, { chat: "user:victim" }] });
  expect(list).not.toHaveProperty("chats.1.last");
  await victim.request("send", { chat: "user:omar", text: "after the damage" });
  await omar.waitForFrame("message", { text: "after the damage" });
  expect(pluck(omar.ofType("message"), "text")).toEqual(["meanwhile", "after the damage"]);
  expect(textsOf(await app.waitForAccepted(3)).sort()).toEqual(["after the damage", "intact", "meanwhile"]);
  await node.process.waitForOutput(
    "stderr",
    new RegExp(`is set aside .*invalid page in block 0 of relation ${bodies}`),
  );
  expect([omar, mei, victim].flatMap((connection) => connection.ofType("bye"))).toEqual([]);
  expect(node.logs).not.toContain("the store has failed");
});
