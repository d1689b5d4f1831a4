/** One user or group by its id. The lists are in the order of ids, so it is the first with that prefix, if it exists. */

import { groupIdOf } from "../chat/chat-ref";
import type { ListedGroup, ListedUser } from "./protocol";
import { query } from "./requests";

async function firstOf<Answer extends { next?: string }, Item>(
  load: (page?: string) => Promise<Answer>,
  itemsOf: (answer: Answer) => Item[],
): Promise<Item | undefined> {
  let answer = await load();
  while (itemsOf(answer).length === 0 && answer.next !== undefined) answer = await load(answer.next);
  return itemsOf(answer)[0];
}

export async function findUser(user: string, signal: AbortSignal): Promise<ListedUser | undefined> {
  const load = (page?: string) => query("users", { prefix: user, limit: 1, page }, signal);
  const first = await firstOf(load, ({ users }) => users);
  return first?.user === user ? first : undefined;
}

export async function findGroup(chat: string, signal: AbortSignal): Promise<ListedGroup | undefined> {
  const load = (page?: string) => query("groups", { prefix: groupIdOf(chat), limit: 1, page }, signal);
  const first = await firstOf(load, ({ groups }) => groups);
  return first?.chat === chat ? first : undefined;
}
