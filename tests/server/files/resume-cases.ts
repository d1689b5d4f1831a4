// Uploads whose request does not come to its end.
import { expect, test } from "vitest";
import { Files, KIB, seededBytes, sha256 } from "../support/index.js";
import type { FileScene } from "./homes.js";
import { expectSameBytes, OpenRequest, PART_BYTES, refusal, waitForOffset } from "./transfers.js";

export function resumeCases(scene: FileScene): void {
  /** An upload whose `PATCH` has delivered `sent` bytes and is still open. On a cluster, `second` is the other node. */
  async function openUpload(length: number, sent: number) {
    const [alice] = scene.users("alice");
    const [first, second] = [scene.nodes[0], scene.nodes.at(-1)!].map((node) => new Files(node, alice.token));
    const bytes = seededBytes(length, alice.name);
    const file = await first.create(length);
    const patch = OpenRequest.patch(first, file, 0, length);
    await patch.write(bytes.subarray(0, sent));
    return { alice, first, second, bytes, file, patch };
  }

  test.each([1, 100 * KIB + 7, PART_BYTES + 7])(
    "an upload that is cut after %i bytes goes on from there",
    async (sent) => {
      const { second, bytes, file, patch } = await openUpload(sent + 100 * KIB, sent);
      patch.call.socket!.end();
      await waitForOffset(second, file, sent);
      expect(await second.patch(file, sent, bytes.subarray(sent))).toMatchObject({
        headers: { "bida-sha256": sha256(bytes) },
      });
      expectSameBytes(await second.download(file), bytes);
    },
  );

  test("a HEAD stores what an open PATCH has brought, and that PATCH can still finish", async () => {
    const { first, bytes, file, patch } = await openUpload(3000, 1000);
    await waitForOffset(first, file, 1000);
    await patch.write(bytes.subarray(1000, 2000));
    await waitForOffset(first, file, 2000);
    expect(await patch.end(bytes.subarray(2000))).toMatchObject({ status: 204, headers: { "upload-offset": "3000" } });
    expectSameBytes(await first.download(file), bytes);
  });

  test.each(["before", "after"])(
    "a new PATCH takes over from an open one, whose bytes count no more if they come %s it ends",
    async (when) => {
      const { first, second, bytes, file, patch: stale } = await openUpload(300 * KIB, 100 * KIB);
      await waitForOffset(first, file, 100 * KIB);
      const fresh = OpenRequest.patch(second, file, 100 * KIB, bytes.length);
      await fresh.write(bytes.subarray(100 * KIB, 200 * KIB));
      await waitForOffset(second, file, 200 * KIB);

      const endStale = async () =>
        expect(await stale.end(Buffer.alloc(200 * KIB))).toMatchObject(refusal(409, "conflict"));
      if (when === "before") await endStale();
      expect(await fresh.end(bytes.subarray(200 * KIB))).toMatchObject({ status: 204 });
      if (when === "after") await endStale();
      expectSameBytes(await first.download(file), bytes);
    },
  );

  test("of several PATCHes at once with different bytes, one makes the whole file", async () => {
    const [alice] = scene.users("alice");
    const versions = [1, 2, 3, 4].map((seed) => seededBytes(200 * KIB, seed));
    for (let round = 0; round < 5; round++) {
      const file = await alice.files.create(200 * KIB);
      const answers = await Promise.all(versions.map((bytes) => alice.files.patch(file, 0, bytes)));
      const statuses = answers.map(({ status }) => status);
      expect([...statuses].sort()).toEqual([204, 409, 409, 409]);
      expectSameBytes(await alice.files.download(file), versions[statuses.indexOf(204)]);
    }
  });

  test("an upload that is deleted under an open PATCH stays gone", async () => {
    const { first, second, bytes, file, patch } = await openUpload(200 * KIB, 100 * KIB);
    await waitForOffset(first, file, 100 * KIB);
    expect((await second.delete(file)).status).toBe(204);
    await scene.expectErased(file);
    expect([404, 409]).toContain((await patch.end(bytes.subarray(100 * KIB)))?.status);
    expect((await first.head(file)).status).toBe(404);
    await scene.expectErased(file);
  });
}
