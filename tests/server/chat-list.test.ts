// The server stores up to 32 of a user's chats in no order and the rest sorted. A reader must see one list.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { pluck, range, sharedScene, type User } from "./support/index.js";

const scene = sharedScene();
const CHATS = 80;

/** Makes changes to one user's chats, and keeps the list that they should lead to. */
class ChatList {
  /** Most recent first. */
  expected: string[] = [];
  /** The chats that have gone to the top since the last page was read. */
  private readonly moved = new Set<string>();

  constructor(private readonly user: User) {}

  async createGroup(): Promise<void> {
    this.moveToTop(await scene.group(["owner", this.user]));
  }

  async receive(chat: string): Promise<void> {
    const [kind, peer] = chat.split(":");
    if (kind === "group") await scene.admin.send(chat, "hi", { as: "owner" });
    else await scene.admin.send(this.user.chat, "hi", { as: peer });
    this.moveToTop(chat);
  }

  async leave(chat: string): Promise<void> {
    await this.user.must("group.remove", { chat, members: [this.user.name] });
    this.expected = this.expected.filter((other) => other !== chat);
  }

  async join(chat: string): Promise<void> {
    await scene.admin.must("group.add", { chat, members: [this.user.name] });
    this.moveToTop(chat);
  }

  /** In one frame, so that one commit holds both. */
  async leaveAndJoin(chat: string): Promise<void> {
    const admin = await scene.admin.connect();
    admin.send(
      ["group.remove", "group.add"].map((type) => ({ type, id: randomUUID(), chat, members: [this.user.name] })),
    );
    await admin.until(() => admin.answers.length === 2);
    admin.close();
    expect(pluck(admin.answers, "type")).toEqual(["ok", "ok"]);
    this.moveToTop(chat);
  }

  /** Checks each page. A chat that `betweenPages` moves to the top is on none of the later ones. */
  async expectPages(limit: number, betweenPages?: (unlisted: string[]) => Promise<void>): Promise<void> {
    let unlisted = this.expected;
    let page: string | undefined;
    do {
      const { chats, next } = await this.user.must("chats", { limit, page });
      expect(pluck(chats, "chat")).toEqual(unlisted.slice(0, limit));
      unlisted = unlisted.slice(limit);
      page = next;
      this.moved.clear();
      await betweenPages?.(unlisted);
      unlisted = unlisted.filter((chat) => this.expected.includes(chat) && !this.moved.has(chat));
    } while (page);
    expect(unlisted).toEqual([]);
  }

  private moveToTop(chat: string): void {
    this.expected = [chat, ...this.expected.filter((other) => other !== chat)];
    this.moved.add(chat);
  }
}

const groupsIn = (chats: string[]) => chats.filter((chat) => chat.startsWith("group:"));
const everyNth = (step: number, chats: string[]) => chats.filter((_, index) => index % step === 0);

test("80 chats page in order while messages arrive and the user leaves and rejoins groups", async () => {
  const list = new ChatList(scene.users("alice")[0]);
  for (const n of range(1, CHATS)) await (n % 4 === 0 ? list.receive(`user:peer${n}`) : list.createGroup());
  for (const limit of [7, 32, 33, CHATS, 100]) await list.expectPages(limit);

  // This interleaves the first 32 chats with the others.
  for (const chat of everyNth(3, list.expected)) await list.receive(chat);
  await list.expectPages(7);

  // Leaving makes room among the 32, which sorted chats take with their next message.
  const left = everyNth(3, groupsIn(list.expected));
  for (const chat of left) await list.leave(chat);
  await list.expectPages(7);
  for (const chat of everyNth(5, list.expected)) await list.receive(chat);
  await list.expectPages(7);
  for (const chat of left) await list.join(chat);
  for (const chat of everyNth(7, groupsIn(list.expected))) await list.leaveAndJoin(chat);
  await list.expectPages(7);

  await list.expectPages(7, async (unlisted) => {
    const [next, oldest] = [groupsIn(unlisted)[0], unlisted.at(-1)];
    await list.receive(list.expected[3]);
    if (oldest) await list.receive(oldest);
    if (!next) return;
    await list.leave(next);
    await list.join(next);
  });

  await scene.crash();
  expect(list.expected).toHaveLength(CHATS);
  for (const limit of [1, 100]) await list.expectPages(limit);
});
