// Files on the device, with no server.

import { seededBytes, sha256, waitFor } from "bida-tests/harness";
import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHUNK_BYTES } from "../src/core/records.js";
import { portableCodec } from "../src/files/codec.js";
import { Bida, fileOfAvatar, memoryStorage, sqliteStorage, type Change, type Storage } from "../src/node.js";
import { startPhone } from "./expo/phone.js";
import { scratchFile, textsOf } from "./support/clients.js";
import { fileKeysIn, MIB, sumOfBlob } from "./support/files.js";

const expo = startPhone("/").sdk;

async function openOffline(storage: Storage, open = Bida.open) {
  const transport = () => ({ send() {}, close() {} });
  const bida = await open({ url: "ws://127.0.0.1", user: "alice", token: "t", transport, storage });
  onTestFinished(() => bida.close());
  return { bida, chat: bida.chat("user:bob") };
}

const putsChunks = (changes: readonly Change[]) =>
  changes.some((change) => change.op === "put" && change.key.startsWith("chunk/"));

test("the portable SHA-256 and base64 agree with Node's, at every length and however the input is cut", () => {
  for (const length of [...Array(260).keys(), 100_000]) {
    const bytes = seededBytes(length, length);
    for (const step of [1, 7, 63, 64, 65, 100_000]) {
      const hash = portableCodec.newHash();
      for (let start = 0; start < length; start += step) hash.update(bytes.subarray(start, start + step));
      expect(hash.digest("hex")).toBe(sha256(bytes));
    }
    expect(portableCodec.toBase64(bytes)).toBe(bytes.toString("base64"));
    expect(bytes.equals(portableCodec.fromBase64(bytes.toString("base64")))).toBe(true);
  }
});

describe.each([
  ["memory", () => memoryStorage(), Bida.open],
  ["SQLite", () => sqliteStorage(scratchFile()), Bida.open],
  ["expo-sqlite", () => expo.sqliteStorage(scratchFile()), expo.Bida.open],
])("in %s", (_name, make, open) => {
  test("files of any length outlast their client, in small values, until they are discarded", async () => {
    const contents = [0, 1, CHUNK_BYTES, 4 * CHUNK_BYTES + 1].map((length) => seededBytes(length, length));
    const storage = make();
    const first = await openOffline(storage, open);
    const files = contents.map((bytes, n) => (n % 2 ? new Blob([bytes]) : { content: bytes }));
    const { id } = await first.chat.send({ files });
    await first.bida.close();

    const { bida } = await openOffline(storage, open);
    const shown = bida.chats.get()[0].last!.files!;
    expect(shown).toMatchObject(contents.map(({ length }) => ({ name: "file", size: length })));
    const blobs = await Promise.all(shown.map(({ file }) => bida.files.download(file)));
    expect(await Promise.all(blobs.map(sumOfBlob))).toEqual(contents.map(sha256));
    const sizes = (await storage.scan({ prefix: "" })).map(([, value]) => JSON.stringify(value).length);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(MIB / 2);
    const totalBytes = 5 * CHUNK_BYTES + 2;
    expect(bida.files.progress(id).get()).toEqual({ sentBytes: 0, totalBytes, waitingFor: "network" });

    await bida.discard(id);
    expect(bida.files.progress(id).get()).toBeUndefined();
    await bida.close();
    await storage.open();
    expect(await fileKeysIn(storage)).toEqual([]);
    await storage.close();
  });
});

test("a crash at any write leaves a message with all of its bytes, or neither", async () => {
  const bytes = seededBytes(2 * MIB);
  const outcomes = new Set<number>();
  for (let lastWrite = 0; lastWrite < 8; lastWrite++) {
    const disk = memoryStorage();
    let writes = 0;
    const write: Storage["write"] = (changes) => (writes++ < lastWrite ? disk.write(changes) : Promise.reject("Crash"));
    const first = await openOffline({ ...disk, write });
    const queued = await first.chat.send({ files: [{ content: bytes }] }).catch(() => undefined);
    if (lastWrite > 3) await first.bida.discard(queued!.id);
    await first.bida.close();

    const { bida } = await openOffline(disk);
    const file = bida.chats.get()[0]?.last?.files?.[0].file;
    expect(!!file).toBe(!!queued && lastWrite <= 3);
    if (file) expect(await sumOfBlob(await bida.files.download(file))).toBe(sha256(bytes));
    else await expect.poll(() => fileKeysIn(disk)).toEqual([]);
    outcomes.add(bida.outbox.get().length);
  }
  expect([...outcomes].sort()).toEqual([0, 1]);
});

test("a file for which the device has no room is refused, and gives back the room that it took", async () => {
  const disk = memoryStorage();
  async function write(changes: readonly Change[]) {
    if (putsChunks(changes) && (await fileKeysIn(disk)).length) throw new DOMException("Full", "QuotaExceededError");
    return disk.write(changes);
  }
  const { bida, chat } = await openOffline({ ...disk, write });
  await expect(chat.send({ files: [{ content: seededBytes(2 * MIB) }] })).rejects.toMatchObject({
    code: "storage_full",
  });
  expect([bida.outbox.get(), await fileKeysIn(disk)]).toEqual([[], []]);
});

test("a discarded file and its name leave the SQLite file and its log", async () => {
  const path = scratchFile();
  const { bida, chat } = await openOffline(sqliteStorage(path));
  const content = Buffer.from("a secret ".repeat(100_000));
  const traces = ["secret.txt", Buffer.from("a secret ").toString("base64")];
  const found = () => traces.filter((text) => [path, `${path}-wal`].some((file) => readFileSync(file).includes(text)));
  const { id } = await chat.send({ files: [{ content, name: "secret.txt" }] });
  expect(found()).toEqual(traces);
  await bida.discard(id);
  await expect.poll(found).toEqual([]);
});

describe("while a file is being saved", () => {
  /** The second transaction of chunks waits for `release`. */
  async function saving() {
    const disk = memoryStorage();
    let release: (() => void) | undefined;
    let count = 0;
    async function write(changes: readonly Change[]) {
      if (putsChunks(changes) && ++count === 2) await new Promise<void>((resolve) => (release = resolve));
      return disk.write(changes);
    }
    const { bida, chat } = await openOffline({ ...disk, write });
    const sending = chat.send({ id: "m1", text: "first", files: [{ content: seededBytes(4 * MIB) }] });
    sending.catch(() => {});
    return { disk, bida, chat, sending, release: await waitFor(() => release) };
  }

  test("its chat's later sends keep their order, other chats go on, and no sweep takes its bytes", async () => {
    const { bida, chat, release } = await saving();
    const second = chat.send({ text: "second" });
    await bida.discard((await bida.chat("user:cy").send({ files: [new Blob(["Hi"])] })).id);
    release();
    await second;
    expect(textsOf(chat)).toEqual(["first", "second"]);
    const blob = await bida.files.download(chat.messages.get()[0].files![0].file);
    expect(await sumOfBlob(blob)).toBe(sha256(seededBytes(4 * MIB)));
  });

  test("a discard ends the send", async () => {
    const { disk, bida, sending, release } = await saving();
    await bida.discard("m1");
    release();
    await expect(sending).rejects.toMatchObject({ code: "discarded" });
    expect([bida.outbox.get(), await fileKeysIn(disk)]).toEqual([[], []]);
  });

  test("a logout leaves nothing", async () => {
    const { disk, bida, sending, release } = await saving();
    release();
    await bida.close({ wipe: true });
    await expect(sending).rejects.toMatchObject({ code: "closed" });
    expect(await disk.scan({ prefix: "" })).toEqual([]);
  });
});

test("a repeated send keeps one copy of its bytes, and other bytes under its id are refused", async () => {
  const disk = memoryStorage();
  const { bida, chat } = await openOffline(disk);
  const send = (text: string) => chat.send({ id: "m1", files: [new Blob([text])] });
  await send("same");
  await send("same");
  await expect(send("else")).rejects.toMatchObject({ code: "id_conflict" });
  expect(bida.outbox.get()).toHaveLength(1);
  expect(await fileKeysIn(disk)).toHaveLength(1);
});

test("a queued file that is passed on outlasts the write that it came from", async () => {
  const { bida, chat } = await openOffline(memoryStorage());
  const first = await bida.setProfile({ avatar: new Blob(["A face"]) });
  const profile = bida.profile("alice");
  await bida.setProfile({ ...profile.get(), name: "Alice" });
  await chat.send({ files: [{ file: fileOfAvatar(profile.get()!.avatar)! }] });
  await bida.discard(first.id);
  for (const file of [fileOfAvatar(profile.get()!.avatar)!, chat.messages.get()[0].files![0].file]) {
    expect(await (await bida.files.download(file)).text()).toBe("A face");
  }
  expect(fileOfAvatar("https://example.com/v1/files/abc")).toBeUndefined();
});

test("a Blob of an unsent file has its type only if that cannot run as a page", async () => {
  const { bida, chat } = await openOffline(memoryStorage());
  const types = ["image/png", "audio/webm;codecs=opus", "image/svg+xml", "text/html"];
  await chat.send({ files: types.map((type) => new Blob(["x"], { type })) });
  const blobs = await Promise.all(chat.messages.get()[0].files!.map(({ file }) => bida.files.download(file)));
  const opaque = "application/octet-stream";
  expect(blobs.map(({ type }) => type)).toEqual(["image/png", "audio/webm", opaque, opaque]);
});

const unreadable = {
  size: 1,
  slice: () => ({ arrayBuffer: () => Promise.reject(new Error("Gone")) }),
  arrayBuffer() {},
};

test.each([
  ["too many files", Array(11).fill(new Blob(["x"])), "too_large"],
  ["a file over the limit", [{ ...unreadable, size: 100 * MIB + 1 }], "too_large"],
  ["a long name", [{ content: new Blob([]), name: "你".repeat(342) }], "too_large"],
  ["no file and no text", [], "invalid"],
  ["a path in place of a file", ["photo.png"], "invalid"],
  ["text in place of bytes", [{ content: "photo.png" }], "invalid"],
  ["a width that is not whole", [{ content: new Blob([]), width: 1.5 }], "invalid"],
  ["a file that cannot be read", [unreadable], "invalid"],
  ["a local id that is unknown", [{ file: "local-1" }], "not_found"],
  ["React Native's Blob", [{ size: 1, slice() {} }], "unsupported"],
])("a send with %s is refused, and saves nothing", async (_what, files: any, code) => {
  const disk = memoryStorage();
  const { bida, chat } = await openOffline(disk);
  await expect(chat.send({ files })).rejects.toMatchObject({ code });
  expect([bida.outbox.get(), await fileKeysIn(disk)]).toEqual([[], []]);
});
