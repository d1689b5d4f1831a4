import { RESIDENT_PREFIXES } from "../core/resident.js";
import type { Entry, Storage } from "./storage.js";

export async function readResident(storage: Storage): Promise<Entry[]> {
  return (await Promise.all(RESIDENT_PREFIXES.map((prefix) => storage.scan({ prefix })))).flat();
}
