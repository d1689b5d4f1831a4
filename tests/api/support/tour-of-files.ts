// The tour's part about files.
import { waitFor, type Files, type HttpAnswer } from "../../harness/index.js";
import { ATTACHMENT } from "./samples.js";
import type { Ask, RecordedServer } from "./traffic.js";

const PICTURE = { filename: "sea.png", filetype: "image/png" };
const BYTES = Buffer.from("A picture");

/** `files` in a send, its event and the queries, a link, and the refusal that names a file. */
export async function sendFiles(server: RecordedServer, signIn: (user: string) => Promise<Ask>) {
  const [ann, bo] = await Promise.all(["ann", "bo"].map(signIn));
  const device = await server.connect("bo");
  const [file, preview] = [await server.files("ann").upload(BYTES, PICTURE), await server.files("ann").upload("Small")];
  await ann("send", { id: "again", chat: "user:bo", files: [ATTACHMENT] });
  await ann("send", { id: "again", chat: "user:bo", files: [{ ...ATTACHMENT, file, preview }] });
  await device.waitForFrame("message");
  for (const type of ["history", "chats"]) await bo(type, { chat: "user:ann" });
  const { url } = await bo("file.link", { file });
  await server.http(`${url}&download=1`);
}

/** Each answer of the routes under /v1/files that a sound server gives. */
export async function transfers(server: RecordedServer) {
  const files = server.files("ann");
  await server.http("/v1/files", { method: "OPTIONS" });
  await files.upload(BYTES);
  const file = await files.create(BYTES.length, PICTURE, BYTES.subarray(0, 2));
  for (const offset of [0, 2]) await files.patch(file, offset, BYTES.subarray(offset));
  await files.head(file);
  await server.http(`/v1/files/${file}`, { method: "HEAD", token: files.token });
  const { etag = "" } = (await files.get(file)).headers;
  await files.get(file, { range: "bytes=2-", "if-range": etag });
  await files.get(file, { range: "bytes=99-" });
  await files.get(file, { "if-none-match": etag });
  await files.delete(file);
  await files.post(2 ** 40);
  for (const request of requestsOf(files)) await request();
  await fileRoutesUntil(401, server);
}

/** One request for each route, about an upload that does not exist. */
function requestsOf(files: Files): (() => Promise<HttpAnswer>)[] {
  const { file } = ATTACHMENT;
  return [
    () => files.post(BYTES.length),
    () => files.patch(file, 0, BYTES),
    () => files.head(file),
    () => files.delete(file),
    () => files.get(file),
  ];
}

export async function fileRoutesUntil(status: number, server: RecordedServer, user?: string) {
  for (const request of requestsOf(server.files(user))) {
    // A tus client's HEAD is put off with 423.
    const statuses = status === 429 || status === 503 ? [status, 423] : [status];
    await waitFor(async () => statuses.includes((await request()).status), { what: `${status} from ${request}` });
  }
}
