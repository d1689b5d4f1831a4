// What the script that makes the server's fixtures and the tests that open them have in common.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { METRICS_ARGS, SECRET, Server, urlOf, waitFor, type BackEnd, type Services } from "../hooks/support.js";

/** One HTTP request. Its token is made when it is asked, so none is stored that could expire. */
export interface Question {
  user: string;
  admin?: boolean;
  type: string;
  body: object;
}

export interface Exchange extends Question {
  answer: any;
}

/** What a release said about a fixture when it opened a copy of it. */
export interface Recording {
  /** Nothing in the fixture is newer than this, in Unix milliseconds. */
  madeAt: number;
  exchanges: Exchange[];
  webhooks: object[];
}

/** The user whose deletion is under way in each fixture. */
export const LEAVING_USER = "leaving";

const CENTURY = "36500d";
const WEBHOOK_TYPES = "message.created,message.edited,message.recalled,members.changed,message.unread";

/** Flags under which no event in a fixture expires. */
export const KEEPING_ARGS = ["--inbox-retention", CENTURY];

/** Flags under which nothing in a fixture expires, and all of its webhooks are due. */
export const openingArgs = (app: BackEnd) => [
  ...["--rate-limit", "0", "--user-groups", ...KEEPING_ARGS, ...METRICS_ARGS],
  ...["--webhook-url", app.url, "--webhook-secret", SECRET, "--webhook-types", WEBHOOK_TYPES],
  ...["--webhook-retention", CENTURY, "--push-after", "0s"],
];

export function unpack(archive: string, dir: string): string {
  execFileSync("tar", ["--extract", "--no-same-owner", "--file", archive, "--directory", dir]);
  return dir;
}

/** A server, and the secret that its tokens need if that is not the tests' own. */
export class Subject {
  constructor(
    readonly server: Server,
    private readonly secret?: string,
  ) {}

  /** A single server on `dataDir`, with the secret that is in there. */
  static async onFolder(dataDir: string, args: string[]): Promise<Subject> {
    const server = await Server.start({ args: ["--data", dataDir, ...args], env: { BIDA_SECRET: undefined } });
    onTestFinished(() => server.dispose());
    return new Subject(server, readFileSync(join(dataDir, "secret"), "utf8").trim());
  }

  token(user: string, admin = false): string {
    return this.server.token(user, { admin, secret: this.secret });
  }

  async ask({ user, admin, type, body }: Question): Promise<any> {
    return (await this.server.post(this.token(user, admin), type, body)).json;
  }

  async waitForDeletion(): Promise<void> {
    const question = { user: "admin", admin: true, type: "unread", body: { as: LEAVING_USER } };
    await waitFor(async () => (await this.ask(question)).type === "ok");
  }
}

/** Loads a plain SQL dump into a new database, and gives its name. */
export async function loadDump({ postgres }: Services, sql: Buffer): Promise<string> {
  const database = await postgres.newDatabase();
  const args = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", urlOf(database, postgres.port)];
  execFileSync("psql", args, { input: sql });
  return database;
}

/**
 * Leaves out what may differ between two openings: the time of what happened after `madeAt`, and the wording of a
 * refusal that is not stored.
 */
export function comparable(answer: any, madeAt: number): any {
  const copy = JSON.parse(JSON.stringify(answer), (key, value) => (key === "at" && value > madeAt ? "later" : value));
  if (copy.code && !copy.duplicate) delete copy.message;
  return copy;
}

/** The webhooks that `app` has taken, in an order that does not depend on when each arrived. */
export const webhooksTakenBy = (app: BackEnd) =>
  app.accepted
    .map(({ id, type, timestamp, data }) => ({ id, type, timestamp, data }))
    .sort((one, other) => (one.id < other.id ? -1 : 1));
