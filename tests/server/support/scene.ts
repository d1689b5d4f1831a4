import { afterAll, beforeAll, describe, onTestFinished } from "vitest";
import { Proxy, Server, type ServerOptions } from "../../harness/index.js";
import { User, type Transport } from "./user.js";

/** Flags under which nothing is delayed or pushed twice while a test looks. */
const CALM_FLAGS = { "--rate-limit": "0", "--ack-timeout": "10m" };

export interface SceneOptions extends Omit<ServerOptions, "args"> {
  /** Added to the calm flags, or replacing them. `true` is a flag without a value; `false` leaves one out. */
  flags?: Record<string, string | boolean>;
}

let namesGiven = 0;

/** A name that no other test on this server has. */
export const unique = (name: string) => `${name}${++namesGiven}`;

/** A server, and the means to put fresh users and groups on it. */
export class Scene {
  server!: Server;
  transport: Transport = "HTTP";

  /** One new user for each name, with a suffix that makes it unique. */
  users(...names: string[]): User[] {
    return names.map((name) => new User(this.server, unique(name), this.transport));
  }

  get admin(): User {
    return new User(this.server, "admin", this.transport, { admin: true });
  }

  /** A new user with a support token, so that the audit log has nothing of theirs yet. */
  support(name = unique("support")): User {
    return new User(this.server, name, this.transport, { support: true });
  }

  /** Has the admin create a group that its first member owns, and returns its chat. */
  async group(members: (User | string)[], fields?: object): Promise<string> {
    const names = members.map((member) => (typeof member === "string" ? member : member.name));
    const request = { group: unique("team"), members: names, owner: names[0], ...fields };
    return (await this.admin.must("group.create", request)).chat;
  }

  /** A proxy to the server that lasts until the test ends. */
  async proxy(): Promise<Proxy> {
    const proxy = await Proxy.start(this.server.port);
    onTestFinished(() => proxy.close());
    return proxy;
  }

  /** SIGKILL, then a new process on the same data. */
  async crash(): Promise<void> {
    await this.server.kill();
    await this.server.restart();
  }

  /** A clean restart with other flags. */
  restartWith(flags: SceneOptions["flags"]): Promise<void> {
    return this.server.restart(serverOptions({ flags }));
  }
}

export function serverOptions({ flags, ...rest }: SceneOptions = {}): ServerOptions {
  const args = Object.entries({ ...CALM_FLAGS, ...flags }).flatMap(([flag, value]: [string, string | boolean]) => {
    if (typeof value === "string") return [flag, value];
    return value ? [flag] : [];
  });
  return { args, ...rest };
}

/** A server for all tests of the enclosing file or `describe`. */
export function sharedScene(options?: SceneOptions): Scene {
  const scene = new Scene();
  beforeAll(async () => void (scene.server = await Server.start(serverOptions(options))));
  afterAll(() => scene.server?.dispose());
  return scene;
}

/** A server for the running test alone. */
export async function ownScene(options?: SceneOptions): Promise<Scene> {
  const scene = new Scene();
  scene.server = await Server.start(serverOptions(options));
  onTestFinished(() => scene.server.dispose());
  return scene;
}

/** Defines the tests twice: once with users who make requests over WebSocket, once over HTTP. */
export function overBothTransports(scene: Scene, defineTests: () => void): void {
  describe.each(["WebSocket", "HTTP"] as const)("over %s", (transport) => {
    beforeAll(() => void (scene.transport = transport));
    afterAll(() => void (scene.transport = "HTTP"));
    defineTests();
  });
}
