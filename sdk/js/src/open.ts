import type { Client, Options } from "./api.js";
import type { Entry } from "./storage/storage.js";
// A bundler lays the modules out in the order of these imports, and this one compresses 1% better than the alphabet's.
import { Presenter } from "./view/presenter.js";
import { metaIn, readResident } from "./storage/read.js";
import { settingsOf, type Platform } from "./engine/settings.js";
import { upgradeRecords } from "./storage/upgrade.js";
import { Session } from "./view/session.js";
import { BidaError, storageError } from "./errors.js";
import { Replica } from "./view/replica.js";
import { Shown } from "./view/shown.js";
import { SharedStorage } from "./tabs/shared-storage.js";
import { sharedSaves } from "./tabs/saves.js";
import { LocalFiles } from "./view/local-files.js";
import { makeClient } from "./view/client.js";

function checkOwner(records: readonly Entry[], user: string): void {
  const meta = metaIn(records);
  if (meta && meta.user !== user) {
    const [owner, opener] = [meta.user, user].map((id) => JSON.stringify(id));
    throw new BidaError("wrong_user", `This storage belongs to ${owner}. Give ${opener} a storage of their own.`);
  }
}

export async function openClient(options: Options, platform: Platform): Promise<Client> {
  const settings = settingsOf(options, platform);
  const isShared = !!settings.storage.sharedName;
  if (isShared) {
    settings.storage = new SharedStorage(settings.storage);
    settings.saves = sharedSaves(settings.storage);
  }
  const { storage, user } = settings;
  await storage.open().catch((error: unknown) => {
    throw storageError(error);
  });
  try {
    let records = await readResident(storage);
    checkOwner(records, user);
    // Of several tabs, only the one that leads may do this.
    if (!isShared) records = await upgradeRecords(storage, records);
    const { onMessage } = options;
    if (onMessage) settings.onMessage = (message) => onMessage(message, client);
    const replica = new Replica(settings);
    const presenter = new Presenter(replica);
    const locals = new LocalFiles(replica.resident);
    const session = new Session(replica, records);
    const client = makeClient(
      { replica, session, presenter, locals, shown: new Shown(replica, session, presenter) },
      platform.onWakeUps,
    );
    return client;
  } catch (error) {
    await storage.close().catch(() => {});
    throw storageError(error);
  }
}
