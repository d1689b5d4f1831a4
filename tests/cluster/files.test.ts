// The single server's cases for files on two nodes that take turns, and what only a cluster has.
import { describe, expect, onTestFinished, test } from "vitest";
import { onCluster, sharedS3 } from "../server/files/homes.js";
import { casesOfBytes, casesOfRules, fileScene } from "../server/files/index.js";
import { expectSameBytes, OpenRequest, PART_BYTES, refusal, waitForOffset } from "../server/files/transfers.js";
import { Files, KIB, Proxy, seededBytes, sharedServices, waitFor } from "./support/index.js";

const services = sharedServices();
const home = onCluster(services, sharedS3());
const scene = fileScene(home);

casesOfBytes(scene, home);
casesOfRules(scene, home);

describe("between nodes", () => {
  test("what a node has stored by itself, after 4 MiB or after 10 s, goes on through another when it dies", async () => {
    const own = await home.ownScene();
    const [alice] = own.users("alice");
    const [a, b] = own.nodes.map((node) => new Files(node, alice.token));
    const bytes = seededBytes(PART_BYTES + 600 * KIB);
    const file = await a.create(bytes.length);
    const patch = OpenRequest.patch(a, file, 0, bytes.length);
    let sent = PART_BYTES + 300 * KIB;
    await patch.write(bytes.subarray(0, sent));
    // A HEAD on the other node cannot make this one store anything.
    await waitForOffset(b, file, PART_BYTES);
    await waitFor(async () => {
      await patch.write(bytes.subarray(sent, ++sent));
      return (await b.offset(file)) >= PART_BYTES + 256 * KIB;
    });

    await own.nodes[0].kill();
    const offset = await b.offset(file);
    await b.patch(file, offset, bytes.subarray(offset));
    expectSameBytes(await b.download(file), bytes);
  });

  test("another node erases the bytes when the one that took the recall dies", async () => {
    const own = await home.ownScene();
    const [a, b] = own.nodes;
    const proxy = await Proxy.start(own.bucket!.port);
    onTestFinished(() => proxy.close());
    await a.restart({ args: own.bucket!.argsThrough(proxy.port) });
    await b.stop();
    const file = await new Files(a, a.token("alice")).upload("a file");
    await a.call("alice", "send", { chat: "user:bob", files: [{ file }] });
    proxy.refuse();
    await a.call("alice", "recall", { chat: "user:bob", seq: 1 });
    await a.kill();
    expect(await own.stored()).toEqual([file]);
    await b.restart();
    await own.waitForBytesToGo(file);
  });

  test("without --s3-url a cluster takes no files, and says so", async () => {
    const node = await services.node(await services.postgres.newDatabase());
    expect((await node.connect("alice")).welcome!.limits.fileBytes).toBe(0);
    for (const length of [0, 1]) {
      const answer = await new Files(node, node.token("alice")).post(length);
      expect(answer).toMatchObject(refusal(403, "forbidden"));
      expect(answer.json.message).toContain("--s3-url");
    }
  });
});
