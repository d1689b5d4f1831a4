import { parseMarkup } from "bida-ui/conversation/markup.ts";
import { expect, test } from "vitest";

const linksOf = (text: string) => parseMarkup(text).flatMap((piece) => (piece.kind === "link" ? piece.text : []));

test.each([
  ["Go to http://a.example.", ["http://a.example"]],
  ["(HTTPS://a.example/x)", ["HTTPS://a.example/x"]],
  ["https://a.example/wiki/C_(language)!", ["https://a.example/wiki/C_(language)"]],
  ["请看https://a.example/页，谢谢", ["https://a.example/页"]],
  ["<mailto:mei@a.example>", ["mailto:mei@a.example"]],
  ["https://a.example/\u202egpj.exe", ["https://a.example/"]],
  ["https://bank.example@evil.example", []],
  ["javascript:alert(1) data:text/html,x file:///etc ftp://a.example xhttp://a.example", []],
  ["http://... mailto:nobody https://[", []],
])("the links of %j", (text, links) => {
  expect(linksOf(text)).toEqual(links);
  expect(
    parseMarkup(text)
      .map((piece) => piece.text)
      .join(""),
  ).toBe(text);
});

test.each([
  [
    "a `b  c` d",
    [
      ["plain", "a "],
      ["code", "b  c"],
      ["plain", " d"],
    ],
  ],
  [
    "```js\r\n\tx = `y`\r\n```\r\nafter",
    [
      ["block", "\tx = `y`"],
      ["plain", "after"],
    ],
  ],
  ["```one line```", [["block", "one line"]]],
  ["it`s\nnot`code", [["plain", "it`s\nnot`code"]]],
  ["```\nnever closed", [["plain", "```\nnever closed"]]],
])("the code of %j", (text, pieces) => {
  expect(parseMarkup(text).map(({ kind, text }) => [kind, text])).toEqual(pieces);
});

test("a message of thousands of pieces stays plain", () => {
  const text = "`a` ".repeat(16_000);
  expect(parseMarkup(text)).toEqual([{ kind: "plain", text }]);
});

test.each([
  ["See `", ["plain:See "]],
  ["See `a.b", ["plain:See ", "code:a.b"]],
  ["So:\n```py", ["plain:So:\n"]],
  ["```py\nx = `1`\ny", ["block:x = `1`\ny"]],
  ["```py\nx\n``", ["block:x"]],
  ["```py\nx\n```\nDone", ["block:x", "plain:Done"]],
  ["At https://a.example", ["plain:At https://a.example"]],
  ["At https://a.example.org ", ["plain:At ", "link:https://a.example.org", "plain: "]],
])("the half-written %j", (text, pieces) => {
  expect(parseMarkup(text, { isPartial: true }).map(({ kind, text }) => `${kind}:${text}`)).toEqual(pieces);
});

test("a mention is not looked for in code or in a link", () => {
  const pieces = parseMarkup("`@Li` https://a.example/@Li @Li", { mentions: [{ user: "1", label: "Li" }] });
  expect(pieces.map(({ kind }) => kind)).toEqual(["code", "plain", "link", "plain", "mention"]);
});
