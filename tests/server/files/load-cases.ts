// Large files and many transfers cost little memory, and take nothing from chat.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Files, KIB, MIB, range, seededBytes, sha256, waitFor, type Scene } from "../support/index.js";
import type { Home } from "./homes.js";
import { OpenRequest } from "./transfers.js";

function startDownload(files: Files, file: string): Promise<IncomingMessage> {
  const options = { agent: false, headers: { authorization: `Bearer ${files.token}` } };
  return new Promise((resolve, reject) => {
    const call = get(`${files.server.httpUrl}/v1/files/${file}`, options, resolve).on("error", reject);
    onTestFinished(() => void call.destroy());
  });
}

async function expectChatToWork(scene: Scene): Promise<void> {
  const [alice, bob] = scene.users("alice", "bob");
  const recipient = await bob.connect();
  await alice.send(bob.chat, "still served");
  await recipient.waitForFrame("message", { text: "still served" });
}

/** Gives a function that tells how far the server's resident memory has ever been above what it is now. */
async function watchMemory(scene: Scene): Promise<() => number> {
  await expectChatToWork(scene);
  const startBytes = scene.server.process.rssBytes();
  return () => scene.server.process.peakRssBytes() - startBytes;
}

export function loadCases(home: Home, largeFileBytes: number): void {
  test(`a file of ${largeFileBytes / MIB} MiB goes up and comes down in flat memory, past readers who have stalled`, async () => {
    const scene = await home.ownScene({ flags: { "--file-size": "1GiB" } });
    const growth = await watchMemory(scene);
    const [alice] = scene.users("alice");
    const file = await alice.files.create(largeFileBytes);
    const patch = OpenRequest.patch(alice.files, file, 0, largeFileBytes);
    const [sent, received] = [createHash("sha256"), createHash("sha256")];
    const block = seededBytes(MIB);
    for (let offset = 0; offset < largeFileBytes; offset += MIB) {
      block.writeUInt32BE(offset);
      sent.update(block);
      await patch.write(block);
      if (offset === largeFileBytes / 2) await expectChatToWork(scene);
    }
    const hash = sent.digest("hex");
    expect(await patch.end()).toMatchObject({ status: 204, headers: { "bida-sha256": hash } });

    const stalled = await Promise.all(range(1, 20).map(() => startDownload(alice.files, file)));
    expect(stalled.map((response) => response.statusCode)).toEqual(range(1, 20).map(() => 200));
    await expectChatToWork(scene);
    for await (const chunk of await startDownload(alice.files, file)) received.update(chunk);
    expect(received.digest("hex")).toBe(hash);
    expect(growth()).toBeLessThan(48 * MIB);
  });

  test("1,000 slow uploads do not hold their bytes in memory, and chat and other uploads go on", async () => {
    const scene = await home.ownScene();
    const growth = await watchMemory(scene);
    const bytes = seededBytes(256 * KIB + 1);
    const uploads = [];
    for (const { files } of scene.users(...range(1, 20).map(() => "uploader"))) {
      const ids = await Promise.all(range(1, 50).map(() => files.create(bytes.length)));
      uploads.push(...ids.map((file) => ({ files, file, patch: OpenRequest.patch(files, file, 0, bytes.length) })));
    }
    for (let offset = 0; offset < 256 * KIB; offset += 64 * KIB) {
      await Promise.all(uploads.map(({ patch }) => patch.write(bytes.subarray(offset, offset + 64 * KIB))));
      await expectChatToWork(scene);
    }
    const [other] = scene.users("other");
    await other.files.download(await other.files.upload("not held up"));
    await waitFor(() => unreadBytes(scene.server.port) === 0);

    // Together they have sent 250 MiB. On a busy machine each may hold a chunk of 64 KiB and as much unread input, which
    // alone is 125 MiB.
    expect(growth()).toBeLessThan(176 * MIB);
    for (const { patch } of uploads.filter((_, index) => index % 50 === 0)) {
      expect(await patch.end(bytes.subarray(-1))).toMatchObject({ headers: { "bida-sha256": sha256(bytes) } });
    }
  });
}

/** What the kernel still holds for the server on that port. */
function unreadBytes(port: number): number {
  const hex = (text: string) => parseInt(text, 16);
  let total = 0;
  for (const line of readFileSync("/proc/net/tcp", "utf8").trim().split("\n").slice(1)) {
    const [, , , localPort, , remotePort, , unsent, unread] = line.trim().split(/:| /);
    if (hex(localPort) === port) total += hex(unread);
    if (hex(remotePort) === port) total += hex(unsent);
  }
  return total;
}
