import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  filesInBucket,
  filesInFolder,
  launchChromiumProfile,
  Proxy,
  S3,
  seededBytes,
  Server,
  sha256,
  WAIT_TIMEOUT_MS,
} from "bida-tests/harness";
import { expect, onTestFinished, test, vi } from "vitest";
import { ownServices } from "../../tests/cluster/support/cluster";
import { filesAs, reconnect, sendFiles, storedMessages } from "./attaching";
import { act, button, connected, linkTo, WEB_ARGS } from "./stage";
import { UploadGate, type Part } from "./upload-gate";

const ARGS = ["--demo", ...WEB_ARGS];
const FILE_BYTES = 100_000_000;
/** The offsets at which things break. They are odd, so that each lies within a request. */
const [RELOAD_AT, CUT_AT, KILL_AT] = [10_000_001, 30_000_001, 60_000_001];

// On a saturated machine, each of these comes close to the usual limit.
vi.setConfig({ testTimeout: 400_000 });

interface Site {
  /** The server that the browser reaches first, and that is killed. */
  first: Server;
  /** Gives the server that takes over. */
  recover(): Promise<Server> | Server;
  /** The ids of the files that have bytes in the store. */
  stored(): Promise<string[]> | string[];
}

async function sendThroughTrouble({ first, recover, stored }: Site): Promise<void> {
  const content = seededBytes(FILE_BYTES);
  const path = join(first.dir, "film.bin");
  writeFileSync(path, content);
  const gate = await UploadGate.start(first.port);
  const proxy = await Proxy.start(gate.port);
  onTestFinished(() => proxy.close());
  const bobBefore = await first.connect("bob");
  // A profile on disk, since a private one keeps its IndexedDB in memory.
  const profile = await launchChromiumProfile(join(first.dir, "profile"), { locale: "en-US" });
  onTestFinished(() => profile.close());
  profile.setDefaultTimeout(WAIT_TIMEOUT_MS);
  const page = await profile.newPage();
  await page.goto(`${proxy.httpUrl}/${linkTo("user:bob")}`);
  await page.getByRole("textbox").fill("alice");
  await page.keyboard.press("Enter");
  await connected(page);
  await page.evaluate(() => navigator.serviceWorker.ready);

  proxy.refuse();
  await page.getByText("The server cannot be reached").waitFor();
  await sendFiles(page, [path], "The film");
  await page.getByText("The upload goes on when there is a connection").waitFor();
  // From here on only the outbox has the bytes.
  writeFileSync(path, "overwritten");
  await page.reload();
  await page.getByText("The upload goes on when there is a connection").waitFor();

  /** Waits until a request is open, with its bytes up to `offset` at the server and the rest held back. */
  const reaches = async (offset: number) => {
    await expect.poll(() => gate.held?.reached).toBe(offset);
    return gate.held!;
  };
  /** After a fault, the upload must go on within the request that the fault has ended. */
  const expectResumed = (ended: Part) => {
    expect(ended.isOpen).toBe(false);
    const { start } = gate.parts[gate.parts.indexOf(ended) + 1]!;
    expect(start).toBeGreaterThanOrEqual(ended.start);
    expect(start).toBeLessThanOrEqual(ended.reached);
  };
  gate.stopAt = RELOAD_AT;
  proxy.restore();
  await reconnect(page);
  const atReload = await reaches(RELOAD_AT);
  const [upload] = await stored();
  gate.stopAt = CUT_AT;
  await page.reload();

  const atCut = await reaches(CUT_AT);
  expectResumed(atReload);
  expect(atCut.isOpen).toBe(true);
  proxy.cut();
  gate.stopAt = KILL_AT;

  const atKill = await reaches(KILL_AT);
  expectResumed(atCut);
  // The client begins a request only where the server has said that its bytes are durable.
  expect(atKill.start).toBeGreaterThan(CUT_AT);
  await first.kill();
  proxy.refuse();
  await page.getByText("The upload goes on when there is a connection").waitFor();
  expect(bobBefore.events).toEqual([]);

  const server = await recover();
  const bob = await server.connect("bob", { after: bobBefore.welcome!.cursor });
  const storedBytes = await filesAs(server, "alice").offset(upload!);
  expect(storedBytes).toBeGreaterThanOrEqual(atKill.start);
  expect(storedBytes).toBeLessThanOrEqual(KILL_AT);
  gate.targetPort = server.port;
  gate.stopAt = Infinity;
  proxy.restore();
  await reconnect(page);

  const { files } = await bob.waitForFrame("message");
  await page.locator(".message .status.delivered").waitFor();
  expectResumed(atKill);
  expect(files).toMatchObject([{ file: upload, name: "film.bin", size: FILE_BYTES }]);
  expect(sha256(await filesAs(server, "bob").download(upload!))).toBe(sha256(content));
  expect(await stored()).toEqual([upload]);

  await act(page, "The film", "Recall");
  await button(page.getByRole("dialog"), "Recall").click();
  // Events come in order, so a second copy would have come before this one.
  await bob.waitForFrame("recalled");
  expect(bob.ofType("message")).toHaveLength(1);
  await storedMessages(server, 1);
  await expect.poll(stored).toEqual([]);
  expect((await filesAs(server, "bob").get(upload!)).status).toBe(404);
}

test("100 MB chosen offline arrive once through a reload, a cut link and a killed server, and a recall erases them", async () => {
  const server = await Server.start({ args: ARGS });
  onTestFinished(() => server.dispose());
  await sendThroughTrouble({
    first: server,
    recover: () => server.restart().then(() => server),
    stored: () => filesInFolder(server.dataDir),
  });
});

test("in a cluster, the same upload goes on through another node", async () => {
  const [services, s3] = await Promise.all([ownServices(), S3.start()]);
  onTestFinished(() => s3.dispose());
  const bucket = await s3.bucket();
  const { a, b } = await services.cluster({ args: [...ARGS, ...bucket.args] });
  await sendThroughTrouble({ first: a, recover: () => b, stored: () => filesInBucket(bucket) });
});
