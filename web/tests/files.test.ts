import { seededBytes } from "bida-tests/harness";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { bobSends, chosen, noisyPhoto, proxyOf, reconnect, saved, sendFiles, storedMessages } from "./attaching";
import { media } from "./media";
import { button, chatRow, expectAccessible, focusedName, PHONE, useStage } from "./stage";

const { serve, signIn } = useStage();
const photo = (name: string) => chosen(name, media("photo.jpg"), "image/jpeg");
const boxesOf = (elements: Locator) =>
  elements.evaluateAll((all) => all.map((element) => element.getBoundingClientRect().toJSON()));

/** Holds back the page's requests for files with these methods. What it returns lets them through. */
async function hold(page: Page, ...methods: string[]): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/v1/files**", async (route) => {
    if (methods.includes(route.request().method())) await released;
    await route.continue();
  });
  return release;
}

/** Ten minutes of silence, which is more than a browser reads ahead when it comes slowly. */
function longSound(): Buffer {
  const header = Buffer.from(
    "RIFF____WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data____",
    "latin1",
  );
  const samples = Buffer.alloc(8000 * 600, 128);
  header.writeUInt32LE(36 + samples.length, 4);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

test("nothing moves or loads again when a picture is sent, or when it loads for its reader", async () => {
  const server = await serve();
  const [alice, bob] = await Promise.all([signIn(server, "alice", "user:bob"), signIn(server, "bob", "user:alice")]);
  const [letUpload, letLoad] = [await hold(alice, "POST", "PATCH"), await hold(bob, "GET")];
  await sendFiles(alice, [chosen("lake.jpg", await noisyPhoto(alice, 900, 600), "image/jpeg")], "At the lake");
  const image = await alice.locator(".picture img.loaded").elementHandle();
  await alice.getByRole("progressbar").waitFor();
  const parts = (page: Page) => boxesOf(page.locator(".bubble, .picture, .message .text"));
  const [pending, source] = [await parts(alice), await image!.getAttribute("src")];

  letUpload();
  await alice.locator(".message .status.read").waitFor();
  expect(await parts(alice)).toEqual(pending);
  expect(await image!.evaluate((kept: HTMLImageElement) => kept.isConnected && kept.src)).toBe(source);

  const empty = await parts(bob);
  letLoad();
  await bob.locator(".picture img.loaded").waitFor();
  expect(await parts(bob)).toEqual(empty);
  expect(empty[1].width / empty[1].height).toBeCloseTo(1.5, 1);
});

test("the viewer steps through a chat's pictures by keyboard, saves one, and closes on a recall", async () => {
  const server = await serve();
  await bobSends(server, [photo("one.jpg"), chosen("notes.txt"), photo("two.jpg")]);
  const seq = await bobSends(server, [photo("three.jpg")]);
  const page = await signIn(server, "alice", "user:bob");
  const sees = (name: string) => page.getByRole("dialog").getByRole("img", { name }).waitFor();
  // The newest message shows, and can be tabbed to, before the history has come.
  const first = button(page, "View one.jpg");
  await page.locator(".message-row", { has: first }).focus();
  await first.and(page.locator('[tabindex="0"]')).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await sees("one.jpg");
  await expectAccessible(page);
  for (const [key, name] of Object.entries({ ArrowRight: "two.jpg", End: "three.jpg", ArrowLeft: "two.jpg" })) {
    await page.keyboard.press(key);
    await sees(name);
  }
  const download = button(page.getByRole("dialog"), "Download two.jpg");
  expect(await saved(download)).toEqual({ name: "two.jpg", bytes: media("photo.jpg") });
  // The focused button goes away with its picture, and the keys still work.
  for (const [key, name] of Object.entries({ End: "three.jpg", Home: "one.jpg" })) {
    await page.keyboard.press(key);
    await sees(name);
  }
  await page.keyboard.press("Escape");
  await expect.poll(() => focusedName(page)).toBe("View one.jpg");

  await button(page, "View two.jpg").click();
  await button(page, "Next picture").click();
  await page.getByText("3 of 3").waitFor();
  await server.call("bob", "recall", { chat: "user:alice", seq });
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await button(page, "View three.jpg").count()).toBe(0);
});

test("hostile names, types and sizes do no harm on a narrow screen in the dark", async () => {
  const server = await serve();
  const script = "<svg xmlns='http://www.w3.org/2000/svg'><script>localStorage.ran = 1</script></svg>";
  for (const [width, height] of [
    [1, 2e9],
    [2e9, 1],
    [0, 0],
  ])
    await bobSends(server, [photo("odd.jpg")], { width, height });
  await bobSends(server, [
    chosen("photo_\u202egpj.exe"),
    chosen(`${"long ".repeat(190)}.exe`),
    chosen("<img src=x onerror=alert(1)>", script, "image/svg+xml"),
    chosen("\u200b \n", script, "text/html"),
    chosen("film.webm", media("clip.webm"), "video/webm"),
  ]);
  const screen = { ...PHONE, viewport: { width: 320, height: 1500 }, colorScheme: "dark" as const };
  const page = await signIn(server, "alice", "user:bob", screen);
  await expect.poll(() => page.locator(".picture img.loaded").count()).toBe(3);
  expect(await page.locator(".file-row .file-name").allTextContents()).toEqual([
    "photo_gpj.exe",
    `${"long ".repeat(24)}….exe`,
    "<img src=x onerror=alert(1)>",
    "File",
    "film.webm",
  ]);
  expect(await page.locator(".message img").count()).toBe(3);
  for (const { right, height } of await boxesOf(page.locator(".picture, .player, .file-row, .file-name"))) {
    expect(right).toBeLessThan(320);
    expect(height).toBeLessThanOrEqual(360);
  }
  await expectAccessible(page);
});

test("an upright photo or video stays within 320 by 360 px beside other files", async () => {
  const server = await serve();
  const film = chosen("film.webm", media("clip.webm"), "video/webm");
  for (const files of [
    [photo("up.jpg"), chosen("notes.txt")],
    [film, chosen("notes.txt")],
    [photo("up.jpg"), film],
  ])
    await bobSends(server, files, { width: 3000, height: 4000 });
  const page = await signIn(server, "alice", "user:bob");
  const frames = page.locator(".picture, .player");
  await expect.poll(() => frames.count()).toBe(4);
  expect(await boxesOf(frames)).toMatchObject(Array(4).fill({ width: 270, height: 360 }));
});

test("a download with a wrong checksum is not saved, and says that it is damaged", async () => {
  const server = await serve();
  await bobSends(server, [chosen("notes.txt", "right")]);
  const page = await signIn(server, "alice", "user:bob");
  await page.route("**/v1/files/*", async (route) => route.fulfill({ response: await route.fetch(), body: "wrong" }));
  const downloads: unknown[] = [];
  page.on("download", (download) => downloads.push(download));
  await button(page, "Download notes.txt").click();
  await page.getByText("“notes.txt” could not be downloaded. The data is damaged").waitFor();
  expect(downloads).toEqual([]);
});

test("a player keeps its arrow keys, and gives the focus back to its button when it cannot play", async () => {
  const server = await serve();
  await bobSends(server, [chosen("broken.webm", "not a video", "video/webm")]);
  await bobSends(server, [chosen("film.webm", media("clip.webm"), "video/webm")]);
  const page = await signIn(server, "alice", "user:bob");
  await button(page, "Play film.webm").press("Enter");
  const video = page.locator("video");
  await expect.poll(() => video.evaluate((player: HTMLMediaElement) => player.currentTime)).toBeGreaterThan(0);
  for (const key of ["ArrowUp", "ArrowDown"]) {
    await page.keyboard.press(key);
    expect(await focusedName(page)).toBe("film.webm");
  }
  expect(await video.evaluate((player: HTMLMediaElement) => player.volume)).toBeLessThan(1);

  await button(page, "Play broken.webm").press("Enter");
  await button(page, "Play broken.webm").getByText("Could not be played").waitFor();
  expect(await focusedName(page)).toBe("Play broken.webm");
});

test("an unsent HTML or SVG file is saved, and never gets an address at which it would run", async () => {
  const server = await serve();
  const proxy = await proxyOf(server);
  const page = await signIn(proxy, "alice", "user:bob");
  proxy.refuse();
  await page.evaluate(() => {
    const create = URL.createObjectURL;
    const types: string[] = ((window as any).types = []);
    URL.createObjectURL = (blob) => (types.push((blob as Blob).type), create(blob));
  });
  const drawing = chosen("drawing.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>", "image/svg+xml");
  const files = [chosen("page.html", "<script></script>", "text/html"), drawing];
  await sendFiles(page, [...files, { ...drawing, name: "disguised.png", mimeType: "image/png" }]);
  for (const { name, buffer } of files)
    expect(await saved(button(page, `Download ${name}`))).toEqual({ name, bytes: buffer });
  expect(await page.evaluate(() => (window as any).types)).toEqual(Array(2).fill("application/octet-stream"));
  expect(await page.locator(".message :is(img, a)").count()).toBe(0);
});

test("only pictures near the screen are loaded, and one that failed comes with the connection", async () => {
  const server = await serve(["--demo", "--rate-limit", "0"]);
  for (let number = 1; number <= 12; number++) await bobSends(server, [photo(`${number}.jpg`)]);
  await server.call("alice", "read", { chat: "user:bob", seq: 12 });
  const proxy = await proxyOf(server);
  const page = await signIn(proxy, "alice", "user:bob");
  await button(page, "View 12.jpg").locator("img.loaded").waitFor();
  const first = button(page, "View 1.jpg");
  expect(await first.locator("img").count()).toBe(0);

  proxy.refuse();
  await page.getByText("The server cannot be reached").waitFor();
  await first.scrollIntoViewIfNeeded();
  await first.getByText("1.jpg").waitFor();
  proxy.restore();
  await reconnect(page);
  await first.locator("img.loaded").waitFor();
});

test("a player goes on from its place when its link has expired", async () => {
  const server = await serve(["--demo", "--link-lifetime", "2s"]);
  await bobSends(server, [
    chosen("talk.wav", longSound(), "audio/wav"),
    chosen("film.webm", media("clip.webm"), "video/webm"),
  ]);
  const proxy = await proxyOf(server);
  const page = await signIn(proxy, "alice", "user:bob");
  const secondsOf = (tag: string) => page.locator(tag).evaluate((player: HTMLMediaElement) => player.currentTime);
  await button(page, "Play film.webm").click();
  await expect.poll(() => secondsOf("video")).toBeGreaterThan(0);

  proxy.throttle(200_000, "down");
  await button(page, "Play talk.wav").click();
  await expect.poll(() => secondsOf("audio")).toBeGreaterThan(0);
  const link = (await page.locator("audio").getAttribute("src"))!;
  await expect.poll(async () => (await fetch(link, { method: "HEAD" })).status).toBe(403);
  await page.locator("audio").evaluate((player: HTMLMediaElement) => (player.currentTime = 590));
  await expect.poll(() => secondsOf("audio")).toBeGreaterThan(590.1);
  expect(await page.locator("audio").getAttribute("src")).not.toBe(link);
});

test("a message with only files is described in the list, a quote, the pin bar and to a screen reader", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  await page.getByText("No messages yet").waitFor();
  const seq = await bobSends(server, [photo("one.jpg"), photo("two.jpg")]);
  await page.locator(".announcer").getByText("bob: 2 photos").waitFor({ state: "attached" });
  await server.call("bob", "pin", { chat: "user:alice", seq, on: true });
  await page.locator(".pin-bar").getByText("2 photos").waitFor();
  await server.call("bob", "send", { chat: "user:alice", text: "Those", replyTo: seq });
  await page.locator(".quote").getByText("2 photos").waitFor();

  const report = chosen("报告.pdf", seededBytes(2_500_000), "application/pdf");
  await bobSends(server, [report]);
  await chatRow(page, "bob").getByText("报告.pdf").waitFor();
  await page.locator(".file-row").getByText("2.4 MB").waitFor();
  const { name, bytes } = await saved(button(page, "Download 报告.pdf"));
  expect([name, bytes.equals(report.buffer)]).toEqual(["报告.pdf", true]);
  await storedMessages(server, 3);
});
