import { expect } from "vitest";
import type { Scene } from "./scene.js";
import type { Caller } from "./search.js";
import type { User } from "./user.js";

/** The items of all pages of one of staff's lists. */
export async function listAll(caller: Caller, type: string, fields: { limit?: number; [field: string]: unknown } = {}) {
  const { limit = 1000 } = fields;
  const items: any[] = [];
  let page: string | undefined;
  do {
    const answer = await caller.must(type, { ...fields, limit, page });
    const pageItems = answer[type === "user.chats" ? "chats" : type];
    expect(pageItems.length).toBeLessThanOrEqual(limit);
    if (page !== undefined) expect(answer.next, "a page that leads to itself").not.toBe(page);
    items.push(...pageItems);
    page = answer.next;
  } while (page !== undefined);
  return items;
}

export const groupIdOf = (chat: string) => chat.slice("group:".length);

/** The group's entry in `groups`, if it has one. */
export async function listedGroup(scene: Scene, chat: string): Promise<any> {
  return (await listAll(scene.admin, "groups", { prefix: groupIdOf(chat) })).find((group) => group.chat === chat);
}

export async function reportsBy(scene: Scene, reporter: User): Promise<any[]> {
  return (await listAll(scene.admin, "reports")).filter(({ by }) => by === reporter.name);
}

/** The audit log's records of one support token, newest first. An admin reads them, which adds none. */
export async function auditOf(scene: Scene, support: User): Promise<any[]> {
  return (await listAll(scene.admin, "audit")).filter(({ by }) => by === support.name);
}
