import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import {
  filesInBucket,
  filesInFolder,
  launchChromiumProfile,
  S3,
  seededBytes,
  Server,
  sha256,
  WAIT_TIMEOUT_MS,
} from "bida-tests/harness";
import { expect, onTestFinished, test } from "vitest";
import { ownServices } from "../../tests/cluster/support/cluster";
import { filesAs, proxyOf, reconnect, sendFiles, storedMessages } from "./attaching";
import { act, button, connected, linkTo, WEB_ARGS } from "./stage";

const ARGS = ["--demo", ...WEB_ARGS];
const FILE_BYTES = 100_000_000;
/** Slow enough that a request is under way whenever something breaks. */
const BYTES_PER_SECOND = 30_000_000;

interface Site {
  /** The server that the browser reaches first, and that is killed. */
  first: Server;
  /** Brings a server back behind the proxy, and gives it. */
  recover(): Promise<Server>;
  /** The ids of the files that have bytes in the store. */
  stored(): Promise<string[]> | string[];
}

async function sendThroughTrouble({ first, recover, stored }: Site): Promise<void> {
  const content = seededBytes(FILE_BYTES);
  const path = join(first.dir, "film.bin");
  writeFileSync(path, content);
  const proxy = await proxyOf(first);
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

  const passes = (percent: number) =>
    expect.poll(() => page.getByRole("progressbar").evaluate((bar: any) => bar.value)).toBeGreaterThan(percent);
  proxy.restore();
  proxy.throttle(BYTES_PER_SECOND, "up");
  await reconnect(page);
  await passes(5);
  const [upload] = await stored();
  await page.reload();
  await passes(20);
  proxy.cut();
  await passes(40);
  await first.kill();
  proxy.refuse();
  await page.getByText("The upload goes on when there is a connection").waitFor();
  const server = await recover();
  const storedBytes = await filesAs(server, "alice").offset(upload!);
  expect(storedBytes).toBeGreaterThan(FILE_BYTES * 0.4);
  expect(storedBytes).toBeLessThan(FILE_BYTES);
  proxy.restore();
  await reconnect(page);

  await page.locator(".message .status.sent").waitFor();
  const [{ files }] = await storedMessages(server, 1);
  expect(files).toMatchObject([{ file: upload, name: "film.bin", size: FILE_BYTES }]);
  expect(sha256(await filesAs(server, "bob").download(files[0].file))).toBe(sha256(content));
  expect(await stored()).toEqual([files[0].file]);

  await act(page, "The film", "Recall");
  await button(page.getByRole("dialog"), "Recall").click();
  await expect.poll(stored).toEqual([]);
  expect((await filesAs(server, "bob").get(files[0].file)).status).toBe(404);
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
  await sendThroughTrouble({
    first: a,
    async recover() {
      // A load balancer would do this: the address of the dead node now leads to the other.
      const balancer = createServer((client) => {
        const node = connect(b.port, "127.0.0.1");
        pipeline(client, node, client, () => {});
      });
      await once(balancer.listen(a.port, "127.0.0.1"), "listening");
      onTestFinished(() => void balancer.close());
      return b;
    },
    stored: () => filesInBucket(bucket),
  });
});
