import { expect, test } from "vitest";
import { quantileOf } from "../src/admin/overview/histogram";
import { ceilingOf, runsOf } from "../src/admin/overview/plot";
import { problemsOf } from "../src/admin/overview/problems";
import { advance, KEPT_MS, NO_OVERVIEW } from "../src/admin/overview/readings";
import { situationOf, stepsOf } from "../src/admin/trace/steps";

type Answer = Parameters<typeof advance>[1];

/** A node's figures at `seconds`. Node "a" is the one that answers. */
function node(name: string, seconds: number, messages: number, metrics: Record<string, number> = {}) {
  return { node: name, at: seconds * 1000, self: name === "a", metrics: { bida_messages_total: messages, ...metrics } };
}

function follow(...answers: Answer[]) {
  return answers.reduce(advance, NO_OVERVIEW);
}

function messageRates(...answers: Answer[]) {
  return follow(...answers).readings.map(({ figures }) => figures.messages);
}

function latencies(upTo1Ms: number, upTo5Ms: number, all: number) {
  const bucket = (bound: string) => `bida_commit_latency_seconds_bucket{le="${bound}"}`;
  return { [bucket("+Inf")]: all, [bucket("0.005")]: upTo5Ms, [bucket("0.001")]: upTo1Ms };
}

test("a rate is unknown at first and after a long pause, and is the rise per second otherwise", () => {
  const answers = [node("a", 0, 100), node("a", 2, 120), node("a", 60, 900), node("a", 62, 900)].map((one) => [one]);
  expect(messageRates(...answers)).toEqual([undefined, 10, undefined, 0]);
});

test("a restarted node counts from zero, also if its counter has passed the old value", () => {
  expect(messageRates([node("a", 0, 500)], [node("a", 2, 8)])).toEqual([undefined, 4]);
  const startedAt = (seconds: number) => ({ process_start_time_seconds: seconds });
  expect(messageRates([node("a", 0, 6, startedAt(-9))], [node("a", 2, 8, startedAt(1))])).toEqual([undefined, 4]);
});

test("a node that reports less often keeps its rate in between, and its older figures are no restart", () => {
  const rates = messageRates(
    [node("a", 10, 0), node("b", 7, 1000)],
    [node("a", 12, 2), node("b", 12, 1100)],
    [node("a", 14, 4), node("b", 12, 1100)],
    [node("a", 16, 6), node("b", 11, 1080)],
  );
  expect(rates).toEqual([undefined, 21, 21, 21]);
});

test("a silent node is named as a problem and left out of the figures, until it is back", () => {
  const sockets = { bida_connections: 7 };
  const answers = [
    [node("a", 0, 0, sockets), node("b", 0, 0, sockets)],
    [node("a", 10, 0, sockets), node("b", 5, 50, sockets)],
    [node("a", 22, 0, sockets), node("b", 5, 50, sockets)],
  ];
  expect(follow(...answers).nodes.map(problemsOf)).toEqual([[], ["silent"]]);
  const { readings } = follow(...answers, [node("a", 30, 0, sockets), node("b", 30, 900, sockets)]);
  expect(readings.map(({ figures }) => figures.webSockets)).toEqual([14, 14, 7, 14]);
  expect(readings.map(({ figures }) => figures.messages)).toEqual([undefined, 10, 0, 0]);
});

test("the webhook backlog, which every node repeats, counts once", () => {
  const backlog = { bida_webhook_backlog: 40 };
  expect(follow([node("a", 0, 0, backlog), node("b", 0, 0, backlog)]).readings[0]?.figures.webhooks).toBe(40);
});

test("percentiles are of recent samples alone, and old readings are dropped", () => {
  const answers = Array.from({ length: 40 }, (_, poll) => {
    return [node("a", poll * 10, 0, poll === 0 ? latencies(0, 0, 9000) : latencies(10, 10, 9010))];
  });
  const medians = follow(...answers.slice(0, 6)).readings.map(({ figures }) => figures.commitMedian);
  expect(medians).toEqual([undefined, 0.0005, 0.0005, 0.0005, 0.0005, undefined]);
  expect(follow(...answers).readings).toHaveLength(KEPT_MS / 10_000 + 1);
});

test("a quantile is interpolated over all nodes' buckets, and stops at the highest bound", () => {
  const quantile = (fraction: number) =>
    quantileOf(fraction, "bida_commit_latency_seconds", [latencies(40, 40, 40), latencies(0, 50, 60)]);
  expect(quantile(0.65)).toBeCloseTo(0.003, 9);
  expect(quantile(0.99)).toBe(0.005);
});

test("a full disk is not also called low", () => {
  const metrics = { bida_disk_low: 1, bida_disk_reserve_reached: 1, 'bida_damaged_reads_total{file=""}': 0 };
  expect(follow([node("a", 0, 0, metrics)]).nodes.map(problemsOf)).toEqual([["diskFull"]]);
});

test("an axis ends at a round number, and a line breaks where figures are missing", () => {
  expect([1, 1.2, 37, 501].map((highest) => ceilingOf(highest, false))).toEqual([1, 2, 50, 1000]);
  const points = [0, 1, undefined, 3, 4, 20].map((x) => (x === undefined ? x : { x, y: 0 }));
  expect(runsOf(points, 5).map((run) => run.map(({ x }) => x))).toEqual([[0, 1], [3, 4], [20]]);
});

test.each([
  [{ away: true }, "away", "done waiting waiting waiting"],
  [{ expired: true }, "expired", "done unknown unknown waiting"],
  [{ unlocated: true }, "unlocated", "done unknown unknown waiting"],
  [{ pos: 3, left: true }, "left", "done done waiting unknown"],
  [{ pos: 3, left: true, delivered: true }, "deliveredLeft", "done done done unknown"],
])("a timeline claims no more than is known of %j", (fields, situation, progress) => {
  const recipient = { user: "bob", delivered: false, read: false, ...fields };
  expect(situationOf(recipient)).toBe(situation);
  expect(stepsOf(recipient, 0).map((step) => step.progress)).toEqual(progress.split(" "));
});
