// Files between real clients and the real server, on a sound link.

import { filesInFolder, seededBytes, sha256, waitFor } from "bida-tests/harness";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fileOfAvatar, memoryStorage, sqliteStorage, type UploadProgress } from "../src/node.js";
import { connectDevice, say, scratchFile, startProxy, startServer } from "./support/clients.js";
import { fileKeysIn, isLaterPart, MIB, received, sumOfBlob, Wire } from "./support/files.js";

const large = seededBytes(6 * MIB);

test("a message's files arrive with their names and previews, and then leave the sender's device", async () => {
  const [server, storage, wire] = [await startServer(), memoryStorage(), new Wire()];
  const alice = await connectDevice(server, "alice", { storage, fetch: wire.fetch });
  const bob = await connectDevice(server, "bob");
  const photo = { content: large, name: '海 "1" 🌊.png', type: "image/png", width: 4, height: 3 };
  const files = [{ ...photo, preview: new Blob(["small"]) }, new Blob([])];
  const { id, stored } = await alice.chat("user:bob").send({ files });
  const [{ file: localId }] = alice.chats.get()[0].last!.files!;
  const steps: (UploadProgress | undefined)[] = [];
  alice.files.progress(id).subscribe((progress) => steps.push(progress));
  await stored;
  await waitFor(() => !steps.at(-1));

  const sent = steps.slice(0, -1).map((step) => step!.sentBytes);
  expect(sent).toEqual([...sent].sort((a, b) => a - b));
  expect(sent.length).toBeGreaterThan(3);
  expect(steps.slice(-2)).toEqual([{ sentBytes: large.length + 5, totalBytes: large.length + 5 }, undefined]);
  expect(wire.of("POST").map(({ body }) => body?.length)).toEqual([undefined, 5, undefined]);
  await expect.poll(() => fileKeysIn(storage)).toEqual([]);

  const [first, empty] = await waitFor(() => bob.chats.get()[0]?.last?.files);
  expect(first).toMatchObject({ name: photo.name, type: "image/png", size: large.length, width: 4, height: 3 });
  let lastProgress;
  const blob = await bob.files.download(first.file, { onProgress: (progress) => (lastProgress = progress) });
  expect([await sumOfBlob(blob), blob.type]).toEqual([sha256(large), "image/png"]);
  expect(lastProgress).toEqual({ receivedBytes: large.length, totalBytes: large.length });
  expect(await (await bob.files.download(first.preview!)).text()).toBe("small");
  expect((await bob.files.download(empty.file)).size).toBe(0);
  expect(await sumOfBlob(await alice.files.download(localId))).toBe(sha256(large));
});

test("a link needs no token, is cached, and is replaced before it expires", async () => {
  const server = await startServer("--link-lifetime", "3s");
  const alice = await connectDevice(server, "alice");
  const chat = alice.chat("user:bob");
  await (
    await chat.send({ files: [new Blob(["A picture"], { type: "image/png" })] })
  ).stored;
  const [{ file }] = (await server.call("bob", "history", { chat: "user:alice" })).messages[0].files;
  const [link, same, saved] = await Promise.all(
    [false, false, true].map((download) => alice.files.link(file, { download })),
  );
  expect(same).toBe(link);
  expect(await (await fetch(link.url)).text()).toBe("A picture");
  expect((await fetch(saved.url)).headers.get("content-disposition")).toMatch(/^attachment/);
  const next = await waitFor(async () => {
    const current = await alice.files.link(file);
    return current.url !== link.url && current;
  });
  expect(next.expiresAt).toBeGreaterThan(link.expiresAt);
  const stranger = await connectDevice(server, "cy");
  await expect(stranger.files.link(file)).rejects.toMatchObject({ code: "not_found" });
  await expect(stranger.files.download(file)).rejects.toMatchObject({ code: "not_found" });
});

test("an edit keeps the files, a forward uploads nothing, and a recall erases their names from the device", async () => {
  const [server, path, wire] = [await startServer(), scratchFile(), new Wire()];
  const alice = await connectDevice(server, "alice", { storage: sqliteStorage(path) });
  const bob = await connectDevice(server, "bob", { fetch: wire.fetch });
  const chat = alice.chat("user:bob");
  chat.messages.subscribe(() => {});
  const { seq } = await (await chat.send({ files: [{ content: new Blob(["Plans"]), name: "secret.txt" }] })).stored;
  await chat.edit(seq, { text: "A caption" });
  await expect.poll(() => bob.chats.get()[0]?.last).toMatchObject({ text: "A caption", files: [{ size: 5 }] });
  await expect.poll(() => chat.messages.get()[0]).toMatchObject({ rev: 1, files: [{ name: "secret.txt" }] });

  const { files } = bob.chats.get()[0].last!;
  const forward = await bob.chat("user:cy").send({ files });
  expect(bob.chat("user:cy").summary.get()!.last!.files).toEqual(files);
  const forwarded = await forward.stored;
  expect(wire.calls).toEqual([]);

  await chat.recall(seq);
  expect(chat.messages.get()[0]).not.toHaveProperty("files");
  await waitFor(() => [path, `${path}-wal`].every((name) => !readFileSync(name).includes("secret")));
  await expect.poll(() => bob.chat("user:alice").summary.get()!.last!.files).toBeUndefined();
  await (
    await bob.chat("user:cy").recall(forwarded.seq)
  ).stored;
  await expect((await bob.chat("user:cy").send({ files })).stored).rejects.toMatchObject({ code: "not_found" });
});

test("a long upload holds up only its own chat's later writes, which stay pending", async () => {
  const [server, wire] = [await startServer(), new Wire()];
  const alice = await connectDevice(server, "alice", { fetch: wire.fetch, timeouts: { requestMs: 1000 } });
  const chat = alice.chat("user:bob");
  const earlier = await say(chat, "earlier");
  const release = wire.hold(isLaterPart);
  await chat.send({ text: "large", files: [{ content: large }] });
  await chat.send({ text: "small", files: [new Blob(["small"])] });
  const last = await chat.send({ text: "last" });
  await waitFor(() => wire.heldCount);

  await (
    await alice.chat("user:cy").send({ files: [new Blob(["other"])] })
  ).stored;
  await (
    await chat.recall(earlier.seq)
  ).stored;
  expect(await received(server)).toHaveLength(1);
  // A write that is queued after them becomes unconfirmed, so they have waited for longer than that takes.
  await server.kill();
  await alice.chat("user:cy").send({ text: "unanswered" });
  const states = () => alice.outbox.get().map(({ state }) => state);
  await expect.poll(states).toEqual(["pending", "pending", "pending", "unconfirmed"]);

  await server.restart();
  release();
  await last.stored;
  expect((await received(server)).slice(1)).toEqual([
    { text: "large", sums: [sha256(large)] },
    { text: "small", sums: [sha256("small")] },
    { text: "last" },
  ]);
});

test("uploads in many chats take turns, three requests at a time", async () => {
  const [server, wire] = [await startServer(), new Wire()];
  const alice = await connectDevice(server, "alice", { fetch: wire.fetch });
  const release = wire.hold(() => true);
  const sends = [];
  for (const user of ["a", "b", "c", "d"])
    sends.push(await alice.chat(`user:${user}`).send({ files: [{ content: large }] }));
  sends.push(await alice.chat("user:e").send({ files: [new Blob(["small"])] }));
  expect(wire.calls).toHaveLength(3);
  release();
  await Promise.all(sends.map(({ stored }) => stored));
  expect(wire.calls[4]).toMatchObject({ method: "POST", headers: { "Upload-Length": "5" } });
});

test("a discard stops the upload, erases it on both sides, and lets the chat go on", async () => {
  const [server, storage, wire] = [await startServer(), memoryStorage(), new Wire()];
  const alice = await connectDevice(server, "alice", { storage, fetch: wire.fetch });
  const chat = alice.chat("user:bob");
  wire.hold(isLaterPart);
  const { id, stored } = await chat.send({ files: [new Blob(["finished"]), { content: large }] });
  const next = await chat.send({ text: "next" });
  await waitFor(() => wire.heldCount);
  expect(filesInFolder(server.dataDir)).toHaveLength(2);
  await alice.discard(id);
  await expect(stored).rejects.toMatchObject({ code: "discarded" });
  await next.stored;
  expect(await received(server)).toEqual([{ text: "next" }]);
  await expect.poll(() => filesInFolder(server.dataDir)).toEqual([]);
  await expect.poll(() => fileKeysIn(storage)).toEqual([]);
});

test("a discard after the send has left the device leaves the message whole", async () => {
  const [server, storage, wire] = [await startServer(), memoryStorage(), new Wire()];
  const proxy = await startProxy(server);
  // The uploads bypass the proxy, so only the WebSocket loses its answers.
  const fetch: typeof wire.fetch = (url, init) => wire.fetch(url.replace(proxy.httpUrl, server.httpUrl), init);
  const alice = await connectDevice(server, "alice", { url: proxy.httpUrl, storage, fetch });
  proxy.blackHole("down");
  const { id } = await alice.chat("user:bob").send({ files: [new Blob(["racing"])] });
  await waitFor(async () => (await server.call("bob", "chats")).chats.length);
  await alice.discard(id);
  await expect.poll(() => wire.of("DELETE")).toMatchObject([{ status: 409 }]);
  expect(await received(server)).toEqual([{ sums: [sha256("racing")] }]);
  await expect.poll(() => fileKeysIn(storage)).toEqual([]);
});

test("a refused file fails its message, keeps its bytes, and can be tried again", async () => {
  const [server, wire] = [await startServer("--daily-files", "1MiB"), new Wire()];
  const alice = await connectDevice(server, "alice", { fetch: wire.fetch });
  const chat = alice.chat("user:bob");
  const { id, stored } = await chat.send({ files: [{ content: large }] });
  await say(chat, "next");
  await expect(stored).rejects.toMatchObject({ code: "too_large" });
  expect(alice.files.progress(id).get()).toEqual({ sentBytes: 0, totalBytes: large.length });

  await server.restart({ args: ["--file-size", "10MiB"] });
  await (
    await alice.retry(id)
  ).stored;
  expect(await received(server)).toEqual([{ text: "next" }, { sums: [sha256(large)] }]);
  await expect(chat.send({ files: [{ content: new Uint8Array(11 * MIB) }] })).rejects.toMatchObject({
    code: "too_large",
  });
});

test("a send that repeats a stored one's id and bytes uploads nothing, also in the next run", async () => {
  const [server, storage, wire] = [await startServer(), memoryStorage(), new Wire()];
  async function run(content: string) {
    const alice = await connectDevice(server, "alice", { storage, fetch: wire.fetch });
    const { stored } = await alice.chat("user:bob").send({ id: "reply", files: [new Blob([content])] });
    return stored.finally(() => alice.close());
  }
  expect(await run("A chart")).toMatchObject({ seq: 1 });
  expect(await run("A chart")).toMatchObject({ seq: 1, duplicate: true });
  expect(wire.calls).toHaveLength(1);
  await expect(run("Another")).rejects.toMatchObject({ code: "id_conflict" });
});

test("profiles are set in order behind an avatar's upload, and one may keep the queued avatar", async () => {
  const [server, wire] = [await startServer("--user-profiles"), new Wire()];
  const alice = await connectDevice(server, "alice", { fetch: wire.fetch });
  const release = wire.hold(() => true);
  const profile = alice.profile("alice");
  profile.subscribe(() => {});
  await alice.setProfile({ name: "First", avatar: new Blob(["A face"], { type: "image/png" }) });
  const second = await alice.setProfile({ name: "Second", avatar: profile.get()!.avatar });
  await say(alice.chat("user:bob"), "Hi");
  release();
  await second.stored;
  const [stored] = (await server.call("bob", "profiles", { users: ["alice"] })).profiles;
  await expect.poll(profile.get).toEqual({ user: "alice", name: "Second", avatar: stored.avatar });
  const bob = await connectDevice(server, "bob");
  expect(await (await bob.files.download(fileOfAvatar(stored.avatar)!)).text()).toBe("A face");

  const tooLarge = new Blob([large.subarray(0, MIB + 1)]);
  await expect(alice.setProfile({ avatar: tooLarge })).rejects.toMatchObject({ code: "too_large" });
  const files = [{ content: large, preview: tooLarge }];
  await expect(alice.chat("user:bob").send({ files })).rejects.toMatchObject({ code: "too_large" });
  await alice.setProfile({ avatar: tooLarge.slice(0, MIB) });
  await (
    await alice.setProfile({ name: "Third" })
  ).stored;
  await expect.poll(profile.get).toEqual({ user: "alice", name: "Third" });
});
