import { readFileSync } from "node:fs";
import { Files, Proxy, type Server } from "bida-tests/harness";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { button, composer } from "./stage";

export interface Chosen {
  name: string;
  mimeType: string;
  buffer: Buffer;
}

export function chosen(name: string, content: Buffer | string = name, mimeType = "application/octet-stream"): Chosen {
  return { name, mimeType, buffer: Buffer.from(content) };
}

/** Presses the button that opens the browser's picker, and chooses files or paths in it. */
export async function pick(page: Page, files: Chosen[] | string[], opener = "Attach files"): Promise<void> {
  const [picker] = await Promise.all([page.waitForEvent("filechooser"), button(page, opener).click()]);
  await picker.setFiles(files);
}

export async function sendFiles(page: Page, files: Chosen[] | string[], caption = ""): Promise<void> {
  await pick(page, files);
  await page.locator(".tray li").first().waitFor();
  await composer(page).fill(caption);
  await button(page, "Send").click();
}

export function expectTray(page: Page, names: string[]): Promise<void> {
  return expect.poll(() => page.locator(".tray .file-name").allTextContents()).toEqual(names);
}

/** A photo of noise, which does not compress. It is red on the left and blue on the right. */
export async function noisyPhoto(page: Page, width: number, height: number): Promise<Buffer> {
  const url = await page.evaluate(
    (size) => {
      const canvas = Object.assign(document.createElement("canvas"), size);
      const pixels = new ImageData(size.width, size.height);
      for (let at = 0; at < size.width * size.height; at++) {
        const isLeft = at % size.width < size.width / 2;
        pixels.data.set([isLeft ? 255 : 0, Math.random() * 120, isLeft ? 0 : 255, 255], at * 4);
      }
      canvas.getContext("2d")!.putImageData(pixels, 0, 0);
      return canvas.toDataURL("image/jpeg");
    },
    { width, height },
  );
  return Buffer.from(url.split(",")[1]!, "base64");
}

export function filesAs(server: Server, user: string): Files {
  return new Files(server, server.token(user));
}

/** Bob sends Alice one message with these files. `fields` are added to each file's entry. */
export async function bobSends(server: Server, files: Chosen[], fields: object = {}): Promise<number> {
  const entries = [];
  for (const { name, mimeType, buffer } of files) {
    entries.push({
      file: await filesAs(server, "bob").upload(buffer, { filename: name, filetype: mimeType }),
      ...fields,
    });
  }
  return (await server.call("bob", "send", { chat: "user:alice", files: entries })).seq;
}

/** The messages between Alice and Bob as the server holds them, once there are `count`. */
export async function storedMessages(server: Server, count: number): Promise<any[]> {
  const read = async () => (await server.call("bob", "history", { chat: "user:alice" })).messages;
  await expect.poll(read).toHaveLength(count);
  return read();
}

/** What the browser saves when `control` is pressed. */
export async function saved(control: Locator): Promise<{ name: string; bytes: Buffer }> {
  const [download] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** A proxy in front of the server, for one test. */
export async function proxyOf(server: Server): Promise<Proxy> {
  const proxy = await Proxy.start(server.port);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** Spares a test the wait before the client's next try. */
export function reconnect(page: Page): Promise<void> {
  return page.locator("bida-inbox").evaluate((inbox: any) => inbox.reconnect());
}
