// The single server's tests of a user's share, run against a node of a cluster. Each node counts by itself, so the
// bystanders are on the careless user's node.
import { vi } from "vitest";
import { Server, sharedServices } from "./support/index.js";

const services = sharedServices();
const startNode = Server.start.bind(Server);

vi.spyOn(Server, "start").mockImplementation(async (options = {}) => {
  const env = services.env(await services.postgres.newDatabase());
  return startNode({ ...options, env: { ...env, ...options.env } });
});

await import("../server/shares.test.js");
