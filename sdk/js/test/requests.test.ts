import { expect, test } from "vitest";
import { checkWrite } from "../src/core/check.js";
import { uuidV7 } from "../src/ids.js";
import { DEFAULT_LIMITS } from "../src/protocol.js";
import { webcrypto } from "node:crypto";

const check = (fields: object) => checkWrite({ type: "send", id: "m1", chat: "user:bob", ...fields }, DEFAULT_LIMITS);
const nested = (depth: number) => (depth ? { a: nested(depth - 1) } : 1);
const circular: any = {};
circular.self = circular;

test("half an emoji becomes U+FFFD wherever it is, and whole ones and look-alikes stay", () => {
  const half = "😀".slice(0, 1);
  const checked = check({ chat: `user:${half}`, text: `${half}😀\\ud83d\\${half}`, data: { [half]: ["😀".slice(1)] } });
  expect(checked).toMatchObject({ chat: "user:�", text: "�😀\\ud83d\\�", data: { "�": ["�"] } });
});

test("a request at the limits passes, without its empty fields and with integer ids as strings", () => {
  expect(check({ text: "你".repeat(21_845) + "x", replyTo: null })).not.toHaveProperty("replyTo");
  expect(check({ data: nested(32) })).toMatchObject({ data: nested(32) });
  expect(check({ type: "group.add", members: [42] })).toMatchObject({ members: ["42"] });
});

test.each([
  ["text over the limit in bytes", { text: "你".repeat(21_846) }, "too_large"],
  ["text and data over the limit together", { text: "x".repeat(65_530), data: { a: 1 } }, "too_large"],
  ["data that nests too deep", { data: nested(33) }, "too_large"],
  ["an unknown field that would overfill a frame", { text: "hi", extra: "x".repeat(2 ** 20) }, "too_large"],
  ["too many members", { type: "group.add", members: Array(2001).fill("bob") }, "too_large"],
  ["a long emoji", { type: "react", seq: 1, on: true, emoji: "x".repeat(65) }, "too_large"],
  ["data that is a list", { data: [1] }, "invalid"],
  ["data that is not JSON", { data: circular }, "invalid"],
  ["text that is a number", { text: 7 }, "invalid"],
  ["a long id", { text: "hi", id: "你".repeat(43) }, "invalid"],
  ["a chat without an id", { text: "hi", chat: "user:" }, "invalid"],
  ["an edit without a seq", { type: "edit", text: "hi" }, "invalid"],
  ["a seq that is not whole", { type: "recall", seq: 1.5 }, "invalid"],
  ["a frame that is no write", { type: "ping" }, "unknown_type"],
])("%s is refused", (_what, fields, code) => {
  expect(() => check(fields)).toThrow(expect.objectContaining({ code }));
});

test("ids are UUIDv7 and rise, also within one millisecond", () => {
  const ids = Array.from({ length: 10_000 }, () => uuidV7(webcrypto as Crypto));
  expect(ids.filter((id) => !/^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id))).toEqual([]);
  expect([...new Set(ids)].sort()).toEqual(ids);
});
