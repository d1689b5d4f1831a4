// How much a user may upload.
import { expect, test } from "vitest";
import { bye, Files, KIB, MIB, range } from "../support/index.js";
import type { Home } from "./homes.js";
import { OpenRequest, refusal } from "./transfers.js";

/** So little comes back during a test that it does not count: 12 bytes a second. */
const ONE_MIB_A_DAY = { flags: { "--daily-files": "1MiB" } };
const OVER_THE_AMOUNT = { status: 429, json: bye("rate_limited", true) };
const SECONDS_A_DAY = 86_400;

export function amountCases(home: Home): void {
  const scene = home.sharedScene(ONE_MIB_A_DAY);

  test("an upload is charged whole when it is created, and the refusal says when there is room", async () => {
    const [alice, bob] = scene.users("alice", "bob");
    const file = await alice.files.create(768 * KIB);
    const post = new OpenRequest(alice.files, "POST", "/v1/files", {
      "upload-length": 512 * KIB,
      expect: "100-continue",
    });
    const refused = await post.reply;
    expect([refused, post.continued]).toMatchObject([OVER_THE_AMOUNT, false]);
    const waitSeconds = Number(refused!.headers["retry-after"]);
    expect(waitSeconds).toBeGreaterThan(SECONDS_A_DAY / 4 - 600);
    expect(waitSeconds).toBeLessThanOrEqual(SECONDS_A_DAY / 4 + 1);

    await alice.files.create(256 * KIB);
    expect((await alice.files.patch(file, 0, Buffer.alloc(768 * KIB))).status).toBe(204);
    await alice.sendFiles(bob.chat, file);
    await bob.sendFiles(bob.chat, file);
    await bob.files.create(MIB);
  });

  test("a file over the whole amount is refused for good, but an admin has no amount", async () => {
    const [alice] = scene.users("alice");
    expect(await alice.files.post(MIB + 1)).toMatchObject(refusal(413, "too_large"));
    for (let count = 0; count < 3; count++) await scene.admin.files.create(MIB + 1);
  });

  test("each upload costs at least 64 KiB, also when many are created at once", async () => {
    const [alice] = scene.users("alice");
    const answers = await Promise.all(range(1, 24).map((n) => alice.files.post(n % 2)));
    const countOf = (status: number) => answers.filter((answer) => answer.status === status).length;
    expect([countOf(201), countOf(429)]).toEqual([16, 8]);
  });

  test("DELETE gives back all but 64 KiB, and a recall nothing", async () => {
    const [alice] = scene.users("alice");
    await alice.files.delete(await alice.files.create(MIB));
    expect(await alice.files.post(MIB - 32 * KIB)).toMatchObject(OVER_THE_AMOUNT);
    await alice.uploadAndSend(alice.chat, Buffer.alloc(MIB - 64 * KIB));
    await alice.must("recall", { chat: alice.chat, seq: 1 });
    expect(await alice.files.post(1)).toMatchObject(OVER_THE_AMOUNT);
  });

  test("the amount holds on every node and across a crash, until --daily-files 0 turns it off", async () => {
    const own = await home.ownScene(ONE_MIB_A_DAY);
    const [alice] = own.users("alice");
    await alice.files.create(MIB);
    await own.crash();
    for (const node of own.nodes) expect(await new Files(node, alice.token).post(1)).toMatchObject(OVER_THE_AMOUNT);
    await own.restartWith({ "--daily-files": "0", "--file-size": "3MiB" });
    expect((await alice.connect()).welcome!.limits).toMatchObject({ fileBytesPerDay: 0, fileBytes: 3 * MIB });
    await alice.files.create(3 * MIB);
    expect(await alice.files.post(3 * MIB + 1)).toMatchObject(refusal(413, "too_large"));
  });
}
