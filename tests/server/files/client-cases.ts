// Clients that know nothing of Bida: npm's tus-js-client, and curl.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Upload, type UploadOptions } from "tus-js-client";
import { expect, test } from "vitest";
import { KIB, MIB, REPO_ROOT, seededBytes, User, waitFor } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { expectSameBytes } from "./transfers.js";

const idOf = (upload: Upload) => upload.url!.split("/").at(-1)!;

export function clientCases(scene: FileScene): void {
  /** Unless `options` say otherwise, it fails at the first error. */
  function startUpload(user: User, bytes: Buffer, options: UploadOptions = {}) {
    const { resolve, reject, promise: done } = withResolvers();
    const upload = new Upload(bytes, {
      endpoint: `${scene.server.httpUrl}/v1/files`,
      headers: { authorization: `Bearer ${user.token}` },
      metadata: { filename: "写真 1.jpg", filetype: "image/jpeg" },
      retryDelays: [],
      onSuccess: resolve,
      onError: reject,
      ...options,
    });
    upload.start();
    return { upload, done };
  }

  /** An upload that the app has paused after its first chunk. */
  async function pausedUpload(user: User, bytes: Buffer): Promise<Upload> {
    const paused = withResolvers();
    const onChunkComplete = () => paused.resolve(upload.abort());
    const { upload, done } = startUpload(user, bytes, { chunkSize: 100 * KIB, onChunkComplete });
    await Promise.race([paused.promise, done]);
    return upload;
  }

  test.each<[string, number, UploadOptions]>([
    ["whole", 5 * MIB, {}],
    ["in chunks", MIB, { chunkSize: 300 * KIB }],
    ["with its creation", MIB, { uploadDataDuringCreation: true }],
    ["in chunks from its creation on", MIB, { uploadDataDuringCreation: true, chunkSize: 300 * KIB }],
    ["with POST in place of PATCH", MIB, { overridePatchMethod: true, chunkSize: 300 * KIB }],
    ["that is empty", 0, {}],
  ])("tus-js-client uploads a file %s", async (_, size, options) => {
    const [alice, bob] = scene.users("alice", "bob");
    const bytes = seededBytes(size);
    const { upload, done } = startUpload(alice, bytes, options);
    await done;
    const file = idOf(upload);
    await alice.sendFiles(bob.chat, file);
    expect(await bob.history(alice.chat)).toMatchObject([
      { files: [{ name: "写真 1.jpg", type: "image/jpeg", size }] },
    ]);
    expectSameBytes(await bob.files.download(file), bytes);
  });

  test("tus-js-client resumes from an upload's address, and sends only the rest", async () => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(MIB);
    const file = idOf(await pausedUpload(alice, bytes));
    const offsets: unknown[] = [];
    const { done } = startUpload(alice, bytes, {
      uploadUrl: `${scene.nodes.at(-1)!.httpUrl}/v1/files/${file}`,
      onBeforeRequest: (request) => void offsets.push(request.getHeader("Upload-Offset")),
    });
    await done;
    expect(offsets).toEqual([undefined, `${100 * KIB}`]);
    expectSameBytes(await alice.files.download(file), bytes);
  });

  test("tus-js-client gets through a link that is cut in the middle of a request", async () => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(MIB);
    const proxy = await scene.proxy();
    proxy.throttle(100 * KIB, "up");
    const methods: string[] = [];
    const { upload, done } = startUpload(alice, bytes, {
      endpoint: `${proxy.httpUrl}/v1/files`,
      retryDelays: [0, 100, 100, 1000, 1000],
      onBeforeRequest: (request) => void methods.push(request.getMethod()),
    });
    await waitFor(async () => upload.url && (await alice.files.offset(idOf(upload))) > 0);
    proxy.cut();
    proxy.restore();
    await done;
    expect(methods.slice(0, 4)).toEqual(["POST", "PATCH", "HEAD", "PATCH"]);
    expectSameBytes(await alice.files.download(idOf(upload)), bytes);
  });

  test("tus-js-client terminates an upload, and starts anew when it finds that one gone", async () => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(MIB);
    const paused = await pausedUpload(alice, bytes);
    expect(await scene.stored()).toContain(idOf(paused));
    await paused.abort(true);
    await scene.expectErased(idOf(paused));
    const { upload, done } = startUpload(alice, bytes, { uploadUrl: paused.url });
    await done;
    expect(upload.url).not.toBe(paused.url);
    expectSameBytes(await alice.files.download(idOf(upload)), bytes);
  });

  // curl asks for "100 Continue" before a large body.
  test.each([10 * KIB, 2 * MIB])("the curl lines of docs/files.md deliver a file of %i bytes", async (size) => {
    const manual = readFileSync(join(REPO_ROOT, "docs/files.md"), "utf8");
    const [uploadLine, sendLine] = /```sh\n(curl .*?)```/s.exec(manual)![1].split("\n\n");
    const [alice] = scene.users("alice");
    const bytes = seededBytes(size);
    writeFileSync(join(scene.server.dir, "report.pdf"), bytes);
    const run = async (line: string) => {
      const command = line.replace("http://127.0.0.1:7420", scene.server.httpUrl);
      const options = { cwd: scene.server.dir, env: { PATH: process.env.PATH, TOKEN: alice.token } };
      return JSON.parse((await promisify(execFile)("sh", ["-c", command], options)).stdout);
    };
    const { file } = await run(uploadLine);
    expect(await run(sendLine.replace("5f0c…", file))).toMatchObject({ type: "ok", seq: 1 });
    const omar = new User(scene.server, "omar");
    const [message] = await omar.history(alice.chat);
    expect(message.files).toEqual([{ file, name: "report.pdf", type: "application/pdf", size }]);
    expectSameBytes(await omar.files.download(file), bytes);
  });
}

function withResolvers() {
  let resolve!: (value: unknown) => void;
  let reject!: (error: unknown) => void;
  const promise = new Promise((...settle) => ([resolve, reject] = settle));
  return { promise, resolve, reject };
}
