import { META, type Meta } from "../core/records.js";
import { RESIDENT_PREFIXES } from "../core/resident.js";
import type { Entry, Storage } from "./storage.js";

export function metaIn(records: readonly Entry[]): Meta | undefined {
  return records.find(([key]) => key === META)?.[1] as Meta | undefined;
}

export async function readResident(storage: Storage): Promise<Entry[]> {
  return (await Promise.all(RESIDENT_PREFIXES.map((prefix) => storage.scan({ prefix })))).flat();
}
