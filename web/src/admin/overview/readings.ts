/** The figures of the whole server at each poll, over the nodes that are not silent. */

import type { Metrics, NodeFigures } from "../api/protocol";
import { quantileOf } from "./histogram";
import { followNodes, timeOf, type NodeState } from "./nodes";

export const KEPT_MS = 5 * 60_000;
/** One poll of a quiet server holds too few samples for a percentile. */
const LATENCY_WINDOW_MS = 30_000;

/** Times are in seconds, and rates per second. A figure is undefined where it is unknown, which is not zero. */
export type Figures = ReturnType<typeof figuresOf>;

export interface Reading {
  atMs: number;
  figures: Figures;
}

export interface Overview {
  nodes: NodeState[];
  /** The oldest first. */
  readings: Reading[];
  /** The nodes' rates at each poll of the latency window. */
  recent: { atMs: number; rates: Metrics[] }[];
}

export const NO_OVERVIEW: Overview = { nodes: [], readings: [], recent: [] };

function figuresOf(nodes: NodeState[], recentRates: Metrics[]) {
  const combine = (source: "metrics" | "rates", series: string, by: (...values: number[]) => number) => {
    const values = nodes.flatMap((node) => node[source][series] ?? []);
    return values.length === 0 ? undefined : by(...values);
  };
  const sum = (...values: number[]) => values.reduce((total, value) => total + value, 0);
  return {
    webSockets: combine("metrics", "bida_connections", sum),
    sockets: combine("metrics", "bida_sockets", sum),
    messages: combine("rates", "bida_messages_total", sum),
    events: combine("rates", "bida_events_fetched_total", sum),
    answered: combine("rates", 'bida_requests_total{result="ok"}', sum),
    refused: combine("rates", 'bida_requests_total{result="error"}', sum),
    commitMedian: quantileOf(0.5, "bida_commit_latency_seconds", recentRates),
    commitTail: quantileOf(0.99, "bida_commit_latency_seconds", recentRates),
    deliveryMedian: quantileOf(0.5, "bida_delivery_latency_seconds", recentRates),
    deliveryTail: quantileOf(0.99, "bida_delivery_latency_seconds", recentRates),
    // Every node shows the whole cluster's webhooks, and only one works on the search index.
    webhooks: combine("metrics", "bida_webhook_backlog", Math.max),
    searchLag: combine("metrics", "bida_search_lag_seconds", Math.max),
    diskFree: combine("metrics", "bida_disk_free_bytes", Math.min),
    diskReserve: combine("metrics", "bida_disk_reserve_bytes", Math.max),
  };
}

/** Takes in one more answer of `overview`. */
export function advance(last: Overview, reports: NodeFigures[]): Overview {
  const atMs = timeOf(reports);
  const nodes = followNodes(last.nodes, reports);
  const live = nodes.filter(({ isSilent }) => !isSilent);
  const within = (spanMs: number) => (earlier: { atMs: number }) =>
    earlier.atMs < atMs && atMs - earlier.atMs <= spanMs;
  const recent = [...last.recent.filter(within(LATENCY_WINDOW_MS)), { atMs, rates: live.map(({ rates }) => rates) }];
  const recentRates = recent.flatMap(({ rates }) => rates);
  const readings = [...last.readings.filter(within(KEPT_MS)), { atMs, figures: figuresOf(live, recentRates) }];
  return { nodes, readings, recent };
}
