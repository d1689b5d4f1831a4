import { expect, test } from "vitest";
import { numbered, pluck, range, sendFrames, waitFor, type Scene, type User } from "../server/support/index.js";

export const traceOf = (scene: Scene, from: User, id: string, fields?: object) =>
  scene.admin.ask("trace", { from: from.name, id, ...fields });

/** Compares the trace of every `step`th message from `from` with where the reader's inbox really has it. */
export async function expectTruePositions(scene: Scene, from: User, reader: User, step = 1): Promise<void> {
  const events = (await reader.inbox()).filter((event) => event.type === "message" && event.from === from.name);
  expect(events).not.toEqual([]);
  for (const { id, pos, seq, at } of events.filter((_, index) => index % step === 0)) {
    expect(await traceOf(scene, from, id)).toMatchObject({ seq, at, recipients: [{ user: reader.name, pos }] });
  }
}

/** What a single server and a cluster must both answer. */
export function traceCases(scene: Scene): void {
  const recipients = async (from: User, id: string, fields?: object) =>
    (await traceOf(scene, from, id, fields)).recipients;

  test("a message is stored, then delivered, then read", async () => {
    const [alice, bob, carol] = scene.users("alice", "bob", "carol");
    await carol.send(bob.chat, "earlier");
    const { at } = await alice.send(bob.chat, "hello", { id: "k7" });
    const entry = { user: bob.name, pos: 2, delivered: false, read: false };
    const answer = { type: "ok", id: "k7", head: expect.any(Number), chat: bob.chat, seq: 1, at };
    expect(await traceOf(scene, alice, "k7")).toEqual({ ...answer, recipients: [entry] });

    await alice.send(bob.chat, "again", { id: "k8" });
    (await bob.connect({ after: "oldest" })).send({ type: "ack", pos: 2 });
    await waitFor(async () => (await recipients(alice, "k7"))[0].delivered);
    expect(await recipients(alice, "k7")).toEqual([{ ...entry, delivered: true }]);
    await bob.must("read", { chat: alice.chat, seq: 1 });
    expect(await recipients(alice, "k7")).toEqual([{ ...entry, delivered: true, read: true }]);
    expect(await recipients(alice, "k8")).toEqual([{ ...entry, pos: 3 }]);
  });

  test("what the back end sends as a user is traced under that user", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await scene.admin.send(bob.chat, "hello", { id: "k", as: alice.name });
    expect(await recipients(alice, "k")).toMatchObject([{ user: bob.name, pos: 1 }]);
  });

  test("only an admin may trace, and must name the sender and the id", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hello", { id: "k" });
    expect(await alice.verdict("trace", { from: alice.name, id: "k" })).toBe("forbidden");
    expect(await traceOf(scene, alice, "k", { as: alice.name })).toMatchObject({ code: "forbidden" });
    expect((await scene.admin.ask("trace", { id: "k" })).message).toMatch(/`from` is required/);
    expect((await scene.admin.ask("trace", { from: alice.name, id: undefined })).message).toMatch(/`id` is required/);
  });

  test("an id that is unknown, was refused or was no send is not_found, and the message says which", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    await bob.must("block", { id: "block", user: alice.name, on: true });
    await alice.ask("send", { id: "refused", chat: bob.chat, text: "hello" });
    await scene.admin.must("group.create", { id: bob.name, group: bob.name, members: [] });
    const cases: [User, string, RegExp][] = [
      [alice, "block", /no request with this id/],
      [alice, "refused", /refused as `forbidden`: that user has blocked you/],
      [bob, "block", /not a `send`/],
      [scene.admin, bob.name, /not a `send`/],
    ];
    for (const [from, id, why] of cases) {
      expect(await traceOf(scene, from, id)).toMatchObject({ code: "not_found", message: expect.stringMatching(why) });
    }
  });

  test("a recalled message keeps its place; a deleted chat has none, even once it has begun again", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const { at } = await alice.send(bob.chat, "oops", { id: "old" });
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    expect(await traceOf(scene, alice, "old")).toMatchObject({ recalled: true, recipients: [{ pos: 1 }] });

    await scene.admin.must("user.delete", { user: bob.name });
    await waitFor(async () => (await scene.admin.verdict("unread", { as: bob.name })) === "ok");
    const gone = { chat: bob.chat, seq: 1, at, deleted: true, recipients: [] };
    expect(await traceOf(scene, alice, "old")).toMatchObject(gone);
    expect(await alice.send(bob.chat, "anew", { id: "new" })).toMatchObject({ seq: 1 });
    expect(await traceOf(scene, alice, "old")).toMatchObject(gone);
    await expectTruePositions(scene, alice, bob);
  });

  test.each(["joined", "all"])("later members are left out, and former ones found by name (%s)", async (history) => {
    const [alice, stays, leaves, returns, late, never] = scene.users(..."abcdef");
    const chat = await scene.group([alice, stays, leaves, returns], { history });
    await alice.send(chat, "hello", { id: "k" });
    (await leaves.connect({ after: "oldest" })).send({ type: "ack", pos: 2 });
    await waitFor(async () => (await recipients(alice, "k", { user: leaves.name }))[0].delivered);
    await alice.must("group.remove", { chat, members: [leaves.name, returns.name] });
    await alice.must("group.add", { chat, members: [returns.name, late.name] });

    for (const next of ["one more", "and another"]) {
      const entry = { pos: 2, delivered: false, read: false };
      const named = (user: User) => recipients(alice, "k", { user: user.name });
      expect(await recipients(alice, "k")).toEqual([{ ...entry, user: stays.name }]);
      expect(await named(leaves)).toEqual([{ ...entry, user: leaves.name, delivered: true, left: true }]);
      expect(await named(returns)).toEqual([{ ...entry, user: returns.name, left: true }]);
      for (const user of [late, never, alice]) expect(await named(user)).toEqual([]);
      await alice.send(chat, next);
    }
  });

  test("an admin's notice reaches every member of the largest group, a page at a time", async () => {
    const members = range(1000, 2999).map((n) => `member${n}`);
    const chat = await scene.group(members);
    await scene.admin.send(chat, "notice", { id: chat, system: true });
    await scene.admin.must("group.update", { chat, name: "between" });
    await scene.admin.send(chat, "later");
    const found = [];
    let page: string | undefined;
    do {
      const answer = await traceOf(scene, scene.admin, chat, { page });
      found.push(...answer.recipients);
      page = answer.next;
    } while (page);
    expect(found).toEqual(members.map((user) => ({ user, pos: 2, delivered: false, read: false })));
    const short = await traceOf(scene, scene.admin, chat, { limit: 2 });
    expect(pluck(short.recipients, "user")).toEqual(members.slice(0, 2));
  });

  test("messages are found deep in an inbox, among other chats' events", async () => {
    const [rare, busy, bob] = scene.users("rare", "busy", "bob");
    const connection = await busy.connect();
    for (const round of range(0, 4)) {
      await rare.send(bob.chat, "hello");
      connection.send(sendFrames(bob.chat, numbered(round * 600 + 1, round * 600 + 600)));
      await connection.until(() => connection.answers.length === round * 600 + 600);
    }
    await expectTruePositions(scene, rare, bob);
    await expectTruePositions(scene, busy, bob, 127);
  });
}
