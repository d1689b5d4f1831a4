/** Follows each node from one answer of `overview` to the next, and turns its counters into rates. */

import type { Metrics, NodeFigures } from "../api/protocol";

/** Other nodes store their figures every 5 s. One that has missed three times is silent, and a longer gap gives no rate. */
export const SILENCE_MS = 16_000;
const STARTED = "process_start_time_seconds";
const COUNTER = /_(total|bucket)(\{|$)/;

export interface NodeState extends Omit<NodeFigures, "metrics"> {
  metrics: Metrics;
  /** How fast each counter rose, per second, between the node's last two reports. Empty until there are two. */
  rates: Metrics;
  isSilent: boolean;
}

function ratesBetween(earlier: NodeState, later: NodeFigures): Metrics {
  const elapsedMs = later.at - earlier.at;
  if (elapsedMs > SILENCE_MS) return {};
  const counters = Object.keys(later.metrics).filter((series) => COUNTER.test(series));
  const riseOf = (series: string, from: Metrics) => (later.metrics[series] ?? 0) - (from[series] ?? 0);
  const hasRestarted =
    later.metrics[STARTED] !== earlier.metrics[STARTED] ||
    counters.some((series) => riseOf(series, earlier.metrics) < 0);
  // A new process counts from zero.
  const base = hasRestarted ? {} : earlier.metrics;
  return Object.fromEntries(counters.map((series) => [series, (riseOf(series, base) * 1000) / elapsedMs]));
}

/** The time of an answer, by the clock of the node that gave it. */
export function timeOf(reports: Pick<NodeFigures, "at" | "self">[]): number {
  return reports.find(({ self }) => self)?.at ?? Math.max(...reports.map(({ at }) => at));
}

export function followNodes(known: NodeState[], reports: NodeFigures[]): NodeState[] {
  const nowMs = timeOf(reports);
  return reports.map((report) => {
    const last = known.find(({ node }) => node === report.node);
    // Behind a load balancer, a node's stored figures can be older than those that it last gave itself.
    const isNews = !last || report.at > last.at || report.at < last.at - SILENCE_MS;
    const rates = last && report.at > last.at ? ratesBetween(last, report) : {};
    const state = isNews ? { ...report, rates } : last;
    return { ...state, self: report.self, isSilent: nowMs - state.at > SILENCE_MS };
  });
}
