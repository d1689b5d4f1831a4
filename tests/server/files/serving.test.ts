// The type and the name that a file is served with.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO_ROOT, sharedScene, type FileMetadata, type HttpAnswer } from "../support/index.js";

const scene = sharedScene();

const manual = readFileSync(join(REPO_ROOT, "docs/files.md"), "utf8");
const INLINE_TYPES = [...manual.matchAll(/^\| `(\w+\/)` \| (.*) \|$/gm)].flatMap(([, kind, subtypes]) =>
  subtypes.split(", ").map((subtype) => kind + subtype.replaceAll("`", "")),
);
const ATTACHMENT = ["application/octet-stream", "attachment"];

async function served(metadata: FileMetadata): Promise<HttpAnswer> {
  const [alice] = scene.users("alice");
  return alice.files.get(await alice.files.upload("<script>alert(1)</script>", metadata));
}

/** The type and the disposition of an answer, which must also have the headers that every file has. */
function treatmentOf({ headers }: HttpAnswer): string[] {
  expect(headers["x-content-type-options"]).toBe("nosniff");
  expect(headers["content-security-policy"]).toMatch(/(^|; *)sandbox/);
  expect(headers["content-security-policy"]).not.toContain("allow-scripts");
  return [headers["content-type"]!, headers["content-disposition"]!.split(";")[0]];
}

test("each type that docs/files.md lists is served inline", async () => {
  expect(INLINE_TYPES).toHaveLength(19);
  for (const filetype of INLINE_TYPES) expect(treatmentOf(await served({ filetype }))).toEqual([filetype, "inline"]);
});

test.each([
  "text/html",
  "image/svg+xml",
  "application/pdf",
  "application/xhtml+xml",
  "text/javascript",
  "text/plain",
  "image/png, text/html",
  "image/pngx",
  "",
])("the type %j is served as an attachment", async (filetype) => {
  expect(treatmentOf(await served({ filetype, filename: "photo.png" }))).toEqual(ATTACHMENT);
});

test("a recording whose type names its codec is served inline, as the bare type", async () => {
  expect(treatmentOf(await served({ filetype: "audio/webm;codecs=opus" }))).toEqual(["audio/webm", "inline"]);
});

test("a line break in a type adds no header", async () => {
  const [alice] = scene.users("alice");
  const created = await alice.files.post(0, { filetype: "image/png;\r\nX-Added: 1" });
  const answer = created.status === 201 ? await alice.files.get(created.json.file) : created;
  expect([200, 400]).toContain(answer.status);
  expect(answer.headers).not.toHaveProperty("x-added");
});

test("a link serves a picture inline, in part too, and as an attachment with download=1", async () => {
  const [alice] = scene.users("alice");
  const { url } = await alice.must("file.link", { file: await alice.files.upload("abc", { filetype: "image/png" }) });
  expect(treatmentOf(await scene.server.http(url))).toEqual(["image/png", "inline"]);
  expect(treatmentOf(await scene.server.http(url, { headers: { range: "bytes=1-" } }))).toEqual([
    "image/png",
    "inline",
  ]);
  expect(treatmentOf(await scene.server.http(`${url}&download=1`))[1]).toBe("attachment");
});

test.each([
  "写真 ١ שלום Ünï 👨‍👩‍👧.jpg",
  "a \"quoted\"; filename='x.html' \\ 100%25 *.txt",
  "line\r\nX-Added: 1\r\n\r\n<html>",
  "../../secret",
  "nul\0 \x1b[2J \u202Egpj.exe",
  "好".repeat(341),
])("the name %j survives in the message and the header, and reaches no path", async (filename) => {
  const [alice, bob] = scene.users("alice", "bob");
  const file = await alice.files.upload("named", { filename });
  await alice.sendFiles(bob.chat, file);
  expect(await bob.history(alice.chat)).toMatchObject([{ files: [{ name: filename }] }]);

  const { headers, text } = await bob.files.get(file);
  const disposition = /^attachment(?:; filename="[^"\\]*")?; filename\*=UTF-8''([\w!#$&+.^`|~%-]+)$/;
  expect(headers["content-disposition"]).toMatch(disposition);
  expect(decodeURIComponent(disposition.exec(headers["content-disposition"]!)![1])).toBe(filename);
  expect([text, headers["x-added"]]).toEqual(["named", undefined]);
  const paths = readdirSync(join(scene.server.dataDir, "store/files"), { recursive: true }) as string[];
  expect(paths).toContain(`${file.slice(0, 2)}/${file}`);
  expect(paths.filter((path) => !/^[0-9a-f]{2}(\/[0-9a-f]{32})?$/.test(path))).toEqual([]);
});

test("a preview goes without its name, which no check has seen", async () => {
  const [alice, bob] = scene.users("alice", "bob");
  const file = await alice.files.upload("photo", { filename: "checked.png", filetype: "image/png" });
  const preview = await alice.files.upload("small", { filename: "unseen.png", filetype: "image/png" });
  await alice.must("send", { chat: bob.chat, files: [{ file, preview }] });
  expect((await bob.files.get(file)).headers["content-disposition"]).toContain("checked.png");
  const { url } = await bob.must("file.link", { file: preview });
  for (const answer of [await bob.files.get(preview), await scene.server.http(`${url}&download=1`)]) {
    expect([answer.text, JSON.stringify(answer.headers)]).toEqual(["small", expect.not.stringContaining("unseen")]);
  }
});
