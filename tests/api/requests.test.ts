// The schemas and the server's parser must agree on which requests are well-formed.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Server, type Frame } from "../harness/index.js";
import { bodyOf, CLIENT_MESSAGE, routeOf } from "./support/audit.js";
import { Description, readFiles, type Ref } from "./support/description.js";
import { ATTACHMENT, BODIES, IMPORTED_MEMBER, IMPORTED_MESSAGE, REQUESTS, signals } from "./support/samples.js";

const atAndPast = (limit: number) => ["x".repeat(limit), "x".repeat(limit + 1)];
const VALUES = [
  ...[undefined, null, true, 0, -1, 1.5, 2 ** 53 - 1, 2 ** 53],
  ...["", "a\n", "a\u0085", "oldest", "all", "group:", "user:x", `user:${"x".repeat(129)}`],
  ...[64, 128, 256, 1024, 2048].flatMap(atAndPast),
  "x".repeat(65_537),
  ...[[], [7], [""], [null], {}, { pos: 0 }, { pos: 0, at: 0, more: 0 }],
];
const MALFORMED = ["invalid", "too_large", "unknown_type"];
/** Rules that the schemas give only in words. */
const BEYOND_SCHEMAS =
  /goes only with `replyTo`|does not go with `(replyTo|interrupted)`|must be the `next`|is past the|the message .* is refused/;

const api = new Description();
let server: Server;
let token: string;
let idsUsed = 0;

beforeAll(async () => {
  server = await Server.start({ args: ["--rate-limit", "0"] });
  token = server.token("admin", { admin: true });
});
afterAll(() => server?.dispose());

/** The sample with one field changed in turn to each of the values, without its content, and with a field too many. */
function variants(sample: object): any[] {
  const changes = Object.keys(sample).flatMap((field) => VALUES.map((value) => ({ [field]: value })));
  const noContent = "text" in sample ? [undefined, null, ""].map((text) => ({ text, data: undefined })) : [];
  return [{}, ...changes, ...noContent, { unheardOf: 1 }].map((change) =>
    JSON.parse(JSON.stringify({ ...sample, ...("id" in sample && { id: `r${++idsUsed}` }), ...change })),
  );
}

/** Sends each request, and lists those on which schema and server differ. */
async function disagreements(
  ref: Ref,
  requests: object[],
  send: (request: any) => Promise<Frame | undefined>,
  by = api,
) {
  const found: string[] = [];
  for (const request of requests) {
    const answer = await send(request);
    const refused = MALFORMED.includes(answer?.code);
    const fault = by.fault(ref, request);
    if (fault ? refused : !refused || BEYOND_SCHEMAS.test(answer!.message)) continue;
    found.push(`${JSON.stringify(request).slice(0, 300)}: schema ${fault ?? "accepts"}, server ${answer?.message}`);
  }
  return found;
}

const post = (type: string) => async (body: object) => (await server.post(token, type, body)).json;
const bodyFor = (type: string) => bodyOf(routeOf("POST", `/v1/${type}`));

test.each(Object.keys(BODIES))("POST /v1/%s", async (type) => {
  // A poll that is well-formed would wait for as long as it asks.
  const bodies = variants(BODIES[type]).filter(({ waitMs }) => waitMs !== 2 ** 53 - 1);
  expect(await disagreements(bodyFor(type), bodies, post(type))).toEqual([]);
});

test("POST /v1/history with `around`, which excludes the other bounds", async () => {
  const bodies = variants({ ...BODIES.history, before: null, after: null, around: 3 });
  expect(await disagreements(bodyFor("history"), bodies, post("history"))).toEqual([]);
});

test.each([
  ["send", { streaming: true }],
  ["send", { files: [ATTACHMENT] }],
  ["edit", { interrupted: true }],
])("POST /v1/%s with %j, which needs no content", async (type, mark) => {
  const bodies = variants({ ...BODIES[type], ...mark });
  expect(await disagreements(bodyFor(type), bodies, post(type))).toEqual([]);
});

test("POST /v1/send with each field of a file's entry", async () => {
  const bodies = variants(ATTACHMENT).map((entry) => ({ ...BODIES.send, id: `r${++idsUsed}`, files: [entry] }));
  expect(await disagreements(bodyFor("send"), bodies, post("send"))).toEqual([]);
});

test.each([
  ["messages", IMPORTED_MESSAGE],
  ["members", IMPORTED_MEMBER],
])("POST /v1/import with each field of an entry in `%s`", async (list, sample) => {
  const bodies = variants(sample).map((entry) => ({ ...BODIES.import, id: `r${++idsUsed}`, [list]: [entry] }));
  expect(await disagreements(bodyFor("import"), bodies, post("import"))).toEqual([]);
});

test.each([...Object.keys(REQUESTS), "ack", "ping", "typing", "watch"])("the frame %s", async (type) => {
  const connection = await server.connect("admin", { token });
  const send = async (frame: Frame) => {
    const earlier = connection.answers.length;
    connection.send(frame);
    await connection.request("unread");
    return connection.answers.slice(earlier, -1)[0];
  };
  const frames = variants({ type, ...{ ...REQUESTS, ...signals(token) }[type] });
  expect(await disagreements(CLIENT_MESSAGE, frames, send)).toEqual([]);
});

test.each(["hello", "token"])("the frame %s", async (type) => {
  const frames = variants({ type, ...signals(token)[type] }).filter((frame) => api.fault(CLIENT_MESSAGE, frame));
  expect(frames.length).toBeGreaterThan(VALUES.length);
  for (const frame of frames) {
    const connection = await (type === "hello" ? server.open() : server.connect("admin", { token }));
    connection.send(frame);
    await connection.until(() => connection.ofType("error")[0] ?? connection.ofType("bye")[0]);
    expect(connection.ofType("welcome").length).toBe(type === "hello" ? 0 : 1);
    connection.close();
  }
});

test("a schema that is stricter or laxer than the server is noticed", async () => {
  const files = readFiles();
  const { properties } = files["requests.yaml"].$defs.ReactRequest;
  properties.emoji.maxLength = 63;
  properties.on = { type: ["boolean", "null"] };
  expect(await disagreements(bodyFor("react"), variants(BODIES.react), post("react"), new Description(files))).toEqual([
    expect.stringMatching(/schema \/emoji must NOT have more than 63/),
    expect.stringMatching(/"on":null.*schema accepts/),
  ]);
});
