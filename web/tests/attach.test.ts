import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesInFolder, seededBytes } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import {
  chosen,
  expectTray,
  filesAs,
  noisyPhoto,
  pick,
  proxyOf,
  reconnect,
  sendFiles,
  storedMessages,
} from "./attaching";
import { media, tracesOfLocation } from "./media";
import { act, button, chatRow, composer, expectAccessible, focusedName, PHONE, say, useStage } from "./stage";

const { serve, signIn } = useStage();
const namesIn = (message: any) => message.files.map(({ name }: any) => name);

/** Drags paths from the desktop over the chat. What it returns drops them. */
async function drag(page: Page, files: string[]): Promise<() => Promise<unknown>> {
  const devtools = await page.context().newCDPSession(page);
  const event = { x: 700, y: 300, data: { items: [], files, dragOperationsMask: 1 } };
  await devtools.send("Input.dispatchDragEvent", { type: "dragEnter", ...event });
  await devtools.send("Input.dispatchDragEvent", { type: "dragOver", ...event });
  return () => devtools.send("Input.dispatchDragEvent", { type: "drop", ...event });
}

/** Pastes a file, with whatever other forms of it the copying program has added. */
function paste(page: Page, name: string, forms: Record<string, string> = {}): Promise<void> {
  return composer(page).evaluate(
    (field, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([pasted.name], pasted.name));
      for (const [type, text] of Object.entries(pasted.forms)) clipboardData.setData(type, text);
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    },
    { name, forms },
  );
}

test("files come by picker, paste and drop, stay with their chat, and arrive byte for byte", async () => {
  const server = await serve();
  await server.call("carol", "send", { chat: "user:alice", text: "Hi" });
  await server.call("bob", "send", { chat: "user:alice", text: "Hi" });
  const page = await signIn(server, "alice", "user:bob");
  const report = chosen("报告.pdf", seededBytes(70_000), "application/pdf");
  await pick(page, [report, chosen("mistake.txt"), chosen("empty", "")]);
  await paste(page, "pasted.txt");
  await paste(page, "cells.png", { "text/plain": "1\t2", "text/html": "<table></table>" });
  writeFileSync(join(server.dir, "dropped.txt"), "dropped.txt");
  mkdirSync(join(server.dir, "Holiday"));
  const drop = await drag(page, [join(server.dir, "dropped.txt"), join(server.dir, "Holiday")]);
  await page.getByText("Drop files to attach them").waitFor();
  await drop();
  await page.getByRole("alert").getByText("“Holiday”. A folder cannot be sent").waitFor();
  await expectAccessible(page);

  await button(page, "Remove mistake.txt").press("Enter");
  expect(await focusedName(page)).toBe("Remove empty");
  await chatRow(page, "carol").click();
  await chatRow(page, "bob").getByText("Draft: 4 files").waitFor();
  await expectTray(page, []);
  await chatRow(page, "bob").click();
  await expectTray(page, ["报告.pdf", "empty", "pasted.txt", "dropped.txt"]);
  await composer(page).press("Enter");
  await say(page, "and then words");

  const [, message, words] = await storedMessages(server, 3);
  expect(namesIn(message)).toEqual(["报告.pdf", "empty", "pasted.txt", "dropped.txt"]);
  expect([message.text, words.text]).toEqual([undefined, "and then words"]);
  const contents = await Promise.all(message.files.map(({ file }: any) => filesAs(server, "bob").download(file)));
  expect(contents).toEqual([report.buffer, ...["", "pasted.txt", "dropped.txt"].map((text) => Buffer.from(text))]);
});

test("photos and videos go without their location, with previews and their size as displayed", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const tagged = media("photo.jpg");
  const metadata = tagged.subarray(0, tagged.indexOf("ffdb", 0, "hex"));
  const large = Buffer.concat([metadata, (await noisyPhoto(page, 1200, 900)).subarray(2)]);
  const broken = chosen("broken.png", "not a picture", "image/png");
  await pick(page, [chosen("scan.jxl", "unknown", "image/jxl")]);
  await page.getByText("May show where it was taken").waitFor();
  await button(page, "Remove scan.jxl").click();
  await sendFiles(page, [
    chosen("large.dat", large),
    ...["photo.jpg", "photo.png", "photo.webp", "photo.avif", "photo.heic"].map((name) => chosen(name, media(name))),
    chosen("clip.mp4", media("clip.mp4"), "video/mp4"),
    broken,
  ]);

  const [{ files }] = await storedMessages(server, 1);
  const preview = expect.any(String);
  expect(files).toMatchObject([
    { type: "image/jpeg", width: 900, height: 1200, preview },
    { type: "image/jpeg", width: 64, height: 96 },
    ...["png", "webp", "avif", "heic"].map((format) => ({ type: `image/${format}` })),
    { type: "video/mp4", width: 64, height: 96, preview },
    { type: "application/octet-stream" },
  ]);
  const bob = filesAs(server, "bob");
  for (const id of filesInFolder(server.dataDir)) expect(tracesOfLocation(await bob.download(id))).toEqual([]);
  expect(await bob.download(files.at(-1).file)).toEqual(broken.buffer);

  // Turned to the right, the photo's red half is on top, in the preview as in the photo itself.
  const topRight = (image: HTMLImageElement) => {
    const context = new OffscreenCanvas(4, 4).getContext("2d")!;
    context.drawImage(image, 0, 0, 4, 4);
    return [image.naturalHeight, context.getImageData(3, 0, 1, 1).data[0]! > 200 ? "red" : "blue"];
  };
  await page.reload();
  expect(await button(page, "View large.dat").locator("img.loaded").evaluate(topRight)).toEqual([720, "red"]);
  await button(page, "View large.dat").click();
  expect(await page.locator(".slide > img.loaded").evaluate(topRight)).toEqual([1200, "red"]);
});

test("a warning about a location comes into view in a tray that scrolls", async () => {
  const page = await signIn(await serve(), "alice", "user:bob", PHONE);
  await pick(
    page,
    ["IMG_1.CR3", "1.txt", "2.txt", "3.txt", "4.txt"].map((name) => chosen(name)),
  );
  const warning = page.getByText("May show where it was taken");
  await warning.waitFor();
  const [tray, shown] = [(await page.locator(".tray").boundingBox())!, (await warning.boundingBox())!];
  expect(shown.y).toBeGreaterThan(tray.y);
  expect(shown.y + shown.height).toBeLessThan(tray.y + tray.height);
});

test("a file over a limit is named, and the others stay", async () => {
  const page = await signIn(await serve(["--demo", "--file-size", "1MiB"]), "alice", "user:bob");
  const names = Array.from({ length: 11 }, (_, index) => `${index + 1}.txt`);
  await composer(page).fill("my words");
  await pick(page, [chosen("film.bin", Buffer.alloc(1_048_577)), ...names.map((name) => chosen(name))]);
  await expectTray(page, names.slice(0, 10));
  expect(await page.getByRole("alert").textContent()).toBe(
    "Not attached: “film.bin”. A file can be up to 1 MB. Not attached: “11.txt”. A message holds up to 10 files.",
  );
  expect(await composer(page).inputValue()).toBe("my words");
});

test("a server that takes no files has no button for them, and says so to a paste", async () => {
  const page = await signIn(await serve(["--demo", "--file-size", "0"]), "alice", "user:bob");
  await paste(page, "pasted.txt");
  await page.getByRole("alert").getByText("the server does not take them").waitFor();
  expect(await button(page, "Attach files").count()).toBe(0);
});

test("files that cannot be saved go back to the tray with their caption", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const gone = join(server.dir, "gone.txt");
  writeFileSync(gone, "soon gone");
  await pick(page, [gone]);
  await page.locator('.tray [aria-busy="false"]').waitFor();
  rmSync(gone);
  await sendFiles(page, [chosen("kept.txt")], "my words");
  await page.getByRole("alert").getByText("“gone.txt”. It could not be read").waitFor();
  await expectTray(page, ["kept.txt"]);

  await page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    (window as any).freeSpace = () => (IDBObjectStore.prototype.put = put);
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("No space", "QuotaExceededError");
    };
  });
  await button(page, "Send").click();
  await page.getByRole("alert").getByText("out of space").waitFor();
  await expectTray(page, ["kept.txt"]);
  expect(await composer(page).inputValue()).toBe("my words");

  await page.evaluate(() => void (window as any).freeSpace());
  await button(page, "Send").click();
  expect(await storedMessages(server, 1)).toMatchObject([{ text: "my words", files: [{ name: "kept.txt" }] }]);
});

test("an upload shows its progress and why it waits, and cancelling erases it", async () => {
  const server = await serve();
  const proxy = await proxyOf(server);
  const page = await signIn(proxy, "alice", "user:bob");
  proxy.refuse();
  await sendFiles(page, [chosen("film.bin", seededBytes(24_000_000))]);
  await page.getByText("The upload goes on when there is a connection").waitFor();
  await expectAccessible(page);

  proxy.restore();
  await page.route("**/v1/files/*", (route) => {
    // Only the start of the file gets through.
    if (!Number(route.request().headers()["upload-offset"])) void route.continue();
  });
  await reconnect(page);
  await expect.poll(() => page.getByRole("progressbar").evaluate((bar: any) => bar.value)).toBeGreaterThan(0);
  expect(filesInFolder(server.dataDir)).toHaveLength(1);
  await button(page, "Cancel sending").press("Enter");
  await page.locator(".message").waitFor({ state: "detached" });
  expect(await focusedName(page)).toBe("Messages");
  await expect.poll(() => filesInFolder(server.dataDir)).toEqual([]);
});

test("over the daily amount, a file waits and says so", async () => {
  const server = await serve(["--demo", "--daily-files", "1MiB"]);
  const page = await signIn(server, "alice", "user:bob");
  await sendFiles(page, [chosen("first.bin", seededBytes(900_000))]);
  await sendFiles(page, [chosen("second.bin", seededBytes(900_000))]);
  await page.getByText("You have reached your upload limit").waitFor();
  await storedMessages(server, 1);
});

test("a refused message is sent again with its file, and a caption is added without losing it", async () => {
  const server = await serve();
  await server.call("bob", "block", { user: "alice", on: true });
  const page = await signIn(server, "alice", "user:bob");
  await sendFiles(page, [chosen("notes.txt")]);
  await page.locator(".message .status.failed").waitFor();
  await server.call("bob", "block", { user: "alice", on: false });
  await button(page, "Retry").click();
  await page.locator(".message .status.sent").waitFor();

  await act(page, "", "Edit");
  await paste(page, "late.txt");
  await page.getByRole("alert").getByText("Finish editing first").waitFor();
  await say(page, "my notes");
  await chatRow(page, "bob").getByText("File · my notes").waitFor();
  await page.locator(".message .pending-mark").waitFor({ state: "detached" });
  await button(page, "Download notes.txt").waitFor();
  expect(await storedMessages(server, 1)).toMatchObject([{ text: "my notes", files: [{ name: "notes.txt" }] }]);
});

test("a message whose file has gone from the device says so", async () => {
  const server = await serve();
  const proxy = await proxyOf(server);
  const page = await signIn(proxy, "alice", "user:bob");
  proxy.refuse();
  await sendFiles(page, [chosen("film.bin", seededBytes(300_000))]);
  await page.getByText("The upload goes on when there is a connection").waitFor();
  await page.evaluate(async () => {
    const resultOf = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await resultOf(indexedDB.open((await indexedDB.databases())[0]!.name!));
    for (const name of database.objectStoreNames) {
      const store = database.transaction(name, "readwrite").objectStore(name);
      for (const key of await resultOf(store.getAllKeys())) {
        // Only the file's bytes make a record this large.
        if (JSON.stringify(await resultOf(store.get(key))).length > 100_000) await resultOf(store.delete(key));
      }
    }
    database.close();
  });
  proxy.restore();
  await reconnect(page);
  await page.getByText("One of its files is no longer on this device").waitFor();
});

test("an avatar is cropped, scaled and shown to others, and goes when it is removed", async () => {
  const server = await serve();
  await server.call("bob", "send", { chat: "user:alice", text: "Hi" });
  const [alice, bob] = await Promise.all([signIn(server, "alice"), signIn(server, "bob")]);
  await button(alice, "Your profile").click();
  await pick(alice, [chosen("me.png", "not a picture", "image/png")], "Upload a photo");
  await alice.getByRole("alert").getByText("not a picture that this browser can read").waitFor();
  await pick(alice, [chosen("me.jpg", await noisyPhoto(alice, 600, 400), "image/jpeg")], "Upload a photo");
  await alice.locator("dialog .avatar img.loaded").waitFor();
  await expectAccessible(alice);
  await button(alice, "Save").click();

  const shown = chatRow(bob, "alice").locator("img.loaded");
  expect(await shown.evaluate((image: any) => [image.naturalWidth, image.naturalHeight])).toEqual([256, 256]);
  await alice.locator(".account img.loaded").waitFor();
  await button(alice, "Settings").click();
  await button(alice, "Edit profile").click();
  await alice.getByLabel("Name", { exact: true }).fill("Alice");
  await button(alice, "Save").click();
  await chatRow(bob, "Alice").locator("img.loaded").waitFor();

  await button(alice, "Edit profile").click();
  await button(alice, "Remove photo").press("Enter");
  await button(alice, "Remove photo").waitFor({ state: "detached" });
  expect(await focusedName(alice)).toBe("Upload a photo");
  await button(alice, "Save").click();
  await chatRow(bob, "Alice").locator("img").waitFor({ state: "detached" });
  await expect.poll(() => filesInFolder(server.dataDir)).toEqual([]);
});
