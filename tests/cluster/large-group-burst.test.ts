// A large group takes a burst while its server is killed, on one machine and in a cluster.
// BIDA_GROUP_MEMBERS sets the group's size, up to the limit of 1000000.
import { expect, test } from "vitest";
import { serverWith } from "../hooks/support.js";
import { extra, moveExtras } from "../server/support/index.js";
import { Client, pluck, range, sharedServices, waitFor, WAIT_TIMEOUT_MS } from "./support/index.js";
import type { Frame, Server } from "./support/index.js";

const MEMBERS = Number(process.env.BIDA_GROUP_MEMBERS ?? 10_000);
const MAX_MEMBERS = 1_000_000;
/** Most of it is for enrolling the members, and for listing them. */
const TEST_TIMEOUT_MS = 120_000 + 3 * MEMBERS;
const STEP_TIMEOUT_MS = 2 * WAIT_TIMEOUT_MS + MEMBERS / 2;
const SENDS_PER_VOLLEY = 5;
/** For each sender. It is more than can have been under way when the step began. */
const SENDS_PER_STEP = 30;
const CHAT = "group:everyone";

const services = sharedServices();

const brief = ({ id, seq, at }: Frame) => `${id} seq ${seq} at ${at}`;

/** The group, and those of its members whose devices the test runs. */
class Burst {
  private readonly clients = new Map<string, Client>();
  private readonly cast = new Set<string>();
  /** For each user who has read, up to which `seq`. */
  private readonly readSeqs = new Map<string, number>();
  /** It makes every change of members, so its inbox shows where each one fell among the messages. */
  private readonly owner: Client;
  private readonly senders: Client[];
  private membersPicked = 0;
  private memberCount = MEMBERS;

  private constructor(private readonly nodes: Server[]) {
    this.owner = this.connect(extra(1));
    this.senders = this.pick(4).map((user) => this.connect(user, { sends: true }));
  }

  static async start(nodes: Server[]): Promise<Burst> {
    await nodes[0].admin("group.create", { group: "everyone", members: [], owner: extra(1) });
    await moveExtras(nodes[0], "group.add", CHAT, 2, MEMBERS);
    return new Burst(nodes);
  }

  /** Members who have no part yet, from all over the group. They are away until they are connected. */
  pick(count: number): string[] {
    const spacing = Math.floor(MEMBERS / 64);
    const users = range(1, count).map(() => extra(MEMBERS - spacing * this.membersPicked++));
    for (const user of users) this.cast.add(user);
    return users;
  }

  /** Starts the user's one device, which reads the inbox from its beginning. The devices are spread over the nodes. */
  connect(user: string, { sends = false, hops = false } = {}): Client {
    const nodes = this.clients.size % 2 === 0 ? [...this.nodes] : [...this.nodes].reverse();
    const client = new Client(user, nodes, sends ? [CHAT] : [], hops);
    client.volley = SENDS_PER_VOLLEY;
    this.clients.set(user, client);
    this.cast.add(user);
    return client;
  }

  /** Does not wait for the answer. The owner's device sends the request again until it has one. */
  move(type: "group.add" | "group.remove", members: string[]): void {
    for (const user of members) this.cast.add(user);
    this.memberCount += type === "group.add" ? members.length : -members.length;
    this.owner.request({ type, id: `${type} ${members[0]}`, chat: CHAT, members });
  }

  /** The user marks as read what has been confirmed by now, without connecting. */
  async read(user: string, node: Server): Promise<void> {
    const { seq } = this.confirmed.at(-1)!;
    await node.call(user, "read", { chat: CHAT, seq });
    this.readSeqs.set(user, seq);
  }

  /** Waits until every change of members has been made, and each sender has then had more sends confirmed. */
  async progress(): Promise<void> {
    await this.until(() => this.owner.outbox.length === 0, "the changes of members");
    const goals = this.senders.map((sender) => sender.confirmed.length + SENDS_PER_STEP);
    await this.until(() => this.senders.every((sender, n) => sender.confirmed.length >= goals[n]), "more sends");
  }

  /** Waits for a moment at which a send has no answer yet. */
  async sendsUnderWay(): Promise<void> {
    await this.until(() => this.senders.some((sender) => sender.outbox.length > 0), "a send to be under way");
  }

  /** Stops sending, and expects each of the cast to end with exactly their messages and their unread count. */
  async expectExactEnd(): Promise<void> {
    for (const client of this.clients.values()) client.sending = false;
    await this.until(() => this.senders.every((sender) => sender.outbox.length === 0), "the last answers");
    const { confirmed } = this;
    expect(pluck(confirmed, "seq")).toEqual(range(1, confirmed.length));
    for (const sender of this.senders) {
      const ids = pluck(confirmed, "id").filter((id) => id.startsWith(`${sender.user}-`));
      expect(ids).toEqual(range(1, sender.confirmed.length).map((n) => `${sender.user}-${n}`));
    }
    // With no query first, which would forward by itself what a device is still owed.
    await this.expectMessages(this.owner, confirmed);
    const owedTo = (user: string) => confirmed.slice(...this.stayOf(user));
    for (const client of this.clients.values()) await this.expectMessages(client, owedTo(client.user));

    for (const [index, user] of [...this.cast].entries()) {
      const node = this.nodes[index % this.nodes.length];
      const hasLeft = this.stayOf(user)[1] !== undefined;
      const isUnread = ({ id, seq }: Frame) => !id.startsWith(`${user}-`) && seq > (this.readSeqs.get(user) ?? 0);
      const unread = hasLeft ? 0 : owedTo(user).filter(isUnread).length;
      const { total, head } = await node.call(user, "unread");
      const { chats } = await node.call(user, "chats");
      expect(total, user).toBe(unread);
      expect(chats, user).toMatchObject(hasLeft ? [] : [{ unread, memberCount: this.memberCount }]);

      const client = this.clients.get(user) ?? this.connect(user);
      await this.until(() => client.events.length >= head, `${user} to reach the head`);
      await this.expectMessages(client, owedTo(user));
      if (hasLeft) expect(client.events.at(-1), user).toMatchObject({ type: "members", removed: [user] });
    }
  }

  /** Expects `members` to list as many as there should be, each once. It holds one page at a time. */
  async expectMemberList(): Promise<void> {
    let [listed, previous] = [0, ""];
    let page: string | undefined;
    do {
      const answer = await this.nodes[0].admin("members", { chat: CHAT, page });
      for (const { user } of answer.members) {
        if (user <= previous) expect.fail(`${user} is listed after ${previous}`);
        previous = user;
      }
      listed += answer.members.length;
      page = answer.next;
    } while (page);
    expect(listed).toBe(this.memberCount);
  }

  /** The `ok` of every send, by `seq`. */
  private get confirmed(): Frame[] {
    return this.senders.flatMap((sender) => sender.confirmed).sort((one, other) => one.seq - other.seq);
  }

  /** The group's last `seq` when the user joined, and when they left if they have. */
  private stayOf(user: string): [number, number | undefined] {
    const stay: [number, number | undefined] = [0, undefined];
    let seq = 0;
    for (const event of this.owner.events) {
      if (event.type === "message") seq = event.seq;
      if (event.added?.includes(user)) stay[0] = seq;
      if (event.removed?.includes(user)) stay[1] = seq;
    }
    return stay;
  }

  private async expectMessages(client: Client, owed: Frame[]): Promise<void> {
    expect(owed.length, client.user).toBeGreaterThan(0);
    await this.until(() => client.messages.length >= owed.length, `${owed.length} messages for ${client.user}`);
    expect(client.messages.map(brief), client.user).toEqual(owed.map(brief));
  }

  /** Fails as soon as any device has seen something that the promise rules out. */
  private async until(probe: () => boolean, what: string): Promise<void> {
    const faults = () => [...this.clients.values()].flatMap((client) => client.faults);
    await waitFor(() => faults().length > 0 || probe(), { what, timeoutMs: STEP_TIMEOUT_MS });
    expect(faults()).toEqual([]);
  }
}

/** Kills the first node and then the last, which on one machine are the same. */
async function burstThroughKills(nodes: Server[]): Promise<void> {
  const burst = await Burst.start(nodes);
  if (MEMBERS === MAX_MEMBERS) {
    const oneMore = nodes[0].admin("group.add", { chat: CHAT, members: ["one too many"] });
    await expect(oneMore).rejects.toThrow(/too_large/);
  }
  for (const user of burst.pick(8)) burst.connect(user);
  for (const user of burst.pick(4)) burst.connect(user, { hops: true });
  burst.pick(12);

  for (const [round, victim] of [nodes[0], nodes.at(-1)!].entries()) {
    const [returner, reader, ...leavers] = burst.pick(6);
    const joiners = range(1, 4).map((n) => `joiner${round}.${n}`);
    // Of each pair who move together, one is online and one is away.
    for (const user of [leavers[0], leavers[2], joiners[0], joiners[2]]) burst.connect(user);
    await burst.progress();
    await burst.read(reader, victim);

    // Leavers go first, to make room in a group that is full.
    await burst.sendsUnderWay();
    burst.move("group.remove", leavers.slice(0, 2));
    burst.move("group.add", joiners.slice(0, 2));
    await victim.kill();
    burst.move("group.remove", leavers.slice(2));
    burst.move("group.add", joiners.slice(2));
    burst.connect(returner);
    if (nodes.length > 1) await burst.progress();
    await victim.restart();
    await burst.progress();
  }
  await burst.expectExactEnd();
  await burst.expectMemberList();
}

const name = `in a group of ${MEMBERS}, those who are online, away, joining or leaving end with exactly their messages`;

test(`on one machine that is killed, ${name}`, { timeout: TEST_TIMEOUT_MS }, async () => {
  await burstThroughKills([await serverWith([])]);
});

test(`in a cluster whose nodes are killed, ${name}`, { timeout: TEST_TIMEOUT_MS }, async () => {
  await burstThroughKills((await services.cluster()).nodes);
});
