import { expect, test } from "vitest";
import { ofType, overBothTransports, setRole, sharedScene, type User } from "./support/index.js";

const scene = sharedScene({ flags: { "--stream-timeout": "10m" } });

const OK = ["ok"];
const NO = ["forbidden"];
const HIDDEN = ["not_found"];
const BANNED = ["banned"];
/** Two rules refuse it, and the protocol does not say which comes first. */
const EITHER = [...NO, ...HIDDEN];
/** The protocol is silent. */
const OPEN = undefined;

type Row = [
  name: string,
  type: string,
  fields: (me: User, witness: User) => object,
  ...verdicts: (string[] | undefined)[],
];

const reaction = () => ({ seq: 1, emoji: "👍", on: true });
const pinned = () => ({ seq: 1, on: true });
const changedText = () => ({ seq: 1, text: "changed" });
const promotion = () => ({ user: "extra", role: "moderator" });

// "blocked" is a member whom the author and the owner have blocked; "banned" is a member too.
const GROUP_ROLES = ["author", "member", "moderator", "owner", "former", "stranger", "blocked", "banned", "admin"];
// prettier-ignore
const GROUP_RIGHTS: Row[] = [
  //                                                          author member moderator owner former stranger blocked banned admin
  ["send",          "send",         () => ({ text: "hi" }),               OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["send a notice", "send",         () => ({ text: "hi", system: true }), NO, NO, NO, NO, EITHER, EITHER, NO, BANNED, OK],
  ["send as",       "send",         () => ({ text: "hi", as: "extra" }),  NO, NO, NO, NO, NO,     NO,     NO, BANNED, OK],
  ["edit",          "edit",         changedText,                          OK, NO, NO, NO, HIDDEN, HIDDEN, NO, BANNED, NO],
  ["stream",        "stream",       changedText,                          OK, NO, NO, NO, HIDDEN, HIDDEN, NO, BANNED, NO],
  ["follow",        "stream.follow", () => ({ seq: 1 }),                  OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["recall",        "recall",       () => ({ seq: 1 }),                   OK, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["react",         "react",        reaction,                             OK, OK, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OPEN],
  ["pin",           "pin",          pinned,                               NO, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["read",          "read",         () => ({ seq: 1 }),                   OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, NO],
  ["clear",         "clear",        () => ({ seq: 1 }),                   OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, NO],
  ["mute",          "mute",         () => ({ on: true }),                 OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, NO],
  ["see history",   "history",      () => ({}),                           OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["search",        "search",       () => ({ text: "m1" }),               OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["see members",   "members",      () => ({}),                           OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["add",           "group.add",    () => ({ members: ["new"] }),         NO, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["join",          "group.add",    (me) => ({ members: [me.name] }),     NO, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["remove",        "group.remove", () => ({ members: ["extra"] }),       NO, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["remove a moderator", "group.remove", () => ({ members: ["deputy"] }), NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["remove the owner", "group.remove", (_, owner) => ({ members: [owner.name] }),
                                                                          NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["leave",         "group.remove", (me) => ({ members: [me.name] }),     OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK],
  ["take another along", "group.remove", (me) => ({ members: [me.name, "extra"] }),
                                                                          NO, NO, OK, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["rename",        "group.update", () => ({ name: "New" }),              NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["hand over",     "group.update", () => ({ owner: "extra" }),           NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["set writers",   "group.update", () => ({ writers: "none" }),          NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["promote",       "group.role",   promotion,                            NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
  ["demote",        "group.role",   () => ({ user: "deputy", role: "member" }),
                                                                          NO, NO, NO, OK, HIDDEN, HIDDEN, NO, BANNED, OK],
];

// Each of these has written message 1 while all members could. The first four are in a group whose writers are now
// "moderators", and the others in one whose writers are "none".
const CHANNEL_ROLES = ["moderators", "none"].flatMap((writers) =>
  ["reader", "moderator", "owner", "admin"].map((role) => `${role} under ${writers}`),
);
// prettier-ignore
const CHANNEL_RIGHTS: Row[] = [
  //                                                  reader moderator owner admin, and the same again
  ["send",           "send",          () => ({ text: "hi" }),           NO, OK, OK, OK,   NO, NO, NO, OK],
  ["begin a stream", "send",          () => ({ streaming: true }),      NO, OK, OK, OK,   NO, NO, NO, OK],
  ["edit",           "edit",          changedText,                      NO, OK, OK, OK,   NO, NO, NO, OK],
  ["stream",         "stream",        changedText,                      NO, OK, OK, OK,   NO, NO, NO, OK],
  ["follow",         "stream.follow", () => ({ seq: 1 }),               OK, OK, OK, OK,   OK, OK, OK, OK],
  ["recall",         "recall",        () => ({ seq: 1 }),               OK, OK, OK, OK,   OK, OK, OK, OK],
  ["search",         "search",        () => ({ text: "m1" }),           OK, OK, OK, OK,   OK, OK, OK, OK],
  ["react",          "react",         reaction,                         OK, OK, OK, OPEN, OK, OK, OK, OPEN],
  ["pin",            "pin",           pinned,                           NO, OK, OK, OK,   NO, OK, OK, OK],
  ["clear",          "clear",         () => ({ seq: 1 }),               OK, OK, OK, NO,   OK, OK, OK, NO],
  ["add",            "group.add",     () => ({ members: ["new"] }),     NO, OK, OK, OK,   NO, OK, OK, OK],
  ["remove",         "group.remove",  () => ({ members: ["extra"] }),   NO, OK, OK, OK,   NO, OK, OK, OK],
  ["leave",          "group.remove",  (me) => ({ members: [me.name] }), OK, OK, OK, OK,   OK, OK, OK, OK],
  ["set writers",    "group.update",  () => ({ writers: "all" }),       NO, NO, OK, OK,   NO, NO, OK, OK],
  ["promote",        "group.role",    promotion,                        NO, NO, OK, OK,   NO, NO, OK, OK],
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
  ["stream",        "stream",  changedText,                          OK, NO, NO, HIDDEN, BANNED, HIDDEN],
  ["follow",        "stream.follow", () => ({ seq: 1 }),             OK, OK, OK, HIDDEN, BANNED, HIDDEN],
  ["clear",         "clear",   () => ({ seq: 1 }),                   OK, OK, OK, OPEN,   BANNED, OPEN],
  ["recall",        "recall",  () => ({ seq: 1 }),                   OK, NO, OK, HIDDEN, BANNED, HIDDEN],
  ["react",         "react",   reaction,                             OK, OK, NO, HIDDEN, BANNED, HIDDEN],
  ["pin",           "pin",     pinned,                               OK, OK, NO, HIDDEN, BANNED, HIDDEN],
  ["read",          "read",    () => ({ seq: 1 }),                   OK, OK, OK, OPEN,   BANNED, OPEN],
  ["see history",   "history", () => ({}),                           OK, OK, OK, OK,     BANNED, OK],
  ["search",        "search",  () => ({ text: "m1" }),               OK, OK, OK, OK,     BANNED, OK],
];

/** What message 1 has besides its text. */
type Content = (author: User) => Promise<object>;

const withFile: Content = async (author) => ({ files: [{ file: await author.files.upload("a file") }] });

/** A group in which the author has sent message 1 and "deputy" is a moderator, and someone in that role. */
async function inGroup(role: string, content: Content) {
  const [owner, author, other] = scene.users("owner", "author", role);
  const chat = await scene.group([owner, author, "extra", "deputy", ...(role === "stranger" ? [] : [other])]);
  await owner.must("group.role", { chat, user: "deputy", role: "moderator" });
  await author.send(chat, "m1", await content(author));
  if (role === "moderator") await setRole(scene, chat, "moderator", [other]);
  if (role === "former") await owner.must("group.remove", { chat, members: [other.name] });
  if (role === "banned") await scene.admin.must("user.ban", { user: other.name, on: true });
  if (role === "blocked") for (const user of [owner, author]) await user.must("block", { user: other.name, on: true });
  return { chat, witness: owner, actor: { owner, author, admin: scene.admin }[role] ?? other };
}

/** A group that not all members may write to, and someone in that role. */
async function inChannel(roleAndWriters: string, content: Content) {
  const [role, writers] = roleAndWriters.split(" under ");
  const [owner, other] = scene.users("owner", role);
  const chat = await scene.group([owner, other, "extra"]);
  const actor = { owner, admin: scene.admin }[role] ?? other;
  await actor.send(chat, "m1", await content(actor));
  if (role === "moderator") await setRole(scene, chat, "moderator", [other]);
  await owner.must("group.update", { chat, writers });
  return { chat, witness: owner, actor };
}

/** A direct chat in which the author has sent message 1, and someone in that role. */
async function inDirectChat(role: string, content: Content) {
  const [author, recipient, stranger] = scene.users("author", "recipient", "stranger");
  await author.send(recipient.chat, "m1", await content(author));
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
      const { chat, witness, actor } = await setUp(role, async () => ({ streaming: type.startsWith("stream") }));
      const head = await witness.head();
      const verdict = await actor.verdict(type, { chat, ...fieldsFor(actor, witness) });
      expect(verdicts[column], role).toContain(verdict);
      if (verdict !== "ok") expect(await witness.head(), `a refusal for ${role} made an event`).toBe(head);
    });
    await Promise.all(checks);
  });
}

overBothTransports(scene, () => {
  testRights("a group", GROUP_ROLES, GROUP_RIGHTS, inGroup);
  testRights("a group with readers", CHANNEL_ROLES, CHANNEL_RIGHTS, inChannel);
  testRights("a direct chat", DIRECT_ROLES, DIRECT_RIGHTS, inDirectChat);

  // prettier-ignore
  test.each([
    ["a group",              GROUP_ROLES,   inGroup,      [OK, OK, OK, OK, HIDDEN, HIDDEN, OK, BANNED, OK]],
    ["a group with readers", CHANNEL_ROLES, inChannel,    [OK, OK, OK, OK, OK, OK, OK, OK]],
    ["a direct chat",        DIRECT_ROLES,  inDirectChat, [OK, OK, OK, HIDDEN, BANNED, OK]],
  ])("in %s, who may get a link to a file, and forward it", async (_, roles, setUp, verdicts) => {
    const checks = roles.map(async (role, column) => {
      const { actor, witness } = await setUp(role, withFile);
      const [{ files: [{ file }] }] = ofType(await witness.inbox(), "message");
      expect(verdicts[column], role).toContain(await actor.verdict("file.link", { file }));
      expect(verdicts[column], role).toContain(await actor.verdict("send", { chat: "user:x", files: [{ file }] }));
    });
    await Promise.all(checks);
  });

  test("`profile.set` is for admins, and `profiles` for all but the banned", async () => {
    const [owner, moderator, member, banned] = scene.users("owner", "moderator", "member", "banned");
    await setRole(scene, await scene.group([owner, moderator, member, banned]), "moderator", [moderator]);
    await scene.admin.must("user.ban", { user: banned.name, on: true });
    const verdicts = (type: string, fields: object) =>
      Promise.all([owner, moderator, member, banned, scene.admin].map((actor) => actor.verdict(type, fields)));
    expect(await verdicts("profile.set", { name: "New", as: member.name })).toEqual([NO, NO, NO, BANNED, OK].flat());
    expect(await verdicts("profile.set", { name: "New" })).toEqual([NO, NO, NO, BANNED, OK].flat());
    expect(await verdicts("profiles", { users: [member.name] })).toEqual([OK, OK, OK, BANNED, OK].flat());
  });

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
