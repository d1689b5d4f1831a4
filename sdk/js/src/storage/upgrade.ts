/** Brings the records of format 1 up to date. A storage upgrades its own layout when it opens. */

import { Draft } from "../core/draft.js";
import { putInQueue } from "../core/queue.js";
import {
  chatKey,
  CHATS,
  editsKey,
  isUnanswered,
  MESSAGES,
  messagesPrefix,
  numberIn,
  OUTBOX,
  QUEUE,
  type QueueRecord,
} from "../core/records.js";
import { Resident } from "../core/resident.js";
import type { StoredMessage } from "../protocol.js";
import { UPGRADE_PAGE_RECORDS } from "../tuning.js";
import { metaIn, readResident } from "./read.js";
import { FORMAT_VERSION, type Entry, type Storage } from "./storage.js";

/** Takes the resident records as stored, and returns them as they are afterwards. After a crash it can be run again. */
export async function upgradeRecords(storage: Storage, records: Entry[]): Promise<Entry[]> {
  const meta = metaIn(records);
  if (!meta || meta.format) return records;
  const resident = new Resident(meta.user);
  resident.replaceAll(records);
  const hasHandler = await splitQueue(storage, resident);
  const draft = new Draft(resident);
  for (const { request } of resident.list(OUTBOX).filter(isUnanswered)) {
    if (request.type === "edit") draft.put(editsKey(request), [...(draft.get(editsKey(request)) ?? []), request.id]);
  }
  // The SDK that wrote format 1 skipped `updated` events, so entries, members and some messages may be out of date.
  const stalePrefixes = await prefixesWithStaleMessages(storage);
  for (const record of resident.list(CHATS)) {
    const staleMessages = stalePrefixes.has(messagesPrefix(record.chat));
    draft.put(chatKey(record.chat), { ...record, staleMessages, membersLoaded: false });
  }
  draft.updateMeta({ format: FORMAT_VERSION, hasHandler, reload: {} });
  await storage.write(draft.changes());
  return readResident(storage);
}

/** An edit left a message's `mentions` and `streaming` as they were, and a stream's timeout went unnoticed. */
async function prefixesWithStaleMessages(storage: Storage): Promise<Set<string>> {
  const prefixes = new Set<string>();
  let after: string | undefined;
  do {
    const page = await storage.scan({ prefix: MESSAGES, after, limit: UPGRADE_PAGE_RECORDS });
    for (const [key, { rev, streaming }] of page as [string, StoredMessage][]) {
      if (streaming || rev !== undefined) prefixes.add(key.slice(0, key.lastIndexOf("/") + 1));
    }
    after = page.at(-1)?.[0];
  } while (after);
  return prefixes;
}

/** Format 1 kept each waiting message's content in its place in the queue. Returns whether there were any. */
async function splitQueue(storage: Storage, resident: Resident): Promise<boolean> {
  let after: string | undefined;
  for (;;) {
    const page = await storage.scan({ prefix: QUEUE, after, limit: UPGRADE_PAGE_RECORDS });
    if (!page.length) return after !== undefined;
    const draft = new Draft(resident);
    for (const [key, message] of page) putInQueue(draft, numberIn(key), message as QueueRecord);
    await storage.write(draft.changes());
    after = page.at(-1)?.[0];
  }
}
