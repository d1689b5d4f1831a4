// SIGKILL in the middle of uploads, sends and recalls.
import { expect, test } from "vitest";
import { KIB, range, seededBytes, waitFor, type HttpAnswer, type User } from "../support/index.js";
import type { FileScene, Home } from "./homes.js";
import { expectSameBytes, OpenRequest, PART_BYTES, waitForOffset } from "./transfers.js";

const KILLS = 8;
const SENDERS = 3;
const PIECE_BYTES = 50 * KIB;

/** Uploads, sends and recalls files as a correct client does: it repeats what got no answer. */
class Sender {
  /** The content of each file that it has sent and not recalled. */
  readonly kept = new Map<string, Buffer>();
  steps = 0;
  stopping = false;

  constructor(readonly user: User) {}

  async run(): Promise<void> {
    const { chat } = this.user;
    for (let seq = 1; !this.stopping; seq++) {
      const id = `${this.user.name} ${seq}`;
      const bytes = seededBytes(PIECE_BYTES * (1 + (seq % 3)) + seq, id);
      const file = await this.upload(bytes);
      expect(await this.write("send", { id, chat, files: [{ file }] })).toMatchObject({ type: "ok", seq });
      if (seq % 2 === 1) this.kept.set(file, bytes);
      else expect(await this.write("recall", { id: `recall ${id}`, chat, seq })).toMatchObject({ type: "ok" });
    }
  }

  private async upload(bytes: Buffer): Promise<string> {
    const { files } = this.user;
    const { file } = (await this.repeat(() => files.post(bytes.length))).json;
    for (let confirmed = 0; confirmed < bytes.length;) {
      const answer = await this.repeat(async () => {
        const head = await files.head(file);
        const offset = Number(head.headers["upload-offset"]);
        if (head.status !== 200 || offset < confirmed) return head;
        return files.patch(file, offset, bytes.subarray(offset, offset + PIECE_BYTES));
      });
      expect(answer.status, `the upload has lost some of ${confirmed} bytes: ${answer.text}`).toBe(204);
      confirmed = Number(answer.headers["upload-offset"]);
    }
    return file;
  }

  private async write(type: string, body: object): Promise<unknown> {
    return (await this.repeat(() => this.user.files.server.post(this.user.token, type, body))).json;
  }

  private async repeat(call: () => Promise<HttpAnswer>): Promise<HttpAnswer> {
    const answer = await waitFor(() =>
      call().then(
        (answer) => answer.status !== 503 && answer,
        () => undefined,
      ),
    );
    this.steps++;
    return answer;
  }
}

async function killAtSeededSteps(scene: FileScene, senders: Sender[]): Promise<void> {
  const steps = () => senders.reduce((sum, sender) => sum + sender.steps, 0);
  for (const [kill, random] of seededBytes(KILLS, "kills").entries()) {
    const goal = steps() + 1 + (random % 24);
    await waitFor(() => steps() >= goal);
    const node = scene.nodes[kill % scene.nodes.length];
    await node.kill();
    await node.restart();
  }
}

export function crashCases(home: Home): void {
  test("through kills, each message has its file, and no other bytes stay", async () => {
    const scene = await home.ownScene();
    const senders = scene.users(...range(1, SENDERS).map(() => "sender")).map((user) => new Sender(user));
    const stop = () => senders.forEach((sender) => (sender.stopping = true));
    await Promise.all([...senders.map((sender) => sender.run()), killAtSeededSteps(scene, senders).finally(stop)]);

    for (const { user, kept } of senders) {
      const messages = (await user.history(user.chat)).filter((message) => !message.recalled);
      expect(messages.map((message) => message.files[0].file)).toEqual([...kept.keys()]);
      for (const [file, bytes] of kept) expectSameBytes(await user.files.download(file), bytes);
    }
    const expected = senders.flatMap(({ kept }) => [...kept.keys()]).sort();
    await scene.waitForBytesToGo(...(await scene.stored()).filter((file) => !expected.includes(file)));
    expect(await scene.stored()).toEqual(expected);
  });

  test("a kill in the middle of a request keeps what was confirmed, and the bytes after it can be sent anew", async () => {
    const scene = await home.ownScene();
    const [alice] = scene.users("alice");
    const bytes = seededBytes(PART_BYTES + 500 * KIB);
    const file = await alice.files.create(bytes.length);
    const patch = OpenRequest.patch(alice.files, file, 0, bytes.length);
    await patch.write(bytes.subarray(0, 100 * KIB));
    await waitForOffset(alice.files, file, 100 * KIB);
    await patch.write(bytes.subarray(100 * KIB, -1));
    await scene.crash();

    const offset = await alice.files.offset(file);
    expect(offset).toBeGreaterThanOrEqual(100 * KIB);
    // Other bytes than the first time, so that any which the lost request has left behind would show.
    const rest = seededBytes(bytes.length - offset, "rest");
    await alice.files.patch(file, offset, rest);
    expectSameBytes(await alice.files.download(file), Buffer.concat([bytes.subarray(0, offset), rest]));

    await alice.sendFiles(alice.chat, file);
    await alice.must("recall", { chat: alice.chat, seq: 1 });
    await scene.crash();
    await scene.expectErased(file);
  });

  test("a clean stop does not wait for an open upload, which goes on afterwards", async () => {
    const scene = await home.ownScene();
    const [alice] = scene.users("alice");
    const bytes = seededBytes(2000);
    const file = await alice.files.create(bytes.length);
    await OpenRequest.patch(alice.files, file, 0, bytes.length).write(bytes.subarray(0, 1000));
    await waitForOffset(alice.files, file, 1000);
    expect(await scene.server.stop()).toMatchObject({ code: 0 });
    await scene.server.restart();
    await alice.files.patch(file, 1000, bytes.subarray(1000));
    expectSameBytes(await alice.files.download(file), bytes);
  });
}
