// Makes the server-* files of this folder with the released binary. ../README.md has the command.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { BackEnd, numbered, range, runBida, SECRET, sharedServices, urlOf } from "../../hooks/support.js";
import { waitFor, waitForMetric } from "../../hooks/support.js";
import { ownDir } from "../../ops/support.js";
import { comparable, LEAVING_USER, loadDump, openingArgs, Subject, webhooksTakenBy } from "../server-support.js";
import type { Exchange, Question, Recording } from "../server-support.js";

const HERE = dirname(fileURLToPath(import.meta.url));
const DAY_MS = 86_400_000;
/** The fixtures are dated years back, so that the tests meet old data from their first run. */
const AGE_DAYS = 2000;
const USERS = ["alice", "bob", "carol", "dave", "expired", "deleted", LEAVING_USER, "用户 42"];
/** A deletion takes 64 chats in a step, so this many keep it going for a while. */
const CHATS_OF_LEAVING_USER = 640;
const team = "group:team";

const services = sharedServices();

const daysAgo = (days: number) => [
  "env",
  "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
  `FAKETIME=-${days}d`,
  "FAKETIME_DONT_FAKE_MONOTONIC=1",
];

/** Refuses every webhook, and judges checks. It verifies no signature, since the server's clock is set back. */
async function startBackEnd(): Promise<string> {
  const listener = createServer(async (request, response) => {
    const { type, data } = (await json(request)) as any;
    if (!type.startsWith("check.")) return void response.writeHead(422).end();
    const verdicts: Record<string, object> = {
      spam: { action: "reject", reason: "No spam" },
      "call 555 0100": { action: "rewrite", text: "call ***" },
    };
    response.end(JSON.stringify(verdicts[data.text] ?? { action: "allow" }));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());
  return `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
}

/** Fills a server with every kind of record, and remembers the writes. */
class Scene {
  readonly writes: Question[] = [];

  constructor(
    private readonly subject: Subject,
    private readonly dataArgs: string[] = [],
  ) {}

  async play(): Promise<void> {
    const backEnd = await startBackEnd();
    const signed = ["--webhook-secret", SECRET];
    // Nothing listens on port 1, so these webhooks wait.
    const unreachable = [...signed, "--webhook-url", "http://127.0.0.1:1"];

    await this.restart([], AGE_DAYS + 100);
    await this.write("expired", "send", { chat: "user:alice", text: "older than the retention" });
    await this.restart([]);
    await waitFor(async () => (await this.inbox("expired")).length === 0);
    await this.usersToDelete();

    await this.restart([...signed, "--webhook-url", backEnd, "--webhook-types", "message.created"]);
    await this.write("dave", "send", { chat: "user:bob", text: "its webhook is set aside" });
    await this.subject.server.process.waitForOutput("stderr", /is set aside/, { timeoutMs: 60_000 });

    await this.restart([...unreachable, "--push-after", "0s", "--metrics-listen", "127.0.0.1:0"]);
    await this.write("dave", "send", { chat: "user:bob", text: "its notification is due" });
    await waitForMetric(this.subject.server, "bida_webhook_backlog", 3);

    await this.restart([...unreachable, "--push-after", "1h", "--check-url", backEnd]);
    await this.groups();
    await this.messages();
    await this.refusals();
    // A start makes table files of the journal. What follows is in the journal alone.
    await this.restart([...unreachable, "--push-after", "1h"]);
    await this.changes();
  }

  /** Kills the server as soon as the deletion has taken its first step, which bob hears of. */
  async killWhileDeleting(): Promise<void> {
    const { server } = this.subject;
    const body = { id: "delete-under-way", user: LEAVING_USER };
    const admin = await server.connect("admin", { token: this.subject.token("admin", true) });
    const bob = await server.connect("bob", { token: this.subject.token("bob"), autoAck: false });
    bob.socket.once("message", () => server.process.child.kill("SIGKILL"));
    admin.send({ type: "user.delete", ...body });
    await server.process.exited();
    // libfaketime removes its shared memory only on a clean exit.
    for (const name of ["faketime_shm", "sem.faketime_sem"])
      rmSync(`/dev/shm/${name}_${server.process.pid}`, { force: true });
    this.writes.push({ user: "admin", admin: true, type: "user.delete", body });
  }

  private async restart(args: string[], days = AGE_DAYS): Promise<void> {
    const common = ["--rate-limit", "0", "--user-groups", ...this.dataArgs];
    await this.subject.server.restart({ args: [...common, ...args], wrapper: daysAgo(days) });
  }

  /** The stores keep ascending UUIDv7 ids apart from others, so the ids alternate between the two kinds. */
  private async write(user: string, type: string, fields: object, expected = "ok"): Promise<any> {
    const number = this.writes.length;
    const id = number % 2 ? `01900000-0000-7000-8000-${String(number).padStart(12, "0")}` : `request ${number}`;
    const question = { user, admin: user === "admin", type, body: { id, ...fields } };
    const answer = await this.subject.ask(question);
    expect(answer.code ?? answer.type, JSON.stringify(answer)).toBe(expected);
    this.writes.push(question);
    return answer;
  }

  private async inbox(user: string): Promise<any[]> {
    const body = { as: user, after: "oldest" };
    return (await this.subject.ask({ user: "admin", admin: true, type: "events", body })).events;
  }

  private async usersToDelete(): Promise<void> {
    await this.write("admin", "group.create", { group: "old", members: ["bob", "carol", "deleted", LEAVING_USER] });
    await this.write("bob", "send", { chat: "group:old", text: "stays" });
    for (const user of ["deleted", LEAVING_USER]) {
      await this.write(user, "send", { chat: "group:old", text: "erased with its author" });
      await this.write(user, "react", { chat: "group:old", seq: 1, emoji: "👋", on: true });
      await this.write(user, "send", { chat: "user:用户 42", text: "erased with its chat" });
      await this.write(user, "block", { user: "dave", on: true });
    }
    const leaving = await this.subject.server.connect(LEAVING_USER, { token: this.subject.token(LEAVING_USER) });
    for (const n of range(1, CHATS_OF_LEAVING_USER)) {
      leaving.send({ type: "mute", id: `${n}`, chat: `user:pal${n}`, on: true });
    }
    await leaving.until(() => leaving.answers.length === CHATS_OF_LEAVING_USER);
    await this.write("admin", "user.delete", { user: "deleted" });
    await waitFor(async () => (await this.inbox("用户 42")).some((event) => event.gone));
  }

  private async groups(): Promise<void> {
    const details = { name: "The team \0 队", data: { n: 1.5 }, owner: "alice" };
    await this.write("admin", "group.create", { group: "team", members: ["alice", "bob", "carol"], ...details });
    await this.write("admin", "group.create", { group: "empty", members: [] });
    await this.write("bob", "group.create", { group: "~trip", members: ["carol", "dave"], history: "all" });
    await this.write("bob", "send", { chat: "group:~trip", text: "before alice came" });
    await this.write("bob", "group.add", { chat: "group:~trip", members: ["alice"] });
    await this.write("bob", "group.remove", { chat: "group:~trip", members: ["bob"] });
  }

  private async messages(): Promise<void> {
    const first = await this.write("alice", "send", {
      chat: team,
      text: 'NUL \0, "你好" and 👍',
      data: { b: 1, a: [] },
    });
    await this.write("bob", "send", { chat: team, text: "draft", replyTo: 1, sentAt: first.at });
    await this.write("bob", "edit", { chat: team, seq: 2, text: "long ".repeat(5000) });
    await this.write("carol", "send", { chat: team, text: "regret ".repeat(5000) });
    await this.write("admin", "send", { chat: team, data: { notice: true }, system: true });
    await this.write("alice", "group.add", { chat: team, members: ["dave"] });
    await this.write("admin", "send", { as: "dave", chat: team, text: "sent for dave" });
    await this.write("alice", "send", { chat: "user:alice", text: "to herself" });
    await this.write("alice", "send", { chat: "user:bob", text: "call 555 0100" });
    for (const text of numbered(1, 5)) await this.write("bob", "send", { chat: "user:alice", text });
    await this.write("bob", "react", { chat: team, seq: 1, emoji: "\u2764", on: true });
    await this.write("carol", "react", { chat: team, seq: 1, emoji: "\u2764\ufe0f", on: true });
    await this.write("bob", "react", { chat: team, seq: 1, emoji: "\u2764\ufe0f", on: true });
    await this.write("carol", "block", { user: "mallory", on: true });
    await this.write("carol", "mute", { chat: team, on: true });
    await this.write("admin", "user.ban", { user: "banned", on: true });
  }

  private async refusals(): Promise<void> {
    await this.write("mallory", "send", { chat: "user:carol", text: "blocked" }, "forbidden");
    await this.write("alice", "send", { chat: "group:nowhere", text: "lost" }, "not_found");
    await this.write("admin", "group.create", { group: "team", members: [] }, "exists");
    await this.write("alice", "read", { chat: team, seq: 99 }, "invalid");
    await this.write("alice", "send", { chat: team, text: "spam" }, "rejected");
    await this.write("alice", "edit", { chat: team, seq: 2, text: "not hers" }, "forbidden");
  }

  private async changes(): Promise<void> {
    await this.write("bob", "edit", { chat: team, seq: 2, data: { final: true } });
    await this.write("bob", "edit", { chat: "user:alice", seq: 2, text: "m1" });
    await this.write("alice", "recall", { chat: team, seq: 3 });
    await this.write("alice", "react", { chat: "user:bob", seq: 2, emoji: "👍", on: true });
    await this.write("alice", "react", { chat: "user:bob", seq: 2, emoji: "👍", on: false });
    await this.write("alice", "read", { chat: "user:bob", seq: 4 });
    await this.write("alice", "group.update", { chat: team, name: "Renamed", owner: "bob" });
    await this.write("alice", "block", { user: "mallory", on: true });
    await this.write("alice", "block", { user: "mallory", on: false });
    await this.write("admin", "user.ban", { user: "dave", on: false });
    await this.write("用户 42", "send", { chat: "user:carol", text: "in the journal's tail" });
    await this.subject.server.connect("carol", { token: this.subject.token("carol"), after: "oldest" });
    await waitFor(async () => (await this.inbox("用户 42")).some((event) => event.type === "delivered"));
  }
}

/** Asks all that the users can find out, and repeats every write. */
async function record(subject: Subject, app: BackEnd, writes: Question[]): Promise<Recording> {
  const madeAt = Date.now() - AGE_DAYS * DAY_MS;
  const exchanges: Exchange[] = [];
  const ask = async (question: Question) => {
    const answer = await subject.ask(question);
    exchanges.push({ ...question, answer: comparable(answer, madeAt) });
    return answer;
  };
  const asAdmin = (type: string, body: object) => ask({ user: "admin", admin: true, type, body });

  await subject.waitForDeletion();
  for (const write of writes) expect(await ask(write)).toMatchObject({ duplicate: true });
  await ask({ ...writes[0], body: { ...writes[0].body, text: "other content" } });
  await ask({ user: "banned", type: "unread", body: {} });
  await asAdmin("members", { chat: "group:empty" });
  for (const as of USERS) {
    for (const type of ["blocks", "unread"]) await asAdmin(type, { as });
    const { events } = await asAdmin("events", { as, after: "oldest", limit: 1000 });
    for (const { pos, at } of events.slice(0, 1).filter(({ at }: any) => at <= madeAt)) {
      await asAdmin("events", { as, after: { pos, at }, limit: 1 });
    }
    for (const { chat } of (await asAdmin("chats", { as })).chats) {
      for (const type of ["history", "members"]) await asAdmin(type, { as, chat });
    }
  }
  for (const { user, type, body } of writes) {
    if (type === "send") await asAdmin("trace", { from: user, id: (body as any).id });
  }
  await app.until(() => app.accepted.some((call) => call.type === "message.unread" && call.data.from === "用户 42"));
  await waitForMetric(subject.server, "bida_webhook_backlog", 0);
  return { madeAt, exchanges, webhooks: webhooksTakenBy(app) };
}

const save = (name: string, content: string | Buffer) =>
  writeFileSync(join(HERE, name), gzipSync(content, { level: 9 }));

function pack(name: string, dir: string): void {
  save(
    name,
    execFileSync("tar", ["--create", "--owner=0", "--group=0", "--directory", dir, "."], { maxBuffer: 2 ** 28 }),
  );
}

async function backUp(name: string, source: string[]): Promise<void> {
  const dest = join(ownDir(), "backup");
  expect(await runBida(["backup", dest, ...source], { wrapper: daysAgo(AGE_DAYS) })).toMatchObject({ code: 0 });
  pack(name, dest);
}

function copyOf(dir: string): string {
  const copy = ownDir();
  cpSync(dir, copy, { recursive: true });
  return copy;
}

/** Fails unless the deletion in that database has begun and not ended. */
async function expectDeletionUnderWay(database: string): Promise<void> {
  const left = await services.postgres.sql(
    `SELECT count(*) FROM bida.links JOIN bida.deletions USING (user_id)`,
    database,
  );
  expect(Number(left)).toBeGreaterThan(0);
  expect(Number(left)).toBeLessThan(CHATS_OF_LEAVING_USER);
}

test("a single server", async () => {
  const dataDir = join(ownDir(), "data");
  const subject = await Subject.onFolder(dataDir, []);
  const scene = new Scene(subject, ["--data", dataDir]);
  await scene.play();
  await scene.killWhileDeleting();

  const database = await services.postgres.newDatabase();
  const migrate = ["migrate", "--data", copyOf(dataDir), "--postgres", urlOf(database, services.postgres.port)];
  expect(await runBida(migrate)).toMatchObject({ code: 0 });
  await expectDeletionUnderWay(database);

  pack("server-folder.tar.gz", dataDir);
  await backUp("server-folder-backup.tar.gz", ["--data", copyOf(dataDir)]);
  const app = await BackEnd.start();
  const recording = await record(await Subject.onFolder(dataDir, openingArgs(app)), app, scene.writes);
  save("server-folder-answers.json.gz", JSON.stringify(recording));
});

test("a cluster", async () => {
  const database = await services.postgres.newDatabase();
  const url = urlOf(database, services.postgres.port);
  const scene = new Scene(new Subject(await services.node(database)));
  await scene.play();
  await scene.killWhileDeleting();
  await expectDeletionUnderWay(database);

  const dump = execFileSync("pg_dump", ["--no-owner", url]);
  save("server-postgres.sql.gz", dump);
  await backUp("server-postgres-backup.tar.gz", ["--postgres", url]);
  const app = await BackEnd.start();
  const node = await services.node(await loadDump(services, dump), { args: openingArgs(app) });
  save("server-postgres-answers.json.gz", JSON.stringify(await record(new Subject(node), app, scene.writes)));
});
