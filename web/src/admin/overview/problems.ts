import type { NodeState } from "./nodes";

const SEARCH_LAG_SECONDS = 60;
const SOCKETS_IN_USE = 0.8;

export type Problem =
  "silent" | "storeDown" | "damaged" | "diskFull" | "diskLow" | "compaction" | "nats" | "searchLag" | "sockets";

/** Those with which users cannot send, or read. */
export const SEVERE: Problem[] = ["storeDown", "damaged", "diskFull"];

/** The alerts of docs/configuration.md that one report is enough to tell. */
export function problemsOf({ metrics, isSilent }: NodeState): Problem[] {
  if (isSilent) return ["silent"];
  const { bida_sockets: sockets = 0, bida_sockets_limit: socketLimit = Infinity } = metrics;
  const isDiskFull = metrics.bida_disk_reserve_reached === 1;
  const found: [Problem, boolean][] = [
    ["storeDown", metrics.bida_store_up === 0],
    ["damaged", Object.entries(metrics).some(([name, reads]) => name.startsWith("bida_damaged_reads_total") && reads)],
    ["diskFull", isDiskFull],
    ["diskLow", metrics.bida_disk_low === 1 && !isDiskFull],
    ["compaction", metrics.bida_compaction_up === 0],
    ["nats", metrics.bida_nats_up === 0],
    ["searchLag", (metrics.bida_search_lag_seconds ?? 0) > SEARCH_LAG_SECONDS],
    ["sockets", sockets / socketLimit > SOCKETS_IN_USE],
  ];
  return found.filter(([, applies]) => applies).map(([problem]) => problem);
}
