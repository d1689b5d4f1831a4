// Words that are erased in each possible way, from old messages and from recent ones.
import { expect } from "vitest";
import { sha256, waitFor, type Server } from "../../harness/index.js";
import { callerOn, foundSeqs, OLD_AFTER_MESSAGES, padding, sendAs } from "./search.js";

const GROUP = "group:club";
const AGES = ["old", "recent"];
const inBothAges = (...fates: string[]) => AGES.flatMap((age) => fates.map((fate) => `${age}, ${fate}`));

export const KEPT = inBothAges("kept");
/** The store keeps these for the sake of the inboxes' old events, but the index must not. */
export const REPLACED = inBothAges("replaced");
export const ERASED = inBothAges("recalled", "replaced and recalled", "deleted from a group", "deleted with its chat");

const wordOf = (name: string) => sha256(name).slice(0, 24);

/** What to look for in stored bytes. An index may store only the part in which a word differs from its neighbour. */
export const traceOf = (name: string) => wordOf(name).slice(8);

/** Sends a word for each of the names above, and waits until the index has it. */
export async function sendWords(server: Server): Promise<void> {
  await server.admin("group.create", { group: "club", members: ["alice", "leaver"] });
  for (const age of AGES) {
    const words = (...fates: string[]) => fates.map((fate) => wordOf(`${age}, ${fate}`));
    const later = age === "old" ? padding() : [];
    await sendAs(server, "alice", GROUP, words("kept", "replaced", "recalled", "replaced and recalled"));
    await sendAs(server, "leaver", GROUP, words("deleted from a group"));
    if (later.length > 0) await sendAs(server, "alice", GROUP, later);
    await sendAs(server, "alice", "user:leaver", [...words("deleted with its chat"), ...later]);
  }
  for (const name of [...KEPT, ...REPLACED, ...ERASED]) {
    expect(await foundSeqs(callerOn(server, "alice"), wordOf(name)), name).toHaveLength(1);
  }
}

/** Gives each word its fate, and waits until the user's deletion is done. */
export async function eraseWords(server: Server): Promise<void> {
  for (const keptSeq of [1, OLD_AFTER_MESSAGES + 6]) {
    for (const seq of [keptSeq + 1, keptSeq + 3]) await server.call("alice", "edit", { chat: GROUP, seq, text: "new" });
    for (const seq of [keptSeq + 2, keptSeq + 3]) await server.call("alice", "recall", { chat: GROUP, seq });
  }
  await server.admin("user.delete", { user: "leaver" });
  const adminToken = server.token("admin", { admin: true });
  await waitFor(async () => (await server.post(adminToken, "unread", { as: "leaver" })).status === 200);
}

export async function expectKeptWordsFound(server: Server): Promise<void> {
  for (const name of KEPT) expect(await foundSeqs(callerOn(server, "alice"), wordOf(name)), name).toHaveLength(1);
}
