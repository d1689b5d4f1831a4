// Logins that act as another role, as `ALTER ROLE … SET role` makes them.
import { expect, test } from "vitest";
import { BackEnd, sendAll, textsOf, webhookArgs } from "../hooks/support.js";
import { DatabaseProxy, PASSWORD, sharedServices, urlOf, waitFor } from "./support/index.js";

const services = sharedServices();

/** A database that a role without a login owns, and a way to start nodes that act as that role. */
async function ownedByRole(owner: string, ...logins: string[]) {
  const { postgres } = services;
  await postgres.sql(`CREATE ROLE ${owner}`);
  await postgres.sql(`CREATE DATABASE ${owner} OWNER ${owner}`);
  for (const login of logins) {
    await postgres.sql(`CREATE ROLE ${login} LOGIN PASSWORD '${PASSWORD}' IN ROLE ${owner}`);
    await postgres.sql(`ALTER ROLE ${login} SET role ${owner}`);
  }
  return (login: string, port = postgres.port, args: string[] = []) =>
    services.node(owner, { args, env: { BIDA_POSTGRES: urlOf(owner, port).replace("bida:", `${login}:`) } });
}

test.each([
  ["the same login", "shared", ["one", "one"]],
  ["another login, if their role may watch and end sessions", "rotated", ["first", "second"]],
])("a node that freezes in the middle of a commit loses its locks to a node with %s", async (_, owner, logins) => {
  const nodeAs = await ownedByRole(owner, ...new Set(logins));
  if (logins[0] !== logins[1]) await services.postgres.sql(`GRANT pg_signal_backend, pg_read_all_stats TO ${owner}`);
  const proxy = await DatabaseProxy.start(services.postgres.port);
  const [a, b] = [await nodeAs(logins[0], proxy.port), await nodeAs(logins[1])];
  const alice = await a.connect("alice");
  proxy.stallAt("never stored");
  alice.send({ type: "send", id: "first", chat: "user:bob", text: "never stored" });
  await waitFor(() => proxy.struck);
  a.process.child.kill("SIGSTOP");
  expect(await b.call("bob", "send", { chat: "user:alice", text: "stored" })).toMatchObject({ seq: 1 });
});

test("a node takes over the webhooks of a frozen one whose session it has no right to end", async () => {
  const app = await BackEnd.start();
  const nodeAs = await ownedByRole("strangers", "sender", "other");
  const sender = await nodeAs("sender", undefined, webhookArgs(app));
  await sendAll(sender, "mei", "user:omar", ["before"]);
  await app.waitForAccepted(1);
  const other = await nodeAs("other", undefined, webhookArgs(app));
  sender.process.child.kill("SIGSTOP");
  await sendAll(other, "mei", "user:omar", ["after"]);
  expect(textsOf(await app.waitForAccepted(2))).toEqual(["before", "after"]);
  expect(other.logs).not.toContain("permission");
});
