import { seededBytes } from "bida-tests/harness";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { bobSends, chosen, filesAs, noisyPhoto, pick, sendFiles, storedMessages, type Chosen } from "./attaching";
import { media } from "./media";
import { button, useStage } from "./stage";

const { serve, signIn } = useStage();
const PREVIEW_BYTES = 1_048_576;

/** Makes the page write PNG in place of the types that match `refused`, as Safari does for WebP. */
function writePngFor(page: Page, refused: RegExp): Promise<void> {
  return page.evaluate((pattern) => {
    const { toBlob } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.toBlob = function (done, type = "", quality) {
      toBlob.call(this, done, pattern.test(type) ? "image/png" : type, quality);
    };
  }, refused);
}

/** Noise of the size of a preview, which takes 1.5 MB as a PNG. */
async function noisyPng(page: Page, name: string, alpha: number): Promise<Chosen> {
  const url = await page.evaluate((opacity) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 720, height: 720 });
    const pixels = new ImageData(720, 720);
    pixels.data.set(pixels.data.map((_, at) => (at % 4 === 3 ? opacity : Math.random() * 256)));
    canvas.getContext("2d")!.putImageData(pixels, 0, 0);
    return canvas.toDataURL();
  }, alpha);
  return chosen(name, Buffer.from(url.split(",")[1]!, "base64"), "image/png");
}

test.each([
  ["cannot write WebP", /webp/, ["image/jpeg", "image/png"]],
  ["writes only PNG", /./, ["image/png", "image/png"]],
])("previews stay within the server's limit in a browser that %s", async (_, refused, types) => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  const pictures = [await noisyPng(page, "opaque.png", 255), await noisyPng(page, "clear.png", 200)];
  for (const { buffer } of pictures) expect(buffer.length).toBeGreaterThan(PREVIEW_BYTES);
  await writePngFor(page, refused);
  await sendFiles(page, pictures);
  const [{ files }] = await storedMessages(server, 1);
  for (const [index, type] of types.entries()) {
    const { bytes, headers } = await filesAs(server, "bob").get(files[index].preview);
    expect(headers["content-type"]).toBe(type);
    expect(bytes.length).toBeLessThanOrEqual(PREVIEW_BYTES);
  }
});

test("a file whose preview is too large at every size goes without one", async () => {
  const server = await serve();
  const page = await signIn(server, "alice", "user:bob");
  await page.evaluate(() => {
    HTMLCanvasElement.prototype.toBlob = (done) => done(new Blob([new Uint8Array(2_000_000)], { type: "image/png" }));
  });
  await sendFiles(page, [
    chosen("lake.jpg", await noisyPhoto(page, 900, 600), "image/jpeg"),
    chosen("film.webm", media("clip.webm"), "video/webm"),
  ]);
  const [{ files }] = await storedMessages(server, 1);
  expect(files.map(({ type, width, preview }: any) => [type, width, preview])).toEqual([
    ["image/jpeg", 900, undefined],
    ["video/webm", 160, undefined],
  ]);
});

test("an avatar is scaled down to fit a small limit on files", async () => {
  const server = await serve(["--demo", "--file-size", "100KiB"]);
  const page = await signIn(server, "alice");
  await writePngFor(page, /./);
  await button(page, "Your profile").click();
  await pick(page, [await noisyPng(page, "me.png", 255)], "Upload a photo");
  await page.locator("dialog .avatar img.loaded").waitFor();
  await button(page, "Save").click();
  const shown = page.locator(".account img.loaded");
  expect(await shown.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeLessThan(256);
});

test("a picture without a preview is fetched unasked only up to the size of a preview", async () => {
  const server = await serve();
  const padded = (name: string, size: number) =>
    chosen(name, Buffer.concat([media("photo.jpg"), seededBytes(size)]).subarray(0, size), "image/jpeg");
  await bobSends(server, [padded("over.jpg", PREVIEW_BYTES + 1), padded("within.jpg", PREVIEW_BYTES)]);
  const page = await signIn(server, "alice", "user:bob");
  await button(page, "View within.jpg").locator("img.loaded").waitFor();
  const over = button(page, "View over.jpg");
  await over.getByText("over.jpg").waitFor();
  expect(await over.locator("img").count()).toBe(0);
  await over.click();
  await page.locator(".slide > img.loaded").waitFor();
});
