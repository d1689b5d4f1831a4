// Files in Chromium: from a page of another origin, and opened as a page.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium, ownScene, sha256 } from "../support/index.js";

const GIF_OF_ONE_PIXEL = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

test("a listed origin uses every route, another only shows a link's picture, and without a list any uploads", async () => {
  const site = createServer((_, response) => response.end("<title>app</title>"));
  onTestFinished(() => void site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const { port } = site.address() as AddressInfo;
  const scene = await ownScene({ flags: { "--allow-origin": `http://localhost:${port}` } });
  const [alice] = scene.users("alice");
  const page = await browser.newPage();
  const call = (method: string, path: string, headers: Record<string, string> = {}, body?: string): Promise<any> =>
    page.evaluate(
      async ({ url, ...request }) => {
        const response = await fetch(url, request);
        return { status: response.status, text: await response.text(), ...Object.fromEntries(response.headers as any) };
      },
      {
        url: scene.server.httpUrl + path,
        method,
        headers: { authorization: `Bearer ${alice.token}`, "tus-resumable": "1.0.0", ...headers },
        body,
      },
    );
  const present = (...names: string[]) => Object.fromEntries(names.map((name) => [name, expect.any(String)]));

  await page.goto(`http://localhost:${port}`);
  const created = await call("POST", "/v1/files", { "upload-length": "5", "upload-metadata": "filename YQ==" });
  expect(created).toMatchObject(present("location", "upload-expires", "tus-resumable"));
  const path = created.location;
  const patch = () =>
    call("PATCH", path, { "upload-offset": "0", "content-type": "application/offset+octet-stream" }, "hello");
  expect(await patch()).toMatchObject({ status: 204, "upload-offset": "5", "bida-sha256": sha256("hello") });
  expect(await patch()).toMatchObject({ status: 409, text: expect.stringContaining("conflict") });
  expect(await call("HEAD", path)).toMatchObject(present("upload-length", "upload-metadata"));
  expect(await call("GET", path, { range: "bytes=1-2" })).toMatchObject({
    text: "el",
    ...present("content-range", "content-disposition", "etag", "bida-sha256"),
  });
  expect(await call("DELETE", path)).toMatchObject({ status: 204 });

  await page.goto(`http://127.0.0.1:${port}`);
  await expect(call("POST", "/v1/files", { "upload-length": "5" })).rejects.toThrow("Failed to fetch");
  const file = await alice.files.upload(GIF_OF_ONE_PIXEL, { filetype: "image/gif" });
  const { url } = await alice.must("file.link", { file });
  await page.setContent(`<img src="${scene.server.httpUrl}${url.replaceAll("&", "&amp;")}">`);
  expect(await page.evaluate("document.images[0].naturalWidth")).toBe(1);

  await scene.restartWith({});
  expect(await call("POST", "/v1/files", { "upload-length": "5" })).toMatchObject({
    status: 201,
    "upload-offset": "0",
  });
});

test("a file that is opened as a page is saved under its name or shown as a picture, and never runs", async () => {
  const scene = await ownScene();
  const [alice] = scene.users("alice");
  const markup = `<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = true</script></svg>`;
  const linkTo = async (filetype: string) => {
    const file = await alice.files.upload(markup, { filename: "写真 é.html", filetype });
    return scene.server.httpUrl + (await alice.must("file.link", { file })).url;
  };
  const page = await browser.newPage();
  for (const filetype of ["text/html", "image/svg+xml"]) {
    const opening = expect(page.goto(await linkTo(filetype))).rejects.toThrow(/Download is starting|ERR_ABORTED/);
    const [download] = await Promise.all([page.waitForEvent("download"), opening]);
    expect(download.suggestedFilename()).toBe("写真 é.html");
  }
  await page.goto(await linkTo("image/png"));
  await page.goto(`${scene.server.httpUrl}/v1/info`);
  expect(await page.evaluate("localStorage.length")).toBe(0);
});
