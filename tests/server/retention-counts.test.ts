// Random requests and expiries, after which each member's counts must be what a plain count of their history gives.
// BIDA_RETENTION_SEED picks other requests.
import { expect, test } from "vitest";
import { askAll, DAY_MS, extras, importAll, largeGroup, listedGroup, numbered, pastMessages } from "./support/index.js";
import { pluck, range, sharedScene, SMALL_GROUP_MEMBERS, waitFor, waitForExpiry } from "./support/index.js";
import type { Connection, Frame, User } from "./support/index.js";

const SEED = Number(process.env.BIDA_RETENTION_SEED ?? 1);
const ROUNDS = 6;
const REQUESTS_PER_BURST = 20;

// Inboxes expire too, so that some absences are longer than a large group's log lasts.
const scene = sharedScene({ flags: { "--inbox-retention": "1s" } });

/** One group, and members who come and go at random. Each also has one unread direct message. */
class Run {
  private readonly devices = new Map<User, Connection>();
  /** Those who neither ask nor are asked about in this round, so that a large group does not forward to them. */
  private absent: User[] = [];
  private sends = 0;
  private state: number;
  private readonly pinned = new Set<number>();

  constructor(
    seed: number,
    private readonly chat: string,
    private readonly members: User[],
  ) {
    this.state = (seed * 2_654_435_761) % 2_147_483_647;
  }

  async beginRound(): Promise<void> {
    this.sends = (await listedGroup(scene, this.chat)).lastSeq;
    // The last member is away from the first round to the last.
    this.absent = this.members.filter(
      (member, index) => index > 0 && (member === this.members.at(-1) || this.below(3) === 0),
    );
    if (this.below(3) === 0) {
      const members = [this.pick(this.present).name];
      for (const type of ["group.remove", "group.add"]) await scene.admin.must(type, { chat: this.chat, members });
    }
    for (const member of this.members) {
      this.devices.get(member)?.close();
      if (!this.absent.includes(member) && this.below(2) === 0)
        this.devices.set(member, await member.connect({ autoAck: true }));
    }
  }

  async burst(): Promise<void> {
    const requests = range(1, REQUESTS_PER_BURST).map(() => ({ chat: this.chat, ...this.randomRequest() }));
    const answers = await askAll(scene.server, requests);
    for (const [index, { type, seq, on }] of requests.entries()) {
      const { code } = answers[index];
      expect(type === "send" ? [undefined] : [undefined, "not_found", "forbidden", "invalid"], type).toContain(code);
      if (type === "pin" && !code) this.pinned[on ? "add" : "delete"](seq);
    }
  }

  /** Expires the messages that there are now, while a burst goes on. It may take some of that burst's too. */
  async expireDuringBurst(): Promise<void> {
    const { chat, sends } = this;
    const startedAt = Date.now();
    await this.burst();
    await scene.admin.must("keep", { chat, forMs: Math.max(1, Date.now() - startedAt) });
    await this.burst();
    await waitForExpiry(scene, chat, sends);
    await scene.admin.must("keep", { chat, forMs: 0 });
  }

  async check(members = this.present): Promise<void> {
    for (const member of members) {
      const { entry, history, total, keptFrom } = await waitFor(() => this.viewOf(member));
      const unread = history.filter(
        ({ seq, from, recalled }) => seq > entry.readSeq && from !== member.name && !recalled,
      );
      const mentions = unread.filter((message) => message.mentions?.includes(member.name));
      const standing = pluck(
        history.filter(({ recalled }) => !recalled),
        "seq",
      );
      const pins = [...this.pinned].filter((seq) => standing.includes(seq));
      const firstSeq = history[0]?.seq ?? entry.lastSeq + 1;
      expect({ ...entry, total }, `${member.name}, with seed ${SEED}`).toEqual({
        ...entry,
        firstSeq,
        last: history.at(-1),
        unread: unread.length,
        mentions: mentions.length || undefined,
        firstMention: mentions[0]?.seq,
        pins: pins.length > 0 ? pins : undefined,
        total: 1 + (entry.muted ? 0 : unread.length),
      });
      expect(pluck(history, "seq")).toEqual(range(firstSeq, entry.lastSeq));
      expect(firstSeq).toBeGreaterThanOrEqual(keptFrom);
    }
  }

  /** The member's answers, unless a step of an expiry came between them. */
  private async viewOf(member: User) {
    const { chat } = this;
    const keptFrom: number = (await listedGroup(scene, chat)).firstSeq;
    const queries: Frame[] = [
      { type: "unread" },
      { type: "chats", chat, unlisted: true },
      { type: "history", chat, limit: 1000 },
    ];
    const answers = await askAll(
      scene.server,
      queries.map((query) => ({ as: member.name, ...query })),
    );
    if ((await listedGroup(scene, chat)).firstSeq !== keptFrom) return undefined;
    return { total: answers[0].total, entry: answers[1].chats[0], history: answers[2].messages as any[], keptFrom };
  }

  private get present(): User[] {
    return this.members.filter((member) => !this.absent.includes(member));
  }

  private randomRequest(): Frame {
    const as = this.pick(this.present).name;
    // Only the last member is never mentioned, since a mention forwards to its user.
    const mentions = [this.pick(this.members.slice(0, -1)).name];
    const [seq, on] = [Math.max(1, this.sends - this.below(15)), this.below(4) > 0];
    const request = this.pick<Frame>([
      ...Array(3).fill({ type: "send", as, text: "hi" }),
      ...Array(3).fill({ type: "send", as, text: "hi", mentions }),
      { type: "edit", as, seq, text: "edited", mentions: on ? mentions : undefined },
      ...Array(2).fill({ type: "recall", seq }),
      ...Array(2).fill({ type: "read", as, seq }),
      ...Array(2).fill({ type: "pin", seq, on }),
      { type: "clear", as, seq },
      { type: "mute", as, on: !on },
    ]);
    if (request.type === "send") this.sends++;
    return request;
  }

  private below(bound: number): number {
    this.state = (this.state * 48_271) % 2_147_483_647;
    return this.state % bound;
  }

  private pick<T>(items: T[]): T {
    return items[this.below(items.length)];
  }
}

const GROUPS = [
  { name: "a small group" },
  { name: "a large group", isLarge: true },
  { name: "a group that becomes large midway", growsInRound: 3 },
  { name: "a small group with imported history", isImported: true },
  { name: "a large group with imported history", isLarge: true, isImported: true },
];

test.concurrent.each(GROUPS)("in $name, the counts are those of the history", async (group) => {
  const members = scene.users(..."abcde");
  const fields = { history: group.isImported ? "all" : "joined" };
  const chat = await (group.isLarge ? largeGroup(scene, members, fields) : scene.group(members, fields));
  for (const member of members) await scene.admin.send(member.chat, "direct");
  if (group.isImported) {
    const messages = [
      ...pastMessages(members[0].name, numbered(1, 20)),
      ...pastMessages(members[1].name, numbered(21, 30), 1),
    ];
    await importAll(
      scene,
      chat,
      messages.map((message, index) => (index % 7 === 3 ? { ...message, text: undefined, recalled: true } : message)),
    );
  }
  const run = new Run(SEED * GROUPS.length + GROUPS.indexOf(group), chat, members);

  for (const round of range(1, ROUNDS)) {
    await run.beginRound();
    await run.burst();
    if (round === group.growsInRound)
      await scene.admin.must("group.add", { chat, members: extras(1, SMALL_GROUP_MEMBERS) });
    if (round === 1 && group.isImported) {
      await scene.admin.must("keep", { chat, forMs: 5 * DAY_MS });
      await waitForExpiry(scene, chat, 20);
    }
    if (round % 2 === 0) await run.expireDuringBurst();
    await run.check();
  }
  await run.burst();
  await run.check(members);
});
