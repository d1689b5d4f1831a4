import { expect, test } from "vitest";
import { overBothTransports, sharedScene, type User } from "./support/index.js";

const scene = sharedScene();

const OK = ["ok"];
const NO = ["forbidden"];
const HIDDEN = ["not_found"];
const BANNED = ["banned"];
/** Two rules refuse it, and the protocol does not say which comes first. */
const EITHER = [...NO, ...HIDDEN];
/** The protocol is silent. */
const OPEN = undefined;

type Row = [name: string, type: string, fields: (me: User) => object, ...verdicts: (string[] | undefined)[]];

const reaction = () => ({ seq: 1, emoji: "👍", on: true });
const pinned = () => ({ seq: 1, on: true });
const changedText = () => ({ seq: 1, text: "changed" });

// "blocked" is a member whom the author and the owner have blocked; "banned" is a member too.
const GROUP_ROLES = ["author", "member", "owner", "former", "stranger", "blocked", "banned", "admin"];
// prettier-ignore
const GROUP_RIGHTS: Row[] = [
  //                                                                    author member owner former stranger blocked banned admin
  ["send",          "send",         () => ({ text: "hi" }),               OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["send a notice", "send",         () => ({ text: "hi", system: true }), NO, NO, NO, EITHER, EITHER, NO, BANNED, OK],
  ["send as",       "send",         () => ({ text: "hi", as: "extra" }),  NO, NO, NO, NO,     NO,     NO, BANNED, OK],
  ["edit",          "edit",         changedText,                          OK, NO, NO, HIDDEN, HIDDEN, NO, BANNED, NO],
  ["recall",        "recall",       () => ({ seq: 1 }),                   OK, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["react",         "react",        reaction,                             OK, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OPEN],
  ["pin",           "pin",          pinned,                               NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["read",          "read",         () => ({ seq: 1 }),                   OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, NO],
  ["mute",          "mute",         () => ({ on: true }),                 OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, NO],
  ["see history",   "history",      () => ({}),                           OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["see members",   "members",      () => ({}),                           OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["add",           "group.add",    () => ({ members: ["new"] }),         NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["join",          "group.add",    (me) => ({ members: [me.name] }),     NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["remove",        "group.remove", () => ({ members: ["extra"] }),       NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["leave",         "group.remove", (me) => ({ members: [me.name] }),     OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["take another along", "group.remove", (me) => ({ members: [me.name, "extra"] }),
                                                                          NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["rename",        "group.update", () => ({ name: "New" }),              NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["hand over",     "group.update", () => ({ owner: "extra" }),           NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
];

// A "blocked" author has been blocked by the recipient since. A stranger or an admin who names the recipient
// means another chat, which has no messages.
const DIRECT_ROLES = ["author", "recipient", "blocked", "stranger", "banned", "admin"];
// prettier-ignore
const DIRECT_RIGHTS: Row[] = [
  //                                                               author recipient blocked stranger banned admin
  ["send",          "send",    () => ({ text: "hi" }),               OK, OK, NO, OK,     BANNED, OK],
  ["send a notice", "send",    () => ({ text: "hi", system: true }), NO, NO, NO, NO,     BANNED, OK],
  ["edit",          "edit",    changedText,                          OK, NO, NO, HIDDEN, BANNED, HIDDEN],
  ["recall",        "recall",  () => ({ seq: 1 }),                   OK, NO, OK, HIDDEN, BANNED, HIDDEN],
  ["react",         "react",   reaction,                             OK, OK, NO, HIDDEN, BANNED, HIDDEN],
  ["pin",           "pin",     pinned,                               OK, OK, NO, HIDDEN, BANNED, HIDDEN],
  ["read",          "read",    () => ({ seq: 1 }),                   OK, OK, OK, OPEN,   BANNED, OPEN],
  ["see history",   "history", () => ({}),                           OK, OK, OK, OK,     BANNED, OK],
];

/** A group in which the author has sent message 1, and someone in that role. */
async function inGroup(role: string) {
  const [owner, author, other] = scene.users("owner", "author", role);
  const chat = await scene.group([owner, author, "extra", ...(role === "stranger" ? [] : [other])]);
  await author.send(chat, "m1");
  if (role === "former") await owner.must("group.remove", { chat, members: [other.name] });
  if (role === "banned") await scene.admin.must("user.ban", { user: other.name, on: true });
  if (role === "blocked") for (const user of [owner, author]) await user.must("block", { user: other.name, on: true });
  return { chat, witness: owner, actor: { owner, author, admin: scene.admin }[role] ?? other };
}

/** A direct chat in which the author has sent message 1, and someone in that role. */
async function inDirectChat(role: string) {
  const [author, recipient, stranger] = scene.users("author", "recipient", "stranger");
  await author.send(recipient.chat, "m1");
  if (role === "banned") await scene.admin.must("user.ban", { user: author.name, on: true });
  if (role === "blocked") await recipient.must("block", { user: author.name, on: true });
  const actor = { recipient, stranger, admin: scene.admin }[role] ?? author;
  return { chat: role === "recipient" ? author.chat : recipient.chat, witness: recipient, actor };
}

function testRights(place: string, roles: string[], rows: Row[], setUp: typeof inGroup) {
  test.each(rows)(`in ${place}, who may %s`, async (_, type, fieldsFor, ...verdicts) => {
    expect(verdicts).toHaveLength(roles.length);
    const checks = roles.map(async (role, column) => {
      if (!verdicts[column]) return;
      const { chat, witness, actor } = await setUp(role);
      const head = await witness.head();
      const verdict = await actor.verdict(type, { chat, ...fieldsFor(actor) });
      expect(verdicts[column], role).toContain(verdict);
      if (verdict !== "ok") expect(await witness.head(), `a refusal for ${role} made an event`).toBe(head);
    });
    await Promise.all(checks);
  });
}

overBothTransports(scene, () => {
  testRights("a group", GROUP_ROLES, GROUP_RIGHTS, inGroup);
  testRights("a direct chat", DIRECT_ROLES, DIRECT_RIGHTS, inDirectChat);

  test.each([
    ["user.ban", { on: true }],
    ["user.delete", {}],
  ])("%s is for admins, not for a group's owner or the user themselves", async (type, fields) => {
    const [owner, member] = scene.users("owner", "member");
    await scene.group([owner, member]);
    const request = { user: member.name, ...fields };
    for (const actor of [owner, member]) expect(await actor.verdict(type, request)).toBe("forbidden");
    expect(await member.inbox()).toHaveLength(1);
    expect(await scene.admin.verdict(type, request)).toBe("ok");
  });
});
