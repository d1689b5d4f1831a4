// The settings of S3, its outages, and what a server leaves in it.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bye, filesInBucket, filesInFolder, freePort, KIB, ownScene, Proxy, runBida } from "../support/index.js";
import {
  flipByte,
  pathInFolder,
  S3_ACCESS_KEY,
  S3_SECRET_KEY,
  seededBytes,
  sha256,
  waitFor,
} from "../support/index.js";
import { ownDir } from "../../ops/support.js";
import { inBucket, type SharedS3 } from "./homes.js";
import { expectSameBytes, expectToFinishOrStartAgain, PART_BYTES } from "./transfers.js";

const UNAVAILABLE = { status: 503, json: bye("unavailable", true), headers: { "retry-after": expect.any(String) } };

const serve = (dataDir: string, args: string[], env?: Record<string, string>) =>
  runBida(["serve", "--data", dataDir, "--listen", "127.0.0.1:0", ...args], { env });

export function bucketCases(s3: SharedS3): void {
  async function behindProxy() {
    const bucket = s3.bucket();
    const proxy = await Proxy.start(bucket.port);
    onTestFinished(() => proxy.close());
    const scene = await inBucket({ ...s3, bucket: () => bucket }).ownScene({ env: bucket.env(proxy.port) });
    return { scene, proxy };
  }

  test("a file is a run of objects named after their ends and hashes, with or without a prefix, and none is in the folder", async () => {
    const whole = await s3.server().bucket();
    const { "--s3-url": url } = whole.flags();
    const env = { AWS_ACCESS_KEY_ID: S3_ACCESS_KEY, AWS_SECRET_ACCESS_KEY: S3_SECRET_KEY, AWS_REGION: undefined };
    const bytes = seededBytes(PART_BYTES + KIB);
    for (const prefix of ["", "chat/files/"]) {
      const scene = await ownScene({ flags: { "--s3-url": `${url}/${prefix}` }, env });
      const file = await scene.users("alice")[0].files.upload(bytes, { filename: "name.txt" });
      const keys = (await whole.keys()).filter((key) => key.includes(file));
      expect(keys).toEqual(
        [PART_BYTES, bytes.length].map((end) =>
          expect.stringMatching(`^${prefix}${file}/0*${end}-${sha256(bytes.subarray(0, end)).slice(0, 13)}$`),
        ),
      );
      expectSameBytes(Buffer.concat(await Promise.all(keys.map((key) => whole.get(key)))), bytes);
      expect(filesInFolder(scene.server.dataDir)).toEqual([]);
      expect(scene.server.logs).not.toContain(S3_SECRET_KEY);
    }
  });

  test("an upload in many small pieces ends as one object", async () => {
    const scene = await inBucket(s3).ownScene();
    const [alice] = scene.users("alice");
    const file = await alice.files.create(5);
    for (let offset = 0; offset < 5; offset++) await alice.files.patch(file, offset, Buffer.from(`${offset}`));
    await waitFor(async () => (await scene.objectsOf(file)).length === 1);
    expect(String(await alice.files.download(file))).toBe("01234");
  });

  test.each<[string, (flags: Record<string, string>) => object, RegExp]>([
    ["a wrong secret key", () => ({ "--s3-secret-key": "wrong-secret" }), /--s3-secret-key/],
    ["an unknown access key", () => ({ "--s3-access-key": "GK00000000000000000000dead" }), /--s3-access-key/],
    [
      "a bucket that is not there",
      (flags) => ({ "--s3-url": flags["--s3-url"].replace("/test-", "/none-") }),
      /bucket/,
    ],
    ["no bucket", (flags) => ({ "--s3-url": new URL(flags["--s3-url"]).origin }), /--s3-url/],
    ["another scheme", (flags) => ({ "--s3-url": flags["--s3-url"].replace("http", "s3") }), /--s3-url/],
  ])("a server does not start with %s, and says what to mend", async (_, change, hint) => {
    const flags = s3.bucket().flags();
    const exit = await serve(ownDir(), Object.entries({ ...flags, ...change(flags) }).flat());
    expect(exit).toMatchObject({ stdout: "", stderr: expect.stringMatching(hint) });
    expect(exit.code).toBeGreaterThan(0);
    expect(exit.stderr).not.toMatch(new RegExp(`${S3_SECRET_KEY}|wrong-secret`));
  });

  test("a server does not start on a bucket that lacks its files, until that is said to be meant", async () => {
    const scene = await inBucket(s3).ownScene();
    const [alice, bob] = scene.users("alice", "bob");
    await alice.uploadAndSend(bob.chat);
    await scene.server.stop();
    const other = s3.bucket();
    const exit = await serve(scene.server.dataDir, other.args);
    expect(exit).toMatchObject({ stdout: "", stderr: expect.stringMatching(/not at --s3-url.*without-files/) });

    await other.put("without-files", Buffer.alloc(0));
    await scene.restartWith(other.flags());
    const file = await alice.uploadAndSend(bob.chat);
    expect(await filesInBucket(other)).toEqual([file]);
  });

  test("a server does not start without a folder for the bytes on their way", async () => {
    const exit = await serve(ownDir(), s3.bucket().args, { TMPDIR: join(ownDir(), "missing") });
    expect(exit).toMatchObject({ stdout: "", stderr: expect.stringContaining("set TMPDIR") });
  });

  test("a server starts while S3 cannot be reached, and chat works", async () => {
    const scene = await ownScene({ flags: s3.bucket().flags(await freePort()) });
    const [alice, bob] = scene.users("alice", "bob");
    await alice.send(bob.chat, "hi");
    expect(await alice.files.post(1, {}, Buffer.from("a"))).toMatchObject(UNAVAILABLE);
    expect((await scene.server.http("/readyz")).status).toBe(200);
    await scene.server.process.waitForOutput("stderr", /S3/);
  });

  test("during an outage files get 503, and afterwards uploads and erasing go on where they were", async () => {
    const { scene, proxy } = await behindProxy();
    const [alice, bob] = scene.users("alice", "bob");
    const bytes = seededBytes(200 * KIB);
    const [recalled, unsent] = [await alice.uploadAndSend(bob.chat), await alice.files.upload("unsent")];
    const file = await alice.files.create(bytes.length, {}, bytes.subarray(0, KIB));

    proxy.refuse();
    expect(await alice.files.patch(file, KIB, bytes.subarray(KIB))).toMatchObject(UNAVAILABLE);
    expect(await bob.files.get(recalled)).toMatchObject(UNAVAILABLE);
    await alice.sendFiles(bob.chat, unsent);
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    expect((await bob.files.get(recalled)).status).toBe(404);
    await scene.crash();
    expect(await scene.stored()).toContain(recalled);

    proxy.restore();
    expect(await alice.files.offset(file)).toBe(KIB);
    await waitFor(async () => (await alice.files.patch(file, KIB, bytes.subarray(KIB))).status === 204);
    expectSameBytes(await alice.files.download(file), bytes);
    await scene.expectErased(recalled);
  });

  test("chat goes on while many transfers wait for an S3 that has gone silent", async () => {
    const { scene, proxy } = await behindProxy();
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat);
    const recipient = await bob.connect();
    proxy.blackHole();
    const { connectionCount } = proxy;
    let ended = 0;
    const calls = Array.from({ length: 20 }, () => [bob.files.get(file), alice.files.post(1, {}, Buffer.from("a"))]);
    for (const call of calls.flat()) void call.catch(() => {}).finally(() => ended++);
    await waitFor(() => proxy.connectionCount > connectionCount);

    await alice.send(bob.chat, "still served");
    await recipient.waitForFrame("message", { text: "still served" });
    await bob.must("file.link", { file });
    expect(ended).toBe(0);
    expect(await scene.server.stop()).toMatchObject({ code: 0 });
  });

  test("a copy that is put into the folder mends a damaged file in the bucket at the next start", async () => {
    const scene = await inBucket(s3).ownScene();
    const [alice, bob] = scene.users("alice", "bob");
    const bytes = seededBytes(PART_BYTES + KIB);
    const [file, other] = [await alice.uploadAndSend(bob.chat, bytes), await alice.uploadAndSend(bob.chat, "other")];
    await scene.damage(file);
    const path = pathInFolder(scene.server.dataDir, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
    await scene.crash();
    expectSameBytes(await bob.files.download(file), bytes);
    expect(String(await bob.files.download(other))).toBe("other");
  });

  test("a server moves its folder's files to the bucket at its start, and then refuses to start without it", async () => {
    const scene = await ownScene();
    const { server } = scene;
    const [alice, bob] = scene.users("alice", "bob");
    const bytes = seededBytes(PART_BYTES + KIB);
    const [sent, empty] = [await alice.uploadAndSend(bob.chat, bytes), await alice.uploadAndSend(bob.chat, "")];
    const unsent = await alice.files.upload("unsent");
    const unfinished = await alice.files.create(10, {}, Buffer.from("01234"));
    const damaged = await alice.uploadAndSend(bob.chat, "a flaw, and the rest");
    flipByte(pathInFolder(server.dataDir, damaged), 1);

    const bucket = s3.bucket();
    await server.stop();
    const cutShort = await serve(server.dataDir, bucket.argsThrough(await freePort()));
    expect([cutShort.code, cutShort.stdout]).toEqual([1, ""]);
    expect(filesInFolder(server.dataDir)).toEqual(expect.arrayContaining([sent, unsent]));
    await scene.restartWith(bucket.flags());
    expect(filesInFolder(server.dataDir)).toEqual([]);
    expect(await filesInBucket(bucket)).toEqual(expect.arrayContaining([sent, unsent]));
    expectSameBytes(await bob.files.download(sent), bytes);
    expect((await bob.files.get(damaged, { range: "bytes=-4" })).text).toBe("rest");
    expect(await bob.files.download(empty)).toHaveLength(0);
    await alice.sendFiles(bob.chat, unsent);
    await expectToFinishOrStartAgain(alice.files, unfinished, Buffer.from("0123456789"));

    await server.stop();
    expect(await serve(server.dataDir, [])).toMatchObject({ stdout: "", stderr: expect.stringContaining("--s3-url") });
  });
}
