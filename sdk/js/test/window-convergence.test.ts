import { expect, test } from "vitest";
import type { Message } from "../src/node.js";
import { numbered, sendAll, startServer } from "./support/clients.js";
import { dice, SEEDS } from "./support/dice.js";
import { range, tappedDevice } from "./support/windows.js";

const CHAT = "group:team";
const USERS = ["alice", "bob", "carol"];
const FIRST_MESSAGES = 300;
const ACTIONS = 300;

/** A message as `history` has it. */
const plain = ({ key, chat, mine, state, ...stored }: Message) => stored;

test.each(SEEDS)("windows and quotes end up as the server's history has it (seed %i)", async (seed) => {
  const { below, pick } = dice(seed);
  const server = await startServer("--stream-timeout", "1s");
  await server.admin("group.create", { group: "team", members: [...USERS, "dave"], history: "all" });
  const authors = numbered(FIRST_MESSAGES).map(() => pick([...USERS, "dave"]));
  await sendAll(
    server,
    authors.map((as, n) => ({ as, chat: CHAT, text: `first ${n}`, streaming: n % 5 === 0 })),
  );
  // So small a store is pruned under the windows.
  const { alice, proxy } = await tappedDevice(server, { maxStoredMessages: 80 });
  const chat = alice.chat(CHAT);
  const anySeq = () => 1 + below(FIRST_MESSAGES);
  const windows = [undefined, anySeq(), anySeq()].map((around) => chat.window({ around }));
  const quotes = range(1, 20).map(anySeq);
  const clearedSeq = 1 + below(FIRST_MESSAGES / 2);
  const faults: string[] = [];
  for (const window of windows) {
    window.messages.subscribe((messages) => {
      const seqs = messages.filter(({ seq }) => seq! <= chat.summary.get()!.lastSeq).map(({ seq }) => seq!);
      if (seqs.some((seq, index) => seq !== seqs[0] + index)) faults.push(`A hole in ${seqs}`);
      if (new Set(messages.map(({ key }) => key)).size < messages.length) faults.push(`A repeat in ${seqs}`);
    });
  }
  for (const seq of quotes) chat.message(seq).subscribe(() => {});

  // Paging is not awaited, so that it runs while events arrive. A cut fails some.
  const pagings: Promise<unknown>[] = [];
  const page = (paging: Promise<void>) =>
    pagings.push(paging.catch(({ code }) => code === "offline" || faults.push(code)));
  for (let count = 0; count < ACTIONS; count++) {
    const [window, seq, text] = [pick(windows), pick([anySeq(), pick(quotes)]), `text ${count}`];
    const post = (user: string, type: string, fields: object) =>
      server.post(server.token(user), type, { id: `action ${count}`, chat: CHAT, ...fields });
    const author = authors[seq - 1];
    const weighted: [number, () => unknown][] = [
      [10, () => post(pick(USERS), "send", { text })],
      [20, () => post(author, "edit", { seq, text, mentions: pick([undefined, ["alice"]]) })],
      [5, () => post(author, "stream", { seq, text })],
      [5, () => post(author, "edit", { seq, text, interrupted: true })],
      [3, () => chat.stream(pick([[text], [text, "!"], []])).catch(({ code }) => faults.push(code))],
      [3, () => chat.pin(seq, below(3) > 0)],
      [2, () => server.admin("group.role", { chat: CHAT, user: pick(USERS), role: pick(["moderator", "member"]) })],
      [5, () => post(author, "recall", { seq })],
      [20, () => post(pick(USERS), "react", { seq, emoji: pick(["👍", "🎉"]), on: below(3) > 0 })],
      [5, () => chat.send({ text })],
      [5, () => chat.react(seq, "👍", below(2) > 0)],
      [8, () => page(window.loadOlder(1 + below(60)))],
      [8, () => page(window.loadNewer(1 + below(60)))],
      [5, () => page(window.moveTo(pick([seq, seq, undefined])))],
      [1, () => proxy.cut()],
    ];
    await pick(weighted.flatMap(([weight, action]) => Array(weight).fill(action)))();
    if (count === ACTIONS / 3) await server.admin("user.delete", { user: "dave" });
    if (count === (ACTIONS * 2) / 3) await chat.clear(clearedSeq);
  }
  await Promise.all(pagings);
  await expect.poll(() => alice.outbox.get().filter(({ state }) => state !== "failed")).toEqual([]);

  await expect
    .poll(async () => {
      const { messages } = await server.call("alice", "history", { chat: CHAT, limit: 1000 });
      expect(messages.filter(({ streaming }) => streaming)).toEqual([]);
      const at = (seq: number) => messages[seq - clearedSeq - 1];
      for (const window of windows) {
        const list = window.messages.get().map(plain);
        const [first, last] = [list[0].seq!, list.at(-1)!.seq!];
        expect(list).toEqual(range(first, last).map(at));
        expect(window.paging.get()).toEqual({ hasOlder: !!at(first - 1), hasNewer: !!at(last + 1), loading: false });
      }
      const quoted = quotes.map((seq) => chat.message(seq).get());
      expect(quoted.map((message) => message && plain(message))).toEqual(quotes.map(at));
      const [{ pins, moderators, mentions, firstMention }] = (await server.call("alice", "chats")).chats;
      const summary = chat.summary.get()!;
      expect([summary.pins, summary.moderators]).toEqual([pins, moderators]);
      expect([summary.mentions, summary.firstMention]).toEqual([mentions, firstMention]);
      return true;
    })
    .toBe(true);
  expect(faults).toEqual([]);
});
