import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { httpCall } from "./http.js";
import { REPO_ROOT } from "./process.js";
import type { Server } from "./server.js";
import { waitFor } from "./wait.js";

/** A server needs these for the functions below. */
export const METRICS_ARGS = ["--metrics-listen", "127.0.0.1:0"];

export async function metricsUrl(server: Server): Promise<string> {
  return (await server.process.waitForOutput("stdout", /^Metrics are at (\S+)\n/m))[1]!;
}

/** The value of each series, under its name as the page has it: `bida_byes_total{code="idle"}`. */
export async function scrape(server: Server): Promise<Record<string, number>> {
  const { text } = await httpCall(await metricsUrl(server));
  return Object.fromEntries([...text.matchAll(/^([^#\s]+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));
}

/** Waits until the series has that value, or one that passes that test. */
export async function waitForMetric(
  server: Server,
  series: string,
  wanted: number | ((value: number) => boolean),
): Promise<void> {
  let value: number | undefined;
  const probe = async () => {
    value = (await scrape(server))[series];
    return value !== undefined && (typeof wanted === "number" ? value === wanted : wanted(value));
  };
  await waitFor(probe, { what: () => `${series} to be ${String(wanted)}, not ${value}` });
}

/** Throws what `promtool check metrics` finds wrong with the page. scripts/test unpacks that tool into build/tools. */
export function checkWithPromtool(page: string): void {
  const PATH = process.env.PATH + delimiter + join(REPO_ROOT, "build/tools");
  execFileSync("promtool", ["check", "metrics"], { input: page, env: { PATH }, stdio: "pipe" });
}
