// Today's server opens what each release has stored, and gives the answers that the release gave.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { BackEnd, Process, REPO_ROOT, runBida, sharedServices, urlOf, waitForMetric } from "../hooks/support.js";
import type { Server } from "../hooks/support.js";
import { expectSuccess, ownDir } from "../ops/support.js";
import { extras, SMALL_GROUP_MEMBERS } from "../server/support/index.js";
import { expectSearchToMatchHistory } from "../server/support/plain-search.js";
import { comparable, KEEPING_ARGS, loadDump, openingArgs, Subject, unpack, webhooksTakenBy } from "./server-support.js";
import type { Recording } from "./server-support.js";

const RELEASES = ["0.1.0"];

const services = sharedServices();

function expectUpgradeAtFirstStart(server: Server, progress: RegExp): void {
  const secondLog = server.process.stderr;
  const firstLog = server.logs.slice(0, server.logs.length - secondLog.length);
  const lines = firstLog.split("\n").filter((line) => progress.test(line));
  expect(lines[0], firstLog).toMatch(/: starting$/);
  expect(lines.at(-1), firstLog).toMatch(/: \d+ rows, done$/);
  expect(secondLog).not.toContain("upgrading");
}

/** Leaves out the fields that answers have gained since the first release. */
function asReleased(answer: any): any {
  for (const entry of answer.chats ?? []) delete entry.memberCount;
  return answer;
}

/** Takes `~trip` past the threshold. Carol owns it, and Dave joined before Alice. */
async function expectGroupToGrowLarge(subject: Subject): Promise<void> {
  const chat = "group:~trip";
  const ask = (user: string, type: string, body: object) => subject.ask({ user, type, body: { chat, ...body } });
  await subject.waitForDeletion();
  const { head, chats } = await ask("dave", "chats", {});
  expect(chats).toMatchObject([{ memberCount: 3, owner: "carol" }]);
  await ask("carol", "group.add", { id: "grow", members: extras(1, SMALL_GROUP_MEMBERS) });
  await ask("carol", "send", { id: "to all", text: "to all" });
  await ask("carol", "group.remove", { id: "leave", members: ["carol"] });

  const trace = { user: "admin", admin: true, type: "trace", body: { from: "carol", id: "to all", user: "dave" } };
  expect((await subject.ask(trace)).recipients).toMatchObject([{ away: true }]);
  expect((await ask("dave", "chats", {})).chats).toMatchObject([
    { memberCount: SMALL_GROUP_MEMBERS + 2, owner: "dave", unread: chats[0].unread + 1, lastPos: head + 2 },
  ]);
  const { events } = await subject.ask({ user: "dave", type: "events", body: { after: "oldest" } });
  const news = events.filter(({ pos, type }: any) => pos > head && type !== "filler");
  expect(news).toMatchObject([{ type: "members" }, { text: "to all" }, { type: "group", owner: "dave" }]);
}

describe.each(RELEASES)("from release %s", (release) => {
  const pathOf = (name: string) => join(REPO_ROOT, "tests/release", release, `server-${name}`);
  const unpacked = (name: string) => unpack(pathOf(`${name}.tar.gz`), ownDir());
  const unzipped = (name: string) => gunzipSync(readFileSync(pathOf(`${name}.gz`)));
  const postgresArgs = (database: string) => ["--postgres", urlOf(database, services.postgres.port)];

  const onDatabase = (database: string) => async (args: string[]) =>
    new Subject(await services.node(database, { args }));
  const onFolder = (dataDir: string) => (args: string[]) => Subject.onFolder(dataDir, args);

  /** Gives the server, which has by then been started twice. */
  async function expectWhole(kind: "folder" | "postgres", open: (args: string[]) => Promise<Subject>): Promise<Server> {
    const { madeAt, exchanges, webhooks }: Recording = JSON.parse(unzipped(`${kind}-answers.json`).toString());
    const app = await BackEnd.start();
    const subject = await open(openingArgs(app));
    const alice = { must: (type: string, body: object = {}) => subject.ask({ user: "alice", type, body }) };
    const expectAnswers = async () => {
      for (const { answer, ...question } of exchanges) {
        const today = asReleased(comparable(await subject.ask(question), madeAt));
        expect(today, JSON.stringify(question).slice(0, 300)).toEqual(answer);
      }
    };

    await subject.waitForDeletion();
    await expectAnswers();
    await expectSearchToMatchHistory(alice, ["好", "m", "herself", '"before alice"', "retention"]);
    await app.waitForAccepted(webhooks.length);
    await waitForMetric(subject.server, "bida_webhook_backlog", 0);
    expect(webhooksTakenBy(app)).toEqual(webhooks);

    // By now it is in today's format, which must hold the same and take more.
    await subject.server.kill();
    await subject.server.restart();
    await expectAnswers();
    const ask = (user: string, type: string, body: object) => subject.ask({ user, type, body });
    const chat = "group:team";
    expect(await ask("bob", "edit", { id: "new", chat, seq: 2, text: "edited today" })).toMatchObject({ rev: 3 });
    expect(await ask("alice", "send", { id: "new", chat, text: "sent today" })).toMatchObject({ seq: 6 });
    const { messages } = await ask("carol", "history", { chat });
    expect([messages[1].text, messages[5].text]).toEqual(["edited today", "sent today"]);
    await expectSearchToMatchHistory(alice, ["today", "好"]);
    return subject.server;
  }

  test("the data folder of a server that was killed opens, and its upgrade is logged once", async () => {
    const server = await expectWhole("folder", onFolder(unpacked("folder")));
    expectUpgradeAtFirstStart(server, /upgrading the data to format version \d+, step \d+ of \d+/);
  });

  test("a group in that folder grows large", async () => {
    await expectGroupToGrowLarge(await onFolder(unpacked("folder"))(KEEPING_ARGS));
  });

  test("that folder migrates to a cluster", async () => {
    const database = await services.postgres.newDatabase();
    const exit = await runBida(["migrate", "--data", unpacked("folder"), ...postgresArgs(database)]);
    expect(exit).toMatchObject({ code: 0 });
    await expectWhole("folder", onDatabase(database));
  });

  test("that folder is backed up and restored before any server has opened it", async () => {
    const [backup, dataDir] = [ownDir(), ownDir()];
    expectSuccess(await runBida(["backup", backup, "--data", unpacked("folder")]), /verified/);
    expectSuccess(await runBida(["restore", backup, "--data", dataDir]), /^Restored/);
    await expectWhole("folder", onFolder(dataDir));
  });

  test("a single server's backup restores", async () => {
    const dataDir = ownDir();
    expectSuccess(await runBida(["restore", unpacked("folder-backup"), "--data", dataDir]), /^Restored/);
    await expectWhole("folder", onFolder(dataDir));
  });

  test("a cluster's database opens, and its upgrade is logged once", async () => {
    const server = await expectWhole("postgres", onDatabase(await loadDump(services, unzipped("postgres.sql"))));
    expectUpgradeAtFirstStart(server, /upgrading the database to schema version \d+/);
  });

  test("a group in that database grows large", async () => {
    await expectGroupToGrowLarge(await onDatabase(await loadDump(services, unzipped("postgres.sql")))(KEEPING_ARGS));
  });

  test("that database is not upgraded while a node of the release runs on it", async () => {
    const database = await loadDump(services, unzipped("postgres.sql"));
    const versions = () => services.postgres.sql("SELECT max(version) FROM bida.versions", database);
    // A running node shows by this lock.
    const oldNode = new Process(["psql", "--no-psqlrc", urlOf(database, services.postgres.port)]);
    onTestFinished(async () => void (await oldNode.kill()));
    oldNode.child.stdin.write("SELECT pg_advisory_lock_shared(1651074146, 1);\n");
    await oldNode.waitForOutput("stdout", /1 row/);
    await expect(services.node(database)).rejects.toThrow(/stop all nodes before starting it/);
    expect(await versions()).toBe("1");

    oldNode.child.stdin.end("SELECT pg_advisory_unlock_all();\n");
    await oldNode.exited();
    await services.node(database);
    expect(Number(await versions())).toBeGreaterThan(1);
  });

  test("a cluster's backup restores", async () => {
    const database = await services.postgres.newDatabase();
    expectSuccess(await runBida(["restore", unpacked("postgres-backup"), ...postgresArgs(database)]), /^Restored/);
    await expectWhole("postgres", onDatabase(database));
  });
});
