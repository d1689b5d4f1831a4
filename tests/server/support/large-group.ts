import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { Frame, Server } from "../../harness/index.js";
import type { Scene } from "./scene.js";
import type { User } from "./user.js";
import { pluck, range } from "./values.js";

/** A group that grows past this many members becomes large. */
export const SMALL_GROUP_MEMBERS = 2000;
/** The most users that one request may name. */
export const REQUEST_MEMBERS = 2000;
/** By this many, a `largeGroup` is over the threshold, so that it stays there when a few members leave. */
export const SURPLUS_MEMBERS = 10;

/** A member who is there to fill a group. Their ids sort as their numbers do. */
export const extra = (n: number) => `extra${String(n).padStart(7, "0")}`;
export const extras = (first: number, last: number) => range(first, last).map(extra);

/** Adds or removes the extras from `first` to `last`, in as few requests as it takes. */
export async function moveExtras(server: Server, type: string, chat: string, first: number, last: number) {
  for (let from = first; from <= last; from += REQUEST_MEMBERS) {
    await server.admin(type, { chat, members: extras(from, Math.min(from + REQUEST_MEMBERS - 1, last)) });
  }
}

/** A large group of these users and of extras, which the first user owns. Each inbox gets two `members` events. */
export async function largeGroup(scene: Scene, users: User[], fields?: object): Promise<string> {
  const founders = SMALL_GROUP_MEMBERS - users.length;
  const chat = await scene.group([...users, ...extras(1, founders)], fields);
  await moveExtras(scene.server, "group.add", chat, founders + 1, founders + SURPLUS_MEMBERS);
  return chat;
}

/** Makes the requests in order with an admin's token, pipelined on one WebSocket, and returns their answers. */
export async function askAll(server: Server, requests: Frame[]): Promise<Frame[]> {
  const connection = await server.connect("admin", { token: server.token("admin", { admin: true }) });
  for (const request of requests) connection.send({ id: randomUUID(), ...request });
  await connection.until(() => connection.answers.length === requests.length);
  connection.close();
  return connection.answers;
}

/** What the admin's `trace` says of one recipient of the message with that `ok`. It forwards nothing to them. */
export async function traceTo(scene: Scene, sender: User, sent: Frame, recipient: User): Promise<any> {
  return (await scene.admin.must("trace", { from: sender.name, id: sent.id, user: recipient.name })).recipients[0];
}

export const withoutFillers = (events: Frame[]) => events.filter((event) => event.type !== "filler");

/** "message 3", "group": each event's type, and its `seq` if it has one. */
export const outline = (events: Frame[]) => events.map(({ type, seq }) => (seq ? `${type} ${seq}` : type));

/** The user's events after `pos`, without fillers. A hole anywhere in the inbox fails the test. */
export async function eventsAfter(user: User, pos: number): Promise<Frame[]> {
  const inbox = await user.inbox();
  expect(pluck(inbox, "pos")).toEqual(range(1, inbox.length));
  return withoutFillers(inbox.slice(pos));
}
