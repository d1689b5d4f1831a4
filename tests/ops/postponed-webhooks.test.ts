import { join } from "node:path";
import { expect, test } from "vitest";
import { BackEnd, METRICS_ARGS, numbered, range, runBida, sendAll, serverWith } from "../hooks/support.js";
import { sharedServices, urlOf, waitForMetric, webhookArgs } from "../hooks/support.js";
import { expectSuccess } from "./support.js";

const RECIPIENTS = 1000;
const MESSAGES = 12;
const services = sharedServices();

test("notifications that a sender's share has postponed last through a backup, a restore and a migration", async () => {
  const app = await BackEnd.start();
  app.stop();
  const hookArgs = webhookArgs(app, "--webhook-types", "message.unread", "--push-after", "1ms");
  const server = await serverWith([...METRICS_ARGS, ...hookArgs]);
  const members = ["loud", ...range(1, RECIPIENTS).map((n) => `member${n}`)];
  await server.admin("group.create", { group: "crowd", members });
  await sendAll(server, "loud", "group:crowd", numbered(1, MESSAGES));
  // The backlog counts one for a message that is postponed, and one for each recipient of any other.
  const messagesIn = (backlog: number) => Math.floor(backlog / RECIPIENTS) + (backlog % RECIPIENTS);
  await waitForMetric(server, "bida_webhook_backlog", (backlog) => messagesIn(backlog) === MESSAGES);

  const [backup, restored] = [join(server.dir, "backup"), join(server.dir, "restored")];
  const database = await services.postgres.newDatabase();
  expectSuccess(await runBida(["backup", backup, "--data", server.dataDir]), /verified/);
  expectSuccess(await runBida(["restore", backup, "--data", restored]), /^Restored/);
  const url = urlOf(database, services.postgres.port);
  expect(await runBida(["migrate", "--data", restored, "--postgres", url])).toMatchObject({ code: 0 });

  const count = async (queue: number) =>
    Number(await services.postgres.sql(`SELECT count(*) FROM bida.webhooks WHERE queue = ${queue}`, database));
  const [fresh, postponed] = [await count(0), await count(3)];
  expect(postponed).toBeGreaterThan(0);
  expect(fresh / RECIPIENTS + postponed).toBe(MESSAGES);
});
