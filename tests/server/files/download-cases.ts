// Ranges, conditions, and stored bytes that have gone bad.
import { rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { KIB, pathInFolder, seededBytes, sha256, waitFor, type User } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { expectSameBytes, PART_BYTES } from "./transfers.js";

const SIZE = PART_BYTES + 100 * KIB;

export function downloadCases(scene: FileScene): void {
  describe("of a file of two parts", () => {
    const bytes = seededBytes(SIZE);
    const hash = sha256(bytes);
    let bob: User;
    let file: string;
    beforeAll(async () => {
      const [alice, recipient] = scene.users("alice", "bob");
      bob = recipient;
      file = await alice.uploadAndSend(bob.chat, bytes);
    });

    test("HEAD has the headers of GET, by token and by link", async () => {
      const { url } = await bob.must("file.link", { file });
      for (const [path, token] of [[`/v1/files/${file}`, bob.token], [url]]) {
        const [head, get] = await Promise.all(
          ["HEAD", "GET"].map((method) => scene.server.http(path, { method, token })),
        );
        expect(head).toMatchObject({ status: 200, text: "" });
        expect(head.headers).toMatchObject({
          "content-length": `${SIZE}`,
          "accept-ranges": "bytes",
          "bida-sha256": hash,
        });
        for (const name of ["etag", "content-type", "content-disposition"])
          expect(head.headers[name]).toBe(get.headers[name]);
        expect(get.headers["cache-control"]).toMatch(token ? /private|no-store/ : /private.*max-age=[1-9]/);
        expectSameBytes(get.bytes, bytes);
      }
    });

    test.each([
      ["0-0", 0, 0],
      ["100-70000", 100, 70_000],
      [`${PART_BYTES - 1}-${PART_BYTES}`, PART_BYTES - 1, PART_BYTES],
      [`${PART_BYTES}-`, PART_BYTES, SIZE - 1],
      [`${SIZE - 1}-${SIZE + 500}`, SIZE - 1, SIZE - 1],
      ["-10", SIZE - 10, SIZE - 1],
      [`-${SIZE + 1}`, 0, SIZE - 1],
    ])("the range %s is served, with the whole file's hash", async (range, first, last) => {
      const { status, headers, bytes: part } = await bob.files.get(file, { range: `bytes=${range}` });
      expect([status, headers["content-range"], headers["bida-sha256"]]).toEqual([
        206,
        `bytes ${first}-${last}/${SIZE}`,
        hash,
      ]);
      expectSameBytes(part, bytes.subarray(first, last + 1));
    });

    test.each([`${SIZE}-`, "-0"])("the range %s cannot be satisfied", async (range) => {
      const answer = await bob.files.get(file, { range: `bytes=${range}` });
      expect([answer.status, answer.headers["content-range"]]).toEqual([416, `bytes */${SIZE}`]);
    });

    test("If-Range and If-None-Match compare the file's ETag", async () => {
      const statusWith = async (headers: Record<string, string>) => (await bob.files.get(file, headers)).status;
      const range = "bytes=0-9";
      const etag = (await bob.files.get(file, { range })).headers.etag!;
      expect(await statusWith({ range, "if-range": etag })).toBe(206);
      expect(await statusWith({ range, "if-range": '"another"' })).toBe(200);
      expect(await statusWith({ range, "if-none-match": '"another"' })).toBe(206);
      for (const tags of [etag, `"another", W/${etag}`]) {
        const answer = await bob.files.get(file, { "if-none-match": tags });
        expect(answer).toMatchObject({ status: 304, text: "", headers: { etag, "bida-sha256": hash } });
      }
    });
  });

  test.each(["bytes=0-1,3-4", "bytes=4-1", "bytes=x", "lines=0-1"])("Range: %s gets the whole file", async (range) => {
    const [alice] = scene.users("alice");
    const answer = await alice.files.get(await alice.files.upload("whole"), { range });
    expect(answer).toMatchObject({ status: 200, text: "whole" });
  });

  test.each([100, 300 * KIB])("a damaged file of %i bytes never arrives whole, and is logged", async (size) => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.uploadAndSend(bob.chat, seededBytes(size));
    await scene.damage(file);
    const outcome = await bob.files.get(file).then(
      ({ status }) => status,
      (error) => error.code,
    );
    expect([500, "ECONNRESET"]).toContain(outcome);
    await waitFor(() => scene.nodes.some((node) => node.logs.includes(file)));
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await scene.expectErased(file);
  });

  test("a file whose bytes are missing never arrives, and other files still do", async () => {
    const [alice] = scene.users("alice");
    const [lost, other] = [await alice.files.upload("lost"), await alice.files.upload("other")];
    if (scene.bucket) await scene.bucket.delete((await scene.objectsOf(lost))[0]);
    else rmSync(pathInFolder(scene.server.dataDir, lost));
    const outcome = await alice.files.get(lost).then(
      ({ status }) => status,
      (error) => error.code,
    );
    expect([500, 503]).toContain(outcome);
    expect(String(await alice.files.download(other))).toBe("other");
  });
}
