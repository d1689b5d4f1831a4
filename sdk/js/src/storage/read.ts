import { RESIDENT_PREFIXES } from "../core/resident.js";
import type { Entry, Storage } from "./storage.js";

const SCAN_PAGE_RECORDS = 256;

export async function readResident(storage: Storage): Promise<Entry[]> {
  return (await Promise.all(RESIDENT_PREFIXES.map((prefix) => storage.scan({ prefix })))).flat();
}

/** Every record under a prefix, holding only a page of them at a time. */
export async function* readAll(storage: Storage, prefix: string, after?: string): AsyncGenerator<Entry> {
  for (;;) {
    const page = await storage.scan({ prefix, after, limit: SCAN_PAGE_RECORDS });
    yield* page;
    if (page.length < SCAN_PAGE_RECORDS) return;
    after = page.at(-1)?.[0];
  }
}
