import { afterAll, beforeAll, onTestFinished } from "vitest";
import { Server, waitFor, type ServerOptions } from "../../harness/index.js";
import { Nats, Postgres, urlOf } from "./services.js";

export interface Cluster {
  a: Server;
  b: Server;
  nodes: Server[];
  /** Runs a statement in the cluster's database. */
  sql: (statement: string) => Promise<string>;
}

export interface ClusterOptions {
  args?: string[];
  /** Where each node looks for PostgreSQL, if not just on its own port. */
  portsOfA?: number[];
  portsOfB?: number[];
}

/** PostgreSQL and NATS, on which tests start nodes. */
export class Services {
  postgres!: Postgres;
  nats!: Nats;

  async start(): Promise<this> {
    [this.postgres, this.nats] = await Promise.all([Postgres.start(), Nats.start()]);
    return this;
  }

  async dispose(): Promise<void> {
    await Promise.all([this.postgres?.dispose(), this.nats?.kill()]);
  }

  /** What makes `bida serve` a node on that database. */
  env(database: string, ports = [this.postgres.port]): Record<string, string> {
    return { BIDA_POSTGRES: urlOf(database, ...ports), BIDA_NATS: this.nats.url };
  }

  /** A node that lasts until the test ends. */
  async node(database: string, { args = [], env }: ServerOptions = {}, ports?: number[]): Promise<Server> {
    const options = { args: ["--rate-limit", "0", ...args], env: { ...this.env(database, ports), ...env } };
    const node = await Server.start(options);
    onTestFinished(() => node.dispose());
    return node;
  }

  /** Two nodes, started together on a new database. */
  async cluster({ args, portsOfA, portsOfB }: ClusterOptions = {}): Promise<Cluster> {
    const database = await this.postgres.newDatabase();
    const nodes = await Promise.all([portsOfA, portsOfB].map((ports) => this.node(database, { args }, ports)));
    return { a: nodes[0], b: nodes[1], nodes, sql: (statement) => this.postgres.sql(statement, database) };
  }
}

/** For all tests of the enclosing file. */
export function sharedServices(): Services {
  const services = new Services();
  beforeAll(() => services.start().then(() => {}));
  afterAll(() => services.dispose());
  return services;
}

/** For the running test alone. */
export function ownServices(): Promise<Services> {
  const services = new Services();
  onTestFinished(() => services.dispose());
  return services.start();
}

/** The first node, made to stand for all: they take turns at new connections, and they stop and start together. */
export function balanced(nodes: Server[]): Server {
  const real: any = Server.prototype;
  const all: any = Object.create(nodes[0]);
  let turn = 0;
  for (const method of ["open", "http"]) {
    all[method] = (...args: unknown[]) => real[method].apply(nodes[turn++ % nodes.length], args);
  }
  for (const method of ["stop", "kill", "restart", "dispose"]) {
    all[method] = async (...args: unknown[]) =>
      (await Promise.all(nodes.map((node) => real[method].apply(node, args))))[0];
  }
  return all;
}

export async function waitForReadiness(nodes: Server[], status: 200 | 503): Promise<void> {
  for (const node of nodes) {
    const what = () => `/readyz to be ${status}: ${node.logs}`;
    await waitFor(async () => (await node.http("/readyz")).status === status, { what });
  }
}

/** The name of the node's sessions in pg_stat_activity. */
export async function sessionName(node: Server): Promise<string> {
  return `bida node ${(await node.process.waitForOutput("stderr", /this is node (\w+)/))[1]}`;
}
