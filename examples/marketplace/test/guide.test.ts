import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXAMPLE_DIR, SNIPPETS } from "./guide.js";

const unindented = (code: string) => `\n${code.replace(/^ +/gm, "")}`;

test("the guide shows both the back end and the page", () => {
  expect(new Set(SNIPPETS.map(({ file }) => file.split("/")[0]))).toEqual(new Set(["src", "web"]));
});

test.each(SNIPPETS)("the guide's snippet from $file is in that file, line for line", ({ file, code }) => {
  expect(unindented(readFileSync(join(EXAMPLE_DIR, file), "utf8"))).toContain(unindented(code));
});
