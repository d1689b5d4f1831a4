// The single server's own protocol tests, run against two nodes behind a round-robin balancer.
import { beforeEach, describe, vi } from "vitest";
import { Server, sharedServices, type ServerOptions } from "./support/index.js";

const SUITES = [
  "chat-list",
  "clear",
  "direct-chats",
  "groups",
  "input",
  "large-groups",
  "large-groups-away",
  "large-groups-members",
  "mentions",
  "message-changes",
  "moderation",
  "moderators",
  "pins",
  "profiles",
  "queries",
  "receipts",
  "request-ids",
  "rights",
  "stream-start",
  "streams",
  "tokens",
  "writers",
];
/** These look into the data folder. */
const SINGLE_SERVER_ONLY = [
  "a message is stored once, however large its group",
  "a replaced profile and a deleted user's leave the files of the data folder",
  "no piece reaches the data folder or the log",
];

const services = sharedServices();
const startNode = Server.start.bind(Server);

/** The first node, made to stand for both. */
async function startBalanced(options: ServerOptions = {}): Promise<Server> {
  const env = services.env(await services.postgres.newDatabase());
  const nodeOptions = { ...options, env: { ...env, ...options.env } };
  const nodes = await Promise.all([startNode(nodeOptions), startNode(nodeOptions)]);
  const real: any = Server.prototype;
  const balanced: any = Object.create(nodes[0]);
  let turn = 0;
  for (const method of ["open", "http"]) {
    balanced[method] = (...args: unknown[]) => real[method].apply(nodes[turn++ % nodes.length], args);
  }
  for (const method of ["stop", "kill", "restart", "dispose"]) {
    balanced[method] = async (...args: unknown[]) =>
      (await Promise.all(nodes.map((node) => real[method].apply(node, args))))[0];
  }
  return balanced;
}

vi.spyOn(Server, "start").mockImplementation(startBalanced);
beforeEach(({ task, skip }) => skip(SINGLE_SERVER_ONLY.includes(task.name)));

for (const suite of SUITES) describe(suite, async () => void (await import(`../server/${suite}.test.ts`)));
