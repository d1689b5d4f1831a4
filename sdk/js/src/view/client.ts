import type { Chat, Client, Live, Queued, Status } from "../api.js";
import { checkChat, checkId, checkQuery, checkWrite } from "../core/check.js";
import { BLOCKS, outboxKey } from "../core/records.js";
import { CLOSED } from "../engine/port.js";
import { BidaError } from "../errors.js";
import type { Query, QueryResult, Write } from "../protocol.js";
import { makeChat, type Parts } from "./chat.js";
import { memo } from "./live.js";

const NOBODY: readonly string[] = [];

function cached<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

export function makeClient(parts: Parts): Client {
  const { replica, session, presenter, shown } = parts;
  const { resident, subscriptions } = replica;
  const { newId } = replica.settings;
  const chats = new Map<string, Chat>();
  const presences = new Map<string, Live<boolean | undefined>>();
  const reconnect = () => session.tell({ type: "reconnect" });
  globalThis.addEventListener?.("online", reconnect);

  async function write<Request extends Write>(given: Request): Promise<Queued<Request["type"]>> {
    const request = checkWrite({ ...given, id: given.id ?? newId() }, client.limits);
    return (await session.queue(request, { type: "write", request })) as Queued<Request["type"]>;
  }

  const client: Client = {
    user: replica.settings.user,
    get limits() {
      return resident.meta.limits;
    },
    ...liveValues(parts),

    chat(given) {
      const id = checkChat(given, client.limits);
      return cached(chats, id, () => makeChat(parts, client, id));
    },
    presence(given) {
      const user = checkId("user", given, client.limits);
      const counted = (change: number) => shown.countUserSubscriber(user, change);
      return cached(presences, user, () => subscriptions.live(() => replica.moment.presence.get(user), counted));
    },
    onReset(listener) {
      session.resetListeners.add(listener);
      return () => void session.resetListeners.delete(listener);
    },

    write,
    async createGroup({ group = `~${newId()}`, ...fields }) {
      return { ...(await write({ ...fields, type: "group.create", group })), chat: `group:${group}` };
    },
    block: (user, on = true) => write({ type: "block", user, on }),
    async query<Request extends Query>(request: Request) {
      const query = checkQuery(request, client.limits);
      return (await session.call({ type: "query", query })) as QueryResult<Request["type"]>;
    },
    async retry(id) {
      const record = resident.get(outboxKey(checkId("id", id, client.limits)));
      if (!record) throw new BidaError("not_found", "That write is not in the outbox");
      const request = record.error ? { ...record.request, id: newId() } : record.request;
      return session.queue(request, { type: "retry", id, newId: request.id });
    },
    discard: async (id) => session.discard(checkId("id", id, client.limits)),

    reconnect,
    async close({ wipe = false } = {}) {
      globalThis.removeEventListener?.("online", reconnect);
      presenter.close();
      await session.stop(CLOSED, wipe);
      await session.closeStorage(wipe);
      if (wipe) await replica.inTurn(() => replica.forgetEverything());
    },
  };
  return client;
}

function liveValues(parts: Parts): Pick<Client, "status" | "chats" | "unread" | "blocks" | "outbox"> {
  const { replica, presenter, shown } = parts;
  const { subscriptions } = replica;
  const statusNow = (): Status => {
    const { moment, readError } = replica;
    return readError ? { storageError: readError, ...moment.status } : moment.status;
  };
  const unread = memo(
    () => [presenter.chats()],
    () => presenter.chats().reduce((total, chat) => total + (chat.muted ? 0 : chat.unread), 0),
  );
  return {
    // A status from another tab is a new copy each time, so it is compared by content.
    status: subscriptions.live(memo(() => [JSON.stringify(statusNow())], statusNow)),
    chats: subscriptions.live(presenter.chats),
    unread: subscriptions.live(unread),
    outbox: subscriptions.live(presenter.outbox),
    blocks: subscriptions.live(() => {
      shown.showBlocks();
      return replica.resident.get(BLOCKS) ?? NOBODY;
    }),
  };
}
