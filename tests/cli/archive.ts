// For the tests of `bida import` and `bida export`.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { runBida, type Exit, type Server } from "../harness/index.js";
import { eventsOf, testDir } from "./support.js";

export const T0 = Date.UTC(2024, 0, 2, 3, 4, 5);

export const adminEnv = (server: Server) => ({
  BIDA_URL: server.wsUrl,
  BIDA_TOKEN: server.token("admin", { admin: true }),
});

export const asAdmin = (server: Server, args: string[], input?: string) =>
  runBida(args, { env: adminEnv(server), input, timeoutMs: 90_000 });

export async function succeeds(run: Promise<Exit>): Promise<Exit> {
  const exit = await run;
  expect(exit.code, exit.stderr).toBe(0);
  return exit;
}

/** A line for group:team, a second later for each step of `id`. */
export const message = (id: number, fields: object = {}) => ({
  type: "message",
  chat: "group:team",
  id,
  from: "alice",
  at: T0 + id * 1000,
  text: `text ${id}`,
  ...fields,
});

/** Strings go as they are. */
export const jsonLines = (lines: (object | string)[]) =>
  lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line)) + "\n").join("");

/** A new folder with these files in it. */
export function folderWith(files: Record<string, string | Uint8Array>): string {
  const dir = testDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

export const inputFile = (lines: (object | string)[], others: Record<string, string | Uint8Array> = {}) =>
  join(folderWith({ "chat.jsonl": jsonLines(lines), ...others }), "chat.jsonl");

export async function exportFrom(server: Server, ...flags: string[]) {
  const path = join(testDir(), "chat.jsonl");
  await succeeds(asAdmin(server, ["export", path, ...flags]));
  return { path, lines: eventsOf(readFileSync(path, "utf8")) };
}

/** All that `user` sees of a chat, or without one all of a group. */
export async function wholeHistory(server: Server, chat: string, user?: string): Promise<any[]> {
  const messages: any[] = [];
  for (let more = true; more;) {
    const page = await server.admin("history", { as: user, chat, after: messages.at(-1)?.seq ?? 0, limit: 1000 });
    messages.push(...page.messages);
    more = page.more;
  }
  return messages;
}

/** What a user's devices would load, without what an export does not carry. Files stand there by their checksums. */
export async function viewOf(server: Server, user: string) {
  const bytesOf = async (file?: string) => {
    if (!file) return undefined;
    await server.admin("file.link", { as: user, file });
    const { headers } = await server.http(`/v1/files/${file}`, { method: "HEAD", token: adminEnv(server).BIDA_TOKEN });
    expect(headers["bida-sha256"]).toBeDefined();
    return `${headers["content-type"]} ${headers["bida-sha256"]}`;
  };
  const [profile] = (await server.admin("profiles", { as: user, users: [user] })).profiles;
  if (profile.avatar?.startsWith("/v1/files/")) profile.avatar = await bytesOf(profile.avatar.split("/").at(-1));

  const chats: Record<string, unknown> = {};
  for (const entry of (await server.admin("chats", { as: user })).chats) {
    for (const field of ["lastPos", "readSeq", "unread", "last", "mentions", "firstMention"]) delete entry[field];
    const messages = await wholeHistory(server, entry.chat, user);
    for (const file of messages.flatMap((each) => each.files ?? [])) {
      Object.assign(file, { file: await bytesOf(file.file), preview: await bytesOf(file.preview) });
    }
    const { members } = await server.admin("members", { as: user, chat: entry.chat });
    chats[entry.chat] = { ...entry, messages, members: members.map((member: any) => [member.user, member.role]) };
  }
  const [{ banned }] = (await server.admin("users", { prefix: user })).users;
  return { profile, banned, blocks: (await server.admin("blocks", { as: user })).users, chats };
}

export const PEOPLE = ["alice", "bob", "carol", "dave", "mallory"];

/** Gives PEOPLE a past that has one of everything, but for files. */
export async function liveALittle(server: Server): Promise<void> {
  const as = (user: string, type: string, fields: object) => server.admin(type, { as: user, ...fields });
  const chat = "group:team";
  await as("alice", "profile.set", { name: "Alice 爱", avatar: "https://example.com/a.png", data: { n: 1 } });
  const members = ["bob", "dave", "mallory"];
  await server.admin("group.create", { group: "team", name: "Team", data: { a: [1] }, owner: "alice", members });
  await as("alice", "send", { chat, text: "before carol" });
  await as("dave", "send", { chat, text: "by dave, who leaves", data: { deep: { x: null } } });
  await as("dave", "react", { chat, seq: 1, emoji: "👍", on: true });
  await as("bob", "react", { chat, seq: 1, emoji: "👍", on: true });
  await as("bob", "react", { chat, seq: 2, emoji: "🎉", on: true });
  await as("dave", "group.remove", { chat, members: ["dave"] });
  await server.admin("group.add", { chat, members: ["carol"] });
  await as("bob", "send", { chat, text: "first try", replyTo: 1 });
  for (const text of ["second try", "third try, @carol"])
    await as("bob", "edit", { chat, seq: 3, text, mentions: ["carol"] });
  await as("mallory", "send", { chat, text: "taken back" });
  await as("mallory", "recall", { chat, seq: 4 });
  await server.admin("send", { chat, text: "a notice\n\u001b[2J", system: true });
  await as("bob", "send", { chat, text: "half a repl", streaming: true });
  await as("bob", "edit", { chat, seq: 6, text: "half a reply", interrupted: true });
  for (const seq of [5, 1, 3]) await server.admin("pin", { chat, seq, on: true });
  await server.admin("group.role", { chat, user: "bob", role: "moderator" });
  await server.admin("keep", { chat, forMs: 86_400_000 });
  await as("mallory", "mute", { chat, on: true });

  await server.admin("group.create", { group: "news", members: PEOPLE, history: "all", writers: "none" });
  await server.admin("send", { chat: "group:news", text: "old news" });
  await server.admin("send", { chat: "group:news", text: "news" });
  await as("carol", "clear", { chat: "group:news", seq: 1 });
  await server.admin("group.create", { group: "quiet", members: ["carol"] });

  await as("alice", "send", { chat: "user:mallory", text: "hello" });
  await as("mallory", "send", { chat: "user:alice", text: "something rude" });
  await as("mallory", "send", { chat: "user:alice", text: "and more" });
  await as("mallory", "pin", { chat: "user:alice", seq: 1, on: true });
  await as("mallory", "mute", { chat: "user:alice", on: true });
  await as("alice", "clear", { chat: "user:mallory", seq: 2 });
  await as("alice", "block", { user: "mallory", on: true });
  await as("mallory", "block", { user: "alice", on: true });
  await as("bob", "send", { chat: "user:bob", text: "a note to myself" });
  await as("carol", "send", { chat: "user:dave", text: "cleared off one list" });
  await as("dave", "clear", { chat: "user:carol", seq: 1 });
  await server.admin("user.ban", { user: "mallory", on: true });
}

export async function expectSameViews(original: Server, copy: Server, users = PEOPLE): Promise<void> {
  for (const user of users) expect(await viewOf(copy, user), user).toEqual(await viewOf(original, user));
}
