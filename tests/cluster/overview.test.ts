import { hostname } from "node:os";
import { expect, test } from "vitest";
import { METRICS_ARGS, pluck, scrape, sharedServices, waitFor, type Server } from "./support/index.js";

const services = sharedServices();

const nameOf = (node: Server) => `${hostname()}:${node.port}`;
const nodesSeenBy = async (node: Server): Promise<any[]> =>
  (await node.call("sam", "overview", {}, { support: true })).nodes;
const otherSeenBy = async (node: Server) => (await nodesSeenBy(node)).find(({ self }) => !self);

test("two nodes see each other's figures, spelled as in /metrics, and one that has died stays listed", async () => {
  const { a, b } = await services.cluster({ args: METRICS_ARGS });
  await Promise.all([a.connect("alice"), b.connect("bob"), b.connect("carol")]);
  await waitFor(async () => (await otherSeenBy(a))?.metrics.bida_connections === 2);
  await waitFor(async () => (await otherSeenBy(b))?.metrics.bida_connections === 1);

  for (const node of [a, b]) {
    const nodes = await nodesSeenBy(node);
    expect(pluck(nodes, "node").sort()).toEqual([a, b].map(nameOf).sort());
    const own = nodes.find(({ self }) => self);
    expect(own.node).toBe(nameOf(node));
    expect(Object.keys(own.metrics).sort()).toEqual(Object.keys(await scrape(node)).sort());
  }

  await b.kill();
  const diedAt = Date.now();
  const silent = await otherSeenBy(a);
  expect(silent).toMatchObject({ node: nameOf(b), metrics: { bida_connections: 2 } });
  expect(silent.at).toBeLessThanOrEqual(diedAt);
});
