// The tus routes, one request at a time.
import { Agent, get } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { encodeMetadata, KIB, MIB, seededBytes, sha256, waitFor } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { expectSameBytes, OpenRequest, PART_BYTES, refusal } from "./transfers.js";

const DAY_MS = 86_400_000;

export function uploadCases(scene: FileScene): void {
  test("OPTIONS needs no token, and names the version, the extensions and the largest file", async () => {
    const { status, headers } = await scene.server.http("/v1/files", { method: "OPTIONS" });
    expect([status, headers["tus-version"], headers["tus-max-size"]]).toEqual([204, "1.0.0", `${100 * MIB}`]);
    const extensions = String(headers["tus-extension"]).split(/, ?/);
    expect(extensions.sort()).toEqual(["creation", "creation-with-upload", "expiration", "termination"]);
  });

  test("each answer says where the upload stands, with its hash once finished and its expiry until sent", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const bytes = seededBytes(1000);
    const metadata = { filename: "report.pdf", filetype: "application/pdf" };
    const startMs = Date.now();
    const created = await alice.files.post(1000, metadata);
    const { file } = created.json;
    expect(created.json).toEqual({ file: expect.stringMatching(/^[0-9a-f]{32}$/) });
    expect(created.headers.location).toBe(`/v1/files/${file}`);

    const unsent = [
      created,
      await alice.files.patch(file, 0, bytes.subarray(0, 400)),
      await alice.files.head(file),
      await alice.files.patch(file, 400, bytes.subarray(400)),
      await alice.files.head(file),
    ];
    await alice.sendFiles(bob.chat, file);
    const sent = await alice.files.head(file);
    const answers = [...unsent, sent];
    expect(answers.map(({ status, headers }) => [status, headers["upload-offset"], headers["bida-sha256"]])).toEqual([
      [201, "0", undefined],
      [204, "400", undefined],
      [200, "400", undefined],
      [204, "1000", sha256(bytes)],
      [200, "1000", sha256(bytes)],
      [200, "1000", sha256(bytes)],
    ]);
    for (const { headers } of answers) expect(headers["tus-resumable"]).toBe("1.0.0");
    for (const { headers } of unsent) {
      const expiresMs = Date.parse(String(headers["upload-expires"]));
      // An HTTP date has whole seconds.
      expect(expiresMs).toBeGreaterThanOrEqual(startMs + DAY_MS - 1000);
      expect(expiresMs).toBeLessThanOrEqual(Date.now() + DAY_MS + 1000);
    }
    expect(sent.headers).not.toHaveProperty("upload-expires");
    expect(sent.headers).toMatchObject({
      "upload-length": "1000",
      "upload-metadata": encodeMetadata(metadata),
      "cache-control": "no-store",
    });
  });

  test("a file without metadata gets the default name and type, and other keys are ignored", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const headers = { "upload-length": "0", "upload-metadata": "colour cmVk,flag" };
    const withOtherKeys = (await alice.files.tus("/v1/files", { method: "POST", headers })).json.file;
    const files = [await alice.files.upload(""), withOtherKeys];
    await alice.sendFiles(bob.chat, ...files);
    const [message] = await bob.history(alice.chat);
    expect(message.files).toEqual(
      files.map((file) => ({ file, name: "file", type: "application/octet-stream", size: 0 })),
    );
  });

  test("an empty file is finished when it is created, and can be sent and downloaded", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const created = await alice.files.post(0);
    expect(created).toMatchObject({ status: 201, headers: { "upload-offset": "0", "bida-sha256": sha256("") } });
    await alice.sendFiles(bob.chat, created.json.file);
    expect(await bob.files.download(created.json.file)).toHaveLength(0);
  });

  test.each([
    ["at once, a byte short of a part", [PART_BYTES - 1]],
    ["at once, exactly a part", [PART_BYTES]],
    ["in pieces around the hash's blocks", [1, 63, 64, 65, 127, 128, 1000]],
    ["in pieces around a part's end", [100 * KIB, PART_BYTES - 1, PART_BYTES, PART_BYTES + 1, PART_BYTES + 70 * KIB]],
  ])("a file that is uploaded %s comes back byte for byte", async (_, ends) => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(ends.at(-1)!);
    const file = await alice.files.create(bytes.length, {}, bytes.subarray(0, ends[0]));
    for (let piece = 1; piece < ends.length; piece++) {
      const answer = await alice.files.patch(file, ends[piece - 1], bytes.subarray(ends[piece - 1], ends[piece]));
      expect(answer).toMatchObject({ status: 204, headers: { "upload-offset": `${ends[piece]}` } });
    }
    expectSameBytes(await alice.files.download(file), bytes);
  });

  test("bodies may be chunked, and may be empty", async () => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(300 * KIB);
    const post = new OpenRequest(alice.files, "POST", "/v1/files", { "upload-length": bytes.length });
    await post.write(bytes.subarray(0, 1));
    const { file } = (await post.end(bytes.subarray(1, 1000)))!.json;
    expect(await alice.files.patch(file, 1000, Buffer.alloc(0))).toMatchObject({
      headers: { "upload-offset": "1000" },
    });
    const patch = new OpenRequest(alice.files, "PATCH", `/v1/files/${file}`, { "upload-offset": 1000 });
    await patch.write(bytes.subarray(1000, 200 * KIB));
    expect(await patch.end(bytes.subarray(200 * KIB))).toMatchObject({ headers: { "bida-sha256": sha256(bytes) } });
    expectSameBytes(await alice.files.download(file), bytes);
  });

  test("a client that expects 100 Continue is told to go on", async () => {
    const [alice] = scene.users("alice");
    const headers = { "upload-length": 5, "content-length": 5, expect: "100-continue" };
    const post = new OpenRequest(alice.files, "POST", "/v1/files", headers);
    await waitFor(() => post.continued);
    expect(await post.end(Buffer.from("hello"))).toMatchObject({ status: 201, headers: { "upload-offset": "5" } });
  });

  test("one connection carries uploads, downloads and other requests, one after another", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    onTestFinished(() => agent.destroy());
    const sockets = new Set<unknown>();
    agent.on("free", (socket) => sockets.add(socket));
    const call = (method: string, path: string, headers: object, body: Uint8Array) =>
      new OpenRequest(alice.files, method, path, { "content-length": body.length, ...headers }, agent).end(body);
    const download = (file: string) =>
      new Promise<Buffer>((resolve) => {
        const options = { agent, headers: { authorization: `Bearer ${alice.token}` } };
        get(`${scene.server.httpUrl}/v1/files/${file}`, options, (response) => resolve(buffer(response)));
      });

    for (const seq of [1, 2]) {
      const bytes = seededBytes(200 * KIB, seq);
      const created = await call("POST", "/v1/files", { "upload-length": bytes.length }, bytes.subarray(0, KIB));
      const { file } = created!.json;
      await call("PATCH", `/v1/files/${file}`, { "upload-offset": KIB }, bytes.subarray(KIB));
      expectSameBytes(await download(file), bytes);
      const send = Buffer.from(JSON.stringify({ id: file, chat: bob.chat, files: [{ file }] }));
      expect(await call("POST", "/v1/send", {}, send)).toMatchObject({ json: { seq } });
    }
    expect(sockets.size).toBe(1);
  });

  test("only the uploader may ask about, continue or delete an upload, even once it is sent", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const unfinished = await alice.files.create(2, {}, Buffer.from("a"));
    for (const file of [unfinished, await alice.uploadAndSend(bob.chat, "a")]) {
      for (const { files } of [bob, scene.admin]) {
        expect((await files.head(file)).status).toBe(404);
        expect(await files.patch(file, 1, Buffer.from("b"))).toMatchObject(refusal(404, "not_found"));
        expect(await files.delete(file)).toMatchObject(refusal(404, "not_found"));
      }
      expect(await alice.files.offset(file)).toBe(1);
    }
  });

  test("a finished file cannot be changed, nor a sent one deleted", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat, "first");
    expect(await alice.files.patch(file, 0, Buffer.from("other"))).toMatchObject(refusal(409, "conflict"));
    expect(await alice.files.patch(file, 5, Buffer.from("more"))).toMatchObject(refusal(413, "too_large"));
    expect(await alice.files.delete(file)).toMatchObject(refusal(409, "conflict"));
    expect(String(await bob.files.download(file))).toBe("first");
  });

  test("X-HTTP-Method-Override counts on a POST alone", async () => {
    const [alice] = scene.users("alice");
    const file = await alice.files.upload("kept");
    const headers = { "x-http-method-override": "DELETE" };
    expect(await alice.files.tus(`/v1/files/${file}`, { headers })).toMatchObject({ status: 200, text: "kept" });
    expect((await alice.files.tus(`/v1/files/${file}`, { method: "POST", headers })).status).toBe(204);
    await scene.expectErased(file);
  });
}
