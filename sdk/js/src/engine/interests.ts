import { streamKey, type Interest, type StreamRef } from "./port.js";

/** A tab that is closed cannot say so. The tabs that spoke last are the ones remembered. */
const MAX_CLIENTS = 64;

/** What all the clients of one engine are showing. */
export class Interests {
  /** For each chat, the most messages that any client has asked for. */
  chats: ReadonlyMap<string, number> = new Map();
  /** The newest first. */
  users: string[] = [];
  /** The newest last. */
  profiles: string[] = [];
  streams: ReadonlyMap<string, StreamRef> = new Map();
  blocks = false;
  #byClient: [string, Interest][] = [];

  set(client: string, interest: Interest | undefined): void {
    const others = this.#byClient.filter(([other]) => other !== client).slice(0, MAX_CLIENTS - 1);
    this.#byClient = interest ? [[client, interest], ...others] : others;
    const all = this.#byClient.map(([, each]) => each);
    this.chats = new Map(all.flatMap(({ chats }) => chats).sort(([, a], [, b]) => a - b));
    this.users = [...new Set(all.flatMap(({ users }) => users))];
    this.profiles = [...new Set([...all].reverse().flatMap(({ profiles }) => profiles))];
    this.streams = new Map(all.flatMap(({ streams }) => streams).map((stream) => [streamKey(stream), stream]));
    this.blocks = all.some(({ blocks }) => blocks);
  }
}
