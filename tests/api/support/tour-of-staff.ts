// The tour's part about staff's lists, reports, imports and retention.
import { waitFor } from "../../harness/index.js";
import { range } from "../../server/support/values.js";
import type { Ask, RecordedServer } from "./traffic.js";

type SignIn = (user: string) => Promise<Ask>;

const DAY_MS = 86_400_000;
/** Erasing a user who has this many chats takes enough steps for a list to catch it. */
const CHATS_OF_A_SLOW_DELETION = 2000;

/** Asks for a list whole, and for a page that has a `next`. */
async function wholeAndPage(ask: Ask, type: string, fields = {}) {
  await ask(type, fields);
  await ask(type, { ...fields, limit: 1 });
}

export async function lists(server: RecordedServer, signIn: SignIn) {
  const [admin, support, ann, bo] = await Promise.all(["admin", "support", "ann", "bo"].map(signIn));
  const device = await server.connect("ann");
  await server.connect("bo");
  const { chat } = await ann("group.create", { group: "~g", members: ["bo"], name: "Team" });
  await ann("group.role", { chat, user: "bo", role: "moderator" });
  await ann("keep", { chat, forMs: DAY_MS });
  const { seq } = await ann("send", { id: "traced", chat, text: "Hello" });
  await ann("pin", { chat, seq, on: true });
  await bo("mute", { chat, on: true });
  await device.waitForFrame("delivered");
  await bo("read", { chat, seq });
  await ann("chats");
  const former = await admin("group.create", { group: "former", members: ["bo"] });
  await bo("send", { chat: former.chat, text: "Bye" });
  await bo("group.remove", { chat: former.chat, members: ["bo"] });
  await support("user.ban", { user: "cy", on: true });

  for (const type of ["users", "groups"]) await wholeAndPage(support, type);
  await wholeAndPage(support, "user.chats", { user: "bo" });
  await support("members", { chat, whole: true });
  await support("history", { as: "bo", chat, whole: true });
  await support("trace", { from: "ann", id: "traced", times: true });
  await support("overview");
  await listDuringDeletion(server, admin);
}

async function listDuringDeletion(server: RecordedServer, admin: Ask) {
  let round = 0;
  await waitFor(async () => {
    const user = `leaver${round++}`;
    // These sends are not recorded.
    const connection = await server.server.connect(user);
    connection.send(
      range(1, CHATS_OF_A_SLOW_DELETION).map((n) => ({ type: "send", id: `${n}`, chat: `user:${n}`, text: "Hi" })),
    );
    await connection.until(() => connection.answers.length === CHATS_OF_A_SLOW_DELETION);
    await admin("user.delete", { user });
    return (await admin("users", { prefix: user })).users[0]?.deleting;
  });
}

export async function reports(server: RecordedServer, signIn: SignIn) {
  const [support, ann, bo] = await Promise.all(["support", "ann", "bo"].map(signIn));
  const file = await server.files("bo").upload("Evidence");
  const { seq, at } = await bo("send", { chat: "user:ann", text: "Rude", data: { tone: 1 }, files: [{ file }] });
  // Together these pass what a report keeps of the earlier versions.
  for (const letter of "abcd") await bo("edit", { chat: "user:ann", seq, text: letter.repeat(60_000) });
  await bo("edit", { chat: "user:ann", seq, text: "Polite" });
  const { report } = await ann("report", { chat: "user:bo", seq, sentAt: at, reason: "Rude at first" });
  const second = await bo("send", { chat: "user:ann", text: "Rude", data: { tone: 2 } });
  await bo("edit", { chat: "user:ann", seq: second.seq, text: "Polite" });
  await ann("report", { chat: "user:bo", seq: second.seq });

  await support("recall", { as: "bo", chat: "user:ann", seq });
  await support("user.ban", { user: "bo", on: true });
  await support("file.link", { file });
  await support("profiles", { users: ["bo"] });
  await support("history", { as: "bo", chat: "user:ann", whole: true });
  await wholeAndPage(support, "reports");
  for (let time = 0; time < 2; time++) await support("report.close", { report });
  await wholeAndPage(support, "audit");
}

export async function imports(server: RecordedServer, signIn: SignIn) {
  const admin = await signIn("admin");
  const device = await server.connect("ann");
  const { chat } = await admin("group.create", { group: "g", members: ["ann"] });
  const messages = [{ id: 1, from: "bo", at: 1000, text: "Long ago", replyToId: "lost" }];
  for (let time = 0; time < 2; time++) await admin("import", { chat, messages });
  await device.waitForFrame("invalidated");
}

export async function expiry(server: RecordedServer, signIn: SignIn) {
  const ann = await signIn("ann");
  const device = await server.connect("ann");
  const { chat } = await ann("group.create", { group: "~g", members: [] });
  const { seq } = await ann("send", { chat, text: "Soon gone" });
  await ann("keep", { chat, forMs: 1 });
  await device.waitForFrame("invalidated", { expired: seq });
  await ann("group.delete", { chat });
  await device.waitForFrame("invalidated", { gone: true });
  await server.post("ann", "events", { after: "oldest" });
}
