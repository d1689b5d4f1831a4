// Uploads that the server refuses.
import { describe, expect, test } from "vitest";
import { encodeMetadata, Files, KIB, MIB, seededBytes, waitFor } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { expectSameBytes, OpenRequest, refusal, UNKNOWN_FILE, type Headers } from "./transfers.js";

type Row = [name: string, headers: Headers, status: number, code: string];

const EITHER_METHOD: Row[] = [
  ["no token", { authorization: undefined }, 401, "unauthorized"],
  ["a bad token", { authorization: "Bearer nonsense" }, 401, "unauthorized"],
  ["no Tus-Resumable", { "tus-resumable": undefined }, 412, "invalid"],
  ["another version of tus", { "tus-resumable": "0.2.2" }, 412, "invalid"],
  ["a body of another type", { "content-type": "image/png" }, 415, "invalid"],
  ["a body that goes past Upload-Length", { "content-length": 1001 }, 413, "too_large"],
];

const POSTS: Row[] = [
  ["no length", { "upload-length": undefined }, 400, "invalid"],
  ["a deferred length", { "upload-length": undefined, "upload-defer-length": 1 }, 400, "invalid"],
  ["a negative length", { "upload-length": -1 }, 400, "invalid"],
  ["a length that is no number", { "upload-length": "1000 bytes" }, 400, "invalid"],
  ["a length of a byte too many", { "upload-length": 100 * MIB + 1 }, 413, "too_large"],
  ["metadata that are not base64", { "upload-metadata": "filename a.txt" }, 400, "invalid"],
  ["a name that is not UTF-8", { "upload-metadata": "filename /w==" }, 400, "invalid"],
];

const PATCHES: Row[] = [
  ["no offset", { "upload-offset": undefined }, 400, "invalid"],
  ["a negative offset", { "upload-offset": -1 }, 400, "invalid"],
  ["no type", { "content-type": undefined }, 415, "invalid"],
  ["an offset before the upload's", { "upload-offset": 9 }, 409, "conflict"],
  ["an offset after the upload's", { "upload-offset": 11 }, 409, "conflict"],
];

export function refusalCases(scene: FileScene): void {
  // No request here ever sends its body, so an answer shows that the server did not wait for it.
  describe.each([
    ["is read", {}],
    ["is sent", { expect: "100-continue" }],
  ])("before the body %s", (_, expectation) => {
    async function expectRefused(request: OpenRequest, status: number, code: string) {
      expect(await request.reply).toMatchObject(refusal(status, code));
      expect(request.continued).toBe(false);
    }

    test.each([...EITHER_METHOD, ...POSTS])("a POST with %s is refused", async (_, headers, status, code) => {
      const [alice] = scene.users("alice");
      const all = { "upload-length": 1000, "content-length": 100, ...expectation, ...headers };
      await expectRefused(new OpenRequest(alice.files, "POST", "/v1/files", all), status, code);
    });

    test.each([...EITHER_METHOD, ...PATCHES])("a PATCH with %s is refused", async (_, headers, status, code) => {
      const [alice] = scene.users("alice");
      const file = await alice.files.create(1000, {}, seededBytes(10));
      const all = { "upload-offset": 10, "content-length": 100, ...expectation, ...headers };
      await expectRefused(new OpenRequest(alice.files, "PATCH", `/v1/files/${file}`, all), status, code);
      expect(await alice.files.offset(file)).toBe(10);
    });

    test.each([UNKNOWN_FILE, "abc", "..%2F..%2Fsecret"])(
      "a PATCH of %s, which is no upload, is refused",
      async (id) => {
        const [alice] = scene.users("alice");
        const headers = { "upload-offset": 0, "content-length": 100, ...expectation };
        await expectRefused(new OpenRequest(alice.files, "PATCH", `/v1/files/${id}`, headers), 404, "not_found");
      },
    );
  });

  test("a client that sends its whole body regardless still gets to read the refusal", async () => {
    const [alice] = scene.users("alice");
    const file = await alice.files.create(10 * MIB);
    expect(await alice.files.patch(file, 1, Buffer.alloc(5 * MIB))).toMatchObject(refusal(409, "conflict"));
  });

  test("a chunked body is refused once it goes past Upload-Length, and adds nothing beyond it", async () => {
    const [alice] = scene.users("alice");
    const bytes = seededBytes(200 * KIB);
    const file = await alice.files.create(bytes.length);
    const patch = new OpenRequest(alice.files, "PATCH", `/v1/files/${file}`, { "upload-offset": 0 });
    expect(await patch.end(Buffer.concat([bytes, Buffer.from("!")]))).toMatchObject(refusal(413, "too_large"));
    // In a cluster, the refused request's node may yet store what it has taken.
    await waitFor(async () => {
      const offset = await alice.files.offset(file);
      return (await alice.files.patch(file, offset, bytes.subarray(offset))).status === 204;
    });
    expectSameBytes(await alice.files.download(file), bytes);
  });

  test("a file may have 100 MiB, a name 1,024 bytes and a type 255", async () => {
    const [alice] = scene.users("alice");
    const longest = { filename: "好".repeat(341) + "x", filetype: "a/".padEnd(255, "b") };
    const file = await alice.files.create(100 * MIB, longest);
    expect((await alice.files.head(file)).headers["upload-metadata"]).toBe(encodeMetadata(longest));
    for (const [key, value] of Object.entries(longest)) {
      expect(await alice.files.post(1, { [key]: `${value}x` })).toMatchObject(refusal(413, "too_large"));
    }
  });

  test("DELETE needs Tus-Resumable too", async () => {
    const [alice] = scene.users("alice");
    const file = await alice.files.upload("kept");
    const answer = await scene.server.http(`/v1/files/${file}`, { method: "DELETE", token: alice.token });
    expect(answer).toMatchObject({ ...refusal(412, "invalid"), headers: { "tus-version": "1.0.0" } });
    expect(await alice.files.offset(file)).toBe(4);
  });

  test("an expired token, and a banned or deleted user's, reach none of the routes", async () => {
    const [late, banned, deleted] = scene.users("late", "banned", "deleted");
    const uploads = await Promise.all([late, banned, deleted].map((user) => user.files.upload("a")));
    await scene.admin.must("user.ban", { user: banned.name, on: true });
    await scene.admin.must("user.delete", { user: deleted.name });
    const cases = [
      [new Files(scene.server, scene.server.token(late.name, { ttlSeconds: -120 })), "token_expired"],
      [banned.files, "banned"],
      [deleted.files, "revoked"],
    ] as const;
    for (const [index, [files, code]] of cases.entries()) {
      const file = uploads[index];
      const answers = [files.post(1), files.patch(file, 1, Buffer.alloc(0)), files.delete(file), files.get(file)];
      for (const answer of await Promise.all(answers)) expect(answer).toMatchObject(refusal(401, code));
      expect((await files.head(file)).status).toBe(401);
    }
  });
}
