// The three places where files live. The cases in this folder are written once, and run in each.
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { balanced, type Services } from "../../cluster/support/index.js";
import { filesInBucket, filesInFolder, flipByte, pathInFolder, S3, Scene, Server } from "../support/index.js";
import { serverOptions, waitFor, type Bucket, type SceneOptions } from "../support/index.js";

export class FileScene extends Scene {
  /** `server` stands for all of these. */
  nodes: Server[] = [];
  bucket: Bucket | undefined;
  /** A cluster's. */
  database: string | undefined;

  /** The ids of the files that have bytes in the folder or the bucket, in order. */
  async stored(): Promise<string[]> {
    return this.bucket ? filesInBucket(this.bucket) : filesInFolder(this.server.dataDir);
  }

  /** Expects the files to be `not_found` even for an admin, and waits for their bytes to go. */
  async expectErased(...files: string[]): Promise<void> {
    for (const file of files) expect((await this.admin.files.get(file)).status).toBe(404);
    await this.waitForBytesToGo(...files);
  }

  async waitForBytesToGo(...files: string[]): Promise<void> {
    const probe = async () => !(await this.stored()).some((file) => files.includes(file));
    await waitFor(probe, { what: `the bytes of ${files.join(", ")} to go` });
  }

  /** Changes one of the file's first stored bytes. */
  async damage(file: string): Promise<void> {
    if (!this.bucket) return flipByte(pathInFolder(this.server.dataDir, file), 1);
    const [key] = await this.objectsOf(file);
    const bytes = await this.bucket.get(key);
    bytes[1] ^= 0xff;
    await this.bucket.put(key, bytes);
  }

  /** The keys of the file's objects, by the offset at which they end. */
  async objectsOf(file: string): Promise<string[]> {
    const keys = (await this.bucket!.keys()).filter((key) => key.startsWith(`${file}/`));
    return keys.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  }
}

export class Home {
  /** `prepare` gives what makes `nodeCount` servers share a new, empty store. */
  constructor(
    private readonly nodeCount: number,
    private readonly prepare: () => Promise<{ bucket?: Bucket; database?: string; env?: Record<string, string> }>,
  ) {}

  /** For all tests of the enclosing file or `describe`. */
  sharedScene(options?: SceneOptions): FileScene {
    const scene = new FileScene();
    beforeAll(() => this.start(scene, options));
    afterAll(() => scene.server?.dispose());
    return scene;
  }

  /** For the running test alone. */
  async ownScene(options?: SceneOptions): Promise<FileScene> {
    const scene = new FileScene();
    await this.start(scene, options);
    onTestFinished(() => scene.server.dispose());
    return scene;
  }

  private async start(scene: FileScene, options: SceneOptions = {}): Promise<void> {
    const { bucket, database, env } = await this.prepare();
    const nodeOptions = serverOptions({ ...options, env: { ...env, ...bucket?.env(), ...options.env } });
    scene.bucket = bucket;
    scene.database = database;
    scene.nodes = await Promise.all(Array.from({ length: this.nodeCount }, () => Server.start(nodeOptions)));
    scene.server = this.nodeCount === 1 ? scene.nodes[0] : balanced(scene.nodes);
  }
}

export interface SharedS3 {
  server(): S3;
  /** A prefix that nothing has used yet. */
  bucket(): Bucket;
}

/** An S3 server for all tests of the enclosing file. */
export function sharedS3(): SharedS3 {
  let s3: S3;
  let bucket: Bucket;
  beforeAll(async () => {
    s3 = await S3.start();
    bucket = await s3.bucket();
  });
  afterAll(() => s3?.dispose());
  return { server: () => s3, bucket: () => bucket.part() };
}

export const inFolder = new Home(1, async () => ({}));

export const inBucket = (s3: SharedS3) => new Home(1, async () => ({ bucket: s3.bucket() }));

export const onCluster = (services: Services, s3: SharedS3) =>
  new Home(2, async () => {
    const database = await services.postgres.newDatabase();
    return { bucket: s3.bucket(), database, env: services.env(database) };
  });
